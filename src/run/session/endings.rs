//! Judging how the target has ended, or the process that had its terminal.

use std::path::Path;

use super::Session;
use crate::process::{Attention, Fate};
use crate::run::Bug;
use crate::run::bugs::{self, Ending};

/// Enough to see whether there is a new one.
pub const MAX_COUNTED_PROCESSES: usize = 100;
const MAX_REPORT_FILE_BYTES: u64 = 1 << 20;

impl Session {
    fn watches_survival(&self) -> bool {
        self.guard.watches_memory() || self.is_open_ended
    }

    /// Gives all processes of the target.
    pub(super) fn note_carriers(&mut self) -> Option<Vec<u32>> {
        if !self.watches_survival() {
            return None;
        }
        let program = self.terminals[self.chosen].program.as_mut()?;
        let processes = self
            .tree
            .census(program.id, MAX_COUNTED_PROCESSES)
            .processes;
        let mut below = processes.clone();
        below.retain(|process| !self.tree.is_target(program.id, *process));
        program.history.note_carriers(&below);
        Some(processes)
    }

    /// Call before each input.
    pub(super) fn note_history(&mut self) {
        let Some(processes) = self.note_carriers() else {
            return;
        };
        let (hold, frame) = (self.hold_on_terminal(), self.frame().clone());
        let Some(program) = &mut self.terminals[self.chosen].program else {
            return;
        };
        let history = &mut program.history;
        if history.first_processes.is_none() {
            history.first_processes = Some(processes);
            history.has_main_thread_slept =
                self.tree.has_sleeping_main_thread(program.id, &program.pty);
        }
        history.hold = hold;
        let is_known = history
            .listened_on
            .as_ref()
            .is_some_and(|known| known.has_same_text(&frame));
        if !is_known && self.tree.attention(program.id, None) > Attention::Napping {
            history.listened_on = Some(frame);
        }
    }

    /// How many of the things are on that a program turns off on its way out.
    pub(super) fn hold_on_terminal(&self) -> usize {
        let modes = self.modes();
        let held = [
            self.terminal().reads_keys(),
            modes.alternate_screen,
            modes.bracketed_paste,
            modes.mouse.tracking.is_some(),
        ];
        held.into_iter().filter(|is_held| *is_held).count()
    }

    /// `None` also while the program runs.
    pub fn bug_in_ending(&self) -> Option<Bug> {
        let terminal = self.terminal();
        let program = terminal.program.as_ref()?;
        let status = self.exit_status().filter(|_| self.has_ended());
        let carrier = program.history.fate_of_carriers(status.is_some());
        if status.is_none() && carrier == Fate::Alive {
            return None;
        }
        // Its order among the rest of the output is lost, so after a success it is taken for a log.
        let stderr = match status.map(|status| status.code()) {
            Some(0) | None => program.history.logged_by_carriers(),
            Some(_) => program.piped_stderr() + &program.history.logged_by_carriers(),
        };
        let mut last_output = terminal.display.written_since_change() + &stderr;
        let report_file = bugs::file_named_in(&last_output)
            .and_then(|path| crate::files::read_text(Path::new(path), MAX_REPORT_FILE_BYTES).ok())
            .unwrap_or_default();
        last_output += &report_file;
        let names = program
            .names
            .iter()
            .map(String::as_str)
            .chain(program.history.names_of_carriers());
        let bug = bugs::in_ending(&Ending {
            status,
            carrier,
            names: &names.map(str::to_lowercase).collect::<Vec<_>>(),
            last_output: &last_output,
            all_output: &(terminal.display.recently_written() + &stderr + &report_file),
            input: &String::from_utf8_lossy(terminal.sent()),
            screen_before: &terminal.display.last_change().frame,
            // A terminal that has closed cannot be restored.
            left_broken: if status.is_some() && !program.is_hung_up {
                bugs::left_broken(terminal.line_discipline(), terminal.display.terminal())
            } else {
                Vec::new()
            },
        })?;
        Some(Bug::new(bug.kind, self.secrets.redact(&bug.place)))
    }
}
