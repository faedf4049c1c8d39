//! A `conpty.dll` for the tests under Wine, whose console host ends at once if it is asked to inherit the cursor.
//! portable-pty prefers this file to the system's functions when it lies beside the binary.
#![cfg(windows)]

use std::ffi::CStr;

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Console::{COORD, HPCON, PSEUDOCONSOLE_INHERIT_CURSOR};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};

/// `F` must be the type of the function.
unsafe fn from_kernel32<F>(name: &CStr) -> F {
    // SAFETY: both names end in a zero, kernel32 is always loaded, and the caller vouches for the type.
    unsafe {
        let function = GetProcAddress(
            GetModuleHandleA(c"kernel32".as_ptr().cast()),
            name.as_ptr().cast(),
        );
        std::mem::transmute_copy(&function.expect("kernel32 has pseudoconsoles"))
    }
}

#[unsafe(export_name = "CreatePseudoConsole")]
unsafe extern "system" fn create(
    size: COORD,
    input: HANDLE,
    output: HANDLE,
    flags: u32,
    console: *mut HPCON,
) -> i32 {
    type Create = unsafe extern "system" fn(COORD, HANDLE, HANDLE, u32, *mut HPCON) -> i32;
    // SAFETY: this is the documented type, and the arguments are the caller's.
    unsafe {
        from_kernel32::<Create>(c"CreatePseudoConsole")(
            size,
            input,
            output,
            flags & !PSEUDOCONSOLE_INHERIT_CURSOR,
            console,
        )
    }
}

#[unsafe(export_name = "ResizePseudoConsole")]
unsafe extern "system" fn resize(console: HPCON, size: COORD) -> i32 {
    // SAFETY: as above.
    unsafe {
        from_kernel32::<unsafe extern "system" fn(HPCON, COORD) -> i32>(c"ResizePseudoConsole")(
            console, size,
        )
    }
}

#[unsafe(export_name = "ClosePseudoConsole")]
unsafe extern "system" fn close(console: HPCON) {
    // SAFETY: as above.
    unsafe { from_kernel32::<unsafe extern "system" fn(HPCON)>(c"ClosePseudoConsole")(console) }
}
