//! Specs as JSON: reading them, writing them, and their schema.
//!
//! Each part of a spec has one file here, which holds its table of `Field`s, its reader and its writer. A field's
//! type, first version and description stand only in that table, and both `json` and `schema` follow it.
//!
//! Each [`Source`] becomes a `File`, whose values are `Node`s that know their [`Location`]. `header` merges the top
//! levels of a spec and its bases, `steps` expands definitions, and a `Scope` replaces variables as strings are read.
//! [`Declared`] is the little that can be learnt of a file that may be invalid. A [`NewSpec`] is one to be saved.

mod actions;
mod commands;
mod declared;
mod defining;
mod field;
mod files;
mod header;
mod json;
mod keys;
mod masks;
mod matchers;
mod migration;
mod mouse;
mod new_spec;
mod order;
mod regions;
mod rewording;
#[cfg(test)]
mod round_trip;
pub mod schema;
mod source;
mod spelling;
mod steering;
mod steps;
mod styles;
mod surroundings;
mod terminals;
mod top_level;
mod variables;

pub use declared::Declared;
pub use defining::{Definition, as_json, define};
pub use header::{Document, MAX_BASES, parse, parse_header};
#[cfg(test)]
pub use matchers::parse_matcher;
pub use new_spec::{NewSpec, NewWorkspace};
pub use rewording::{Literal, restyle, reword};
pub use source::{Location, Source, SpecError};
pub use spelling::key_meant_by;
pub use top_level::{OUTPUT, RUN_TIMEOUT, TIMEOUT};
pub use variables::Values;
