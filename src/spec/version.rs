//! The spec versions, and their two behaviours: the classic one of versions 1 and 2, and today's. Files of versions 3
//! and 4 are read as version 5; see `syntax/migration.rs`.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V1 = 1,
    V2 = 2,
    V5 = 5,
}

impl Version {
    #[cfg(test)]
    pub const ALL: [Self; 3] = [Self::V1, Self::V2, Self::V5];
    pub const LATEST: Self = Self::V5;

    /// What a file that declares this number is read as.
    pub fn of_number(number: u8) -> Option<Self> {
        match number {
            1 => Some(Self::V1),
            2 => Some(Self::V2),
            3..=5 => Some(Self::V5),
            _ => None,
        }
    }

    pub fn number(self) -> u8 {
        self as u8
    }

    /// Its format and behaviour are shared with another tool, and never change.
    pub fn is_classic(self) -> bool {
        self < Self::V5
    }

    pub fn requires_workspace(self) -> bool {
        self == Self::V2
    }

    /// Otherwise a relative program path leads from the spec.
    pub fn finds_program_from_cwd(self) -> bool {
        self == Self::V1
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}
