//! Starting a target in a new session, with a PTY as its controlling terminal and as descriptors 0, 1 and 2.

use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::process::Pid;

use super::Launch;

/// Pointers into strings that outlive them, in the form that `execve` takes.
struct CArray {
    _strings: Vec<CString>,
    pointers: Vec<usize>,
}

impl CArray {
    fn new(items: impl Iterator<Item = Vec<u8>>) -> io::Result<Self> {
        let strings = items.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let pointers = strings.iter().map(|string| string.as_ptr() as usize).chain([0]).collect();
        Ok(Self { _strings: strings, pointers })
    }

    fn as_ptr(&self) -> *const *mut libc::c_char {
        self.pointers.as_ptr().cast()
    }
}

struct Program {
    path: CString,
    argv: CArray,
    env: CArray,
}

pub fn start(launch: &Launch, terminal: &Path) -> io::Result<Pid> {
    let program = Program {
        path: CString::new(launch.program.as_os_str().as_bytes())?,
        argv: CArray::new(launch.argv.iter().map(|argument| argument.as_bytes().to_vec()))?,
        env: CArray::new(launch.env.iter().map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes()].concat()))?,
    };
    // A working directory that cannot be opened is one that `spawn` could not return to.
    #[cfg(target_os = "linux")]
    if let Ok(own_directory) = std::fs::File::open(".") {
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
fn spawn(program: &Program, terminal: &Path) -> io::Result<Pid> {
    let terminal = CString::new(terminal.as_os_str().as_bytes())?;
    let mut pid = 0;
    // SAFETY: the three structures are initialised before they are used and destroyed once, and every pointer
    // is to a local or into `program`, which outlive the calls.
    let result = unsafe {
        let (mut actions, mut attributes, mut ignored) = std::mem::zeroed();
        libc::posix_spawn_file_actions_init(&mut actions);
        libc::posix_spawnattr_init(&mut attributes);
        libc::sigemptyset(&mut ignored);
        libc::sigaddset(&mut ignored, libc::SIGPIPE);
        let flags = libc::POSIX_SPAWN_SETSID as libc::c_short | libc::POSIX_SPAWN_SETSIGDEF as libc::c_short;
        let prepared = [
            libc::posix_spawnattr_setflags(&mut attributes, flags),
            libc::posix_spawnattr_setsigdefault(&mut attributes, &ignored),
            // The first terminal that a session's leader opens becomes its controlling one.
            libc::posix_spawn_file_actions_addopen(&mut actions, 0, terminal.as_ptr(), libc::O_RDWR, 0),
            libc::posix_spawn_file_actions_adddup2(&mut actions, 0, 1),
            libc::posix_spawn_file_actions_adddup2(&mut actions, 0, 2),
        ];
        let result = prepared.into_iter().find(|&result| result != 0).unwrap_or_else(|| {
            let (argv, env) = (program.argv.as_ptr(), program.env.as_ptr());
            libc::posix_spawn(&mut pid, program.path.as_ptr(), &actions, &attributes, argv, env)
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

/// On macOS a controlling terminal has to be asked for, which `posix_spawn` cannot do.
fn fork(program: Program, cwd: &Path, terminal: &Path) -> io::Result<Pid> {
    use std::os::unix::fs::OpenOptionsExt;
    use std::os::unix::process::CommandExt;

    let terminal = std::fs::File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(terminal)?;
    let mut command = std::process::Command::new(std::ffi::OsStr::from_bytes(program.path.as_bytes()));
    command.current_dir(cwd).stdin(terminal.try_clone()?).stdout(terminal.try_clone()?).stderr(terminal);
    // SAFETY: the closure makes only system calls, on memory that was prepared before the fork, and the
    // descriptor 0 that it borrows is the terminal. It calls `execve` itself because the `execvp` that would
    // follow hands a file that is no program to a shell.
    unsafe {
        command.pre_exec(move || {
            rustix::process::setsid()?;
            rustix::process::ioctl_tiocsctty(std::os::fd::BorrowedFd::borrow_raw(0))?;
            libc::execve(program.path.as_ptr(), program.argv.as_ptr().cast(), program.env.as_ptr().cast());
            Err(io::Error::last_os_error())
        })
    };
    Ok(Pid::from_child(&command.spawn()?))
}
