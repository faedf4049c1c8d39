//! A static binary loads the host's name service modules to look up a name, and can crash on those of another glibc.

use std::ffi::{c_char, c_int};

unsafe extern "C" {
    fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
}

/// Looks up names in the hosts file and in DNS, whatever `nsswitch.conf` says.
pub fn use_built_in_resolvers() {
    // SAFETY: both arguments are terminated strings that live for the whole run, and no lookup has started.
    unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
}
