//! `wake:WAY,MILLISECONDS`: the program listens to its terminal, and is woken in that way after that time.

use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicU32;
use std::time::Duration;

use libc::*;

fn span(length: Duration) -> timespec {
    timespec {
        tv_sec: length.as_secs() as _,
        tv_nsec: length.subsec_nanos().into(),
    }
}

fn moment(clock: clockid_t, after: Duration) -> timespec {
    span(Duration::from(nix::time::ClockId::from_raw(clock).now().unwrap()) + after)
}

/// Until the terminal or `other` can be read, or a signal comes.
fn listen(other: RawFd) {
    let mut watched = [0, other].map(|fd| pollfd {
        fd,
        events: POLLIN,
        revents: 0,
    });
    // SAFETY: the array has two entries.
    unsafe { poll(watched.as_mut_ptr(), 2, -1) };
}

/// This thread waits for something else, so another listens.
fn listen_beside() {
    std::thread::spawn(|| listen(-1));
}

fn write_later(mut end: impl Write + Send + 'static, delay: Duration) {
    std::thread::spawn(move || {
        std::thread::sleep(delay);
        end.write_all(b"x")
    });
}

/// A ring that has been given one timeout.
unsafe fn ring_with_timeout(length: &timespec) -> RawFd {
    const TIMEOUT: u8 = 11;
    const OFFSET_OF_ENTRIES: i64 = 0x1000_0000;
    let mut parameters = [0u32; 30];
    // SAFETY: the offsets are those of `io_uring_params` and `io_uring_sqe`, and the mappings are a page each.
    unsafe {
        let ring = syscall(SYS_io_uring_setup, 1, parameters.as_mut_ptr()) as RawFd;
        if ring < 0 {
            return ring;
        }
        let map = |offset| {
            mmap(
                null_mut(),
                4_096,
                PROT_READ | PROT_WRITE,
                MAP_SHARED,
                ring,
                offset,
            )
            .cast::<u8>()
        };
        let (queue, entry) = (map(0), map(OFFSET_OF_ENTRIES));
        *entry = TIMEOUT;
        *entry.add(16).cast::<*const timespec>() = length;
        *entry.add(24).cast::<u32>() = 1;
        *queue.add(parameters[11] as usize).cast::<u32>() = 1;
        syscall(SYS_io_uring_enter, ring, 1, 0, 0, 0, 0);
        ring
    }
}

