//! Free loopback ports, each held for one run.

use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::ops::Range;

use crate::results::Category;
use crate::run::RunError;

/// Below the ports that systems hand out by themselves, so that no outgoing connection takes one.
const PORTS: Range<u16> = 20_000..32_000;
/// A port is reserved by holding the UDP port this far below it. Every playtestr on the machine honours that, and
/// the system lets go of it however the holder ends.
const RESERVATION_OFFSET: u16 = 12_000;
const PORT_TRIES: usize = 1_000;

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

    fn try_to_reserve(number: u16) -> std::io::Result<Self> {
        let reservation = UdpSocket::bind((Ipv4Addr::LOCALHOST, number - RESERVATION_OFFSET))?;
        TcpListener::bind((Ipv4Addr::LOCALHOST, number))?;
        Ok(Self {
            number,
            _reservation: reservation,
        })
    }
}
