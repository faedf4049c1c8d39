//! Starting a process in a new session. With a PTY, that is its controlling terminal and each stream that is not
//! redirected.

use super::confinement::Restraints;
use std::ffi::{CString, OsString};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::process::Pid;

use super::unix_leader::LINE_DESCRIPTOR;
use super::{Launch, Pty, Redirects};

const NOWHERE: &str = "/dev/null";
#[cfg(target_os = "linux")]
const CHILD_STACK_BYTES: usize = 64 << 10;
/// playtestr handles none of the real-time signals above it.
#[cfg(target_os = "linux")]
const LAST_ORDINARY_SIGNAL: libc::c_int = 31;

/// Pointers into strings that outlive them, in the form that `execve` takes.
struct CArray {
    _strings: Vec<CString>,
    pointers: Vec<usize>,
}

impl CArray {
    fn new(items: impl Iterator<Item = Vec<u8>>) -> io::Result<Self> {
        let strings = items.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let pointers = strings
            .iter()
            .map(|string| string.as_ptr() as usize)
            .chain([0])
            .collect();
        Ok(Self {
            _strings: strings,
            pointers,
        })
    }

    fn as_ptr(&self) -> *const *mut libc::c_char {
        self.pointers.as_ptr().cast()
    }
}

struct Program {
    path: CString,
    argv: CArray,
    env: CArray,
    /// For descriptors 0, 1 and 2.
    redirects: [Option<OwnedFd>; 3],
    /// For a leader.
    line: Option<OwnedFd>,
    restraints: Option<Restraints>,
    #[cfg(target_os = "linux")]
    ignores_hangup: bool,
}

pub fn start(
    launch: &Launch,
    terminal: Option<&Pty>,
    redirects: Redirects,
    line: Option<OwnedFd>,
    supervision: &mut super::Supervision,
) -> io::Result<Pid> {
    let restraints = launch
        .confinement
        .as_ref()
        .map(|confinement| Restraints::new(confinement, terminal.map(Pty::path)))
        .transpose()?;
    let (path, argv) = match &restraints {
        Some(restraints) => restraints.command(launch),
        None => (launch.program.clone(), launch.argv.clone()),
    };
    let program = Program {
        #[cfg(target_os = "linux")]
        ignores_hangup: launch.ignores_hangup,
        restraints,
        // A descriptor that is copied onto itself would still be closed by `exec`.
        line: line
            .map(|line| rustix::io::fcntl_dupfd_cloexec(line, LINE_DESCRIPTOR + 1))
            .transpose()?,
        redirects: [
            redirects.stdin.map(OwnedFd::from),
            redirects.stdout.map(OwnedFd::from),
            redirects.stderr.map(OwnedFd::from),
        ],
        path: CString::new(path.as_os_str().as_bytes())?,
        argv: CArray::new(argv.iter().map(|argument| argument.as_bytes().to_vec()))?,
        env: CArray::new(
            launch
                .env
                .iter()
                .map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes()].concat()),
        )?,
    };
    let (spawned, restraints) = spawn(program, &launch.cwd, terminal);
    restraints
        .map_or(Ok(()), |restraints| restraints.supervise(supervision))
        .and(spawned)
}

/// Also gives back the restraints that have yet to be supervised.
#[cfg(target_os = "linux")]
fn spawn(
    program: Program,
    cwd: &Path,
    terminal: Option<&Pty>,
) -> (io::Result<Pid>, Option<Restraints>) {
    (clone_and_exec(&program, cwd, terminal), program.restraints)
}

#[cfg(not(target_os = "linux"))]
fn spawn(
    program: Program,
    cwd: &Path,
    terminal: Option<&Pty>,
) -> (io::Result<Pid>, Option<Restraints>) {
    (fork_and_exec(program, cwd, terminal), None)
}

/// What a child needs between its birth and `exec`, all made beforehand.
#[cfg(target_os = "linux")]
struct Birth<'a> {
    program: &'a Program,
    cwd: CString,
    controlling: Option<std::os::fd::BorrowedFd<'a>>,
    streams: [RawFd; 3],
    /// The child leaves it here, since it shares this memory.
    error: std::sync::atomic::AtomicI32,
}

