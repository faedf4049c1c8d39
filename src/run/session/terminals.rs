//! The terminals of a session. One of them is chosen, and all that the session says of "the target" is about that one.

use super::Session;
use crate::results::Category;
use crate::run::RunError;
use crate::run::observers::{Event, Observers};
use crate::run::terminal::{Change, Display, LiveTerminal};
use crate::spec::{Action, Open, Spec, Step};
use crate::text::quote;

impl Session {
    pub fn terminals(&self) -> &[LiveTerminal] {
        &self.terminals
    }

    pub fn terminal(&self) -> &LiveTerminal {
        &self.terminals[self.chosen]
    }

    pub fn terminal_mut(&mut self) -> &mut LiveTerminal {
        &mut self.terminals[self.chosen]
    }

    /// What messages call the chosen terminal's program.
    pub fn subject(&self) -> String {
        match self.chosen {
            0 => "the target".into(),
            _ => format!("the program in {}", quote(&self.terminal().name)),
        }
    }

    /// Adds a blank terminal, and chooses it.
    pub fn open(&mut self, open: &Open, spec: &Spec) {
        self.terminals.push(LiveTerminal::new(
            &open.name,
            Display::new(spec, self.is_open_ended, open.size, Observers::default()),
        ));
        self.choose(self.terminals.len() - 1);
    }

    /// A step that uses no terminal leaves the choice as it is.
    pub fn choose_for(&mut self, step: &Step) -> Result<(), RunError> {
        let Some(name) = step.terminal().filter(|_| step.action.takes_on()) else {
            return Ok(());
        };
        let unknown = || {
            RunError::new(
                Category::InvalidSpec,
                format!("there is no terminal {}", quote(name)),
            )
        };
        let index = self
            .terminals
            .iter()
            .position(|terminal| terminal.name == name)
            .ok_or_else(unknown)?;
        self.let_last_input_show(index)?;
        self.choose(index);
        self.terminal_mut().has_been_checked |=
            !step.action.is_change() || matches!(step.action, Action::KeysUntil(..));
        Ok(())
    }

    /// The observers keep the screen that a terminal has when the steps turn from it.
    fn let_last_input_show(&mut self, next: usize) -> Result<(), RunError> {
        if next != self.chosen && self.observers().are_any() && self.display().sent_at().is_some() {
            let deadline = self.deadline_in(self.limits.settle_window);
            self.pace(deadline)?;
            let has_shown = |display: &crate::run::terminal::Display| {
                display.output_bytes() > display.last_input().output_bytes
                    && !display.lags_behind_typing()
            };
            self.wait_until(deadline, |session| has_shown(session.display()))?;
        }
        Ok(())
    }

    /// The observers follow.
    pub fn choose(&mut self, index: usize) {
        if index == self.chosen {
            return;
        }
        let left = self.frame().clone();
        self.observers().fix_step_screen(&left);
        let observers = std::mem::take(self.observers());
        self.chosen = index;
        observers.tell(Event::Chosen(self.frame()));
        *self.observers() = observers;
    }

    /// Call after a step has passed.
    pub fn note_effect_seen_by(&mut self, step: &Step) {
        let has_waited_for_one = match &step.action {
            Action::Expect(matcher) | Action::KeysUntil(_, matcher) => !matcher.is_absence(),
            Action::State(_) | Action::Run(_) | Action::Service(_) | Action::Exit(_) => true,
            _ => false,
        };
        let now = self.now();
        for terminal in &mut self.terminals {
            if has_waited_for_one && step.terminal() != Some(&terminal.name) {
                terminal.effect_elsewhere_at = now;
            }
        }
    }

    /// Call just before the change is made. It counts for every terminal.
    pub fn note(&mut self, change: Change) {
        self.clock.expect_activity();
        self.shortcut.note_change();
        let now = self.now();
        for (index, terminal) in self.terminals.iter_mut().enumerate() {
            let own_change = match change {
                Change::Launch if index == self.chosen => change,
                // Programs that start one after the other are each checked from their own start.
                Change::Launch if !terminal.has_been_checked => Change::Aside,
                Change::Launch => Change::Input,
                _ => change,
            };
            terminal.display.note(own_change, now);
        }
    }
}
