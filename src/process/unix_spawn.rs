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
}

pub fn start(
    launch: &Launch,
    terminal: Option<&Pty>,
    redirects: Redirects,
    line: Option<OwnedFd>,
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
    // A working directory that cannot be opened is one that `spawn` could not return to.
    #[cfg(target_os = "linux")]
    if program.restraints.is_none()
        && let Ok(own_directory) = std::fs::File::open(".")
    {
        std::env::set_current_dir(&launch.cwd)?;
        let started = spawn(&program, terminal);
        rustix::process::fchdir(own_directory)?;
        return started;
    }
    fork(program, &launch.cwd, terminal)
}

/// `posix_spawn` copies no page tables, which is a fifth of a short spec's time. Its action for changing directory
/// needs glibc 2.29, so the caller changes its own, which no other thread here uses.
#[cfg(target_os = "linux")]
fn spawn(program: &Program, pty: Option<&Pty>) -> io::Result<Pid> {
    let terminal = CString::new(
        pty.map_or(NOWHERE.as_ref(), Pty::path)
            .as_os_str()
            .as_bytes(),
    )?;
    // The streams share their flags with the PTY's own descriptor, as they would with a shell's.
    let usual_stream = pty.map_or(0, |pty| pty.slave().as_raw_fd());
    let mut pid = 0;
    // SAFETY: the three structures are initialised before they are used and destroyed once, and every pointer
    // is to a local or into `program`, which outlive the calls.
    let result = unsafe {
        let (mut actions, mut attributes, mut ignored) = std::mem::zeroed();
        libc::posix_spawn_file_actions_init(&mut actions);
        libc::posix_spawnattr_init(&mut attributes);
        libc::sigemptyset(&mut ignored);
        libc::sigaddset(&mut ignored, libc::SIGPIPE);
        let flags = libc::POSIX_SPAWN_SETSID as libc::c_short
            | libc::POSIX_SPAWN_SETSIGDEF as libc::c_short;
        let mut prepared = vec![
            libc::posix_spawnattr_setflags(&mut attributes, flags),
            libc::posix_spawnattr_setsigdefault(&mut attributes, &ignored),
            // The first terminal that a session's leader opens becomes its controlling one.
            libc::posix_spawn_file_actions_addopen(
                &mut actions,
                0,
                terminal.as_ptr(),
                libc::O_RDWR,
                0,
            ),
            libc::posix_spawn_file_actions_adddup2(&mut actions, usual_stream, 1),
            libc::posix_spawn_file_actions_adddup2(&mut actions, 1, 2),
            libc::posix_spawn_file_actions_adddup2(&mut actions, 1, 0),
        ];
        for (stream, pipe) in (0..)
            .zip(&program.redirects)
            .chain([(LINE_DESCRIPTOR, &program.line)])
        {
            prepared.extend(pipe.as_ref().map(|pipe| {
                libc::posix_spawn_file_actions_adddup2(&mut actions, pipe.as_raw_fd(), stream)
            }));
        }
        let result = prepared
            .into_iter()
            .find(|&result| result != 0)
            .unwrap_or_else(|| {
                let (argv, env) = (program.argv.as_ptr(), program.env.as_ptr());
                libc::posix_spawn(
                    &mut pid,
                    program.path.as_ptr(),
                    &actions,
                    &attributes,
                    argv,
                    env,
                )
            });
        libc::posix_spawn_file_actions_destroy(&mut actions);
        libc::posix_spawnattr_destroy(&mut attributes);
        result
    };
    match (result, Pid::from_raw(pid)) {
        (0, Some(pid)) => Ok(pid),
        _ => Err(io::Error::from_raw_os_error(result)),
    }
}

/// `posix_spawn` can neither confine a process nor, on macOS, ask for a controlling terminal.
fn fork(mut program: Program, cwd: &Path, terminal: Option<&Pty>) -> io::Result<Pid> {
    use std::os::unix::process::CommandExt;

    let usual_stream = match terminal {
        Some(pty) => pty.slave().try_clone_to_owned()?,
        None => std::fs::File::options()
            .read(true)
            .write(true)
            .open(NOWHERE)?
            .into(),
    };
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
