//! Runs that leave no file and print nothing, for the recorder's replays and for audits.

use super::{Finished, Listener, Outputs, Plan, Selected, Task};

struct Keeper<F> {
    results: Vec<Finished>,
    on_result: F,
}

impl<F: FnMut(&Finished)> Listener for Keeper<F> {
    fn started(&mut self, _: &Selected) {}

    fn finished(&mut self, _: &Selected, finished: Finished) {
        (self.on_result)(&finished);
        self.results.push(finished);
    }
}

/// Runs each spec once, with the task beside it.
pub fn run_quietly(
    runs: &[(&Selected, Task)],
    jobs: usize,
    on_result: impl FnMut(&Finished),
) -> Vec<Finished> {
    let mut keeper = Keeper {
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
