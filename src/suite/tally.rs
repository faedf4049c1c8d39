//! The runs of one spec under `--repeat`. A [`Tally`] counts them, and keeps the outcome that stands for all.

use serde::{Deserialize, Serialize};

use crate::results::Status;
use crate::run::Outcome;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runs {
    pub ended: usize,
    pub failed: usize,
}

#[derive(Default)]
pub struct Tally {
    pub started: usize,
    pub runs: Runs,
    /// The first failure, or else the first cancellation, or else the first run.
    pub kept: Option<Outcome>,
}

fn severity(outcome: &Outcome) -> u8 {
    match outcome.result.status {
        Status::Failed => 2,
        Status::Cancelled => 1,
        Status::Passed | Status::Skipped | Status::NotRun => 0,
    }
}

impl Tally {
    pub fn is_running(&self) -> bool {
        self.runs.ended < self.started
    }

    pub fn add(&mut self, mut outcome: Outcome) {
        self.runs.ended += 1;
        self.runs.failed += usize::from(outcome.result.status == Status::Failed);
        let Some(kept) = &mut self.kept else {
            self.kept = Some(outcome);
            return;
        };
        if severity(&outcome) > severity(kept) {
            std::mem::swap(kept, &mut outcome);
        }
        if let Some(path) = outcome.result.retained_path() {
            kept.explanation
                .hints
                .push(format!("Another run's workspace is kept at {path}"));
        }
    }
}

#[test]
fn the_first_failure_stands_for_all_runs() {
    use crate::results::Category;
    use crate::run::RunError;
    let blank = super::Selected::from_text("a.json".as_ref(), String::new()).blank_result();
    let mut tally = Tally::default();
    for category in [
        None,
        Some(Category::Cancelled),
        Some(Category::RunTimeout),
        Some(Category::OutputLimit),
        None,
    ] {
        let mut outcome = Outcome::new(blank.clone());
        if let Some(category) = category {
            outcome.fail(RunError::new(category, ""));
        }
        tally.add(outcome);
    }
    assert_eq!(
        tally.runs,
        Runs {
            ended: 5,
            failed: 2
        }
    );
    assert_eq!(
        tally.kept.unwrap().result.failure.unwrap().category,
        Category::RunTimeout
    );
}
