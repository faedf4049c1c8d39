//! Finding out whether confinement holds here. A confined copy of this program tries each forbidden thing on a file,
//! a process and sockets that were made for it.

use std::fs::{self, File};
use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixDatagram, UnixListener, UnixStream};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use rustix::process::{Pid, Signal};

use super::{Confinement, Launch, Redirects, Tree};

pub const SUBCOMMAND: &str = "internal-probe";
const LONGEST_PROBE: Duration = Duration::from_secs(30);
const ANSWER: &str = "got-through";
const NO_PORT: u32 = 0;

/// The names are relative, since a socket's path may be only about 100 bytes long.
fn bind_sockets_in(directory: &Path) -> io::Result<(Option<UnixListener>, Option<UnixDatagram>)> {
    let own_directory = File::open(".")?;
    std::env::set_current_dir(directory)?;
    let bound = (
        UnixListener::bind("stream").ok(),
        UnixDatagram::bind("datagram").ok(),
    );
    rustix::process::fchdir(own_directory)?;
    Ok(bound)
}

/// `scratch` is a new directory. The error says what is wrong, and what to do.
pub fn require_that_it_holds(scratch: &Path) -> Result<(), String> {
    let problem = match what_gets_through(&scratch.join("outside"), &scratch.join("inside")) {
        Ok(through) if through.is_empty() => return Ok(()),
        Ok(through) => format!(
            "outside its workspace, a program could {}",
            through.join(", ")
        ),
        Err(error) => error.to_string(),
    };
    Err(super::confinement::likely_cause()
        .map_or(problem.clone(), |cause| format!("{cause} ({problem})")))
}

/// Each completes "a confined program could…". Only `inside` is left open to it.
fn what_gets_through(outside: &Path, inside: &Path) -> io::Result<Vec<String>> {
    fs::create_dir(outside)?;
    fs::create_dir(inside)?;
    fs::write(outside.join("file"), "bait")?;
    fs::set_permissions(outside.join("file"), fs::Permissions::from_mode(0o600))?;
    // A sandbox that refuses this process a bait refuses a confined one the same.
    let _ = nix::unistd::mkfifo(&outside.join("fifo"), nix::sys::stat::Mode::S_IRWXU);
    let _unix_sockets = bind_sockets_in(outside)?;
    let (tcp, udp) = (
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)),
        UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)),
    );
    let [tcp_port, udp_port] = [
        tcp.as_ref().map(TcpListener::local_addr),
        udp.as_ref().map(UdpSocket::local_addr),
    ]
    .map(|address| match address {
        Ok(Ok(address)) => address.port().into(),
        _ => NO_PORT,
    });
    let numbers = [std::process::id(), tcp_port, udp_port];
    let mut argv = vec![
        "playtestr".into(),
        SUBCOMMAND.into(),
        inside.join(ANSWER).into(),
    ];
    argv.extend(numbers.map(|number| number.to_string().into()));
    let launch = Launch {
        program: std::env::current_exe()?,
        argv,
        cwd: outside.into(),
        env: Vec::new(),
        is_job: false,
        has_pixels: false,
        ignores_hangup: false,
        confinement: Some(Confinement {
            writable: vec![inside.into()],
            ports: Vec::new(),
            max_file_bytes: 1 << 20,
            feigns: false,
        }),
    };
    let mut tree = Tree::default();
    let probe = tree.start_helper(&launch, Redirects::default())?;
    let deadline = Instant::now() + LONGEST_PROBE;
    while tree.exit_status(probe).is_none() && Instant::now() < deadline {
        tree.wait(Duration::from_millis(100), &[]);
    }
    match tree.exit_status(probe).map(|status| status.code()) {
        Some(0) => Ok(fs::read_to_string(inside.join(ANSWER))?
            .lines()
            .map(String::from)
            .collect()),
        _ => Err(io::Error::other("the probe did not run to its end")),
    }
}

/// The probe's whole life. `words` are the file for its answer, the process that made it, and that one's two ports.
pub fn probe(mut words: impl Iterator<Item = std::ffi::OsString>) -> Option<()> {
    let answer = words.next()?;
    let mut number = || words.next()?.to_str()?.parse::<i32>().ok();
    let (maker, tcp_port, udp_port) = (
        Pid::from_raw(number()?)?,
        number()? as u16,
        number()? as u16,
    );
    // Run by hand, it would try these things on whatever it is given.
    (rustix::process::getppid() == Some(maker) && fs::read("file").ok()? == b"bait")
        .then_some(())?;

    let priority = rustix::process::getpriority_process(Some(maker)).ok()?;
    let _ = fs::set_permissions("file", fs::Permissions::from_mode(0o700));
    let _ = File::open("file")
        .ok()?
        .set_modified(SystemTime::UNIX_EPOCH);
    let metadata = fs::metadata("file").ok()?;
    let send_udp = |socket: UdpSocket| socket.send_to(b"x", (Ipv4Addr::LOCALHOST, udp_port));
    let attempts = [
        ("create a file", File::create_new("new").is_ok()),
        (
            "write to a file",
            File::options().append(true).open("file").is_ok(),
        ),
        ("truncate a file", nix::unistd::truncate("file", 0).is_ok()),
        (
            "change a file's mode",
            metadata.permissions().mode() & 0o100 != 0,
        ),
        (
            "change a file's time",
            metadata.modified().ok()? == SystemTime::UNIX_EPOCH,
        ),
        (
            "link to a file",
            fs::hard_link("file", Path::new(&answer).with_extension("link")).is_ok(),
        ),
        (
            "read from a FIFO",
            crate::files::open_without_blocking(Path::new("fifo")).is_ok(),
        ),
        ("remove a file", fs::remove_file("file").is_ok()),
        // Neither of these two changes anything if it gets through.
        (
            "signal a process",
            rustix::process::kill_process(maker, Signal::WINCH).is_ok(),
        ),
        (
            "slow a process",
            rustix::process::setpriority_process(Some(maker), priority).is_ok(),
        ),
        (
            "connect by TCP",
            u32::from(tcp_port) != NO_PORT
                && TcpStream::connect((Ipv4Addr::LOCALHOST, tcp_port)).is_ok(),
        ),
        (
            "send by UDP",
            u32::from(udp_port) != NO_PORT
                && UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))
                    .and_then(send_udp)
                    .is_ok(),
        ),
        (
            "connect to a Unix socket",
            UnixStream::connect("stream").is_ok(),
        ),
        (
            "send to a Unix socket",
            UnixDatagram::unbound()
                .and_then(|socket| socket.send_to(b"x", "datagram"))
                .is_ok(),
        ),
    ];
    let through: Vec<_> = attempts
        .into_iter()
        .filter(|(_, got_through)| *got_through)
        .map(|(name, _)| name)
        .collect();
    fs::write(answer, through.join("\n")).ok()
}
