//! Looking for what no screen shows by itself. Some probes are made of the running program, and some take a launch of their
//! own. None is remembered as part of a way.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::Search;
use super::driver::{Driver, End};
use super::repaints::{self, Repaints, Sort};
use super::walk::Walk;
use crate::explore::hash;
use crate::explore::judges;
use crate::explore::start::Root;
use crate::explore::trial::{Effort, Pace, Trials, Watch};
use crate::explore::way::Way;
use crate::input::Input;
use crate::run::{Bug, BugKind};
use crate::spec::{Action, Probe};
use crate::terminal::{Frame, Size};

/// Of the search's time, for all probes. Errands get at most half of it.
const SHARE: f64 = 0.28;
/// Half of a comparison's time goes to the old build, which is not probed.
const SHARE_IN_A_COMPARISON: f64 = SHARE / 2.0;
/// Of that share, while errands are waiting.
const MOST_IN_PLACE: f64 = 0.7;
/// The first probes come before their share has been earned.
const HEAD_START: Duration = Duration::from_secs(10);
const WINDOW: Duration = Duration::from_millis(40);
/// Errands that depend little on the screen are run on only one in so many.
const SCREENS_APART: usize = 16;
const MOVES_PER_IDLING: usize = 96;
const MAX_ERRANDS: usize = 200;
const MAX_DONE: usize = 200_000;

pub struct Probes {
    started: Instant,
    share: f64,
    in_place: Duration,
    on_errands: Duration,
    done: HashSet<u64>,
    /// Each a bug to look for, at the end of a way.
    errands: VecDeque<(Bug, Way)>,
    moves: usize,
    repaints: Repaints,
}

impl Probes {
    pub fn new(is_comparing: bool) -> Self {
        Self {
            started: Instant::now(),
            share: if is_comparing {
                SHARE_IN_A_COMPARISON
            } else {
                SHARE
            },
            in_place: Duration::ZERO,
            on_errands: Duration::ZERO,
            done: HashSet::new(),
            errands: VecDeque::new(),
            moves: 0,
            repaints: Repaints::default(),
        }
    }

    fn allowance(&self, search: Duration) -> Duration {
        self.started
            .elapsed()
            .max(HEAD_START.min(search))
            .mul_f64(self.share)
    }

    fn has_time(&self, search: Duration) -> bool {
        self.in_place + self.on_errands < self.allowance(search)
    }

    fn spare_time_in_place(&self, search: Duration) -> Duration {
        let allowance = self.allowance(search);
        let kept_for_errands = if self.errands.is_empty() {
            Duration::ZERO
        } else {
            allowance.mul_f64(1.0 - MOST_IN_PLACE)
        };
        allowance.saturating_sub(self.in_place + self.on_errands.max(kept_for_errands))
    }

    fn has_time_for_an_errand(&self, search: Duration) -> bool {
        self.has_time(search) && self.on_errands < self.allowance(search) / 2
    }

    fn is_first(&mut self, what: impl std::hash::Hash) -> bool {
        self.done.len() < MAX_DONE && self.done.insert(hash(what))
    }
}

/// Without the resizes that shrink the screen. One that was too small may leave its program in any state, such as at a
/// prompt that drops what is typed ahead, or with a view that the next resize puts right.
fn with_room(mut way: Way, root: &Root) -> Way {
    let usual = root.header.size;
    way.inputs.retain(|input| match root.step_of(input).action {
        Action::Resize(size) => size.width >= usual.width && size.height >= usual.height,
        _ => true,
    });
    way
}

