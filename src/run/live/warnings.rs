//! Giving warnings, or failing for them under `--deny-warnings`.

use super::Live;
use crate::results::{Category, StepStatus};
use crate::run::proof::WeakStep;
use crate::run::{RunError, StepWarning};
use crate::spec::{Header, Step, StepNumber, Weakness};

impl Live {
    pub(super) fn warn_of_header(&mut self, header: &Header) -> Result<(), RunError> {
        for warning in &header.warnings {
            if self.options.deny_warnings {
                return Err(RunError::new(
                    Category::InvalidSpec,
                    format!("{warning} (--deny-warnings)"),
                ));
            }
            let (location, text) = (warning.location.clone(), warning.cause.clone());
            self.outcome
                .explanation
                .warnings
                .push(StepWarning { location, text });
        }
        Ok(())
    }

    pub(super) fn warn_of(
        &mut self,
        number: StepNumber,
        step: &Step,
        weakness: Weakness,
    ) -> Result<(), RunError> {
        let text = weakness.about_step(number, step);
        let version = self.surroundings.header().version;
        if matches!(weakness, Weakness::ChordSentAs { .. }) && version.is_classic() {
            self.hints_for_failure.push(format!("At {text}"));
        } else if self.options.deny_warnings {
            let message = format!("this step {} (--deny-warnings)", weakness.problem());
            return Err(
                RunError::new(Category::InvalidSpec, message).with_hints([weakness.advice()])
            );
        } else {
            self.outcome.explanation.warnings.push(StepWarning {
                location: step.location.clone(),
                text,
            });
        }
        Ok(())
    }

    /// For a step whose weakness shows only after it has been recorded as passed.
    pub(super) fn warn_of_earlier(
        &mut self,
        WeakStep {
            index,
            step,
            weakness,
        }: WeakStep,
    ) -> Result<(), RunError> {
        let warned = self.warn_of(StepNumber::Step(index + 1), &step, weakness);
        if let (Err(error), Some(record)) = (&warned, self.outcome.result.steps.get_mut(index)) {
            record.status = StepStatus::Failed;
            record.failure = Some(error.failure.clone());
        }
        warned
    }
}
