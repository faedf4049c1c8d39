//! Tests of the `playtestr` binary, through its command line and its files.

#[cfg(unix)]
mod cancellation;
mod commands;
mod destinations;
mod formats;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod recorder;
mod saved_reports;
mod scaling;
mod selection;
mod snapshots;
mod specs;
mod steps;
mod support;
#[cfg(unix)]
mod trap_cases;
#[cfg(unix)]
mod traps;
mod version3;
#[cfg(unix)]
mod workspace_safety;
mod workspaces;
