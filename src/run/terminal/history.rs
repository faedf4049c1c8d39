//! What is noted of a program at each input, so that its survival can be judged later.

use std::collections::HashSet;
use std::rc::Rc;

use crate::process::{Carrier, Fate};
use crate::terminal::Frame;

#[derive(Default)]
pub struct History {
    /// The processes that it had at its first input. Any later one is a command that an input has started.
    pub first_processes: Option<Vec<u32>>,
    /// The screen at the latest input that it was listening for.
    pub listened_on: Option<Rc<Frame>>,
    /// How much of the terminal it had taken over at the latest input.
    pub hold: usize,
    /// At its first input, a thread read the terminal while the main one slept. Then that is how it works.
    pub has_main_thread_slept: bool,
    seen: HashSet<u32>,
    first_carriers: Vec<Carrier>,
    /// Only those that lived at the latest input.
    later_carriers: Vec<Carrier>,
}

impl History {
    /// `processes` are those below the target.
    pub fn note_carriers(&mut self, processes: &[u32]) {
        self.later_carriers
            .retain(|carrier| carrier.fate() == Fate::Alive);
        let new = processes
            .iter()
            .filter(|process| !self.seen.contains(process));
        let carriers = new.filter_map(|process| Carrier::of(*process));
        match self.first_processes {
            None => self.first_carriers.extend(carriers),
            Some(_) => self.later_carriers.extend(carriers),
        }
        self.seen = processes.iter().copied().collect();
    }

    /// The worst that has become of a carrier. A shell or an editor may outlive a command that it was asked to run.
    pub fn fate_of_carriers(&self, has_target_ended: bool) -> Fate {
        let later = if has_target_ended {
            &self.later_carriers[..]
        } else {
            &[]
        };
        let gravity = |fate: &Fate| match fate {
            Fate::Alive => 0,
            Fate::Ended(status) if status.code() == 0 => 1,
            Fate::Ended(status) if !status.is_crash() => 2,
            Fate::EndedUnseen => 3,
            Fate::Ended(_) => 4,
        };
        let fates = self.first_carriers.iter().chain(later).map(Carrier::fate);
        fates.max_by_key(gravity).unwrap_or(Fate::Alive)
    }

    /// What those that have failed have written to a file in place of the terminal.
    pub fn logged_by_carriers(&self) -> String {
        let has_failed = |carrier: &&Carrier| matches!(carrier.fate(), Fate::Ended(status) if status.code() != 0);
        self.first_carriers
            .iter()
            .filter(has_failed)
            .filter_map(Carrier::logged)
            .collect()
    }

    pub fn names_of_carriers(&self) -> impl Iterator<Item = &str> {
        self.first_carriers
            .iter()
            .chain(&self.later_carriers)
            .map(Carrier::name)
    }
}
