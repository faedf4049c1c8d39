//! Reading specs.
//!
//! Each [`Source`] becomes a `File`, whose values are `Node`s that know their [`Location`]. `document` merges the top
//! levels of a spec and its bases, `steps` expands definitions, and a `Scope` replaces variables as strings are read.
//! [`Declared`] is the little that can be learnt of a file that may be invalid.

pub(super) mod commands;
mod declared;
pub(super) mod document;
pub(super) mod json;
pub(super) mod matchers;
mod order;
mod source;
mod spelling;
pub(super) mod steps;
mod variables;

pub use declared::Declared;
pub use document::{Document, MAX_BASES, OUTPUT, RUN_TIMEOUT, TIMEOUT, parse};
pub use matchers::parse_matcher;
pub use source::{Location, Source, SpecError};
pub use variables::Values;
