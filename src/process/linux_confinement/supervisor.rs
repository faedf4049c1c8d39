//! The thread that answers the calls of one confined launch, and what all such threads of a tree note.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, Mode, OFlags};
use rustix::thread::CapabilitySet;

use super::caller::Caller;
use super::requests::{self, Request};
use super::temporary::Temporary;
use super::{filter, ipc, processes, timers};
use crate::process::{Confinement, Refusal};

const MAX_REFUSALS: usize = 200;
/// The bit of an architecture's number that says so.
const HAS_64_BITS: u32 = 1 << 31;
/// From Linux 6.6, the caller and the supervisor hand each other their CPU.
const SYNC_WAKE_UP: u64 = 1;

pub enum Answer {
    GoOn,
    /// The supervisor has made the call.
    Return(i64),
    Fail(i32),
    Give(OwnedFd, OFlags),
    /// A FIFO, which waits for its other end.
    OpenWhenReady(PathBuf, OFlags),
    Refuse(Refusal, i32),
}

impl From<rustix::io::Errno> for Answer {
    fn from(error: rustix::io::Errno) -> Self {
        Self::Fail(error.raw_os_error())
    }
}

impl Answer {
    pub fn refuse(what: String) -> Self {
        Self::Refuse(
            Refusal {
                what,
                widening: None,
                is_routine: false,
                can_be_feigned: true,
            },
            libc::EPERM,
        )
    }

    pub fn unreadable() -> Self {
        Self::refuse(
            "make a call that playtestr cannot read, as those of a program that is not dumpable"
                .into(),
        )
        .never_feigned()
    }

    fn with(mut self, change: impl FnOnce(&mut Refusal, &mut i32)) -> Self {
        if let Self::Refuse(refusal, error) = &mut self {
            change(refusal, error);
        }
        self
    }

    pub fn with_error(self, number: i32) -> Self {
        self.with(|_, error| *error = number)
    }

    pub fn never_feigned(self) -> Self {
        self.with(|refusal, _| refusal.can_be_feigned = false)
    }

    pub fn routine(self) -> Self {
        self.with(|refusal, _| (refusal.is_routine, refusal.can_be_feigned) = (true, false))
    }
}

#[derive(Default)]
pub struct Ledger {
    pub temporary: Temporary,
    objects: ipc::Objects,
    timers: timers::Timers,
    /// Each once, in their order.
    refusals: Vec<Refusal>,
}

#[derive(Default)]
struct Shared {
    ledger: Mutex<Ledger>,
    /// How many calls have been taken up, and how many answered.
    taken: AtomicU64,
    answered: AtomicU64,
    has_met_32_bits: AtomicBool,
}

impl Shared {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What one launch may use.
pub struct Realm {
    /// With no link in them.
    pub writable: Vec<PathBuf>,
    pub ports: Vec<u16>,
    pub terminal: Option<PathBuf>,
    feigns: bool,
}

pub struct Decision<'a> {
    pub caller: Caller,
    pub realm: &'a Realm,
    pub ledger: &'a mut Ledger,
}

impl Decision<'_> {
    fn on_call(&mut self, call: libc::c_long, arguments: [u64; 6]) -> Answer {
        let request = requests::read(call, arguments);
        let answer = if let Some((request, at)) = request {
            self.on_file(request, at)
        } else if let Some((verb, subject)) = processes::subject_of(call, arguments) {
            self.on_process(verb, subject)
        } else if timers::CALLS.contains(&call) {
            self.ledger.timers.note(self.caller, call, arguments);
            Answer::GoOn
        } else if ipc::CALLS.contains(&call) {
            self.ledger.objects.decide(call, arguments).never_feigned()
        } else if let Some((_, what)) = filter::ALWAYS_REFUSED
            .iter()
            .find(|(refused, _)| *refused == call)
        {
            Answer::refuse(what.to_string()).routine()
        } else if call == libc::SYS_ioctl {
            Answer::refuse("type into a terminal".into())
        } else {
            self.on_socket(call, arguments)
        };
        let Answer::Refuse(refusal, error) = answer else {
            return answer;
        };
        let is_feigned = self.realm.feigns && refusal.can_be_feigned && !refusal.is_routine;
        if self.ledger.refusals.len() < MAX_REFUSALS && !self.ledger.refusals.contains(&refusal) {
            self.ledger.refusals.push(refusal);
        }
        match request {
            _ if !is_feigned => Answer::Fail(error),
            Some((Request::Open { .. } | Request::OpenAsIn(_), _)) => {
                rustix::fs::memfd_create("refused", MemfdFlags::CLOEXEC)
                    .map_or_else(Answer::from, |file| Answer::Give(file, OFlags::empty()))
            }
            _ => Answer::Return(0),
        }
    }
}

/// Each of these fails only if the caller has gone, or has been interrupted.
fn answer(listener: &Arc<OwnedFd>, id: u64, with: Answer) {
    let mut response = libc::seccomp_notif_resp {
        id,
        val: 0,
        error: 0,
        flags: 0,
    };
    match with {
        Answer::GoOn => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        Answer::Return(value) => response.val = value,
        Answer::Fail(error) | Answer::Refuse(_, error) => response.error = -error,
        Answer::Give(file, flags) => {
            let gift = libc::seccomp_notif_addfd {
                id,
                flags: 0,
                srcfd: file.as_raw_fd() as u32,
                newfd: 0,
                newfd_flags: (flags & OFlags::CLOEXEC).bits(),
            };
            // SAFETY: the request reads a structure of this type.
            match unsafe {
                libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &gift)
            } {
                ..0 => response.error = -libc::EMFILE,
                descriptor => response.val = descriptor.into(),
            }
        }
        Answer::OpenWhenReady(path, flags) => {
            return open_when_ready(listener.clone(), id, path, flags);
        }
    }
    // SAFETY: the request reads a structure of this type.
    unsafe {
        libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_SEND,
            &response,
        )
    };
}

