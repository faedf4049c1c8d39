//! What has cut a search short. After any of it, an empty list of findings proves nothing.

use std::path::Path;

use super::job;
use crate::results::{Category, Failure, SpecResult};
use crate::run::Outcome;
use crate::worker::LostWorker;
use crate::{output, process};

#[derive(Default)]
pub struct Mishaps {
    first: Option<Failure>,
}

impl Mishaps {
    pub fn has_any(&self) -> bool {
        self.first.is_some()
    }

    pub fn add(&mut self, category: Category, problem: &str) {
        output::warning(problem);
        self.first
            .get_or_insert_with(|| Failure::new(category, problem));
    }

    pub fn add_loss_of(&mut self, worker: LostWorker) {
        self.add_those_of(&worker.outcome(job::blank_result()));
    }

    /// Says why a job has stopped early, and what it has left behind.
    pub fn add_those_of(&mut self, outcome: &Outcome) {
        let result = &outcome.result;
        if !process::is_cancelled() {
            for failure in result.failure.iter().chain(result.other_failures()) {
                let problem = format!("a job has stopped early: {}", failure.message);
                self.add(failure.category, &problem);
            }
        }
        if let Some(path) = result.retained_path()
            && Path::new(path).exists()
        {
            let problem = format!("the workspace {path} is retained");
            self.add(Category::WorkspaceCleanupFailure, &problem);
        }
    }

    /// A failed result for the search itself, so that its reports are not green.
    pub fn into_result(mut self, seed: u64) -> Option<SpecResult> {
        if process::is_cancelled() {
            self.first = Some(crate::run::RunError::cancelled().failure);
        }
        let mut result = SpecResult {
            name: format!("The search with seed {seed} was cut short"),
            spec_path: format!("explore-seed-{seed}"),
            search_seed: Some(seed),
            ..job::blank_result()
        };
        result.fail(self.first?);
        Some(result)
    }
}