impl Search<'_> {
    pub(super) fn plan_errands(&mut self, driver: &Driver, walk: &Walk) {
        let screen = (walk.trail.direct.root, self.corpus.screen_of(&walk.reading));
        // A resize may have cut the screen, which then looks different after any input.
        let without_resizes = || {
            let mut way = walk.trail.effective.clone();
            way.inputs
                .retain(|input| !matches!(**input, Input::Resize(_)));
            way
        };
        let rules = judges::rule::due_on(driver.live.frame(), driver.root)
            .into_iter()
            .filter(|bug| {
                self.probes
                    .is_first((&bug.place, &walk.reading.details, driver.live.screen_text()))
            });
        let mut bugs: Vec<_> = rules.map(|bug| (bug, without_resizes())).collect();
        if self.probes.is_first(("errands", screen)) {
            let group = screen.1.unwrap_or(0) / SCREENS_APART;
            let is_sample = self.probes.is_first(("sample", screen.0, group));
            bugs.extend(self.glitches_to_look_for(driver, walk, is_sample));
        }
        for errand in bugs {
            // The user's own rules come before the guesses.
            let place = self.probes.errands.partition_point(|(bug, _)| {
                bug.kind == BugKind::Rule || errand.0.kind != BugKind::Rule
            });
            self.probes.errands.insert(place, errand);
        }
        self.probes.errands.truncate(MAX_ERRANDS);
    }

    /// The errands for a new screen. One screen in [`SCREENS_APART`] is a sample, and also gets a hangup and the drills.
    fn glitches_to_look_for(
        &self,
        driver: &Driver,
        walk: &Walk,
        is_sample: bool,
    ) -> Vec<(Bug, Way)> {
        let way = with_room(walk.trail.direct.clone(), driver.root);
        let reads_keys = !driver.live.is_line_mode();
        let (worker, workers) = self.job.share;
        let mut errands = Vec::new();
        if reads_keys {
            errands.push((BugKind::Burst, way.clone()));
        }
        if is_sample {
            errands.push((BugKind::Orphan, way.clone()));
        }
        // Every worker comes upon the same first screen, so they start with different errands.
        if worker % 2 == 0 {
            errands.reverse();
        }
        if is_sample && reads_keys {
            let takes_pastes = driver.live.modes().bracketed_paste;
            let drills = repaints::drills(driver.root.header.size, takes_pastes);
            for drill in drills.into_iter().skip(worker).step_by(workers) {
                let mut way = way.clone();
                way.inputs.extend(drill.into_iter().map(Rc::new));
                errands.push((BugKind::Stale, way));
            }
        }
        let as_bug = |(kind, way): (BugKind, Way)| Some((kind.glitch()?, way));
        errands.into_iter().filter_map(as_bug).collect()
    }

    /// Call between launches. Gives the outcome of one that could not be cleaned up.
    pub(super) fn run_errands(&mut self, roots: &[Root]) -> Option<crate::run::Outcome> {
        while self.probes.has_time_for_an_errand(self.job.time) && self.goes_on() {
            let (bug, way) = self.probes.errands.pop_front()?;
            let (root, started) = (&roots[way.root], Instant::now());
            if !self.is_worth_a_probe(&bug, &way, root) {
                continue;
            }
            let mut trials = Trials::new(root, self.runner, self.ends_at);
            let draws = self.courses[way.root]
                .startup
                .is_some_and(super::driver::Startup::draws);
            let trial = judges::of(&bug).trial(
                &bug,
                &way.inputs,
                Watch {
                    pace: Pace::careful(draws),
                    effort: Effort::Brief,
                },
                &mut trials,
            );
            self.probes.on_errands += started.elapsed();
            // A glitch of one kind may have several names.
            let is_a_glitch = bug.kind.glitch().is_some();
            let is_sought = |found: &Bug| *found == bug || (is_a_glitch && found.kind == bug.kind);
            if let Some(trial) = trial
                && let Some(bug) = trial.bug.filter(is_sought)
            {
                let rows: Vec<_> = trial
                    .last_screen
                    .screen()
                    .iter()
                    .map(|row| row.text())
                    .collect();
                self.suspect_after_probe(bug, way, rows.join("\n"), root);
            }
            if let Some(unclean) = trials.unclean.or_else(|| self.report_suspicions(root)) {
                return Some(unclean);
            }
        }
        None
    }

    fn probe(&mut self, probe: Probe, driver: &mut Driver, root: usize) -> Result<(), End> {
        let (started, screen) = (Instant::now(), driver.live.screen_text());
        let probed = driver.live.probe(probe, WINDOW, WINDOW);
        self.probes.in_place += started.elapsed();
        match probed.map_err(End::from) {
            Err(End::Bug(bug)) if bug.kind.glitch().is_some() => {
                let mut way = Way::new(root, driver.history.clone());
                if probe == Probe::Repaint {
                    way = with_room(way, driver.root);
                }
                self.suspect_after_probe(bug, way, screen, driver.root);
            }
            other => other?,
        }
        Ok(())
    }

    /// Call after each move that has changed the screen from `before`, and with no move at the start.
    pub(super) fn probe_in_place(
        &mut self,
        made: &[Input],
        before: &Frame,
        driver: &mut Driver,
        walk: &Walk,
    ) -> Result<(), End> {
        let root = walk.trail.direct.root;
        if self.probes.spare_time_in_place(self.job.time).is_zero()
            || driver.live.frame().size != driver.root.header.size
            || driver.live.exit_status().is_some()
        {
            return Ok(());
        }
        self.probes.moves += 1;
        let screen = self.corpus.screen_of(&walk.reading);
        if self.is_idling_due(screen, driver, root) {
            self.probe(Probe::Idling, driver, root)?;
        }
        let sort = Sort::of(made, before, driver.live.frame(), screen);
        let spare = self.probes.spare_time_in_place(self.job.time);
        if self
            .probes
            .repaints
            .is_due(sort, driver.history.len(), spare)
            && !driver.live.is_line_mode()
        {
            return self.repaint(sort, driver, root);
        }
        Ok(())
    }

    fn is_idling_due(&mut self, screen: Option<usize>, driver: &Driver, root: usize) -> bool {
        let is_due = self.probes.is_first(("idling", screen))
            || self.probes.moves.is_multiple_of(MOVES_PER_IDLING);
        is_due
            && BugKind::Idle.glitch().is_some_and(|bug| {
                self.is_worth_a_probe(&bug, &Way::new(root, driver.history.clone()), driver.root)
            })
    }

    fn repaint(&mut self, sort: Sort, driver: &mut Driver, root: usize) -> Result<(), End> {
        let size = driver.root.header.size;
        driver.shoot();
        let (before, started) = (driver.live.frame().clone(), Instant::now());
        let probed = self.probe(Probe::Repaint, driver, root);
        let has_ended = driver.live.exit_status().is_some();
        self.probes
            .repaints
            .note(sort, started.elapsed(), has_ended);
        if probed.is_ok() && !has_ended && driver.live.frame().screen() == before.screen() {
            return Ok(());
        }
        // What follows would depend on the repaint. Only an ending has that on its way, since it could not come back without.
        if has_ended {
            self.keep_tape(driver, root, false);
            driver.history.extend(
                [
                    Size {
                        height: size.height + 1,
                        ..size
                    },
                    size,
                ]
                .map(|size| Rc::new(Input::Resize(size))),
            );
            return driver.rest(driver.patience());
        }
        probed.and(Err(End::Away))
    }
}
