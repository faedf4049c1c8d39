//! A terminal with its program and its pacing. A [`LiveTerminal`] joins a [`Program`] to the [`Display`] that it draws
//! on, and knows when it is ready for more input.

mod display;
mod finder;
mod history;
mod outbox;
mod program;
mod since;

use std::io;

use super::waits::{Moment, Next, Pacing, Reader};
use crate::process::{ExitStatus, Launch, LineDiscipline, Tree};
pub use display::{Change, Display};
pub use finder::Finder;
pub use program::{Limits, Piping, Program};
pub use since::Since;

const MAX_KEPT_INPUT_BYTES: usize = 1 << 20;

pub struct LiveTerminal {
    pub name: String,
    /// A step has looked at it since its latest launch.
    pub has_been_checked: bool,
    /// When a step last saw an effect that was not on this screen. What follows from that may yet be drawn here.
    pub effect_elsewhere_at: Moment,
    /// `None` before the first launch.
    pub program: Option<Program>,
    pub display: Display,
    pacing: Pacing,
    /// The input of the latest launch, as far as it is kept.
    sent: Vec<u8>,
}

impl LiveTerminal {
    pub fn new(name: &str, display: Display) -> Self {
        Self {
            name: name.into(),
            has_been_checked: false,
            effect_elsewhere_at: Moment::START,
            program: None,
            display,
            pacing: Pacing::default(),
            sent: Vec::new(),
        }
    }

    /// Any earlier program has been taken out.
    pub fn launch(&mut self, tree: &mut Tree, launch: &Launch, piping: Piping) -> io::Result<()> {
        self.program = Some(Program::start(
            tree,
            launch,
            self.display.frame().size,
            piping,
        )?);
        self.pacing = Pacing::default();
        self.sent.clear();
        self.has_been_checked = false;
        Ok(())
    }

    /// Known as soon as the program has exited, when some of its output may still be on its way.
    pub fn exit_status(&self, tree: &Tree) -> Option<ExitStatus> {
        tree.exit_status(self.program.as_ref()?.id)
    }

    /// The program has exited, and all of its output is on the screen.
    pub fn has_ended(&self) -> bool {
        self.program.as_ref().is_some_and(Program::has_ended)
    }

    pub fn has_unread_input(&self) -> bool {
        self.program.as_ref().is_some_and(Program::has_unread_input)
    }

    pub fn sent(&self) -> &[u8] {
        &self.sent
    }

    pub fn has_stayed_busy(&self) -> bool {
        self.pacing.stayed_busy
    }

    pub fn has_ever_rested(&self) -> bool {
        self.pacing.has_ever_rested
    }

    pub fn unsent_bytes(&self) -> usize {
        self.program
            .as_ref()
            .map_or(0, |program| program.outbox.waiting_bytes())
    }

    pub fn line_discipline(&self) -> Option<LineDiscipline> {
        self.program.as_ref()?.pty.line_discipline()
    }

    pub fn is_line_mode(&self) -> bool {
        self.line_discipline()
            .is_some_and(|discipline| discipline.contains(LineDiscipline::LINE_MODE))
    }

    /// False also where that cannot be seen.
    pub fn reads_keys(&self) -> bool {
        self.line_discipline()
            .is_some_and(|discipline| !discipline.contains(LineDiscipline::LINE_MODE))
    }

    pub fn lost_input(&self) -> Option<String> {
        self.program.as_ref()?.outbox.lost_input()
    }

    /// When something is due here that no event announces.
    pub fn next_due(&self) -> Option<Moment> {
        let linger_end = self
            .program
            .as_ref()
            .and_then(|program| program.linger_end(&self.display));
        [self.display.update_shown_at(), linger_end]
            .into_iter()
            .flatten()
            .min()
    }

    /// Writes what waits, and reads what has come. True if there was output.
    pub fn exchange(&mut self, tree: &Tree, limits: Limits, seen_until: Moment) -> bool {
        match &mut self.program {
            Some(program) => program.exchange(tree, &mut self.display, limits, seen_until),
            None => false,
        }
    }

    /// Brings the frame, the program's ending and the pacing up to date with what has been read.
    pub fn refresh(&mut self, tree: &mut Tree, limits: Limits, seen_until: Moment, now: Moment) {
        let Some(program) = &mut self.program else {
            return;
        };
        self.display.refresh(now);
        program.follow_ending(tree, &self.display, limits, seen_until);
        if program.has_ended() {
            self.display.show_open_update();
            self.display.refresh(now);
        }
        if self.pacing.has_unread_escape() && !program.has_unread_input() {
            self.pacing.note_escape_read(now);
        }
    }

    fn reader(&self, tree: &Tree) -> Reader {
        if self.has_unread_input() {
            return Reader::Busy;
        }
        match self
            .program
            .as_ref()
            .and_then(|program| tree.is_target_busy(program.id))
        {
            Some(true) => Reader::Busy,
            Some(false) => Reader::Blocked,
            None => Reader::Unknown {
                quiet_since: self.display.active_at(),
            },
        }
    }

    /// Done when the program is ready for input, or has had its chance to be.
    pub fn pace(
        &mut self,
        tree: &Tree,
        is_at_rest: bool,
        now: Moment,
        deadline: Moment,
    ) -> Next<()> {
        if self.exit_status(tree).is_some() {
            return Next::Done(());
        }
        let mut pacing = self.pacing;
        let next = pacing.observe(now, deadline, || {
            if is_at_rest {
                Reader::Blocked
            } else {
                self.reader(tree)
            }
        });
        self.pacing = pacing;
        next
    }

    /// Writes as much as the terminal takes now. The rest follows in [`Self::exchange`].
    pub fn write(&mut self, input: &[u8]) {
        match self.line_discipline() {
            Some(discipline) if discipline.contains(LineDiscipline::ECHO) => {
                self.display.note_echo_of(input)
            }
            Some(discipline) if discipline.contains(LineDiscipline::LINE_MODE) => {
                self.display.note_unseen_input()
            }
            _ => {}
        }
        if let Some(Program { outbox, pty, .. }) = &mut self.program {
            outbox.add_input(input, pty);
            outbox.write_to(pty);
        }
        if self.sent.len() < MAX_KEPT_INPUT_BYTES {
            self.sent.extend(input);
        }
        if input.ends_with(b"\x1b") {
            self.pacing.note_escape_sent();
        }
    }
}
