//! What a program needs before it starts: its [`Surroundings`], and the `launch` that a command becomes in them.

pub mod launch;
mod placeholders;
pub mod ports;
mod surroundings;
pub mod workspace;

pub use placeholders::Placeholders;
pub use surroundings::{HostValues, Surroundings};
