//! Runs that leave no file and print only their progress, for the recorder's replays and for audits.

use super::{Finished, Listener, Outputs, Plan, Selected, Task};
use crate::output::Progress;

struct Keeper<'a, F> {
    progress: Progress,
    doing: &'a str,
    total: usize,
    results: Vec<Finished>,
    on_result: F,
}

impl<F: FnMut(&Finished)> Listener for Keeper<'_, F> {
    fn started(&mut self, _: &Selected) {
        self.progress.show(&format!(
            "[{}/{}] {}",
            self.results.len(),
            self.total,
            self.doing
        ));
    }

    fn finished(&mut self, selected: &Selected, finished: Finished) {
        self.progress.show("");
        (self.on_result)(&finished);
        self.results.push(finished);
        if self.results.len() < self.total {
            self.started(selected);
        }
    }
}

/// Runs each spec once, with the task beside it.
pub fn run_quietly(
    runs: &[(&Selected, Task)],
    jobs: usize,
    doing: &str,
    on_result: impl FnMut(&Finished),
) -> Vec<Finished> {
    let mut keeper = Keeper {
        progress: Progress::default(),
        doing,
        total: runs.len(),
        results: Vec::new(),
        on_result,
    };
    super::run(
        &Plan {
            specs: runs,
            jobs,
            repeat: 1,
            fail_fast: false,
        },
        &mut Outputs::none(),
        &mut keeper,
    );
    keeper.results
}
