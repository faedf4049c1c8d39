//! Pipes to and from a child. On Windows they only block, so threads turn them into events.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::marker::PhantomData;
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, TrySendError, sync_channel};

use super::{Transfer, owner};

const CHUNK_BYTES: usize = 4_096;
const CHUNKS_IN_FLIGHT: usize = 16;

/// Each pipe's thread ends a wait by itself, so this holds nothing.
#[derive(Clone, Copy, Default)]
pub struct Watch<'a>(PhantomData<&'a ()>);

pub(super) fn in_background(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let then_wake = || {
        work();
        owner::wake();
    };
    std::thread::Builder::new().spawn(then_wake).map(drop)
}

pub struct Inflow(Receiver<Vec<u8>>);

impl Inflow {
    /// With the child's end.
    pub fn open() -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        Ok((Self::from_reader(reader)?, writer))
    }

    pub(super) fn from_reader(mut reader: impl Read + Send + 'static) -> io::Result<Self> {
        let (sender, receiver) = sync_channel(CHUNKS_IN_FLIGHT);
        in_background(move || {
            let mut buffer = [0; CHUNK_BYTES];
            // Reading goes on after the receiver has gone, since closing a console waits for its output.
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..count].to_vec());
                owner::wake();
            }
        })?;
        Ok(Self(receiver))
    }

    /// `buffer` holds at least one chunk.
    pub fn read(&mut self, buffer: &mut [u8]) -> Transfer {
        match self.0.try_recv() {
            Ok(chunk) => {
                // More may be queued, with no wake to come.
                owner::wake();
                buffer[..chunk.len()].copy_from_slice(&chunk);
                Transfer::Bytes(chunk.len())
            }
            Err(TryRecvError::Empty) => Transfer::NotNow,
            Err(TryRecvError::Disconnected) => Transfer::Closed,
        }
    }

    pub fn watch(&self) -> Watch<'_> {
        Watch::default()
    }
}

pub struct Outflow(SyncSender<Vec<u8>>);

impl Outflow {
    /// With the child's end.
    pub fn open() -> io::Result<(Self, PipeReader)> {
        let (reader, writer) = io::pipe()?;
        Ok((Self::from_writer(writer)?, reader))
    }

    pub(super) fn from_writer(mut writer: impl Write + Send + 'static) -> io::Result<Self> {
        let (sender, receiver) = sync_channel::<Vec<u8>>(1);
        in_background(move || {
            for chunk in receiver {
                owner::wake();
                if writer.write_all(&chunk).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self(sender))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Transfer {
        let chunk = &bytes[..bytes.len().min(CHUNK_BYTES)];
        match self.0.try_send(chunk.to_vec()) {
            Ok(()) => Transfer::Bytes(chunk.len()),
            Err(TrySendError::Full(_)) => Transfer::NotNow,
            Err(TrySendError::Disconnected(_)) => Transfer::Closed,
        }
    }

    pub fn watch(&self) -> Watch<'_> {
        Watch::default()
    }
}
