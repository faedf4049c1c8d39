//! Noticing, while a spec runs, the steps whose pass proves nothing.
//!
//! [`Proof`] is shown each step before it is taken and after it has passed. It asks each assertion the one question in
//! `question`, until one of them has seen the effect of the latest change.

mod absences;
mod blind_spots;
mod own_files;
mod question;

use super::Session;
use super::terminal::{Change, Display, LiveTerminal};
use super::{Surroundings, steps};
use crate::spec::{Action, Check, Matcher, Role, Spec, State, Step, Weakness, Write};
use crate::terminal::Frame;
use absences::Absences;
use own_files::OwnFiles;
use question::{Answer, Claim};

/// A step that proves nothing. `index` counts from 0 in the spec's steps.
pub struct WeakStep {
    pub index: usize,
    pub step: Step,
    pub weakness: Weakness,
}

/// What the steps since the latest change have seen.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    NothingAsserted,
    OnlyWeakSteps,
    Answered,
}

pub struct Proof {
    /// That of the latest change.
    role: Role,
    progress: Progress,
    absences: Absences,
    /// The `state` steps after the latest change whose check held before it.
    true_before: Vec<usize>,
    /// What has been expected since the latest change.
    expected: Vec<Matcher>,
    /// It may only be there to lead to a snapshot. Its warning is given at the next change.
    lead_in: Option<WeakStep>,
    /// It has seen the echo of a line that was still being typed. Its warning is given if nothing follows from that.
    typing: Option<WeakStep>,
    /// The latest change's first assertion, for as long as a target that had only ended would have met all of them.
    met_by_an_end: Option<WeakStep>,
    /// Absences on terminals that had ended with no word about the latest change. What other terminals show is no excuse.
    on_ended_terminals: Vec<WeakStep>,
    has_anything_appeared: bool,
    has_seen_exit: bool,
    /// False after a command whose effect on the files no step has seen yet.
    has_answered_in_files: bool,
    last_write: Option<Write>,
    own_files: OwnFiles,
    /// A `state` step has passed since the latest change.
    has_checked_files: bool,
}

/// The assertions that follow a step, as far as the next change.
pub fn assertions_among(following: &[Step]) -> impl Iterator<Item = &Step> {
    following.iter().take_while(|step| !step.action.is_change())
}

fn is_check(action: &Action) -> bool {
    matches!(action, Action::Run(run) if run.retries || run.stdout.is_some() || run.stderr.is_some())
}

impl Proof {
    pub fn new(Spec { header, steps }: &Spec) -> Self {
        Self {
            own_files: OwnFiles::of_first_launch(&header.target),
            has_checked_files: false,
            role: Role::Launch,
            progress: Progress::NothingAsserted,
            absences: Absences::new(steps),
            true_before: Vec::new(),
            expected: Vec::new(),
            lead_in: None,
            typing: None,
            met_by_an_end: None,
            on_ended_terminals: Vec::new(),
            has_anything_appeared: false,
            has_seen_exit: false,
            has_answered_in_files: true,
            last_write: None,
        }
    }

    /// What a `run`, `write` or `service` step is to the matchers that follow it.
    pub fn outside_change(&self, action: &Action, following: &[Step], has_exited: bool) -> Change {
        // Whoever asks for the same thing again wants a new one.
        let mut asked_next = assertions_among(following).filter_map(|step| step.action.expected());
        let only_checks =
            is_check(action) && !asked_next.any(|matcher| self.expected.contains(matcher));
        if has_exited || only_checks || self.progress == Progress::NothingAsserted {
            Change::Aside
        } else {
            Change::Outside
        }
    }

    /// Call before a step that starts a new change. Gives the warning that was waiting for one.
    pub fn begin_change(
        &mut self,
        index: usize,
        action: &Action,
        following: &[Step],
        surroundings: &Surroundings,
    ) -> Option<WeakStep> {
        self.role = if action.sends_input() {
            Role::Input
        } else {
            action.role()
        };
        self.progress = Progress::NothingAsserted;
        self.has_answered_in_files = true;
        self.expected.clear();
        self.met_by_an_end = None;
        self.has_anything_appeared = false;
        self.has_seen_exit = false;
        self.note_true_before(index, following, surroundings);
        self.lead_in.take()
    }

    /// Call before a step that acts beside the terminal, and starts no new change there. Once a file has shown the effect
    /// of the change before it, it is one for the files.
    pub fn begin_aside(
        &mut self,
        index: usize,
        action: &Action,
        following: &[Step],
        surroundings: &Surroundings,
    ) {
        if self.has_checked_files && !is_check(action) {
            self.note_true_before(index, following, surroundings);
            self.has_answered_in_files = false;
        }
    }

    fn note_true_before(&mut self, index: usize, following: &[Step], surroundings: &Surroundings) {
        self.has_checked_files = false;
        self.true_before.clear();
        for (index, step) in (index + 1..).zip(assertions_among(following)) {
            if matches!(&step.action, Action::State(state) if steps::holds_now(state, surroundings))
            {
                self.true_before.push(index);
            }
        }
    }