pub fn wake(way: &str, delay: Duration) -> io::Result<()> {
    extern "C" fn ignore(_: c_int) {}
    let (length, milliseconds, word) = (span(delay), delay.as_millis() as c_int, AtomicU32::new(0));
    let once = itimerspec {
        it_interval: span(Duration::ZERO),
        it_value: length,
    };
    let mut microseconds = timeval {
        tv_sec: length.tv_sec,
        tv_usec: (length.tv_nsec / 1_000) as _,
    };
    let mut terminal = pollfd {
        fd: 0,
        events: POLLIN,
        revents: 0,
    };
    // SAFETY: every pointer is to a local that outlives its call, or null where the call allows that.
    unsafe {
        let (mut set, mut event): (fd_set, _) = (
            std::mem::zeroed(),
            epoll_event {
                events: EPOLLIN as u32,
                u64: 0,
            },
        );
        FD_SET(0, &mut set);
        let epoll = epoll_create1(0);
        epoll_ctl(epoll, EPOLL_CTL_ADD, 0, &mut event);
        if ["alarm", "setitimer"].contains(&way) {
            signal(SIGALRM, ignore as *const () as sighandler_t);
        } else if way.starts_with("sleep")
            || way.starts_with("futex")
            || ["sigtimedwait", "child", "socket-timeout"].contains(&way)
        {
            listen_beside();
        }
        match way {
            "poll" => _ = poll(&mut terminal, 1, milliseconds),
            "ppoll" => _ = ppoll(&mut terminal, 1, &length, null()),
            "select" => _ = select(1, &mut set, null_mut(), null_mut(), &mut microseconds),
            "pselect" => _ = pselect(1, &mut set, null_mut(), null_mut(), &length, null()),
            "epoll" => _ = epoll_wait(epoll, &mut event, 1, milliseconds),
            "epoll2" => _ = syscall(SYS_epoll_pwait2, epoll, &mut event, 1, &length, 0, 8),
            "sleep" => _ = syscall(SYS_nanosleep, &length, 0),
            "sleep-on-clock" => _ = clock_nanosleep(CLOCK_MONOTONIC, 0, &length, null_mut()),
            "sleep-until" => {
                _ = clock_nanosleep(
                    CLOCK_REALTIME,
                    TIMER_ABSTIME,
                    &moment(CLOCK_REALTIME, delay),
                    null_mut(),
                )
            }
            "futex" => {
                _ = syscall(
                    SYS_futex,
                    &word,
                    FUTEX_WAIT | FUTEX_PRIVATE_FLAG,
                    0,
                    &length,
                )
            }
            "futex-until" => {
                _ = syscall(
                    SYS_futex,
                    &word,
                    FUTEX_WAIT_BITSET,
                    0,
                    &moment(CLOCK_MONOTONIC, delay),
                    0,
                    -1,
                )
            }
            "sigtimedwait" => _ = sigtimedwait(&std::mem::zeroed(), null_mut(), &length),
            "read-timeout" => {
                let mut settings = nix::sys::termios::tcgetattr(io::stdin())?;
                (settings.control_chars[VMIN], settings.control_chars[VTIME]) =
                    (0, (milliseconds / 100).clamp(1, 255) as u8);
                nix::sys::termios::tcsetattr(
                    io::stdin(),
                    nix::sys::termios::SetArg::TCSANOW,
                    &settings,
                )?;
                _ = io::stdin().read(&mut [0])?;
            }
            "socket-timeout" => {
                let (mut end, _other) = UnixStream::pair()?;
                end.set_read_timeout(Some(delay))?;
                _ = end.read(&mut [0]);
            }
            "alarm" => {
                alarm(delay.as_secs().max(1) as u32);
                listen(-1);
            }
            "setitimer" => {
                syscall(
                    SYS_setitimer,
                    ITIMER_REAL,
                    &[
                        timeval {
                            tv_sec: 0,
                            tv_usec: 0,
                        },
                        microseconds,
                    ],
                    0,
                );
                listen(-1);
            }
            "posix-timer" => {
                let (mut notice, mut timer): (sigevent, timer_t) = std::mem::zeroed();
                (notice.sigev_notify, notice.sigev_signo) = (SIGEV_SIGNAL, SIGUSR1);
                signal(SIGUSR1, ignore as *const () as sighandler_t);
                timer_create(CLOCK_MONOTONIC, &mut notice, &mut timer);
                timer_settime(timer, 0, &once, null_mut());
                listen(-1);
            }
            "timerfd" | "timerfd-in-a-set" => {
                let timer = timerfd_create(CLOCK_MONOTONIC, 0);
                timerfd_settime(timer, 0, &once, null_mut());
                epoll_ctl(epoll, EPOLL_CTL_ADD, timer, &mut event);
                listen(if way == "timerfd" { timer } else { epoll });
            }
            // Where rings are refused, a plain timeout stands in.
            "ring" => match ring_with_timeout(&length) {
                ..0 => _ = poll(&mut terminal, 1, milliseconds),
                ring => listen(ring),
            },
            "child" => {
                _ = std::process::Command::new(std::env::current_exe()?)
                    .arg(format!("sleep:{milliseconds}"))
                    .status()?
            }
            "pipe" => {
                let (reader, writer) = io::pipe()?;
                write_later(writer, delay);
                listen(reader.as_raw_fd());
            }
            "socket" => {
                let (reader, writer) = UnixStream::pair()?;
                write_later(writer, delay);
                listen(reader.as_raw_fd());
            }
            _ => be_woken_from_outside(way, delay)?,
        }
    }
    Ok(())
}

/// The test listens at `$OUTSIDE/socket`, and is told what to do and when.
fn be_woken_from_outside(way: &str, delay: Duration) -> io::Result<()> {
    let outside = std::path::PathBuf::from(std::env::var_os("OUTSIDE").unwrap_or_default());
    let (mut server, file) = (
        UnixStream::connect(outside.join("socket"))?,
        outside.join(std::process::id().to_string()),
    );
    let watched: Box<dyn AsRawFd> = match way {
        "outside-socket" => Box::new(server.try_clone()?),
        "outside-pipe" => {
            nix::unistd::mkfifo(&file, nix::sys::stat::Mode::S_IRWXU)?;
            Box::new(
                std::fs::File::options()
                    .read(true)
                    .write(true)
                    .open(&file)?,
            )
        }
        "inotify" => {
            use rustix::fs::inotify;
            std::fs::write(&file, "")?;
            let watcher = inotify::init(inotify::CreateFlags::empty())?;
            inotify::add_watch(&watcher, &file, inotify::WatchFlags::MODIFY)?;
            Box::new(watcher)
        }
        _ => return Err(io::Error::other("there is no such way")),
    };
    writeln!(server, "{} {}", delay.as_millis(), file.display())?;
    listen(watched.as_raw_fd());
    Ok(())
}