/// It looks again and again, since a wait in `open` could not be ended when the caller goes.
fn open_when_ready(listener: Arc<OwnedFd>, id: u64, path: PathBuf, flags: OFlags) {
    std::thread::spawn(move || {
        // SAFETY: the request reads the id.
        let is_awaited = || unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &id) } == 0;
        let opened = loop {
            match rustix::fs::open(
                &path,
                flags | OFlags::NONBLOCK | OFlags::CLOEXEC,
                Mode::empty(),
            ) {
                Err(rustix::io::Errno::NXIO)
                    if !flags.contains(OFlags::NONBLOCK) && is_awaited() =>
                {
                    std::thread::sleep(std::time::Duration::from_millis(1))
                }
                opened => break opened,
            }
        };
        let opened = opened.and_then(|file| rustix::fs::fcntl_setfl(&file, flags).map(|()| file));
        answer(
            &listener,
            id,
            opened.map_or_else(Answer::from, |file| Answer::Give(file, flags)),
        );
    });
}

/// Until no process has the filter any more.
fn serve(listener: &Arc<OwnedFd>, realm: &Realm, shared: &Shared) {
    // What it does in the program's place, the program's own rights must allow.
    let _ = super::keep_only(CapabilitySet::SYS_PTRACE);
    // SAFETY: the request takes a number.
    unsafe {
        libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
            SYNC_WAKE_UP,
        )
    };
    loop {
        let mut watched = [PollFd::new(&**listener, PollFlags::IN)];
        if rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_err()
            || watched[0].revents().contains(PollFlags::HUP)
        {
            return;
        }
        shared.taken.fetch_add(1, Ordering::SeqCst);
        // SAFETY: the structure is plain data, which the request wants zeroed and fills.
        let (call, is_received) = unsafe {
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            let result = libc::ioctl(
                listener.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_RECV,
                &mut call,
            );
            (call, result == 0)
        };
        if is_received && call.data.arch & HAS_64_BITS == 0 {
            shared.has_met_32_bits.store(true, Ordering::SeqCst);
            crate::process::wake();
            answer(listener, call.id, Answer::Fail(libc::ENOSYS));
        } else if is_received {
            let decided = Decision {
                caller: Caller(call.pid),
                realm,
                ledger: &mut shared.ledger(),
            }
            .on_call(call.data.nr.into(), call.data.args);
            answer(listener, call.id, decided);
        }
        shared.answered.fetch_add(1, Ordering::SeqCst);
    }
}

#[derive(Default)]
pub struct Supervision {
    shared: Arc<Shared>,
    listeners: Vec<Arc<OwnedFd>>,
}

impl Supervision {
    pub(super) fn add(
        &mut self,
        listener: OwnedFd,
        confinement: Confinement,
        terminal: Option<PathBuf>,
    ) -> io::Result<()> {
        let writable = confinement
            .writable
            .iter()
            .map(|path| crate::files::paths::resolve(path))
            .collect();
        let realm = Realm {
            writable,
            ports: confinement.ports,
            terminal,
            feigns: confinement.feigns,
        };
        let (listener, shared) = (Arc::new(listener), self.shared.clone());
        self.listeners.push(listener.clone());
        std::thread::Builder::new()
            .spawn(move || serve(&listener, &realm, &shared))
            .map(drop)
    }

    /// `None` while a call waits for its answer. Its thread then sleeps, but not by its own choice.
    pub fn calls_answered(&self) -> Option<u64> {
        let answered = self.shared.answered.load(Ordering::SeqCst);
        let mut watched: Vec<_> = self
            .listeners
            .iter()
            .map(|listener| PollFd::new(&**listener, PollFlags::IN))
            .collect();
        if !watched.is_empty() {
            poll(&mut watched, Some(&Timespec::default())).ok()?;
        }
        let has_waiting_call = watched
            .iter()
            .any(|listener| listener.revents().contains(PollFlags::IN));
        (!has_waiting_call && self.shared.taken.load(Ordering::SeqCst) == answered)
            .then_some(answered)
    }

    pub fn sees_timers_of(&self, process: rustix::process::Pid) -> bool {
        !self.listeners.is_empty() && processes::has_filter(process.as_raw_pid())
    }

    pub fn time_to_next_timer(&self, now: std::time::Instant) -> std::time::Duration {
        self.shared.ledger().timers.time_to_next(now)
    }

    pub fn refusals(&self) -> Vec<Refusal> {
        self.shared.ledger().refusals.clone()
    }

    /// Its calls have other numbers, so none of them can be allowed.
    pub fn has_met_32_bits(&self) -> bool {
        self.shared.has_met_32_bits.load(Ordering::SeqCst)
    }

    pub fn temporary_files(&self) -> Vec<PathBuf> {
        self.shared
            .ledger()
            .temporary
            .tops
            .iter()
            .cloned()
            .collect()
    }
}

impl Drop for Supervision {
    fn drop(&mut self) {
        let mut ledger = self.shared.ledger();
        ledger.temporary.remove_all();
        ledger.objects.remove_all();
    }
}