    /// The warnings that were waiting for the end. `ended_unasked` names terminals.
    pub fn finish(&mut self, ended_unasked: &[String]) -> Vec<WeakStep> {
        let has_ended = |weak: &WeakStep| {
            ended_unasked
                .iter()
                .any(|name| weak.step.terminal() == Some(name))
        };
        let ended = self
            .met_by_an_end
            .take()
            .filter(|_| !ended_unasked.is_empty());
        let ended = ended.or(self.on_ended_terminals.drain(..).find(has_ended));
        [self.typing.take(), self.lead_in.take(), ended]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Whether the box of the `expect_not` at `index` has plainly closed, and is not only covered.
    pub fn has_box_closed(&self, index: usize, frame: &Frame) -> bool {
        self.absences.has_box_closed(index, frame)
    }

    /// Whether a pop-up that was open before the latest change still hides the subject of the `expect_not` at `index`.
    pub fn is_still_covered(&self, index: usize, display: &Display) -> bool {
        let frames = [display.last_change().idle_frame(), display.frame()];
        self.progress != Progress::Answered
            && frames
                .iter()
                .all(|frame| self.absences.is_covered(index, frame))
    }

    /// Call after a step has passed.
    pub fn weakness_of(
        &mut self,
        index: usize,
        step: &Step,
        session: &Session,
        surroundings: &Surroundings,
    ) -> Option<Weakness> {
        let display = session.display();
        if let Some(matcher) = step.action.expected() {
            self.expected.push(matcher.clone());
        }
        for terminal in session.terminals() {
            if step.action.is_change() {
                self.absences
                    .look(index, &terminal.name, terminal.display.before_change());
            }
            if let Some(matcher) = step.action.expected()
                && step.terminal() == Some(&terminal.name)
            {
                self.absences.note_expected(&terminal.name, matcher);
            }
            self.absences
                .look(index, &terminal.name, terminal.display.frame());
        }
        let weak = |weakness| {
            Some(WeakStep {
                index,
                step: step.clone(),
                weakness,
            })
        };
        let answer = self.answer(index, &step.action, display, surroundings);
        self.own_files.note(&step.action);
        match &step.action {
            Action::Exit(_) => self.has_seen_exit = true,
            Action::State(_) => {
                self.has_checked_files = true;
                self.has_answered_in_files |= !self.true_before.contains(&index);
            }
            Action::Write(write) => self.last_write = Some(write.clone()),
            action if action.is_change() && action.role() != Role::Assertion => {
                self.last_write = None
            }
            _ => {}
        }
        if step.action.role() == Role::Assertion {
            self.absences
                .note_check(&session.terminal().name, display.frame());
        }
        if session.terminals().len() > 1 {
            self.note_check_of_ended(index, step, session.terminal());
        }
        if let Action::Expect(matcher) | Action::ExpectStill(matcher) = &step.action
            && let Some(weakness) =
                blind_spots::of(matcher, session.terminal(), &surroundings.masks)
        {
            return Some(weakness);
        }
        let answer = answer?;
        let Answer::Weak(weakness) = answer else {
            self.progress = Progress::Answered;
            // That the target ends does not show that it did what the step was about.
            if !matches!(step.action, Action::Exit(_)) {
                self.lead_in = None;
            }
            if answer != Answer::Stayed {
                self.typing = None;
            }
            self.has_anything_appeared |= answer == Answer::Appeared || self.role == Role::Launch;
            if self.has_anything_appeared {
                self.met_by_an_end = None;
            } else if self.met_by_an_end.is_none() {
                self.met_by_an_end = weak(Weakness::EndedUnasked);
            }
            return None;
        };
        if self.progress == Progress::NothingAsserted {
            self.progress = Progress::OnlyWeakSteps;
        }
        let is_count = step.action.matcher().is_some_and(Matcher::has_count);
        match weakness {
            Weakness::AlreadyTrue
                if self.role == Role::Launch
                    && step.action.matcher().is_some()
                    && display.last_change().frame.is_blank() =>
            {
                return Some(Weakness::FitsBlankScreen);
            }
            Weakness::AlreadyTrue | Weakness::MadeByResize
                if self.role == Role::Resize || is_count =>
            {
                self.lead_in = self.lead_in.take().or(weak(weakness))
            }
            Weakness::OnlyEcho if !display.last_change().is_echo_submitted() => {
                self.typing = self.typing.take().or(weak(weakness))
            }
            _ => return Some(weakness),
        }
        None
    }

    fn note_check_of_ended(&mut self, index: usize, step: &Step, terminal: &LiveTerminal) {
        let display = &terminal.display;
        let is_mute =
            terminal.has_ended() && display.output_bytes() == display.last_change().output_bytes;
        let says_no_more = match &step.action {
            Action::Expect(matcher) => matcher.is_absence(),
            action => matches!(action, Action::ExpectStill(_)),
        };
        if matches!(step.action, Action::Exit(_)) {
            self.on_ended_terminals
                .retain(|weak| weak.step.terminal() != step.terminal());
        } else if is_mute && says_no_more {
            self.on_ended_terminals.push(WeakStep {
                index,
                step: step.clone(),
                weakness: Weakness::EndedUnasked,
            });
        }
    }

    /// `None` if the step says nothing about the latest change.
    fn answer(
        &self,
        index: usize,
        action: &Action,
        display: &Display,
        surroundings: &Surroundings,
    ) -> Option<Answer> {
        let is_answered = self.progress == Progress::Answered;
        let ask = |claim: Claim| match claim.ask(display, &surroundings.masks) {
            Answer::Weak(_) if is_answered => None,
            answer => Some(answer),
        };
        match action {
            // These ask for something new themselves, whatever other steps have seen.
            Action::Expect(matcher) | Action::KeysUntil(_, matcher)
                if matcher.looks_since_input() =>
            {
                Some(Claim::Holds(matcher).ask(display, &surroundings.masks))
            }
            // That the target has ended is no answer to a line.
            Action::Expect(Matcher::Content(search))
                if self.has_seen_exit
                    && display
                        .last_change()
                        .is_met_by_earlier_echo(search, display.frame()) =>
            {
                Some(Answer::Weak(Weakness::OnlyEcho))
            }
            Action::KeysUntil(_, goal)
                if Claim::Holds(goal).ask(display, &surroundings.masks)
                    == Answer::Weak(Weakness::OnlyEcho) =>
            {
                Some(Answer::Weak(Weakness::OnlyEcho))
            }
            Action::Expect(_) if is_answered && self.has_anything_appeared => None,
            Action::Expect(matcher) => ask(Claim::Holds(matcher)),
            Action::ExpectNot(_) if self.absences.was_never_there(index) => {
                Some(Answer::Weak(Weakness::NeverThere))
            }
            Action::ExpectNot(_) if self.is_still_covered(index, display) => {
                Some(Answer::Weak(Weakness::Covered))
            }
            Action::ExpectNot(_)
                if !is_answered
                    && self.absences.was_already_gone(index)
                    && !surroundings.header().version.is_classic() =>
            {
                Some(Answer::Weak(Weakness::AlreadyGone))
            }
            Action::ExpectNot(matcher) => ask(Claim::DoesNotHold(matcher)),
            Action::ExpectStill(_) => Some(Answer::Stayed),
            Action::Snapshot(_) if is_answered && self.has_anything_appeared => None,
            // After a count, it says with it that the whole screen is as it should be.
            Action::Snapshot(_) if self.lead_in.is_some() && self.role != Role::Resize => {
                Some(Answer::Stayed)
            }
            Action::Snapshot(snapshot) => match ask(Claim::LooksAsNow(snapshot))? {
                // The step before it has its warning.
                Answer::Weak(_) if self.progress == Progress::OnlyWeakSteps => None,
                answer => Some(answer),
            },
            Action::State(State {
                check: Check::Changes(changes),
                ..
            }) if changes.are_none() => Some(Answer::Stayed),
            Action::State(state)
                if self
                    .last_write
                    .as_ref()
                    .is_some_and(|write| steps::is_met_by_write(state, write))
                    && self.role == Role::Outside =>
            {
                (!is_answered).then_some(Answer::Weak(Weakness::OwnWrite))
            }
            Action::State(state) if self.own_files.meet(state) => {
                Some(Answer::Weak(Weakness::OwnWrite))
            }
            Action::State(_) if self.true_before.contains(&index) => (!is_answered
                || !self.has_answered_in_files)
                .then_some(Answer::Weak(Weakness::AlreadyTrue)),
            // The file may be the work of the change itself, or of the fixture.
            Action::State(_) if matches!(self.role, Role::Outside | Role::Launch) => None,
            // Each of these fails unless the target does something.
            Action::State(_)
            | Action::KeysUntil(..)
            | Action::WaitForRedraw
            | Action::Exit(_)
            | Action::Suspend { .. } => Some(Answer::Appeared),
            // It claims no effect, and so excuses no later step from showing one.
            Action::Survives | Action::Withstands(_) => None,
            // What a command checks cannot be looked at beforehand, since that would run it twice.
            Action::Run(_) => None,
            Action::Text(_)
            | Action::Secret(_)
            | Action::Keys(_)
            | Action::Paste(_)
            | Action::Signal(_)
            | Action::Mouse(_)
            | Action::Resize(_)
            | Action::Write(_)
            | Action::Service(_)
            | Action::Launch(_)
            | Action::Open(_)
            | Action::Bytes(_)
            | Action::Focus(_)
            | Action::Background(_)
            | Action::Hangup
            | Action::Resume => None,
        }
    }
}
