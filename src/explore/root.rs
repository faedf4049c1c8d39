//! A way to start the program: the header that its findings will have, and the steps of a user's spec to go on from.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::input::{self, Input};
use crate::run::{Options, Start};
use crate::spec::{Action, Header, NewSpec, OUTPUT, RUN_TIMEOUT, Source, SpecError, Step};
use crate::suite::Selected;

/// Starting up may take far longer than a step.
const STARTUP_TIMEOUT_MS: u64 = 20_000;
const LONG_WATCH: Duration = Duration::from_millis(1_200);

/// A [`Root`] on its way to a worker.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    /// Any file in the directory of the findings.
    pub path: PathBuf,
    pub header: NewSpec,
    pub options: Options,
    /// The user's spec and its bases, if there is one.
    pub spec: Vec<Rc<Source>>,
}

pub struct Root {
    pub plan: Plan,
    pub header: Header,
    pub given: Vec<Step>,
    sources: Vec<Rc<Source>>,
}

/// How carefully a spec sends its input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    pub awaits_drawing: bool,
    pub awaits_listening: bool,
    /// For a crash that comes from a timer, such as that of a blinking cursor.
    pub watches_long: bool,
    pub key_delay_ms: Option<u64>,
}

/// Those that lead somewhere, as far as the first that a spec in another directory could not have.
fn portable(steps: &[Step]) -> Vec<Step> {
    let mut kept = Vec::new();
    for step in steps {
        let action = match &step.action {
            _ if step.on.is_some() || step.to_json().to_string().contains("${") => break,
            Action::Service(_)
            | Action::Launch(_)
            | Action::Open(_)
            | Action::Exit(_)
            | Action::Signal(_) => break,
            Action::Hangup | Action::Suspend { .. } | Action::Resume => break,
            Action::Snapshot(_)
            | Action::State(_)
            | Action::ExpectStill(_)
            | Action::WaitForRedraw
            | Action::Survives => continue,
            Action::Expect(matcher) if matcher.has_count() => continue,
            Action::Run(_) if !step.action.baseline_names().is_empty() => continue,
            Action::Run(run) if run.command.words[0].contains(['/', '\\']) => break,
            action => action.clone(),
        };
        kept.push(Step {
            action,
            weakness: None,
            ..step.clone()
        });
    }
    kept
}

impl Root {
    pub fn new(plan: Plan) -> Result<Self, SpecError> {
        let selected =
            Selected::header_from_text(&plan.path, without_limits(plan.header.clone()).to_text())?;
        let given = match plan.spec.as_slice() {
            [] => Vec::new(),
            sources => portable(&Selected::from_sources(sources.into()).spec?.steps),
        };
        Ok(Self {
            header: selected.spec?.header,
            sources: selected.sources,
            given,
            plan,
        })
    }

    /// For steps that are made up as the program runs.
    pub fn start(&self) -> Result<Start, SpecError> {
        Selected::header_only(self.sources.clone()).into_start()
    }

    /// The file name of its program.
    pub fn program(&self) -> &str {
        self.header.target.command.words[0]
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default()
    }

    pub fn settle_window(&self, pace: Pace) -> Duration {
        self.header.settle.max(if pace.watches_long {
            LONG_WATCH
        } else {
            Duration::ZERO
        })
    }

    /// It ends in `survives`.
    pub fn spec_of(&self, inputs: &[Rc<Input>], pace: Pace) -> NewSpec {
        let mut spec = self.plan.header.clone();
        if pace.awaits_drawing && self.header.startup_timeout.is_none() {
            spec.startup_timeout_ms = Some(STARTUP_TIMEOUT_MS);
        }
        spec.settle_ms = pace
            .watches_long
            .then_some(self.settle_window(pace).as_millis() as u64);
        spec.key_delay_ms = pace
            .key_delay_ms
            .filter(|delay| u128::from(*delay) > self.header.key_delay.as_millis());
        spec.steps
            .extend(pace.awaits_listening.then(|| Step::new(Action::Survives)));
        spec.steps.extend(
            input::joined(inputs)
                .iter()
                .map(|input| input.step(&self.given)),
        );
        spec.steps.push(Step::new(Action::Survives));
        spec
    }
}

pub fn without_limits(spec: NewSpec) -> NewSpec {
    NewSpec {
        max_output_bytes: Some(OUTPUT.max),
        run_timeout_ms: Some(RUN_TIMEOUT.max),
        ..spec
    }
}
