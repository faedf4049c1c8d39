//! Whether a descriptor that a thread waits on can become ready while the whole tree sleeps, and how soon.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::sys::termios::{LocalFlags, tcgetattr};
use rustix::fs::{Mode, OFlags};
use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};
use rustix::process::Pid;

use super::calls::{Call, descriptors_in_set};
use super::threads::Thread;

const MAX_DESCRIPTORS: usize = 2_000;
const MAX_OWN_ENTRIES: usize = 200;
const MAX_NESTED_SETS: usize = 3;
const MAJOR_OF_PTYS: u64 = 136;

/// For the inode of each Unix socket, that of its peer.
#[derive(Default)]
pub struct Peers(HashMap<u32, u32>);

/// Only the kernel's `sock_diag` knows. `None` for a socket that listens, is not connected, or is no Unix socket.
fn peer_of(inode: u32) -> Option<u32> {
    const BY_FAMILY: u16 = 20;
    const SHOW_PEER: u32 = 4;
    const PEER: [u8; 4] = [8, 0, 2, 0];
    // The header, and then the family, all states, the inode, what to show, and no cookie.
    let kind = u32::from(BY_FAMILY) | (libc::NLM_F_REQUEST as u32) << 16;
    let request = [
        40,
        kind,
        0,
        0,
        libc::AF_UNIX as u32,
        u32::MAX,
        inode,
        SHOW_PEER,
        u32::MAX,
        u32::MAX,
    ]
    .map(u32::to_le_bytes)
    .concat();
    let kernel = rustix::net::socket_with(
        AddressFamily::NETLINK,
        SocketType::DGRAM,
        SocketFlags::CLOEXEC,
        Some(netlink::SOCK_DIAG),
    )
    .ok()?;
    rustix::net::send(&kernel, &request, SendFlags::empty()).ok()?;
    let mut answer = [0; 256];
    rustix::net::recv(&kernel, &mut answer[..], RecvFlags::DONTWAIT).ok()?;
    // Anybody can send to a datagram socket that has a name.
    let is_answer = answer[4..6] == BY_FAMILY.to_le_bytes()
        && i32::from(answer[17]) != libc::SOCK_DGRAM
        && answer[32..36] == PEER;
    is_answer.then(|| u32::from_le_bytes([answer[36], answer[37], answer[38], answer[39]]))
}

fn facts_of(process: Pid, descriptor: i32) -> Option<String> {
    fs::read_to_string(format!("/proc/{process}/fdinfo/{descriptor}")).ok()
}

fn fact<'a>(facts: &'a str, name: &str) -> Option<&'a str> {
    Some(
        facts
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?
            .trim(),
    )
}

/// What it has been given is all done, so it will do nothing by itself.
fn is_ring_idle(facts: &str) -> bool {
    let has_no_polls = facts.contains("PollList:\n") && !facts.contains("  op=");
    fact(facts, "SqTail").is_some()
        && fact(facts, "SqTail") == fact(facts, "CqTail")
        && has_no_polls
}

/// `it_value: (2, 500000000)`, or zeros for one that is not set.
fn time_left_of_timer(facts: &str) -> Option<Duration> {
    let (seconds, nanoseconds) = fact(facts, "it_value")?
        .trim_matches(['(', ')'])
        .split_once(", ")?;
    let left = Duration::new(seconds.parse().ok()?, nanoseconds.parse().ok()?);
    Some(if left.is_zero() { Duration::MAX } else { left })
}

/// The settings of a terminal can give a plain `read` a timeout.
fn has_read_timeout(terminal: &Path) -> bool {
    let opened = rustix::fs::open(
        terminal,
        OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC,
        Mode::empty(),
    );
    let settings = opened.ok().and_then(|opened| tcgetattr(opened).ok());
    settings.is_none_or(|settings| {
        !settings.local_flags.contains(LocalFlags::ICANON)
            && settings.control_chars[libc::VTIME] > 0
    })
}

/// `facts` has a line such as `inotify wd:1 ino:2f3 sdev:800001 …` for each watch.
fn watches_only_in(directory: Option<&Path>, facts: &str) -> bool {
    let entries = directory.into_iter().flat_map(|directory| {
        walkdir::WalkDir::new(directory)
            .into_iter()
            .take(MAX_OWN_ENTRIES)
    });
    let folders = entries
        .flatten()
        .filter(|entry| entry.file_type().is_dir())
        .filter_map(|entry| entry.metadata().ok());
    let own = std::cell::LazyCell::new(|| {
        let in_words = |folder: fs::Metadata| {
            let device = rustix::fs::major(folder.dev()) << 20 | rustix::fs::minor(folder.dev());
            format!(" ino:{:x} sdev:{device:x} ", folder.ino())
        };
        folders.map(in_words).collect::<Vec<_>>()
    });
    let mut watches = facts.lines().filter(|line| line.starts_with("inotify wd"));
    watches.all(|watch| own.iter().any(|folder| watch.contains(folder)))
}

