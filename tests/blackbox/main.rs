//! Tests of the `playtestr` binary, through its command line and its files.
//!
//! A module for Unix alone either tests Unix itself (signals, modes, links, permissions, process limits) or drives
//! programs that only Unix has (`sh`, `stty`, the recipes' programs). `endings` has their counterparts for every system.

mod authoring;
#[cfg(unix)]
mod cancellation;
mod commands;
mod destinations;
#[cfg(unix)]
mod doubts;
mod endings;
mod formats;
#[cfg(unix)]
mod hints;
#[cfg(target_os = "linux")]
mod load;
#[cfg(target_os = "linux")]
mod load_cases;
#[cfg(unix)]
mod manual;
mod matchers;
mod pages;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod recipes;
#[cfg(unix)]
mod recorder;
#[cfg(unix)]
mod recordings;
mod saved_reports;
mod scaling;
mod selection;
mod setup;
mod sharing;
mod snapshots;
mod specs;
mod steps;
mod support;
#[cfg(unix)]
mod trap_cases;
#[cfg(unix)]
mod traps;
#[cfg(unix)]
mod verdicts;
mod version3;
#[cfg(unix)]
mod workspace_safety;
mod workspaces;
