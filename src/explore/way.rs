//! The inputs that lead from a launch to a screen or a bug.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::input::Input;
use crate::terminal::Size;

const ESCAPE_COST: usize = 40;
const STALL_COST: usize = 2_000;

pub type Inputs = Vec<Rc<Input>>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Way {
    pub root: usize,
    pub inputs: Inputs,
    /// How often the program takes long on the way.
    pub stalls: usize,
}

/// Roughly how long it takes, in keys. It is counted and not timed, so that a seed gives the same search.
pub fn cost(input: &Input) -> usize {
    match input {
        Input::Key(_, times) if input.is_escape() => times * ESCAPE_COST,
        Input::Key(_, times) => *times,
        Input::Text(text) => text.chars().count(),
        Input::Paste(text) | Input::Burst(text) => 1 + text.chars().count() / 3,
        _ => 1,
    }
}

/// The characters that it gives the program, in whatever way.
pub fn text_of(input: &Input) -> String {
    match input {
        Input::Paste(text) | Input::Burst(text) => text.clone(),
        other => other.typed().unwrap_or_default(),
    }
}

/// With the presses of one key, and text that follows text, as one input each.
pub fn joined(inputs: &[Rc<Input>]) -> Inputs {
    let mut all: Inputs = Vec::new();
    for input in inputs {
        match all.last().and_then(|last| last.joined_with(input)) {
            Some(both) => *all.last_mut().expect("it was joined with this") = both.into(),
            None => all.push(input.clone()),
        }
    }
    all
}

impl Way {
    pub fn new(root: usize, inputs: Inputs) -> Self {
        Self {
            root,
            inputs,
            stalls: 0,
        }
    }

    pub fn ends_at_another_size(&self, usual: Size) -> bool {
        let latest = self.inputs.iter().rev().find_map(|input| match **input {
            Input::Resize(size) => Some(size),
            _ => None,
        });
        latest.is_some_and(|size| size != usual)
    }

    pub fn cost(&self) -> usize {
        self.keys() + self.stalls * STALL_COST
    }

    pub fn keys(&self) -> usize {
        self.inputs.iter().map(|input| cost(input)).sum()
    }
}
