//! What a search for bugs has reached.

use std::fmt;

use crate::text::{counted, thousands};

pub struct Exploration {
    pub seed: u64,
    pub inputs: u64,
    /// Those with the shortest way first.
    pub screens: Vec<Reached>,
    pub findings: usize,
    pub unconfirmed: usize,
    pub is_cut_short: bool,
}

pub struct Reached {
    /// The inputs that lead there, as `--keys` writes them. Empty for the first screen.
    pub way: String,
    pub text: String,
    pub width: u16,
}

impl Exploration {
    pub fn headline(&self) -> String {
        let findings = if self.findings == 0 {
            "No findings".into()
        } else {
            counted(self.findings, "finding")
        };
        let caveat = if self.is_cut_short { "Cut short. " } else { "" };
        format!(
            "{caveat}{findings} after {} inputs on {}, with seed {}",
            thousands(self.inputs),
            counted(self.screens.len(), "screen"),
            self.seed
        )
    }
}

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            inputs,
            findings,
            unconfirmed,
            ..
        } = self;
        write!(
            f,
            "inputs={inputs} screens={} findings={findings} unconfirmed={unconfirmed}",
            self.screens.len()
        )
    }
}
