//! playtestr runs terminal programs in a real PTY and checks what they draw.
//!
//! The public surface is the command line, the file formats and the setup action; this library exports only the
//! entry point.

mod cli;
mod demo;
mod editor_schema;
mod explore;
mod files;
#[cfg(fuzzing)]
pub mod fuzzing;
mod host;
mod input;
mod keep;
#[cfg(test)]
mod layers;
mod output;
mod picture;
mod process;
mod record;
mod report;
mod results;
mod review;
mod run;
#[cfg(test)]
mod schemas;
mod screen;
mod secrets;
mod snapshot;
mod spec;
mod starter;
mod suite;
mod terminal;
mod text;
#[cfg(feature = "self-update")]
mod update;
mod worker;
mod workspace;

pub use cli::main;
