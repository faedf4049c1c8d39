//! Whether the target has survived its input: it listens again, or has ended without a [`Bug`].

use std::time::Duration;

use super::Session;
use super::endings::MAX_COUNTED_PROCESSES;
use crate::process::{Attention, LineDiscipline};
use crate::run::bugs;
use crate::run::waits::{Deadline, Next, Pulse, Verdict, Vigil};
use crate::run::{Bug, RunError};
use crate::terminal::Size;

/// Ctrl+Space, which few programs act on.
const NUDGE: &[u8] = b"\0";

/// How a wait for the target to take in its input has ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Rest {
    Listens,
    HasExited,
    /// It does not listen, and is not to blame.
    IsExcused,
    /// If it stays so, it hangs.
    IsSilent {
        is_busy: bool,
    },
}

impl Session {
    /// False only if it is known to be asleep for another reason.
    pub fn may_listen(&self) -> bool {
        self.attention() > Attention::Napping
    }

    pub fn attention(&self) -> Attention {
        self.terminal()
            .program
            .as_ref()
            .map_or(Attention::Deaf, |program| {
                self.tree.attention(program.id, None)
            })
    }

    pub fn pulse(&self) -> Pulse {
        let terminal = self.terminal();
        let id = terminal.program.as_ref().map(|program| program.id);
        let has_unread_input = terminal.has_unread_input();
        let is_busy = id.and_then(|id| self.tree.is_target_busy(id)) == Some(true);
        Pulse {
            has_unread_input,
            is_busy,
            may_listen: !has_unread_input && !is_busy && self.may_listen(),
            has_ever_rested: terminal.has_ever_rested(),
            active_at: terminal.display.active_at(),
            ..Pulse::default()
        }
    }

    /// With all that a verdict needs. `knocked_at` is the target's CPU time when its terminal was last knocked at.
    fn close_pulse(&self, knocked_at: &mut Option<Duration>) -> Pulse {
        let mut pulse = self.pulse();
        let Some(program) = &self.terminal().program else {
            return pulse;
        };
        let cpu = self.tree.exact_cpu_time(program.id);
        let attention = self.tree.attention(program.id, Some(&program.pty));
        let history = &program.history;
        pulse.is_frozen = history.first_processes.is_some()
            && !history.has_main_thread_slept
            && self.tree.has_sleeping_main_thread(program.id, &program.pty);
        pulse.may_listen &= attention > Attention::Napping && !pulse.is_frozen;
        pulse.would_show_listening = history.listened_on.is_some()
            && !pulse.has_unread_input
            && !matches!(attention, Attention::Napping | Attention::Hidden);
        if attention == Attention::Hidden && pulse.may_listen {
            // Whatever waits for input wakes at a knock. Without that proof, only a nudge can tell.
            pulse.may_listen = match cpu {
                Some(cpu) => knocked_at
                    .replace(cpu)
                    .is_some_and(|earlier| earlier != cpu),
                None => !self.terminal().reads_keys(),
            };
            program.pty.knock();
        }
        Pulse {
            cpu: cpu.unwrap_or_default(),
            is_on_its_way: attention == Attention::BrieflyElsewhere
                || self.hold_on_terminal() < program.history.hold,
            ..pulse
        }
    }

    /// Whether the target has a reason not to listen that is no fault of its own.
    pub(super) fn is_excused(&mut self) -> bool {
        let terminal = &self.terminals[self.chosen];
        let Some(program) = &terminal.program else {
            return true;
        };
        let has = |flag| {
            terminal
                .line_discipline()
                .is_some_and(|discipline| discipline.contains(flag))
        };
        let last_flow_key = terminal
            .sent()
            .iter()
            .rfind(|byte| matches!(byte, b'\x11' | b'\x13'));
        let is_held_by_ctrl_s =
            has(LineDiscipline::FLOW_CONTROL) && last_flow_key == Some(&b'\x13');
        // Words that stood there while it listened are no reason not to.
        let earlier_requests = program
            .history
            .listened_on
            .as_deref()
            .map_or(0, bugs::requests_for_interrupt);
        let awaits_ctrl_c = has(LineDiscipline::SIGNAL_KEYS)
            && bugs::requests_for_interrupt(terminal.display.frame()) > earlier_requests;
        let runs_a_command = program
            .history
            .first_processes
            .as_ref()
            .is_some_and(|first| {
                self.tree
                    .awaits_new_child(program.id, first)
                    .unwrap_or_else(|| {
                        let now = self
                            .tree
                            .census(program.id, MAX_COUNTED_PROCESSES)
                            .processes;
                        now.iter().any(|id| !first.contains(id))
                    })
            });
        // A nudge cannot reach a program in line mode, and one that has never waited for input may be polling for it.
        let may_poll = has(LineDiscipline::LINE_MODE)
            && program.history.listened_on.is_none()
            && !terminal.has_unread_input()
            && self.tree.attention(program.id, None) == Attention::Napping;
        may_poll
            || is_held_by_ctrl_s
            || awaits_ctrl_c
            || runs_a_command
            || self.tree.has_stopped_process(program.id)
    }

