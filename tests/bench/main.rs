//! `cargo bench [NAME…]`: the release binary beside a bare PTY and beside `termlens`, in alternating runs.

#[cfg(unix)]
mod authoring;
#[cfg(unix)]
mod costs;
#[cfg(unix)]
mod endless;
#[cfg(unix)]
mod harness;
#[cfg(target_os = "linux")]
#[path = "../program/linux.rs"]
mod linux;
#[cfg(unix)]
mod peers;
#[cfg(unix)]
mod recipes;
#[cfg(unix)]
mod resting;
#[path = "../program/script.rs"]
mod script;
#[cfg(windows)]
#[path = "../program/windows.rs"]
mod windows;
#[cfg(unix)]
mod workloads;

fn main() -> std::io::Result<()> {
    let mut arguments = std::env::args().skip(1).peekable();
    // This program is also every contender's target.
    if arguments.next_if_eq("target").is_some() {
        #[cfg(windows)]
        windows::open_console();
        return script::run(arguments);
    }
    #[cfg(unix)]
    {
        if arguments.next_if_eq("usage").is_some() {
            return harness::print_usage_of(arguments);
        }
        workloads::run(
            &arguments
                .filter(|argument| !argument.starts_with('-'))
                .collect::<Vec<_>>(),
        );
        Ok(())
    }
    #[cfg(not(unix))]
    Err(std::io::Error::other(
        "the benchmark runs on Linux and macOS",
    ))
}
