//! Running the spec of a finding just as `test` would.

use std::time::Duration;

use super::leads::spec_of;
use super::shrink::Shrunk;
use crate::explore::judges;
use crate::explore::start::Root;
use crate::explore::trial::Pace;
use crate::process;
use crate::run::Outcome;
use crate::spec::NewSpec;
use crate::suite::{self, Finished, Listener, Outputs, Runs, Selected, Task, Tracing};

const REPLAYS: usize = 10;
/// For a spec that takes long to fail, as that of a hang does.
const SLOW_REPLAYS: usize = 4;
const SLOW: Duration = Duration::from_secs(4);

pub struct Replayed {
    pub spec: NewSpec,
    pub selected: Selected,
    pub finished: Finished,
}

impl Listener for Option<Finished> {
    fn started(&mut self, _: &Selected) {}

    fn finished(&mut self, _: &Selected, finished: Finished) {
        *self = Some(finished);
    }
}

pub fn as_test(selected: &Selected, jobs: usize, repeat: usize) -> Option<Finished> {
    let (task, mut finished) = (
        Task {
            trace: Some(Tracing::Failures),
            ..Task::default()
        },
        None,
    );
    suite::run(
        &suite::Plan {
            specs: &[(selected, task)],
            jobs,
            repeat,
            fail_fast: false,
        },
        &mut Outputs::new(None, None),
        &mut finished,
    );
    finished
}

fn selected_at(pace: Pace, shrunk: &Shrunk, root: &Root) -> (NewSpec, Selected) {
    let spec = spec_of(
        &Shrunk {
            pace,
            ..shrunk.clone()
        },
        root,
    );
    let path = root.plan.path.with_file_name(format!("{}.json", spec.name));
    let selected = Selected::from_text(&path, spec.to_text());
    (spec, selected)
}

/// The suspicion stands as its result.
pub fn left_out(shrunk: &Shrunk, root: &Root) -> Replayed {
    let (spec, selected) = selected_at(shrunk.pace, shrunk, root);
    let mut outcome = Outcome::new(selected.blank_result());
    outcome.fail(shrunk.suspicion.bug.clone().into());
    let finished = Outputs::new(None, None).finish(&selected, outcome, Runs::default());
    Replayed {
        spec,
        selected,
        finished,
    }
}

fn run_at(
    pace: Pace,
    shrunk: &Shrunk,
    root: &Root,
    jobs: usize,
    repeat: usize,
) -> Option<Replayed> {
    let ((spec, selected), bug) = (selected_at(pace, shrunk, root), &shrunk.suspicion.bug);
    match as_test(&selected, jobs, repeat) {
        Some(finished) if judges::of(bug).is_shown_by(bug, &finished) => Some(Replayed {
            spec,
            selected,
            finished,
        }),
        _ if process::is_cancelled() => Some(left_out(shrunk, root)),
        _ => None,
    }
}

/// As often as fits into `time`, and at least once. `None` if it does not fail in the same way.
pub fn run(shrunk: &Shrunk, root: &Root, jobs: usize, time: Duration) -> Option<Replayed> {
    let started = std::time::Instant::now();
    let most = if shrunk.duration >= SLOW {
        SLOW_REPLAYS
    } else {
        REPLAYS
    };
    let rounds = time.div_duration_f64(shrunk.duration.mul_f64(1.3)) as usize;
    let repeat = rounds.max(1).saturating_mul(jobs).min(most);
    let first = run_at(shrunk.pace, shrunk, root, jobs, repeat);
    let is_steady = first
        .as_ref()
        .is_some_and(|first| first.finished.runs.failed == first.finished.runs.ended);
    if is_steady || process::is_cancelled() || started.elapsed() > time / 3 {
        return first;
    }
    // The few trials of a worker may all have failed by luck.
    let watchful = Pace {
        watch_ms: shrunk.pace.watch_ms.max(Pace::all(false)[1].watch_ms),
        ..shrunk.pace
    };
    run_at(watchful, shrunk, root, jobs, repeat).or(first)
}
