//! Looking for what no screen shows by itself. Some probes are made of the running program, and some take a launch of their
//! own. None is remembered as part of a way.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::Search;
use super::driver::{Driver, End};
use super::walk::Walk;
use crate::explore::hash;
use crate::explore::judges;
use crate::explore::moves::Kind;
use crate::explore::trial::{Effort, Pace, Trials, Watch};
use crate::explore::way::Way;
use crate::input::Input;
use crate::run::{Bug, BugKind};
use crate::spec::Probe;
use crate::terminal::{Frame, Size};

/// Of the search's time, for all probes. Errands get at most half of it, and so do the less promising repaints.
const SHARE: f64 = 0.28;
/// Half of a comparison's time goes to the old build, which is not probed.
const SHARE_IN_A_COMPARISON: f64 = SHARE / 2.0;
/// Of that share, while errands are waiting.
const MOST_IN_PLACE: f64 = 0.7;
/// A move that changes this many rows may have changed the layout.
const MANY_ROWS: usize = 3;
const MANY_SCREENS: usize = 3;
/// The first probes come before their share has been earned.
const HEAD_START: Duration = Duration::from_secs(10);
const WINDOW: Duration = Duration::from_millis(40);
const SCREENS_PER_HANGUP: usize = 16;
/// A move that has been followed by a repaint before is followed by one again once in so many.
const MOVES_PER_REPAINT: usize = 24;
/// After this many repaints in a row that have ended the program, no more are tried.
const MAX_FATAL_REPAINTS: usize = 3;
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
    fatal_repaints: usize,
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
            fatal_repaints: 0,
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

    fn has_time_in_place(&self, search: Duration) -> bool {
        let takes_from_errands = !self.errands.is_empty()
            && self.in_place >= self.allowance(search).mul_f64(MOST_IN_PLACE);
        self.has_time(search) && !takes_from_errands
    }

    fn has_time_for_an_errand(&self, search: Duration) -> bool {
        self.has_time(search) && self.on_errands < self.allowance(search) / 2
    }

    fn is_first(&mut self, what: impl std::hash::Hash) -> bool {
        self.done.len() < MAX_DONE && self.done.insert(hash(what))
    }
}

/// Text that scrolls a view is drawn in another way than text that fits.
fn screens_filled_by(text: &str, size: Size) -> usize {
    let rows_of = |line: &str| line.chars().count() / usize::from(size.width) + 1;
    let rows: usize = text.lines().map(rows_of).sum();
    (rows / usize::from(size.height)).min(MANY_SCREENS)
}

/// Moves of one sort are taken to be drawn in the same way.
fn sort_of_move(kind: Option<Kind>, made: &[Input], before: &Frame, after: &Frame) -> u64 {
    let rows = before.screen().iter().zip(after.screen());
    let changed_rows = rows.filter(|(old, new)| old != new).count();
    // All typed characters are alike, but not those that are commands.
    let last_key = made.last().filter(|last| {
        matches!(last, Input::Key(..)) && (last.typed().is_none() || changed_rows >= MANY_ROWS)
    });
    let paste = match made.last() {
        Some(Input::Paste(text)) => Some(screens_filled_by(text, after.size)),
        _ => None,
    };
    hash((
        kind.map(|kind| kind as u8),
        last_key,
        changed_rows.min(MANY_ROWS),
        paste,
    ))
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
            let mut kinds = [
                (BugKind::Burst, !driver.live.is_line_mode()),
                (
                    BugKind::Orphan,
                    self.probes.is_first((
                        "hangup",
                        screen.0,
                        screen.1.unwrap_or(0) / SCREENS_PER_HANGUP,
                    )),
                ),
            ];
            // Every worker comes upon the same first screen.
            kinds.rotate_left((self.job.share.0 + 1) % 2);
            bugs.extend(
                kinds
                    .into_iter()
                    .filter(|(_, is_due)| *is_due)
                    .filter_map(|(kind, _)| Some((kind.glitch()?, walk.trail.direct.clone()))),
            );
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

    /// Call between launches. Gives the outcome of one that could not be cleaned up.
    pub(super) fn run_errands(
        &mut self,
        roots: &[crate::explore::start::Root],
    ) -> Option<crate::run::Outcome> {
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
            if let Some(trial) = trial.filter(|trial| trial.bug.as_ref() == Some(&bug)) {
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
            Err(End::Bug(bug)) if bug.kind.glitch().is_some() => self.suspect_after_probe(
                bug,
                Way::new(root, driver.history.clone()),
                screen,
                driver.root,
            ),
            other => other?,
        }
        Ok(())
    }

    /// Call after each move that has changed the screen from `before`, and with no move at the start.
    pub(super) fn probe_in_place(
        &mut self,
        (kind, made): (Option<Kind>, &[Input]),
        before: &Frame,
        driver: &mut Driver,
        walk: &Walk,
    ) -> Result<(), End> {
        let root = walk.trail.direct.root;
        if !self.probes.has_time_in_place(self.job.time)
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
        let sort = sort_of_move(kind, made, before, driver.live.frame());
        if self.is_repaint_due(sort, screen) && !driver.live.is_line_mode() {
            return self.repaint(driver, root);
        }
        Ok(())
    }

    fn is_idling_due(&mut self, screen: Option<usize>, driver: &Driver, root: usize) -> bool {
        let is_due = self.probes.is_first(("idling", screen))
            || self.probes.moves.is_multiple_of(MOVES_PER_REPAINT * 4);
        is_due
            && BugKind::Idle.glitch().is_some_and(|bug| {
                self.is_worth_a_probe(&bug, &Way::new(root, driver.history.clone()), driver.root)
            })
    }

    fn is_repaint_due(&mut self, sort: u64, screen: Option<usize>) -> bool {
        if self.probes.fatal_repaints >= MAX_FATAL_REPAINTS {
            return false;
        } else if self.probes.is_first(sort) {
            return true;
        }
        let has_slack = self.probes.in_place < self.probes.allowance(self.job.time) / 2;
        has_slack
            && (self.probes.is_first((sort, screen))
                || self.probes.moves.is_multiple_of(MOVES_PER_REPAINT))
    }

    fn repaint(&mut self, driver: &mut Driver, root: usize) -> Result<(), End> {
        let size = driver.root.header.size;
        driver.shoot();
        let before = driver.live.frame().clone();
        let probed = self.probe(Probe::Repaint, driver, root);
        let has_ended = driver.live.exit_status().is_some();
        self.probes.fatal_repaints = if has_ended {
            self.probes.fatal_repaints + 1
        } else {
            0
        };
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