#[cfg(target_os = "linux")]
impl Birth<'_> {
    /// In the child. It makes only system calls, and returns only if one fails.
    fn exec(&self) -> io::Result<()> {
        let checked = |result| {
            if result < 0 {
                Err(io::Error::last_os_error())
            } else {
                Ok(())
            }
        };
        rustix::process::setsid()?;
        if let Some(terminal) = self.controlling {
            rustix::process::ioctl_tiocsctty(terminal)?;
        }
        rustix::process::chdir(self.cwd.as_c_str())?;
        // First, since the line may take the descriptor of the ruleset.
        if let Some(restraints) = &self.program.restraints {
            restraints.apply()?;
        }
        let line = self
            .program
            .line
            .iter()
            .map(|line| (LINE_DESCRIPTOR, line.as_raw_fd()));
        // SAFETY: the descriptors and strings belong to the parent, which keeps them until this process has left
        // its memory. The handlers go before any signal is let in, since they would run on that memory.
        unsafe {
            for (wanted, descriptor) in (0..).zip(self.streams).chain(line) {
                checked(libc::dup2(descriptor, wanted))?;
            }
            for signal in 1..=LAST_ORDINARY_SIGNAL {
                libc::signal(signal, libc::SIG_DFL);
            }
            if self.program.ignores_hangup {
                libc::signal(libc::SIGHUP, libc::SIG_IGN);
            }
            let mut none = std::mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
            let Program {
                path, argv, env, ..
            } = self.program;
            checked(libc::execve(
                path.as_ptr(),
                argv.as_ptr().cast(),
                env.as_ptr().cast(),
            ))
        }
    }
}

/// As `posix_spawn`, which cannot confine a process: the child borrows this one's memory until its `exec`. Copying the
/// page tables for a `fork` would be a fifth of a short spec's time.
#[cfg(target_os = "linux")]
fn clone_and_exec(program: &Program, cwd: &Path, terminal: Option<&Pty>) -> io::Result<Pid> {
    use std::sync::atomic::Ordering;

    extern "C" fn child(birth: *mut libc::c_void) -> libc::c_int {
        // SAFETY: it is the `Birth` below, whose owner is stopped until this process execs or ends.
        let birth = unsafe { &*birth.cast::<Birth>() };
        let error = birth.exec().err().and_then(|error| error.raw_os_error());
        birth
            .error
            .store(error.unwrap_or(libc::EINVAL), Ordering::SeqCst);
        127
    }

    let usual_stream = usual_stream(terminal)?;
    let stream = |number: usize| {
        program.redirects[number]
            .as_ref()
            .unwrap_or(&usual_stream)
            .as_raw_fd()
    };
    let birth = Birth {
        program,
        cwd: CString::new(cwd.as_os_str().as_bytes())?,
        controlling: terminal.map(Pty::slave),
        streams: [0, 1, 2].map(stream),
        error: 0.into(),
    };
    let mut stack = Box::<[u128]>::new_uninit_slice(CHILD_STACK_BYTES / size_of::<u128>());
    // SAFETY: with CLONE_VFORK this thread waits until the child has stopped using `stack` and `birth`. The stack grows
    // down from its aligned end. Signals are blocked meanwhile, so that the child starts with none let in.
    let cloned = unsafe {
        let (mut all, mut earlier) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut earlier);
        // A confined child opens a descriptor for this process, and only then takes a table of its own.
        let shared = if program.restraints.is_some() {
            libc::CLONE_FILES
        } else {
            0
        };
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | shared | libc::SIGCHLD;
        let id = libc::clone(
            child,
            stack.as_mut_ptr_range().end.cast(),
            flags,
            (&raw const birth).cast_mut().cast(),
        );
        let cloned = Pid::from_raw(id.max(0)).ok_or_else(io::Error::last_os_error);
        libc::pthread_sigmask(libc::SIG_SETMASK, &earlier, std::ptr::null_mut());
        cloned
    }?;
    match birth.error.load(Ordering::SeqCst) {
        0 => Ok(cloned),
        error => {
            let _ = rustix::io::retry_on_intr(|| {
                rustix::process::waitpid(Some(cloned), rustix::process::WaitOptions::empty())
            });
            Err(io::Error::from_raw_os_error(error))
        }
    }
}

