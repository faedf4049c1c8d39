//! What a spec says of exploring and confining its program.

use std::path::PathBuf;
use std::time::Duration;

use super::{Matcher, Search};
use crate::terminal::Size;

/// What a confined program may use beyond its workspace and the spec's own ports.
#[derive(Clone, Debug, Default)]
pub struct Confine {
    pub write: Vec<PathBuf>,
    pub ports: Vec<u16>,
}

/// The field `explore`. Its two limits hold for `survives` too.
#[derive(Clone, Debug)]
pub struct Steering {
    pub rules: Vec<Rule>,
    pub words: Vec<String>,
    /// Each is a key to favour, or a sequence of them.
    pub keys: Vec<Vec<crate::terminal::Key>>,
    /// Names of keys, and text on the screen.
    pub avoid: Vec<String>,
    pub ignore: Vec<String>,
    pub min_size: Option<Size>,
    pub hang: Duration,
    pub memory_mb: u64,
}

/// What must be true of every settled screen.
#[derive(Clone, Debug)]
pub enum Rule {
    Never(Search),
    When(Matcher, Matcher),
    /// With nothing to expect, the steps must leave the screen as it was.
    After(Matcher, Vec<super::Step>, Option<Matcher>),
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Never(search) => write!(f, "never {search}"),
            Self::When(condition, expected) => write!(f, "when {condition}, expect {expected}"),
            Self::After(condition, steps, expected) => {
                let steps: Vec<_> = steps
                    .iter()
                    .map(|step| crate::text::json_on_one_line(&step.to_json()))
                    .collect();
                let outcome = expected
                    .as_ref()
                    .map_or("the screen is as before".into(), |expected| {
                        format!("expect {expected}")
                    });
                write!(
                    f,
                    "when {condition}, after {}, {outcome}",
                    steps.join(" and ")
                )
            }
        }
    }
}
