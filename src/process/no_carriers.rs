//! Only Linux lets a process follow one that is not its child.

use super::Fate;

pub enum Carrier {}

impl Carrier {
    pub fn of(_process: u32) -> Option<Self> {
        None
    }

    pub fn fate(&self) -> Fate {
        match *self {}
    }

    pub fn logged(&self) -> Option<String> {
        match *self {}
    }

    pub fn name(&self) -> &str {
        match *self {}
    }
}
