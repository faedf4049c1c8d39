//! Only Linux lets a process follow one that is not its child.

use super::{Fate, Pty};

pub enum Carrier {}

impl Carrier {
    pub fn of(_process: u32, _terminal: &Pty) -> Option<Self> {
        None
    }

    pub fn fate(&self) -> Fate {
        match *self {}
    }

    pub fn name(&self) -> &str {
        match *self {}
    }
}