/// All that the tree has open.
pub struct Sources<'a> {
    held: HashMap<(Pid, i32), PathBuf>,
    terminals: &'a [&'a Path],
    own_directory: Option<&'a Path>,
    peers: &'a mut Peers,
    pub has_awaited_terminal: bool,
}

impl<'a> Sources<'a> {
    /// `None` if something of it can act although nobody waits on it.
    pub fn of<'t>(
        processes: impl Iterator<Item = &'t Thread>,
        terminals: &'a [&'a Path],
        own_directory: Option<&'a Path>,
        peers: &'a mut Peers,
    ) -> Option<Self> {
        let mut held = HashMap::new();
        for process in processes {
            let catches_io = process.stat.as_ref()?.handles(libc::SIGIO);
            for entry in fs::read_dir(format!("/proc/{}/fd", process.id)).ok()? {
                let entry = entry.ok()?;
                let (descriptor, opened) = (
                    entry.file_name().to_str()?.parse().ok()?,
                    fs::read_link(entry.path()).ok()?,
                );
                let facts = || facts_of(process.id, descriptor);
                let flags = || i32::from_str_radix(fact(&facts()?, "flags")?, 8).ok();
                let signals = catches_io && flags()? & libc::O_ASYNC != 0;
                if signals
                    || held.len() == MAX_DESCRIPTORS
                    || (opened == Path::new("anon_inode:[io_uring]") && !is_ring_idle(&facts()?))
                {
                    return None;
                }
                held.insert((process.id, descriptor), opened);
            }
        }
        Some(Self {
            held,
            terminals,
            own_directory,
            peers,
            has_awaited_terminal: false,
        })
    }

    fn has_both_ends(&self, pipe: &Path) -> bool {
        let ends = self.held.iter().filter(|(_, opened)| *opened == pipe);
        // The mode of the link says how the end was opened.
        let modes = ends.filter_map(|((process, descriptor), _)| {
            fs::symlink_metadata(format!("/proc/{process}/fd/{descriptor}")).ok()
        });
        modes.fold(0, |all, link| all | link.mode()) & 0o600 == 0o600
    }

    fn has_peer(&mut self, inode: u32) -> Option<bool> {
        let peer = self
            .peers
            .0
            .get(&inode)
            .copied()
            .or_else(|| peer_of(inode))?;
        self.peers.0.insert(inode, peer);
        let peer = PathBuf::from(format!("socket:[{peer}]"));
        Some(self.held.values().any(|opened| *opened == peer))
    }

    fn silence_of(
        &mut self,
        thread: &Thread,
        descriptor: i32,
        is_read: bool,
        depth: usize,
    ) -> Option<Duration> {
        let mut opened = self.held.get(&(thread.process, descriptor))?.clone();
        if opened == Path::new("/dev/tty") {
            let device = thread.stat.as_ref()?.terminal;
            opened = format!(
                "/dev/pts/{}",
                Some(rustix::fs::minor(device))
                    .filter(|_| u64::from(rustix::fs::major(device)) == MAJOR_OF_PTYS)?
            )
            .into();
        }
        let facts = || facts_of(thread.process, descriptor);
        let is_silent = match opened.to_str()? {
            _ if self.terminals.contains(&opened.as_path()) => {
                self.has_awaited_terminal = true;
                !(is_read && has_read_timeout(&opened))
            }
            "anon_inode:[timerfd]" => return time_left_of_timer(&facts()?),
            "anon_inode:[eventpoll]" if depth < MAX_NESTED_SETS => {
                return self.shortest(
                    thread,
                    descriptors_in_set(thread.process, descriptor)?,
                    false,
                    depth + 1,
                );
            }
            "anon_inode:[eventfd]" | "anon_inode:[io_uring]" | "anon_inode:[signalfd]" => true,
            "anon_inode:inotify" => watches_only_in(self.own_directory, &facts()?),
            name if name.starts_with("pipe:[") => self.has_both_ends(&opened),
            // A socket has a timeout of its own for reading, which nothing shows.
            name => {
                !is_read
                    && self.has_peer(
                        name.strip_prefix("socket:[")?
                            .strip_suffix(']')?
                            .parse()
                            .ok()?,
                    )?
            }
        };
        is_silent.then_some(Duration::MAX)
    }

    fn shortest(
        &mut self,
        thread: &Thread,
        descriptors: Vec<i32>,
        is_read: bool,
        depth: usize,
    ) -> Option<Duration> {
        descriptors
            .into_iter()
            .try_fold(Duration::MAX, |shortest, descriptor| {
                Some(shortest.min(self.silence_of(thread, descriptor, is_read, depth)?))
            })
    }

    pub fn time_of_silence(&mut self, thread: &Thread, call: &Call) -> Option<Duration> {
        self.shortest(thread, call.descriptors(thread.process)?, call.is_read, 0)
    }
}
