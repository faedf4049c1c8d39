//! Many specs: selection, checks before launch, scheduling, and the files that results leave behind.

pub mod checks;
mod evidence;
mod pool;
mod schedule;
mod select;
mod selected;
pub mod worker;

pub use evidence::{EVIDENCE_SUFFIXES, Finished, Outputs};
pub use schedule::{Observer, Plan, Scheduler};
pub use select::{Shard, select, would_select};
pub use selected::Selected;

/// Why a suite is not started. It names the cause and the fix.
#[derive(Debug)]
pub struct Refusal(pub String);
