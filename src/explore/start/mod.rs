//! A way to start the program: the header that its findings will have, and the steps of a user's spec to go on from.

pub mod origins;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::trial::Pace;
use super::way;
use crate::input::{self, Input};
use crate::run::{Options, Start};
use crate::spec::{Action, Header, NewSpec, OUTPUT, RUN_TIMEOUT, Source, SpecError, Step};
use crate::suite::Selected;

/// Starting up may take far longer than a step.
pub const STARTUP_TIMEOUT: Duration = Duration::from_secs(20);

/// A [`Root`] on its way to a worker.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    /// Any file in the directory of the findings.
    pub path: PathBuf,
    pub header: NewSpec,
    pub options: Options,
    /// The user's spec and its bases, if there is one.
    pub spec: Vec<Rc<Source>>,
    /// What any spec of its program ignores, since a bug is one finding from whichever spec it is reached.
    pub ignored: BTreeSet<String>,
    /// The build to compare it with.
    pub old: Option<crate::run::Side>,
}

pub struct Root {
    pub plan: Plan,
    pub header: Header,
    /// All steps of the user's spec, and the indexes of those that lead somewhere.
    pub given: Vec<Step>,
    pub leading: Vec<usize>,
    sources: Vec<Rc<Source>>,
    pub old: Option<Box<Root>>,
    /// For launches that the search plays. In a comparison all have one workspace path, since no mask finds one that the
    /// program has shortened.
    pub playing: Options,
    /// Once the program has been started.
    pub startup: std::cell::Cell<Option<super::search::driver::Startup>>,
    pub first_screen: std::cell::Cell<Option<Rc<crate::terminal::Frame>>>,
    /// Stand for the ways whose last input is a step that has failed, and need not be waited for again.
    pub failed_ways: std::cell::RefCell<std::collections::HashSet<u64>>,
}

/// As far as the first that a spec in another directory could not have.
fn leading(steps: &[Step]) -> Vec<usize> {
    let mut kept = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        match &step.action {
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
            | Action::Withstands(_)
            | Action::Survives => {}
            Action::Expect(matcher) if matcher.has_count() => {}
            Action::Run(_) if !step.action.baseline_names().is_empty() => {}
            Action::Run(run) if run.command.words[0].contains(['/', '\\']) => break,
            _ => kept.push(index),
        }
    }
    kept
}

impl Root {
    pub fn new(plan: Plan) -> Result<Self, SpecError> {
        let name_seed = plan.old.is_some().then(|| fastrand::u64(..));
        Self::with_name_seed(plan, name_seed)
    }

    fn with_name_seed(plan: Plan, name_seed: Option<u64>) -> Result<Self, SpecError> {
        let selected =
            Selected::header_from_text(&plan.path, without_limits(plan.header.clone()).to_text())?;
        let given = match plan.spec.as_slice() {
            [] => Vec::new(),
            sources => Selected::from_sources(sources.into()).spec?.steps,
        };
        let of_old_side = |old_side: &crate::run::Side| {
            let options = Options {
                side: Some(old_side.clone()),
                ..plan.options.clone()
            };
            let plan = Plan {
                old: None,
                options,
                ..plan.clone()
            };
            Self::with_name_seed(plan, name_seed).map(Box::new)
        };
        Ok(Self {
            old: plan.old.as_ref().map(of_old_side).transpose()?,
            playing: Options {
                name_seed,
                ..plan.options.clone()
            },
            startup: Default::default(),
            first_screen: Default::default(),
            failed_ways: Default::default(),
            header: selected.spec?.header,
            sources: selected.sources,
            leading: leading(&given),
            given,
            plan,
        })
    }

    /// For steps that are made up as the program runs.
    pub fn start(&self) -> Result<Start, SpecError> {
        Selected::header_only(self.sources.clone()).into_start()
    }

    /// The file name of its program, and what that runs if it is an interpreter.
    pub fn program(&self) -> String {
        let words = &self.header.target.command.words;
        let name = |word: &'_ str| {
            word.rsplit(['/', '\\'])
                .next()
                .unwrap_or_default()
                .to_string()
        };
        match crate::spec::interpreters::script_of(words).map(|index| &words[index]) {
            Some(code) if code.contains(' ') && !code.starts_with("${") => {
                format!("{} {code}", name(&words[0]))
            }
            Some(file) => format!("{} {}", name(&words[0]), name(file)),
            None => name(&words[0]),
        }
    }

    pub fn settle_window(&self, pace: Pace) -> Duration {
        self.header
            .settle
            .max(Duration::from_millis(pace.watch_ms.unwrap_or(0)))
    }

    /// While shrinking what is seen on the screen, which must have had some time to be drawn.
    pub fn brief_settle_window(&self) -> Duration {
        self.header.settle / 3
    }

    pub fn step_of(&self, input: &Input) -> Step {
        match input {
            Input::Given(index) => Step {
                weakness: None,
                ..self.given[*index].clone()
            },
            other => Step::new(
                other
                    .action()
                    .expect("a search makes only inputs that are steps"),
            ),
        }
    }

    /// As `try --keys` takes them.
    pub fn print(&self, inputs: &[Rc<Input>]) -> String {
        let spelt_out = |input: &Rc<Input>| match **input {
            Input::Given(index) => {
                Input::of(&self.given[index].action).map_or(input.clone(), Rc::new)
            }
            _ => input.clone(),
        };
        let inputs = way::joined(&inputs.iter().map(spelt_out).collect::<Vec<_>>());
        input::print(inputs.iter().map(Rc::as_ref))
    }

    /// It ends in `survives`.
    pub fn spec_of(&self, inputs: &[Rc<Input>], pace: Pace) -> NewSpec {
        let mut spec = self.plan.header.clone();
        if pace.awaits_drawing && self.header.startup_timeout.is_none() {
            spec.startup_timeout_ms = Some(STARTUP_TIMEOUT.as_millis() as u64);
        }
        spec.settle_ms = pace
            .watch_ms
            .map(|_| self.settle_window(pace).as_millis() as u64);
        spec.key_delay_ms = pace
            .key_delay_ms
            .filter(|delay| u128::from(*delay) > self.header.key_delay.as_millis());
        spec.steps
            .extend(pace.awaits_listening.then(|| Step::new(Action::Survives)));
        spec.steps
            .extend(way::joined(inputs).iter().map(|input| self.step_of(input)));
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
