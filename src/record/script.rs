//! The value of `--keys`.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::input::{self, Input, ParseError};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Script(pub(super) Vec<Input>);

impl FromStr for Script {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        input::parse(text).map(Self)
    }
}

impl Script {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn takes_given_steps(&self) -> bool {
        self.0.iter().any(|input| matches!(input, Input::Given(_)))
    }
}