/// For each stream that is not redirected. It shares its flags with the PTY's own descriptor, as it would with a shell's.
fn usual_stream(terminal: Option<&Pty>) -> io::Result<OwnedFd> {
    match terminal {
        Some(pty) => pty.slave().try_clone_to_owned(),
        None => Ok(std::fs::File::options()
            .read(true)
            .write(true)
            .open(NOWHERE)?
            .into()),
    }
}

/// `posix_spawn` cannot ask for a controlling terminal on macOS.
#[cfg(not(target_os = "linux"))]
fn fork_and_exec(mut program: Program, cwd: &Path, terminal: Option<&Pty>) -> io::Result<Pid> {
    use std::os::unix::process::CommandExt;

    let usual_stream = usual_stream(terminal)?;
    let controlling = terminal.map(|_| usual_stream.as_raw_fd());
    let mut stream = |number: usize| {
        program.redirects[number]
            .take()
            .map_or_else(|| usual_stream.try_clone(), Ok)
    };
    let (stdin, stdout, stderr) = (stream(0)?, stream(1)?, stream(2)?);
    let mut command =
        std::process::Command::new(std::ffi::OsStr::from_bytes(program.path.as_bytes()));
    command
        .current_dir(cwd)
        .stdin(stdin)
        .stdout(stdout)
        .stderr(stderr);
    // SAFETY: the closure makes only system calls, on memory that was prepared before the fork, and the
    // descriptor that it borrows stays open here. It calls `execve` itself because the `execvp` that would
    // follow hands a file that is no program to a shell.
    unsafe {
        command.pre_exec(move || {
            rustix::process::setsid()?;
            if let Some(terminal) = controlling {
                rustix::process::ioctl_tiocsctty(std::os::fd::BorrowedFd::borrow_raw(terminal))?;
            }
            // First, since the line may take the descriptor of the ruleset.
            if let Some(restraints) = &program.restraints {
                restraints.apply()?;
            }
            if let Some(line) = &program.line {
                libc::dup2(line.as_raw_fd(), LINE_DESCRIPTOR);
            }
            libc::execve(
                program.path.as_ptr(),
                program.argv.as_ptr().cast(),
                program.env.as_ptr().cast(),
            );
            Err(io::Error::last_os_error())
        })
    };
    Ok(Pid::from_child(&command.spawn()?))
}

/// For a leader: starts a program with the leader's streams and environment, in the foreground of `terminal`.
pub fn start_job(
    path: OsString,
    argv: impl Iterator<Item = OsString>,
    terminal: RawFd,
) -> io::Result<Pid> {
    let path = CString::new(path.as_bytes())?;
    let argv = CArray::new(argv.map(|argument| argument.as_bytes().to_vec()))?;
    // `Command` would hear of a failure through a socket, which the sandboxes of coding agents may refuse.
    let (mut failure, mut childs_end) = io::pipe()?;
    // SAFETY: a leader has one thread, and the child makes only system calls, on memory that was prepared before.
    let forked = unsafe {
        let forked = libc::fork();
        if forked == 0 {
            libc::setpgid(0, 0);
            // Taking the terminal from the background would stop this process.
            libc::signal(libc::SIGTTOU, libc::SIG_IGN);
            libc::tcsetpgrp(terminal, libc::getpid());
            libc::signal(libc::SIGTTOU, libc::SIG_DFL);
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::execv(path.as_ptr(), argv.as_ptr().cast());
            let error = io::Error::last_os_error().raw_os_error().unwrap_or(0);
            let _ = childs_end.write_all(&error.to_le_bytes());
            libc::_exit(127);
        }
        forked
    };
    let job = Pid::from_raw(forked.max(0)).ok_or_else(io::Error::last_os_error)?;
    drop(childs_end);
    let mut error = [0; 4];
    match failure.read_exact(&mut error) {
        Ok(()) => Err(io::Error::from_raw_os_error(i32::from_le_bytes(error))),
        // A successful `exec` has closed the pipe.
        Err(_) => Ok(job),
    }
}
