//! What a user did, and what they saw. The worker that runs the program sends it to the runner.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Arrival;
use crate::input::Input;
use crate::process::ExitStatus;
use crate::run::{Bug, Placeholders};
use crate::screen::Masks;
use crate::spec::Mask;
use crate::terminal::Frame;

#[derive(Clone, Serialize, Deserialize)]
pub struct Event {
    pub input: Input,
    /// What the user saw when they acted.
    pub seen: Rc<Frame>,
    /// Text that a script waited for first.
    pub awaited: Vec<String>,
    /// Only the first event has them: the texts that were drawn before the one that the user saw.
    pub earlier_screens: Vec<String>,
    /// How long the target went on drawing after the input before.
    pub drawing_time: Duration,
    /// If the target had ended by then.
    pub exit_code: Option<u32>,
    /// The index of the finding's step that the input is, and those of its checks that came first.
    pub given: Option<usize>,
    pub given_checks: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Ending {
    /// The screen at the end.
    pub last: Event,
    /// `None` if a script ended before the target did.
    pub exit_status: Option<ExitStatus>,
    pub bug: Option<Bug>,
    pub output_bytes: u64,
    /// The passwords that were typed, by the names of their variables.
    pub passwords: BTreeMap<String, String>,
    pub declared_secrets: BTreeMap<String, String>,
    pub placeholders: Placeholders,
    pub effects: Vec<crate::run::Effect>,
    pub had_files: bool,
    /// For the fixture's copy and for the home.
    pub has_touched: [bool; 2],
    pub has_git: bool,
    pub is_hung_up: bool,
    /// Where the steps of `--from` had led.
    pub arrival: Option<Arrival>,
}

pub struct Recording {
    pub events: Vec<Event>,
    pub ending: Ending,
    pub ended_at: Instant,
}

impl Recording {
    pub fn exit_code(&self) -> Option<u32> {
        self.ending.exit_status.map(ExitStatus::code)
    }

    /// Whether there is something to take a snapshot of at the end.
    pub fn ends_on_a_screen(&self) -> bool {
        !self.ending.last.seen.is_blank() && !self.ending.is_hung_up
    }

    /// By the names of their variables.
    pub fn secrets(&self) -> impl Iterator<Item = (&String, &String)> {
        self.ending
            .passwords
            .iter()
            .chain(&self.ending.declared_secrets)
    }

    /// What a run of a spec with these masks would hide.
    pub fn masks_with(&self, own: Vec<Mask>) -> Masks {
        let secrets = self.secrets().map(|(_, value)| value.as_str());
        Masks::new(own, secrets).with_automatic(self.ending.placeholders.masks())
    }
}
