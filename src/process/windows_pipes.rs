//! Pipes to and from a child. On Windows they only block, so a read first asks what is there, and a thread writes.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::marker::PhantomData;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::ptr::{null, null_mut};
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};

use windows_sys::Win32::System::Pipes::{CreatePipe, PeekNamedPipe};

use super::{Transfer, owner};

const CHUNK_BYTES: usize = 4_096;
/// Enough that a child is not held up between two looks at its pipe.
const PIPE_BYTES: u32 = 256 << 10;

/// A pipe cannot be waited for, so this holds nothing: it only keeps a wait short.
#[derive(Clone, Copy, Default)]
pub struct Watch<'a>(PhantomData<&'a ()>);

pub(super) fn in_background(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let then_wake = || {
        work();
        owner::wake();
    };
    std::thread::Builder::new().spawn(then_wake).map(drop)
}

/// No thread reads ahead, so what a child wrote before its exit can all be read as soon as that exit is known.
pub struct Inflow(PipeReader);

impl Inflow {
    /// With the child's end.
    pub fn open() -> io::Result<(Self, PipeWriter)> {
        let (mut reader, mut writer) = (null_mut(), null_mut());
        // SAFETY: both pointers are to local handles, and the attributes may be null.
        if unsafe { CreatePipe(&raw mut reader, &raw mut writer, null(), PIPE_BYTES) } == 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the handle has just been opened, and nothing else owns it.
        let reader = unsafe { PipeReader::from_raw_handle(reader) };
        // SAFETY: as for the reader.
        let writer = unsafe { PipeWriter::from_raw_handle(writer) };
        Ok((Self(reader), writer))
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Transfer {
        match self.waiting_bytes() {
            Ok(0) => return Transfer::NotNow,
            Ok(_) => {}
            Err(_) => return Transfer::Closed,
        }
        // More is likely to follow, so the next wait must not sleep.
        owner::wake();
        match self.0.read(buffer) {
            Ok(0) => Transfer::NotNow,
            Ok(count) => Transfer::Bytes(count),
            Err(_) => Transfer::Closed,
        }
    }

    /// An error once the pipe is empty and has no writer.
    fn waiting_bytes(&self) -> io::Result<u32> {
        let (pipe, mut count) = (self.0.as_raw_handle(), 0);
        // SAFETY: the handle is open, `count` is local, and the other pointers may be null.
        let has_peeked =
            unsafe { PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &raw mut count, null_mut()) };
        if has_peeked == 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(count)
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
