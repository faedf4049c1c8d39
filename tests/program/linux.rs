//! Ways of working that only Linux's `/proc` could get wrong.

#[path = "own_things.rs"]
mod own_things;
#[path = "waking.rs"]
mod waking;

use std::io::{self, Write};
use std::net::{TcpStream, UdpSocket};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;

use nix::sys::termios::{FlowArg, tcflow};

/// Takes about 2 ms of CPU time, however busy the machine is.
pub fn work() {
    let used =
        || std::time::Duration::from(nix::time::ClockId::CLOCK_THREAD_CPUTIME_ID.now().unwrap());
    let until = used() + std::time::Duration::from_millis(2);
    while used() < until {}
}

/// `None` for an instruction that is not of this kind.
pub fn carry_out(name: &str, value: &str) -> Option<io::Result<()>> {
    Some(match name {
        "work" => {
            work();
            Ok(())
        }
        "threads" => (0..value.parse().unwrap_or(0u64)).try_for_each(|_| {
            std::thread::Builder::new()
                .spawn(work)
                .map(|thread| _ = thread.join())
        }),
        "forgotten-children" => start_forgotten_children(),
        "vfork" => {
            wait_in_vfork();
            Ok(())
        }
        "become-sh" => Err(std::os::unix::process::CommandExt::exec(
            Command::new("sh").args(["-c", value]),
        )),
        "wake" => value.split_once(',').map_or(Ok(()), |(way, delay)| {
            waking::wake(
                way,
                std::time::Duration::from_millis(delay.parse().unwrap_or(0)),
            )
        }),
        "fsync" => sync_for_ever(),
        "undumpable" => {
            rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)
                .map_err(Into::into)
        }
        "unstoppable" => flood_unstoppably(),
        "unix-serve" => UnixListener::bind(value).map(std::mem::forget),
        "unix-connect" => UnixStream::connect(value).map(drop),
        "udp" => UdpSocket::bind("127.0.0.1:0")
            .and_then(|socket| socket.send_to(b"x", format!("127.0.0.1:{value}")))
            .map(drop),
        "tcp-connect" => TcpStream::connect(format!("127.0.0.1:{value}")).map(drop),
        _ => return own_things::carry_out(name, value),
    })
}

fn start_forgotten_children() -> io::Result<()> {
    // SAFETY: ignoring a signal installs no code.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
    loop {
        // The wait ends with the child, and then finds none.
        let _ = Command::new(std::env::current_exe()?).arg("work").status();
    }
}

fn wait_in_vfork() {
    // SAFETY: with no CLONE_VM the child has its own memory, and it only pauses. The parent waits as in `vfork`.
    unsafe {
        if libc::syscall(
            libc::SYS_clone,
            libc::CLONE_VFORK | libc::SIGCHLD,
            0,
            0,
            0,
            0,
        ) == 0
        {
            libc::pause();
            libc::_exit(0);
        }
    }
}

fn sync_for_ever() -> io::Result<()> {
    loop {
        let mut file = std::fs::File::create("synced")?;
        file.write_all(b"x")?;
        file.sync_all()?;
    }
}

/// As on a system where `tcflow` does nothing.
fn flood_unstoppably() -> io::Result<()> {
    std::thread::Builder::new().spawn(|| while tcflow(io::stdout(), FlowArg::TCOON).is_ok() {})?;
    loop {
        io::stdout().write_all(&[b'x'; 4_096])?;
    }
}
