//! Only Linux shows the calls that a confined program is refused.

use std::path::PathBuf;

use super::Refusal;

#[derive(Default)]
pub struct Supervision {}

impl Supervision {
    #[cfg(unix)]
    pub fn calls_answered(&self) -> Option<u64> {
        Some(0)
    }

    pub fn refusals(&self) -> Vec<Refusal> {
        Vec::new()
    }

    pub fn has_met_32_bits(&self) -> bool {
        false
    }

    pub fn temporary_files(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}
