//! The program that tests drive.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod reactor;
mod script;
mod stockroom;
#[cfg(windows)]
mod windows;

fn main() -> std::io::Result<()> {
    #[cfg(windows)]
    windows::open_console();
    #[cfg(unix)]
    if std::env::args()
        .nth(1)
        .is_some_and(|first| first == "react")
    {
        return reactor::run(&std::env::args().nth(2).unwrap_or_default());
    }
    if std::env::args()
        .nth(1)
        .is_some_and(|first| first == "stockroom")
    {
        return stockroom::run(
            std::env::args()
                .nth(2)
                .is_some_and(|second| second == "fixed"),
        );
    }
    script::run(std::env::args().skip(1))
}
