//! Performing a user's inputs, and noting each with the screen before it.

use std::collections::BTreeMap;
use std::collections::VecDeque;
use std::time::Duration;
use std::time::Instant;
use std::{cell::RefCell, rc::Rc};

use super::guesses::typing;
use super::recording::Ending;
use super::{Arrival, Event, Input};
use crate::process::LineDiscipline;
use crate::results::Category;
use crate::run::observers::{self, Observer};
use crate::run::waits::Moment;
use crate::run::{Live, RunError};
use crate::screen::{Masks, plain_text};
use crate::spec::{Action, Exit, Step};
use crate::terminal::Row;

const MAX_EVENTS: usize = 20_000;
const INPUT_TIMEOUT: Duration = Duration::from_secs(10);

/// The screens on which a program has rested before its first input.
#[derive(Default)]
pub struct Opening {
    screens: VecDeque<String>,
    drawn_at: Option<Instant>,
    is_over: bool,
}

impl Observer for Opening {
    fn observe(&mut self, event: observers::Event, _: &Masks) {
        const MAX_SCREENS: usize = 30;
        /// What follows sooner is the rest of one drawing.
        const REST: Duration = Duration::from_millis(60);
        if let observers::Event::Drawn(frame) = event
            && !self.is_over
        {
            if self
                .drawn_at
                .replace(Instant::now())
                .is_some_and(|earlier| earlier.elapsed() < REST)
            {
                self.screens.pop_back();
            }
            self.screens
                .push_back(plain_text(frame.screen().iter().map(Row::text)));
            self.screens
                .drain(..self.screens.len().saturating_sub(MAX_SCREENS));
        }
    }
}

pub struct Transcript {
    events: Vec<Event>,
    /// For each event, whether the terminal was reading a line without echo.
    at_password_prompt: Vec<bool>,
    passwords: BTreeMap<String, String>,
    awaited: Vec<String>,
    given_checks: Vec<usize>,
    acted_at: Moment,
    ended_at: Option<Moment>,
    opening: Rc<RefCell<Opening>>,
    arrival: Option<Arrival>,
}

/// A person's input that would not arrive is dropped, as in a terminal.
pub fn would_arrive(input: &Input, live: &Live) -> bool {
    let size = live.frame().size;
    match input {
        _ if live.exit_status().is_some() => false,
        Input::Mouse(action, at, to) => {
            action.is_reported_in(live.modes())
                && [at].into_iter().chain(to).all(|spot| spot.lies_on(size))
        }
        _ => true,
    }
}

impl Transcript {
    pub fn new(live: &Live, opening: Rc<RefCell<Opening>>, arrival: Option<Arrival>) -> Self {
        Self {
            arrival,
            ended_at: None,
            events: Vec::new(),
            at_password_prompt: Vec::new(),
            passwords: BTreeMap::new(),
            awaited: Vec::new(),
            given_checks: Vec::new(),
            acted_at: live.now(),
            opening,
        }
    }

    pub fn arrival(&self) -> Option<&Arrival> {
        self.arrival.as_ref()
    }

    pub fn ends_in_text(&self) -> bool {
        self.events
            .last()
            .is_some_and(|last| matches!(last.input, Input::Text(_) | Input::Paste(_)))
    }

    /// The latest input, or the start.
    pub fn acted_at(&self) -> Moment {
        self.acted_at
    }

    /// For an end that may come long before the next event.
    pub fn note_end(&mut self, live: &Live) {
        if live.has_ended() {
            self.ended_at.get_or_insert(live.now());
        }
    }

    /// Where there is job control, Ctrl+Z can do what only a `suspend` step does in a spec.
    pub fn note_suspension(&mut self, live: &Live) {
        if let Some(last) = self.events.last_mut()
            && last.input.to_string() == "<Ctrl+Z>"
            && live.is_suspended()
        {
            last.input = Input::Suspend;
        }
    }

    fn event(&self, input: Input, live: &Live) -> Event {
        // The exit step waits for the end, not for the last drawing.
        let drawn_at = if live.has_ended() {
            self.ended_at.unwrap_or(live.now())
        } else {
            live.changed_at()
        };
        let is_first = self.events.is_empty() && self.arrival.is_none();
        Event {
            input,
            earlier_screens: if is_first {
                self.opening.borrow().screens.clone().into()
            } else {
                Vec::new()
            },
            seen: live.frame().clone(),
            awaited: self.awaited.clone(),
            drawing_time: drawn_at.since(self.acted_at),
            exit_code: live.exit_status().map(|status| status.code()),
            given: None,
            given_checks: self.given_checks.clone(),
        }
    }