    /// Gives the target something to read, and something to draw. True if it can be seen whether it reads that.
    fn nudge(&mut self) -> bool {
        self.shortcut.note_change();
        let size = self.frame().size;
        self.tell_size(Size {
            height: size.height + 1,
            ..size
        });
        let reads_bytes = self.terminal().reads_keys();
        if reads_bytes {
            self.terminal_mut().write(NUDGE);
        }
        reads_bytes
    }

    fn tell_size(&mut self, size: Size) {
        self.shortcut.note_output();
        if let Some(program) = &mut self.terminal_mut().program {
            let _ = program.pty.resize(size);
        }
    }

    /// Far quicker than [`Self::require_survival`], and never sends anything. A sleeping target shows only once it has
    /// left input unread.
    pub fn await_rest(&mut self, limit: Duration) -> Result<Rest, RunError> {
        let deadline = Deadline::new(self.real_now(), limit);
        loop {
            self.pace(deadline)?;
            let terminal = self.terminal();
            if self.exit_status().is_some() {
                return Ok(Rest::HasExited);
            } else if let Some(bug) = self.bug_in_ending() {
                return Err(bug.into());
            } else if !terminal.has_stayed_busy() {
                return Ok(Rest::Listens);
            }
            let has_unread_input = terminal.has_unread_input();
            let has_drawn =
                terminal.display.output_bytes() > terminal.display.last_input().output_bytes;
            let is_late = self.real_now() >= deadline.at;
            let is_drawing = self.real_now().since(terminal.display.active_at()) < limit / 2;
            if !has_unread_input && (has_drawn || !terminal.has_ever_rested()) {
                return Ok(Rest::Listens);
            } else if (is_late && is_drawing)
                || ((is_late || has_unread_input) && self.is_excused())
            {
                return Ok(Rest::IsExcused);
            } else if is_late {
                return Ok(Rest::IsSilent {
                    is_busy: self.pulse().is_busy,
                });
            }
        }
    }

    /// With no chance to tidy up.
    pub fn kill_programs(&mut self) {
        for id in self
            .programs()
            .map(|program| program.id)
            .collect::<Vec<_>>()
        {
            self.tree.kill_target(id);
        }
    }

    /// The target must listen and do little else for a whole `window`, since a crash may be on its way.
    pub fn require_survival(&mut self, window: Duration, hang: Duration) -> Result<(), RunError> {
        // What an earlier wait has left out is part of this one, unless that ends early too.
        let mut vigil = Vigil::new(
            self.real_now(),
            window + self.now().since(self.real_now()),
            hang,
        );
        let (mut has_nudged, mut knocked_at) = (false, None);
        let verdict = self.wait(|session, now| {
            if session.has_ended() {
                return Next::Done(Verdict::Survived);
            } else if session.exit_status().is_some() {
                return Next::WakeAt(now + window);
            }
            if session.terminal().sent().is_empty() {
                session.note_carriers();
            }
            if vigil.is_doubtful(now) && session.is_excused() {
                return Next::Done(Verdict::Survived);
            }
            let mut pulse = session.close_pulse(&mut knocked_at);
            if vigil.wants_nudge(now, pulse) {
                has_nudged = true;
                vigil.note_nudge(now, session.nudge());
                pulse = session.close_pulse(&mut knocked_at);
            }
            let window_end = now.max(session.shortcut.passed_until) + window;
            match vigil.observe(now, pulse) {
                Next::WakeAt(_) if pulse.is_only_listening() && session.skip_window(window_end) => {
                    Next::Done(Verdict::Survived)
                }
                next @ Next::WakeAt(_) if pulse.is_only_listening() => {
                    next.within(session.pause_for_rest(window_end))
                }
                next => next,
            }
        })?;
        if has_nudged {
            self.tell_size(self.frame().size);
        }
        self.check_guard_at_once()?;
        let bug = self.bug_in_ending().or_else(|| match verdict {
            Verdict::Survived => None,
            Verdict::Spins => Some(Bug::hang(true)),
            Verdict::Sleeps => Some(Bug::hang(false)),
        });
        bug.map_or(Ok(()), |bug| Err(bug.into()))
    }
}
