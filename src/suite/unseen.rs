//! Runs that leave no file and print nothing, for the recorder's replays and for audits.

use super::{Finished, Observer, Outputs, Plan, Scheduler, Selected};
use crate::run::Options;

struct Keeper<F> {
    results: Vec<Finished>,
    on_result: F,
}

impl<F: FnMut(&Finished)> Observer for Keeper<F> {
    fn started(&mut self, _: &Selected) {}

    fn finished(&mut self, _: &Selected, finished: Finished) {
        (self.on_result)(&finished);
        self.results.push(finished);
    }
}

impl Scheduler {
    /// Runs each spec once.
    pub fn run_unseen(
        &self,
        specs: &[Selected],
        options: Options,
        jobs: usize,
        on_result: impl FnMut(&Finished),
    ) -> Vec<Finished> {
        let mut keeper = Keeper {
            results: Vec::new(),
            on_result,
        };
        self.run(
            &Plan {
                specs,
                options,
                jobs,
                repeat: 1,
                fail_fast: false,
            },
            &mut Outputs::none(),
            &mut keeper,
        );
        keeper.results
    }
}
