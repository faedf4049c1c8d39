//! Windows has no sessions, so a [`Session`] cannot be made there.

use super::{Program, RecordError, Recording, Script, Update};

pub enum Session {}

fn refusal() -> RecordError {
    RecordError::Usage("sessions need Linux or macOS; on Windows, give all keys in one call, or start with --from SPEC".into())
}

impl Session {
    pub fn open(_name: &str, _program: &Program) -> Result<Self, RecordError> {
        Err(refusal())
    }

    pub fn join(_name: &str) -> Result<Self, RecordError> {
        Err(refusal())
    }

    pub fn list() -> Result<Vec<(String, Program)>, RecordError> {
        Err(refusal())
    }

    pub fn program(&self) -> Result<Program, RecordError> {
        match *self {}
    }

    pub fn play(&self, _script: Script, _watch: impl FnMut(&Update)) -> Result<(), RecordError> {
        match *self {}
    }

    pub fn close(&self, _watch: impl FnMut(&Update)) -> Result<(), RecordError> {
        match *self {}
    }

    pub(super) fn recording(&self) -> Result<Recording, RecordError> {
        match *self {}
    }
}
