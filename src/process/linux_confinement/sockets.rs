//! Deciding the calls that name the address of a socket.

use std::ffi::OsStr;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::*;

use super::caller::Place;
use super::files::Region;
use super::processes::held_descriptors;
use super::supervisor::{Answer, Decision};
use crate::process::Refusal;

/// The C library and the runtimes try these on their own, and do without them.
const ROUTINE_PLACES: [&str; 4] = ["/nscd/", "/run/systemd/", "/dev/log", "/sss/"];
const MAX_MESSAGES: u64 = 1_024;

enum Address {
    File(PathBuf),
    Abstract(String),
    Internet(SocketAddr),
    /// It names no peer, or the kernel.
    Other,
}

fn address_in(bytes: &[u8]) -> Option<Address> {
    let Some((family, rest)) = bytes.split_first_chunk() else {
        return Some(Address::Other);
    };
    let with_port = |host: IpAddr| {
        Some(Address::Internet(SocketAddr::new(
            host.to_canonical(),
            u16::from_be_bytes(*rest.first_chunk()?),
        )))
    };
    match (i32::from(u16::from_ne_bytes(*family)), rest) {
        (AF_UNIX, [0, name @ ..]) => Some(Address::Abstract(
            String::from_utf8_lossy(name).replace('\0', "@"),
        )),
        (AF_UNIX, [_, ..]) => Some(Address::File(
            OsStr::from_bytes(rest.split(|byte| *byte == 0).next()?).into(),
        )),
        // UDP takes an address with no family for one of IPv4.
        (AF_UNSPEC, _) if rest.iter().all(|byte| *byte == 0) => Some(Address::Other),
        (AF_INET | AF_UNSPEC, _) => {
            with_port(Ipv4Addr::from(*rest.get(2..)?.first_chunk::<4>()?).into())
        }
        (AF_INET6, _) => with_port(Ipv6Addr::from(*rest.get(6..)?.first_chunk::<16>()?).into()),
        _ => Some(Address::Other),
    }
}

/// Whether the confined processes hold every socket that `is_reached` picks from these tables of `/proc/net`.
fn are_all_own(tables: &[&str], inode_column: usize, is_reached: impl Fn(&[&str]) -> bool) -> bool {
    let mut reached: Vec<PathBuf> = Vec::new();
    for table in tables {
        let Ok(text) = fs::read(format!("/proc/net/{table}")) else {
            // A kernel may lack IPv6.
            if table.ends_with('6') {
                continue;
            } else {
                return false;
            }
        };
        for line in String::from_utf8_lossy(&text).lines() {
            let columns: Vec<_> = line.split_whitespace().collect();
            if columns.len() > inode_column && is_reached(&columns) {
                reached.push(format!("socket:[{}]", columns[inode_column]).into());
            }
        }
    }
    if !reached.is_empty() {
        held_descriptors().for_each(|(held, _)| reached.retain(|socket| *socket != held));
    }
    reached.is_empty()
}

fn refuse(peer: impl std::fmt::Display, widening: Option<String>, is_routine: bool) -> Answer {
    Answer::Refuse(
        Refusal {
            what: format!("reach {peer}"),
            widening,
            is_routine,
            can_be_feigned: false,
        },
        EACCES,
    )
}