    pub fn note_awaited(&mut self, text: &str) {
        self.awaited.push(text.into());
    }

    /// An input that fails is not noted.
    pub fn deliver(&mut self, input: &Input, live: &mut Live) -> Result<(), RunError> {
        if self.events.len() >= MAX_EVENTS {
            return Err(RunError::new(
                Category::InvalidSpec,
                "the recording is too long for one spec; record it in parts",
            ));
        }
        if *input == Input::Resize(live.frame().size) {
            return Ok(());
        }
        let event = self.event(input.clone(), live);
        self.opening.borrow_mut().is_over = true;
        let is_hidden_line = |line: LineDiscipline| {
            line.contains(LineDiscipline::LINE_MODE) && !line.contains(LineDiscipline::ECHO)
        };
        let is_at_password_prompt = live.line_discipline().is_some_and(is_hidden_line);
        let launch = || Action::Launch(live.spec().header.target.clone());
        if let Some(action) = input
            .action()
            .or_else(|| (*input == Input::Launch).then(launch))
        {
            let is_typed = matches!(input, Input::Text(_) | Input::Key(..) | Input::Paste(_));
            let performed = live.perform(&Step {
                timeout: is_typed.then_some(INPUT_TIMEOUT),
                on: live.other_terminal(),
                ..Step::new(action)
            });
            match performed {
                // The target has gone meanwhile.
                Err(error) if error.failure.category == Category::UnexpectedExit => {}
                other => other?,
            }
        }
        self.add(event, is_at_password_prompt, live);
        Ok(())
    }

    fn add(&mut self, event: Event, is_at_password_prompt: bool, live: &Live) {
        self.ended_at.take_if(|_| event.input == Input::Launch);
        self.events.push(event);
        self.at_password_prompt.push(is_at_password_prompt);
        self.awaited.clear();
        self.given_checks.clear();
        self.acted_at = live.now();
    }

    /// Takes the step of a finding that has this index.
    pub fn deliver_step(
        &mut self,
        index: usize,
        step: &Step,
        live: &mut Live,
    ) -> Result<(), RunError> {
        let input = Input::of(&step.action).unwrap_or(Input::Given(index));
        let event = Event {
            given: Some(index),
            ..self.event(input, live)
        };
        live.perform(step)?;
        match &step.action {
            // Every recording that ends has this.
            Action::Exit(Exit {
                restored: false, ..
            }) => {}
            action if action.is_change() || matches!(action, Action::Withstands(_)) => {
                self.opening.borrow_mut().is_over = true;
                self.add(event, false, live);
            }
            _ => self.given_checks.push(index),
        }
        Ok(())
    }

    /// What a search has typed is no password, and each of its steps stays one.
    fn is_of_a_finding(&self) -> bool {
        self.events.iter().any(|event| event.given.is_some())
    }

    /// Call once the screen has answered the latest input. Gives all that are known so far, by name.
    pub fn passwords(&mut self, live: &Live) -> &BTreeMap<String, String> {
        let latest = self
            .events
            .len()
            .saturating_sub(usize::from(!self.is_of_a_finding()));
        typing::join(
            &self.events[latest..],
            &self.at_password_prompt[latest..],
            live.frame(),
            &mut self.passwords,
        );
        &self.passwords
    }

    /// The recording as it stands. It can go on afterwards.
    pub fn so_far(&self, live: &Live) -> (Vec<Event>, Ending) {
        let last = self.event(Input::Snapshot, live);
        let mut passwords = BTreeMap::new();
        let events = if self.is_of_a_finding() {
            self.events.clone()
        } else {
            typing::join(
                &self.events,
                &self.at_password_prompt,
                &last.seen,
                &mut passwords,
            )
        };

        let ending = Ending {
            last,
            exit_status: live.exit_status(),
            bug: live.bug_in_ending(),
            output_bytes: live.output_bytes(),
            passwords,
            declared_secrets: live.secrets().clone(),
            placeholders: live.placeholders().clone(),
            effects: live.effects(),
            had_files: live.had_files(),
            has_touched: live.has_touched(),
            has_git: live.has_git_repository(),
            is_hung_up: live.is_hung_up(),
            arrival: self.arrival.clone(),
        };
        (events, ending)
    }
}
