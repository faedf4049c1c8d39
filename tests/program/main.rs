//! The program that tests drive.

mod script;
#[cfg(windows)]
mod windows;

fn main() -> std::io::Result<()> {
    #[cfg(windows)]
    windows::open_console();
    script::run(std::env::args().skip(1))
}
