//! What `compare` adds to the search: each launch is played again on the old build, and what differs becomes a [`Change`].
//!
//! | Here | Its job |
//! | --- | --- |
//! | `starts` | Whether both builds start, and how their starts differ |
//! | `shot`, `tape` | What a program showed after each input, and playing inputs to get that |
//! | `clues` | The smallest things that differ at one moment |
//! | `own_paths`, `consequences` | What only follows from where a build lies, or from an earlier difference |
//! | `causes` | Which clues have one cause, and whether the builds are still in one state |
//! | `knowledge` | The causes so far, and what is unsteady |
//! | `watch` | A worker's comparing, between the launches of its search |
//! | `change`, `checks` | A change in words and pictures, and the step that checks it |
//! | `decide` | Confirming and shrinking one |
//! | `conclusion` | The runner's list of them |

mod causes;
mod change;
pub mod checks;
mod clues;
pub mod conclusion;
mod consequences;
pub mod decide;
mod knowledge;
mod own_paths;
mod shot;
pub mod starts;
pub mod tape;
#[cfg(test)]
mod tests;
pub mod watch;

use serde::{Deserialize, Serialize};

use super::way::Way;
use crate::run::Side;
use change::Change;
pub use knowledge::Lesson;

pub struct Comparison {
    pub old: Side,
    pub allows_changes: bool,
}

/// What a worker tells the runner.
#[derive(Serialize, Deserialize)]
pub enum News {
    /// The old and the new start of each root.
    Started(Vec<[starts::Started; 2]>),
    Learnt(Lesson),
    Found(Box<Change>),
    /// It has shown the cause of this name once.
    ShorterWay(String, Way),
    Tally(watch::Tally),
    /// For the change with this index. `None` if it has not come back.
    Decided(usize, Option<Box<Change>>),
}
