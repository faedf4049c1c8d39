//! Pipes to and from a child that never block.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd};

use rustix::io::Errno;

use super::Transfer;

/// Something whose readiness ends a wait.
#[derive(Clone, Copy)]
pub enum Watch<'a> {
    Output(BorrowedFd<'a>),
    Room(BorrowedFd<'a>),
}

fn transfer(result: rustix::io::Result<usize>) -> Transfer {
    match result {
        Ok(count @ 1..) => Transfer::Bytes(count),
        Err(Errno::AGAIN | Errno::INTR) => Transfer::NotNow,
        _ => Transfer::Closed,
    }
}

pub struct Inflow(PipeReader);

impl Inflow {
    /// With the child's end.
    pub fn open() -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&reader, true)?;
        Ok((Self(reader), writer))
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Transfer {
        transfer(rustix::io::read(&self.0, buffer))
    }

    pub fn watch(&self) -> Watch<'_> {
        Watch::Output(self.0.as_fd())
    }
}

pub struct Outflow(PipeWriter);

impl Outflow {
    /// With the child's end.
    pub fn open() -> io::Result<(Self, PipeReader)> {
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&writer, true)?;
        Ok((Self(writer), reader))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Transfer {
        transfer(rustix::io::write(&self.0, bytes))
    }

    pub fn watch(&self) -> Watch<'_> {
        Watch::Room(self.0.as_fd())
    }
}
