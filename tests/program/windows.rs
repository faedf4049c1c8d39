//! What the test target needs of a Windows console.

use std::os::windows::io::IntoRawHandle;

use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_UNKNOWN, GetFileType};
use windows_sys::Win32::System::Console::{
    CTRL_C_EVENT, GenerateConsoleCtrlEvent, GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE,
    STD_OUTPUT_HANDLE, SetStdHandle,
};

/// Wine gives a program in a pseudoconsole no standard handles.
pub fn open_console() {
    for (stream, device) in [
        (STD_INPUT_HANDLE, "CONIN$"),
        (STD_OUTPUT_HANDLE, "CONOUT$"),
        (STD_ERROR_HANDLE, "CONOUT$"),
    ] {
        // SAFETY: both calls only read, and accept an invalid handle.
        let is_missing = unsafe { GetFileType(GetStdHandle(stream)) } == FILE_TYPE_UNKNOWN;
        if let (true, Ok(file)) = (
            is_missing,
            std::fs::File::options().read(true).write(true).open(device),
        ) {
            // SAFETY: the handle is open, and is never closed.
            unsafe { SetStdHandle(stream, file.into_raw_handle()) };
        }
    }
    // This also turns escape sequences on.
    crossterm::ansi_support::supports_ansi();
}

pub fn interrupt_console() -> std::io::Result<()> {
    // SAFETY: it takes no pointer.
    if unsafe { GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0) } == 0 {
        Err(std::io::Error::last_os_error())
    } else {
        Ok(())
    }
}
