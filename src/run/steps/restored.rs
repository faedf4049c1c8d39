//! Whether a program that has ended or stopped has left its terminal fit for the next one.

use super::Attempt;
use crate::process::LineDiscipline;
use crate::results::Category;
use crate::run::RunError;
use crate::spec::Weakness;
use crate::terminal::RestoreCheck;

/// What a shell needs, and what to say without it.
const DISCIPLINE: [(LineDiscipline, &str); 5] = [
    (LineDiscipline::ECHO, "echo is off"),
    (LineDiscipline::LINE_MODE, "line mode is off"),
    (LineDiscipline::SIGNAL_KEYS, "ISIG is off"),
    (LineDiscipline::OUTPUT_PROCESSING, "OPOST is off"),
    (LineDiscipline::RETURN_IS_NEWLINE, "ICRNL is off"),
];

impl Attempt<'_> {
    pub(super) fn require_restored(&mut self) -> Result<(), RunError> {
        let terminal = self.session.terminal_mut();
        let mut left: Vec<String> = Vec::new();
        match terminal.line_discipline() {
            Some(discipline) => {
                let lacking = DISCIPLINE
                    .iter()
                    .filter(|(needed, _)| !discipline.contains(*needed));
                left.extend(lacking.map(|(.., problem)| problem.to_string()));
            }
            None => self.weakness = Some(Weakness::LineModesUnchecked),
        }
        left.extend(
            terminal
                .display
                .terminal()
                .left_on(RestoreCheck::Everything, cfg!(windows))
                .into_iter()
                .map(String::from),
        );
        if let Some(program) = &mut terminal.program {
            left.extend(program.pty.other_changes());
            if program.outbox.take_unread_reply(&mut program.pty) {
                left.push("the reply to a query was left unread".into());
            }
        }
        if left.is_empty() {
            return Ok(());
        }
        let message = format!(
            "{} did not restore the terminal: {}",
            self.session.subject(),
            left.join(", ")
        );
        Err(RunError::new(Category::TerminalNotRestored, message))
    }
}
