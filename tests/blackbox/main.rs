//! Tests of the `playtestr` binary, through its command line and its files.
//!
//! They drive the program in `tests/program`, on every system. One that is for Unix alone has its reason beside it.

#[cfg(unix)] // They need `sh` and `stty`.
mod absences;
mod authoring;
#[cfg(unix)] // Named pipes, signals, and bytes that ConPTY would rewrite.
mod awkward_arguments;
mod cancellation;
mod commands;
#[cfg(target_os = "linux")]
// The profile for macOS has not been run, and Windows has no confinement.
mod confinement;
mod destinations;
mod endings;
mod environment;
#[cfg(unix)] // Bytes that ConPTY would rewrite.
mod exact_comparisons;
#[cfg(target_os = "linux")] // Random input needs confinement.
mod explore;
mod family;
mod file_checks;
mod formats;
#[cfg(unix)] // They depend on the bytes that the target wrote, which ConPTY rewrites.
mod hints;
#[cfg(unix)] // ConPTY keeps these sequences to itself.
mod images;
mod init;
mod keys;
#[cfg(unix)] // They need `sh`.
mod left_out_failures;
#[cfg(target_os = "linux")] // Only Linux says how long a process has waited for a CPU.
mod load;
#[cfg(target_os = "linux")]
mod load_cases;
#[cfg(unix)] // The manual's commands are for `sh`.
mod manual;
mod masks;
mod matchers;
#[cfg(unix)] // They need `sh`.
mod messages;
mod pages;
#[cfg(target_os = "linux")] // They stand in for other systems, or need Linux's `/proc`.
mod platforms;
#[cfg(unix)] // Descriptors, sessions and process limits.
mod processes;
#[cfg(unix)] // tmux and the programs are for Unix.
mod programs;
#[cfg(target_os = "linux")] // They need an X server.
mod real_xterm;
#[cfg(unix)] // The recipes' programs are for Unix.
mod recipes;
#[cfg(unix)] // The recorded programs are for Unix.
mod recorded_effects;
#[cfg(unix)] // The recorder runs inside a PTY, with signals and `stty`.
mod recorder;
#[cfg(unix)] // The recorded programs are for Unix.
mod recordings;
mod refusals;
#[cfg(target_os = "linux")] // Only Linux shows what a program waits for.
mod rest;
#[cfg(unix)] // They need `sh`.
mod review;
#[cfg(unix)] // They need `sh` and `stty`.
mod rewordings;
mod saved_reports;
mod scaling;
#[cfg(target_os = "linux")] // They run `explore`.
mod secrets;
mod selection;
#[cfg(unix)] // The same.
mod sequences;
#[cfg(unix)] // Windows has none.
mod sessions;
mod setup;
mod several_terminals;
mod sharing;
#[cfg(unix)] // Signals, and the terminal's own echo.
mod silent_passes;
mod snapshots;
mod specs;
mod state;
mod steps;
mod support;
#[cfg(target_os = "linux")] // Only Linux shows what a program waits for.
mod survives;
#[cfg(unix)] // They need `sh`.
mod tables_and_locks;
#[cfg(unix)]
mod trap_cases;
#[cfg(unix)] // They are traps of Unix terminals, signals and sessions.
mod traps;
#[cfg(unix)] // They need `sh` and `stty`.
mod trying;
mod typed_secrets;
#[cfg(unix)] // The recorded programs are for Unix.
mod upkeep;
#[cfg(target_os = "linux")] // They run `explore`.
mod users_files;
#[cfg(target_os = "linux")]
mod waking_cases;
#[cfg(unix)] // The terminal's own echo, `stty` and SIGWINCH.
mod warnings;
#[cfg(unix)] // Job control, `stty`, and bytes that ConPTY would rewrite.
mod window;
#[cfg(unix)] // Links, permission bits and mounts.
mod workspace_safety;
mod workspaces;
#[cfg(unix)] // They need `sh` and `stty`.
mod wrong_programs;
