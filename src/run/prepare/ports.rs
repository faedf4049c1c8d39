//! Free loopback ports, each held for one run, and seeing whether something listens on one.

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, UdpSocket};
use std::ops::Range;
use std::time::Duration;

use socket2::{Domain, Socket, Type};

use crate::results::Category;
use crate::run::RunError;

/// Below the ports that systems hand out by themselves, so that no outgoing connection takes one.
const PORTS: Range<u16> = 20_000..32_000;
/// A port is reserved by holding the UDP port this far below it. Every playtestr on the machine honours that, and
/// the system lets go of it however the holder ends.
const RESERVATION_OFFSET: u16 = 12_000;
const PORT_TRIES: usize = 1_000;

const LOOPBACKS: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];
const CONNECT_TIMEOUT: Duration = Duration::from_millis(100);
const MAX_OPEN_ATTEMPTS: usize = 16;

pub struct Port {
    pub number: u16,
    _reservation: UdpSocket,
}

impl Port {
    pub fn reserve() -> Result<Self, RunError> {
        let mut last_error = String::new();
        for _ in 0..PORT_TRIES {
            match Self::try_to_reserve(fastrand::u16(PORTS)) {
                Ok(port) => return Ok(port),
                Err(error) => last_error = error.to_string(),
            }
        }
        Err(RunError::new(
            Category::LaunchFailure,
            format!("no free port was found: {last_error}"),
        ))
    }

    fn try_to_reserve(number: u16) -> io::Result<Self> {
        let reservation = UdpSocket::bind((Ipv4Addr::LOCALHOST, number - RESERVATION_OFFSET))?;
        let [four, six] = LOOPBACKS.map(|address| bind_plainly((address, number).into()));
        four?;
        match six {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => Err(error),
            // A machine may have no IPv6.
            _ => Ok(Self {
                number,
                _reservation: reservation,
            }),
        }
    }
}

fn socket_for(address: SocketAddr) -> io::Result<Socket> {
    Socket::new(Domain::for_address(address), Type::STREAM, None)
}

/// Without `SO_REUSEADDR`, so that it fails for a port in TIME_WAIT, as such a server would.
fn bind_plainly(address: SocketAddr) -> io::Result<()> {
    socket_for(address)?.bind(&address.into())
}

/// It may wait, so it is not for a loop.
pub fn accepts(port: u16) -> bool {
    LOOPBACKS
        .into_iter()
        .any(|address| TcpStream::connect_timeout(&(address, port).into(), CONNECT_TIMEOUT).is_ok())
}

/// Never waits. Windows takes seconds to refuse a connection, so an attempt is looked at again later.
#[derive(Default)]
pub struct PortProbe {
    attempts: VecDeque<Socket>,
}

impl PortProbe {
    pub fn has_connected_to(&mut self, port: u16) -> bool {
        for address in LOOPBACKS {
            if self.is_connected() {
                return true;
            }
            self.attempts
                .extend(start_connecting((address, port).into()));
        }
        self.attempts
            .drain(..self.attempts.len().saturating_sub(MAX_OPEN_ATTEMPTS));
        self.is_connected()
    }

    fn is_connected(&self) -> bool {
        // Some systems name the peer of an attempt that is still open, but none takes bytes for it.
        self.attempts
            .iter()
            .any(|attempt| attempt.peer_addr().is_ok() && attempt.send(&[]).is_ok())
    }
}

fn start_connecting(address: SocketAddr) -> io::Result<Socket> {
    let socket = socket_for(address)?;
    socket.set_nonblocking(true)?;
    // Whether it has failed or is only under way shows later.
    let _ = socket.connect(&address.into());
    Ok(socket)
}

#[cfg(unix)] // Windows lets anyone bind a port in TIME_WAIT.
#[test]
fn a_port_in_time_wait_is_not_free() {
    let number = Port::reserve().unwrap().number;
    let server = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, number)).unwrap();
    let mut client = TcpStream::connect(server.local_addr().unwrap()).unwrap();
    drop((server.accept().unwrap(), server));
    io::copy(&mut client, &mut io::sink()).unwrap();
    drop(client);
    assert!(Port::try_to_reserve(number).is_err());
}
