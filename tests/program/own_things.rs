//! What a confined program may do with things of its own, and what it may not do with those of others.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;

fn checked(result: impl Into<i64>) -> io::Result<i64> {
    Some(result.into())
        .filter(|result| *result >= 0)
        .ok_or_else(io::Error::last_os_error)
}

fn use_own_terminal() -> io::Result<()> {
    let pair = nix::pty::openpty(None, None)?;
    let mut by_name = File::options()
        .read(true)
        .write(true)
        .open(nix::unistd::ttyname(&pair.slave)?)?;
    let mut master = File::from(pair.master);
    master.write_all(b"a\n")?;
    by_name.read_exact(&mut [0; 2])
}

fn use_own_sockets(path: &str) -> io::Result<()> {
    let tcp = TcpListener::bind("127.0.0.1:0")?;
    TcpStream::connect(tcp.local_addr()?)?;
    let udp = UdpSocket::bind("127.0.0.1:0")?;
    udp.send_to(b"x", udp.local_addr()?)?;
    for address in [
        SocketAddr::from_pathname(path)?,
        SocketAddr::from_abstract_name(path)?,
    ] {
        let _listener = UnixListener::bind_addr(&address)?;
        UnixStream::connect_addr(&address)?;
    }
    Ok(())
}

fn share_memory(key: i32, flags: i32) -> io::Result<()> {
    // SAFETY: the calls take numbers, and the memory is never touched.
    unsafe {
        let id = checked(libc::shmget(key, 4_096, flags | 0o666))?;
        checked(libc::shmat(id as i32, std::ptr::null(), 0) as i64).map(drop)
    }
}

/// Runs `script` as a coding agent's sandbox would: with no `bind`, and no Unix socket.
fn run_in_sandbox(script: &str) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    use seccompiler::*;
    let is_unix = SeccompCondition::new(
        0,
        SeccompCmpArgLen::Dword,
        SeccompCmpOp::Eq,
        libc::AF_UNIX as u64,
    )?;
    let of_unix = vec![SeccompRule::new(vec![is_unix])?];
    let rules = [
        (libc::SYS_bind, Vec::new()),
        (libc::SYS_socket, of_unix.clone()),
        (libc::SYS_socketpair, of_unix),
        (libc::SYS_pidfd_getfd, Vec::new()),
        (libc::SYS_process_vm_readv, Vec::new()),
    ];
    let filter = SeccompFilter::new(
        rules.into(),
        SeccompAction::Allow,
        SeccompAction::Errno(libc::EPERM as u32),
        std::env::consts::ARCH.try_into()?,
    )?;
    apply_filter(&BpfProgram::try_from(filter)?)?;
    Err(std::process::Command::new("sh")
        .args(["-c", script])
        .exec()
        .into())
}

/// `None` for an instruction that is not of this kind.
pub fn carry_out(name: &str, value: &str) -> Option<io::Result<()>> {
    let key = || value.parse().unwrap_or(0);
    Some(match name {
        "own-terminal" => use_own_terminal(),
        "own-sockets" => use_own_sockets(value),
        "abstract-connect" => SocketAddr::from_abstract_name(value)
            .and_then(|address| UnixStream::connect_addr(&address))
            .map(drop),
        "new-memory" => share_memory(key(), libc::IPC_CREAT | libc::IPC_EXCL),
        "old-memory" => share_memory(key(), 0),
        "rename" => value
            .split_once('=')
            .map_or(Ok(()), |(from, to)| std::fs::rename(from, to)),
        "truncate" => nix::unistd::truncate(value, 0).map_err(Into::into),
        "truncate-by-reading" => {
            rustix::fs::open(value, rustix::fs::OFlags::TRUNC, rustix::fs::Mode::empty())
                .map(drop)
                .map_err(Into::into)
        }
        "nameless-file" => tempfile::tempfile_in("/tmp").and_then(|mut file| file.write_all(b"x")),
        "sandbox" => run_in_sandbox(value).map_err(io::Error::other),
        #[cfg(target_arch = "x86_64")]
        "32-bit-call" => {
            // SAFETY: call 20 of that table is `getpid`, which changes only these registers.
            unsafe {
                std::arch::asm!("int 0x80", inout("rax") 20u64 => _, out("r8") _, out("r9") _, out("r10") _, out("r11") _)
            };
            Ok(())
        }
        _ => return None,
    })
}
