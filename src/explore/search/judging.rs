//! Showing the judges what the search sees, and telling the runner of their suspicions.

use std::time::Duration;

use super::Search;
use super::driver::{Driver, End, Startup};
use crate::explore::findings::leads::{MAX_SUSPICIONS, is_ignored, name_of};
use crate::explore::job::Update;
use crate::explore::judges::{self, Observation, Refused, Silence, Suspicion, Verdict};
use crate::explore::start::Root;
use crate::explore::trial::Trials;
use crate::explore::way::Way;
use crate::run::{Bug, Live, Outcome};

/// With less room than this, any program may fail.
const LEAST_FREE_SPACE: [u64; 2] = [256 << 10, 8];
/// A suspicion that comes at the end of the search still gets its trials.
const OVERTIME: Duration = Duration::from_secs(15);

fn is_disk_full(live: &Live, screen: &str) -> bool {
    let Some(workspace) = live.workspace_root() else {
        return false;
    };
    let free = crate::files::free_space(workspace);
    // A program may have removed what did not fit.
    free[0] < LEAST_FREE_SPACE[0]
        || free[1] < LEAST_FREE_SPACE[1]
        || (screen.contains("No space left on device") && !screen.contains("/dev/full"))
}

impl Search<'_> {
    /// A bug that comes only once may share its name with one that comes every time, so several ways are kept.
    fn is_news(&self, name: &str, way: &Way) -> bool {
        let lengths = self.suspected.get(name).map_or(&[][..], Vec::as_slice);
        lengths.len() < MAX_SUSPICIONS / 2
            || lengths.iter().all(|length| way.inputs.len() < *length)
    }

    fn suspicion(&self, bug: Bug, way: Way, screen: String) -> Suspicion {
        let draws = self.courses[way.root].startup.is_some_and(Startup::draws);
        Suspicion {
            bug,
            way,
            silence: None,
            draws,
            follows_refusal: false,
            screen,
            cast: None,
        }
    }

    pub(super) fn is_worth_a_probe(&self, bug: &Bug, way: &Way, root: &Root) -> bool {
        self.is_news(&name_of(bug, way, root), way)
    }

    pub(super) fn suspect_after_probe(&mut self, bug: Bug, way: Way, screen: String, root: &Root) {
        if !self.is_worth_a_probe(&bug, &way, root) {
            return;
        }
        self.suspected
            .entry(name_of(&bug, &way, root))
            .or_default()
            .push(way.inputs.len());
        self.suspicions.push(self.suspicion(bug, way, screen));
    }

    pub(super) fn suspect_at_launch(&mut self, outcome: &mut Outcome, root: usize) {
        if let Some(bug) = outcome.explanation.bug.take() {
            let screen = outcome.explanation.screen.clone().unwrap_or_default();
            self.suspicions
                .push(self.suspicion(bug, Way::new(root, Vec::new()), screen));
        }
    }

    fn reports_a_full_disk(&self, live: &Live, screen: &str) -> bool {
        let is_full = is_disk_full(live, screen);
        if is_full {
            let place = crate::host::temp_directory();
            self.runner.tell(Update::Mishap(format!(
                "the disk of {} is full, so the program cannot be judged; make room, or set TMPDIR",
                place.display()
            )));
        }
        is_full
    }

    pub(super) fn judge(
        &mut self,
        driver: &mut Driver,
        index: usize,
        end: Option<&End>,
    ) -> Result<(), End> {
        // Confinement may stop a program on such a disk before anything is suspected.
        if end.is_some() && self.reports_a_full_disk(&driver.live, "") {
            return Ok(());
        }
        let root = driver.root;
        let seen = Observation {
            root,
            frame: driver.live.frame(),
            inputs: &driver.history,
            end,
        };
        let bugs: Vec<_> = judges::ALL
            .iter()
            .flat_map(|judge| judge.suspect(&seen))
            .collect();
        for bug in bugs {
            let way = Way::new(index, driver.history.clone());
            // One that confinement may have caused must not hide one that it has not.
            let follows_refusal = driver.live.latest_refusal().is_some();
            let name = name_of(&bug, &way, root) + if follows_refusal { " refused" } else { "" };
            // Two silences may have two causes, of which one is harmless.
            let silence = matches!(end, Some(End::Silent(_))).then(|| Silence {
                cause: self.stall_of(driver),
                is_timed: driver.live.wakes_by_itself(),
            });
            if !(silence.is_some() || self.is_news(&name, &way))
                || !judges::of(&bug).lasts(&bug, &mut driver.live, root)?
            {
                continue;
            }
            let screen = driver
                .live
                .crash_report()
                .unwrap_or_else(|| driver.live.screen_text());
            if self.reports_a_full_disk(&driver.live, &screen) {
                continue;
            }
            if silence.is_none() {
                self.suspected
                    .entry(name)
                    .or_default()
                    .push(way.inputs.len());
            }
            self.suspicions.push(Suspicion {
                silence,
                follows_refusal,
                cast: driver.live.recent_cast(),
                ..self.suspicion(bug, way, screen)
            });
        }
        Ok(())
    }

    /// A program that does not listen has no settled screen to end its tape with.
    /// `is_whole` if the program has answered its last input, and has had no other since.
    pub(super) fn keep_tape(&mut self, driver: &mut Driver, root: usize, is_whole: bool) {
        if is_whole && driver.tape.is_some() {
            driver.shoot();
        }
        if let Some(mut tape) = driver.tape.take() {
            tape.files = is_whole.then(|| driver.live.effects());
            self.played = Some((Way::new(root, driver.history.clone()), tape));
        }
    }

    pub(super) fn report_launch(&self, driver: &Driver, root: usize) {
        let has_failed = driver
            .live
            .exit_status()
            .is_some_and(|status| status.code() != 0);
        let refused = |refusal| {
            Refused {
                refusal,
                way: Way::new(root, driver.history.clone()),
                screen: driver.live.screen_text(),
            }
            .into()
        };
        let refusal = if has_failed {
            driver.live.latest_refusal()
        } else {
            None
        };
        self.runner.tell(Update::Launched(refusal.map(refused)));
    }

    /// Call between launches. Gives the outcome of one that could not be cleaned up.
    pub(super) fn report_suspicions(&mut self, root: &Root) -> Option<Outcome> {
        let mut trials = Trials::new(root, self.runner, self.ends_at + OVERTIME);
        if let Some((way, tape)) = self.played.take() {
            let compared = self.watch.compare(&way, &tape, &mut trials);
            self.partings
                .learn(&way.inputs[..tape.shots.len().saturating_sub(1)], compared);
            self.planner.forget_after(compared);
        }
        for suspicion in std::mem::take(&mut self.suspicions) {
            let cause = suspicion.silence.map(|silence| silence.cause.to_string());
            if cause.is_some_and(|cause| self.suspected.insert(cause, Vec::new()).is_some()) {
                continue;
            }
            self.runner
                .tell(Update::Suspicion(suspicion.clone(), false));
            let name = name_of(&suspicion.bug, &suspicion.way, root);
            if !self.job.confirms || is_ignored(&suspicion, root) || !self.goes_on() {
                continue;
            }
            match judges::of(&suspicion.bug).confirm(&suspicion, &mut trials) {
                // It fails no comparison, and so must end none.
                Verdict::Confirmed(bug, pace)
                    if crate::explore::findings::shrink::is_on_the_old_build(
                        &bug,
                        &suspicion.way.inputs,
                        pace,
                        &mut trials,
                    ) =>
                {
                    self.suspected.insert(name, vec![0; MAX_SUSPICIONS]);
                }
                Verdict::Confirmed(bug, _) => self.runner.tell(Update::Suspicion(
                    Suspicion {
                        bug,
                        silence: None,
                        ..suspicion
                    },
                    true,
                )),
                // The runner has the suspicion, and decides it in the end. Here it must not hide the next.
                Verdict::Refuted | Verdict::Undecided(_) => _ = self.suspected.remove(&name),
                Verdict::Caused(_) => {}
            }
        }
        trials.unclean
    }
}