impl Decision<'_> {
    fn file_at(&self, path: &Path, follows_link: bool) -> Option<PathBuf> {
        match self
            .caller
            .resolve(&self.caller.descriptor(AT_FDCWD).join(path), follows_link)?
        {
            Place::Path(path) | Place::Nameless(path) => Some(path),
        }
    }

    fn is_tcp(&self, socket: i32) -> bool {
        let mut name = [0; 16];
        rustix::fs::getxattr(
            self.caller.descriptor(socket),
            "system.sockprotoname",
            &mut name,
        )
        .is_ok()
            && name.starts_with(b"TCP")
    }

    fn reach_port(&self, socket: i32, peer: SocketAddr) -> Answer {
        const LISTENING: &str = "0A";
        let (is_tcp, port) = (self.is_tcp(socket), format!(":{:04X}", peer.port()));
        let tables = if is_tcp {
            ["tcp", "tcp6"]
        } else {
            ["udp", "udp6"]
        };
        let is_local = peer.ip().is_loopback() || peer.ip().is_unspecified();
        let is_reached =
            |columns: &[&str]| columns[1].ends_with(&port) && (!is_tcp || columns[3] == LISTENING);
        if (is_tcp && self.realm.ports.contains(&peer.port()))
            || (is_local && are_all_own(&tables, 9, is_reached))
        {
            Answer::GoOn
        } else if is_tcp {
            refuse(peer, Some(format!("\"ports\": [{}]", peer.port())), false)
        } else {
            refuse(format!("{peer} by UDP"), None, false)
        }
    }

    /// An address that nobody has goes on, and gets its usual error.
    fn reach(&self, socket: i32, address: Address) -> Option<Answer> {
        Some(match address {
            Address::File(path) => match self.file_at(&path, true)? {
                path if self.region_of(&path) > Region::Outside || !path.exists() => Answer::GoOn,
                path => {
                    let shown = path.to_string_lossy();
                    refuse(
                        &shown,
                        Some(format!("\"write\": [{}]", serde_json::Value::from(&*shown))),
                        ROUTINE_PLACES.iter().any(|place| shown.contains(place)),
                    )
                }
            },
            Address::Abstract(name) => {
                let name = format!("@{name}");
                let is_reached =
                    |columns: &[&str]| columns[6] != "0" && columns[7..].join(" ") == name;
                if are_all_own(&["unix"], 6, is_reached) {
                    Answer::GoOn
                } else {
                    refuse(name, None, false)
                }
            }
            Address::Internet(peer) => self.reach_port(socket, peer),
            Address::Other => Answer::GoOn,
        })
    }

    fn bind(&mut self, address: Address) -> Option<Answer> {
        let Address::File(path) = address else {
            return Some(Answer::GoOn);
        };
        let path = self.file_at(&path, false)?;
        match self.region_of(&path) {
            _ if fs::symlink_metadata(&path).is_ok() => {}
            Region::Outside => {
                return Some(super::files::refuse("create", &path, true).never_feigned());
            }
            Region::Lent => self.ledger.temporary.expect_socket(&path),
            Region::Inside => {}
        }
        Some(Answer::GoOn)
    }

    fn address_at(&self, pointer: u64, length: u64) -> Option<Address> {
        match (
            pointer,
            (length as u32 as usize).min(size_of::<sockaddr_storage>()),
        ) {
            (0, _) | (_, 0) => Some(Address::Other),
            (_, length) => address_in(&self.caller.bytes(pointer, length)?),
        }
    }

    /// A message's header begins with the pointer to its address, and the length of that.
    fn send_messages(&self, socket: i32, headers: u64, count: u64) -> Option<Answer> {
        for index in 0..count.min(MAX_MESSAGES) {
            let header = headers + index * size_of::<mmsghdr>() as u64;
            match self.reach(
                socket,
                self.address_at(self.caller.number(header)?, self.caller.number(header + 8)?)?,
            )? {
                Answer::GoOn => {}
                refusal => return Some(refusal),
            }
        }
        Some(Answer::GoOn)
    }

    #[allow(non_upper_case_globals, reason = "they are libc's names")]
    pub fn on_socket(&mut self, call: c_long, arguments: [u64; 6]) -> Answer {
        let socket = arguments[0] as i32;
        let mut decide = || match call {
            SYS_bind => self.bind(self.address_at(arguments[1], arguments[2])?),
            SYS_connect => self.reach(socket, self.address_at(arguments[1], arguments[2])?),
            SYS_sendto => self.reach(socket, self.address_at(arguments[4], arguments[5])?),
            SYS_sendmsg => self.send_messages(socket, arguments[1], 1),
            SYS_sendmmsg => self.send_messages(socket, arguments[1], arguments[2]),
            _ => Some(
                Answer::refuse("open a socket that is not for TCP, UDP or a file".into()).routine(),
            ),
        };
        decide().unwrap_or_else(Answer::unreadable)
    }
}
