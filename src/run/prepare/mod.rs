//! What a program needs before it starts: its [`Surroundings`], and the `launch` that a command becomes in them.

mod inventory;
pub mod launch;
mod placeholders;
pub mod ports;
mod side;
mod surroundings;
pub mod workspace;

pub use placeholders::Placeholders;
pub use surroundings::{HostValues, Surroundings};

pub use inventory::Inventory;
pub use side::Side;
