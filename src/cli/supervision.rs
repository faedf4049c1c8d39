//! For the commands that run a target themselves, and not in a worker.

use std::process::Command;

use super::{CliError, Exit};
use crate::process;

/// Marks the child that does the work.
const CHILD: &str = "PLAYTESTR_INTERNAL_RECORDER";

/// Does `work` in a child with the same arguments. If either process is killed, the other stops the target where it
/// can. `after_crash` runs if that is the child.
pub fn in_child(
    work: impl FnOnce() -> Result<Exit, CliError>,
    after_crash: impl FnOnce(),
) -> Result<Exit, CliError> {
    let cannot_start = CliError::system("start the program");
    if std::env::var_os(CHILD).is_some() {
        process::own_process_tree()
            .and_then(|()| process::cancel_when_parent_ends())
            .map_err(cannot_start)?;
        return work();
    }
    let mut child = Command::new(std::env::current_exe().map_err(&cannot_start)?);
    let status = process::run_attached(child.args(std::env::args_os().skip(1)).env(CHILD, "1"))
        .map_err(cannot_start)?;
    let mut known = [Exit::Success, Exit::Failure, Exit::Usage, Exit::Cancelled].into_iter();
    Ok(known
        .find(|exit| status.code() == Some(*exit as i32))
        .unwrap_or_else(|| {
            after_crash();
            crate::output::error(&format!(
                "the process that ran the program ended unexpectedly ({status})"
            ));
            Exit::Failure
        }))
}
