//! Running the specs of a review, and again where a new text could not be tried at once or has not held.

use crate::results::Status;
use crate::run::{Advice, Ground, Options, Rewording, UpdateMode};
use crate::spec::Role;
use crate::suite::{self, Finished, Selected, Task};
use crate::text::quote;

/// Each `until` with a new goal takes one.
const MAX_RUNS: usize = 20;

pub struct Request {
    pub env: Vec<(String, String)>,
    pub jobs: usize,
    /// The words of `--replace`.
    pub replacements: Vec<(String, String)>,
}

fn run_with(specs: &[&Selected], advice: &Advice, request: &Request) -> Vec<Finished> {
    let run = |runs: Vec<(&Selected, Vec<Rewording>)>| {
        let task = |earlier| Task {
            options: Options {
                update: UpdateMode::Propose,
                env: request.env.clone(),
                ..Options::default()
            },
            rewords: Some(Advice {
                earlier,
                ..advice.clone()
            }),
            ..Task::default()
        };
        let runs: Vec<_> = runs
            .into_iter()
            .map(|(selected, earlier)| (selected, task(earlier)))
            .collect();
        suite::run_quietly(&runs, request.jobs, "running the specs", |_| {})
    };
    let mut results = run(specs
        .iter()
        .map(|selected| (*selected, Vec::new()))
        .collect());
    for _ in 1..MAX_RUNS {
        let unfinished: Vec<_> = (0..results.len())
            .filter(|index| results[*index].explanation.needs_another_run)
            .collect();
        if unfinished.is_empty() || crate::process::is_cancelled() {
            break;
        }
        let again = run(unfinished
            .iter()
            .map(|index| {
                (
                    specs[*index],
                    results[*index].explanation.rewordings.clone(),
                )
            })
            .collect());
        for (index, finished) in unfinished.into_iter().zip(again) {
            results[index] = finished;
        }
    }
    results
}

/// Only its baselines differ.
fn has_worked(finished: &Finished) -> bool {
    finished.result.status != Status::Failed || !finished.unwritten.is_empty()
}

/// The first rewording that the later steps have not borne out.
fn doubtful<'a>(selected: &Selected, finished: &'a Finished) -> Option<&'a Rewording> {
    let rewordings = &finished.explanation.rewordings;
    let is_guessed = |index: usize| {
        rewordings
            .iter()
            .any(|other| other.step == index && other.ground == Ground::Guess)
    };
    let is_borne_out = |rewording: &Rewording| {
        let steps = selected
            .spec
            .iter()
            .flat_map(|spec| &spec.steps)
            .enumerate();
        steps
            .skip(rewording.step)
            .any(|(index, step)| step.action.role() == Role::Assertion && !is_guessed(index))
    };
    rewordings.iter().find(|rewording| match rewording.ground {
        Ground::Known => false,
        Ground::SamePlace => !has_worked(finished),
        Ground::Guess => !has_worked(finished) || !is_borne_out(rewording),
    })
}

/// One for each spec, unless the review is cancelled.
pub fn run(specs: &[Selected], request: &Request) -> Vec<Finished> {
    let advice = Advice {
        given: request.replacements.clone(),
        ..Advice::default()
    };
    let mut results = run_with(&specs.iter().collect::<Vec<_>>(), &advice, request);
    let doubts: Vec<_> = specs
        .iter()
        .zip(&results)
        .map(|(selected, finished)| doubtful(selected, finished).cloned())
        .collect();
    let sure = results
        .iter()
        .zip(&doubts)
        .filter(|(finished, doubt)| doubt.is_none() && has_worked(finished));
    let learnt: Vec<_> = sure
        .flat_map(|(finished, _)| finished.explanation.rewordings.clone())
        .collect();
    let may_gain = |index: &usize| {
        doubts[*index].is_some() || (!has_worked(&results[*index]) && !learnt.is_empty())
    };
    let unsure: Vec<_> = (0..results.len()).filter(may_gain).collect();
    if unsure.is_empty() || crate::process::is_cancelled() {
        return results;
    }
    let advice = Advice {
        learnt,
        is_cautious: true,
        ..advice
    };
    let again = run_with(
        &unsure
            .iter()
            .map(|index| &specs[*index])
            .collect::<Vec<_>>(),
        &advice,
        request,
    );
    for (index, mut finished) in unsure.into_iter().zip(again) {
        if let Some(tried) = &doubts[index]
            && finished
                .explanation
                .rewordings
                .iter()
                .all(|rewording| rewording.step != tried.step)
        {
            let what = if tried.styles.is_some() {
                "A new style".into()
            } else {
                quote(&tried.new)
            };
            finished.explanation.hints.push(format!(
                "{what} was tried for step {}, but the later steps did not bear that out.",
                tried.step + 1
            ));
        }
        results[index] = finished;
    }
    results
}
