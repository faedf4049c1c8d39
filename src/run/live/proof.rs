//! Noticing, while a spec runs, the steps whose pass proves nothing. [`Proof`] is shown each step that has passed.

use crate::run::terminal::{Display, LastInput};
use crate::screen::holds;
use crate::spec::{Action, Matcher, Role, Step, Weakness};
use crate::terminal::{Frame, History, Terminal, TerminalKind};

#[derive(Clone, Copy, PartialEq)]
enum Sighting {
    /// The `expect` that it answers has not been taken yet.
    NotDue,
    Never,
    Seen,
    CutOffByResize,
}

/// An `expect_not` that is still to come.
struct Absence {
    index: usize,
    matcher: Matcher,
    sighting: Sighting,
}

impl Absence {
    fn look(&mut self, frame: &Frame) {
        if matches!(self.sighting, Sighting::Never | Sighting::CutOffByResize)
            && holds(&self.matcher, frame)
        {
            self.sighting = Sighting::Seen;
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    NothingSeenYet,
    /// Every step since the latest input has been an `expect` that the target had no part in.
    NoEffectSeen,
    EffectSeen,
}

pub struct Proof {
    progress: Progress,
    absences: Vec<Absence>,
}

impl Proof {
    pub fn new(steps: &[Step]) -> Self {
        let absence = |(index, step): (usize, &Step)| match &step.action {
            Action::ExpectNot(matcher) => Some(Absence {
                index,
                matcher: matcher.clone(),
                sighting: Sighting::NotDue,
            }),
            _ => None,
        };
        Self {
            progress: Progress::NothingSeenYet,
            absences: steps.iter().enumerate().filter_map(absence).collect(),
        }
    }

    pub fn weakness_of(
        &mut self,
        index: usize,
        action: &Action,
        display: &Display,
    ) -> Option<Weakness> {
        self.follow_absences(index, action, display);
        let weakness = match action {
            Action::Expect(matcher) => self.weakness_of_expect(matcher, display.last_input()),
            Action::ExpectNot(_) => match self
                .absences
                .iter()
                .find(|absence| absence.index == index)?
                .sighting
            {
                Sighting::Seen => None,
                Sighting::CutOffByResize => Some(Weakness::CutOffByResize),
                Sighting::NotDue | Sighting::Never => Some(Weakness::NeverThere),
            },
            _ => None,
        };
        match action.role() {
            Role::Input => self.progress = Progress::NoEffectSeen,
            Role::Launch => self.progress = Progress::NothingSeenYet,
            _ if weakness.is_none() => self.progress = Progress::EffectSeen,
            _ => {}
        }
        weakness
    }

    /// Once one `expect` has seen the input's effect, those after it do prove something. So does a settled count.
    fn weakness_of_expect(&self, matcher: &Matcher, input: &LastInput) -> Option<Weakness> {
        if self.progress == Progress::EffectSeen
            || matcher.counted().is_some()
            || matcher.looks_since_input()
        {
            return None;
        }
        if holds(matcher, &input.frame) {
            let is_first = self.progress == Progress::NothingSeenYet;
            return Some(if is_first {
                Weakness::FitsBlankScreen
            } else {
                Weakness::AlreadyTrue
            });
        }
        match (matcher, &input.echoed) {
            (Matcher::Content(_), Some(typed))
                if holds(matcher, &with_echo(&input.frame, typed)) =>
            {
                Some(Weakness::OnlyEcho)
            }
            _ => None,
        }
    }

    fn follow_absences(&mut self, index: usize, action: &Action, display: &Display) {
        self.absences.retain(|absence| absence.index >= index);
        let input = display.last_input();
        for absence in &mut self.absences {
            let is_answered = action
                .expected()
                .is_some_and(|matcher| matcher.has_same_subject(&absence.matcher));
            match action {
                _ if is_answered && absence.sighting == Sighting::NotDue => {
                    absence.sighting = Sighting::Never;
                }
                Action::Resize(_)
                    if absence.sighting != Sighting::NotDue
                        && holds(&absence.matcher, &input.frame) =>
                {
                    let is_left = input
                        .resized_frame
                        .as_ref()
                        .is_some_and(|frame| holds(&absence.matcher, frame));
                    absence.sighting = if is_left {
                        Sighting::Seen
                    } else {
                        Sighting::CutOffByResize
                    };
                }
                _ if action.sends_input() || action.role() == Role::Outside => {
                    absence.look(display.before_change())
                }
                _ => {}
            }
            absence.look(display.frame());
        }
    }
}

/// What `frame` becomes if the terminal echoes the submitted lines of `typed`, and the target does nothing.
fn with_echo(frame: &Frame, typed: &[u8]) -> std::rc::Rc<Frame> {
    let typed = String::from_utf8_lossy(typed).replace('\r', "\n");
    let submitted = &typed[..typed.rfind('\n').map_or(0, |last| last + 1)];
    let mut terminal = Terminal::new(TerminalKind::Xterm.into(), frame.size, History::Dropped);
    terminal.feed(frame.paint(None).as_bytes());
    terminal.feed(submitted.replace('\n', "\r\n").as_bytes());
    terminal.frame()
}
