//! What each system call on files asks for.

use libc::*;

use super::caller::At;

// These have one number on every architecture, and are too new for `libc`.
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;

#[derive(Clone, Copy)]
pub enum Request {
    Open {
        flags: i32,
        mode: u32,
    },
    /// With the address of its flags and mode.
    OpenAsIn(u64),
    Truncate(u64),
    MakeDirectory(u32),
    MakeNode(u32),
    /// With the address of what it leads to.
    MakeSymlink(u64),
    Remove {
        is_directory: bool,
    },
    Rename {
        to: At,
        flags: u32,
    },
    Link {
        to: At,
    },
    /// A change of the mode, the owner, the times or the attributes.
    Describe,
}

#[allow(non_upper_case_globals, reason = "they are libc's names")]
pub fn read(call: c_long, arguments: [u64; 6]) -> Option<(Request, At)> {
    use Request::*;
    let (int, mode) = (
        |index: usize| arguments[index] as i32,
        |index: usize| arguments[index] as u32,
    );
    // A directory's descriptor with a path after it; a path alone; a descriptor alone.
    let at = |index: usize, follows_link| At {
        directory: int(index),
        address: arguments[index + 1],
        follows_link,
    };
    let path = |index: usize, follows_link| At {
        directory: AT_FDCWD,
        address: arguments[index],
        follows_link,
    };
    let descriptor = At {
        directory: int(0),
        address: 0,
        follows_link: true,
    };
    let follows_by = |index: usize| int(index) & AT_SYMLINK_NOFOLLOW == 0;
    Some(match call {
        SYS_openat => (
            Open {
                flags: int(2),
                mode: mode(3),
            },
            at(0, true),
        ),
        SYS_openat2 => (OpenAsIn(arguments[2]), at(0, true)),
        SYS_truncate => (Truncate(arguments[1]), path(0, true)),
        SYS_mkdirat => (MakeDirectory(mode(2)), at(0, false)),
        SYS_mknodat => (MakeNode(mode(2)), at(0, false)),
        SYS_symlinkat => (MakeSymlink(arguments[0]), at(1, false)),
        SYS_unlinkat => (
            Remove {
                is_directory: int(2) & AT_REMOVEDIR != 0,
            },
            at(0, false),
        ),
        SYS_renameat => (
            Rename {
                to: at(2, false),
                flags: 0,
            },
            at(0, false),
        ),
        SYS_renameat2 => (
            Rename {
                to: at(2, false),
                flags: mode(4),
            },
            at(0, false),
        ),
        SYS_linkat => (
            Link { to: at(2, false) },
            at(0, int(4) & AT_SYMLINK_FOLLOW != 0),
        ),
        SYS_fchmod | SYS_fchown | SYS_fsetxattr | SYS_fremovexattr => (Describe, descriptor),
        SYS_ioctl if super::filter::REQUESTS_THAT_DESCRIBE.contains(&int(1)) => {
            (Describe, descriptor)
        }
        SYS_fchmodat => (Describe, at(0, true)),
        SYS_fchmodat2 | SYS_utimensat => (Describe, at(0, follows_by(3))),
        SYS_fchownat | SYS_FILE_SETATTR => (Describe, at(0, follows_by(4))),
        SYS_SETXATTRAT | SYS_REMOVEXATTRAT => (Describe, at(0, follows_by(2))),
        SYS_setxattr | SYS_removexattr => (Describe, path(0, true)),
        SYS_lsetxattr | SYS_lremovexattr => (Describe, path(0, false)),
        #[cfg(target_arch = "x86_64")]
        older => match older {
            SYS_open => (
                Open {
                    flags: int(1),
                    mode: mode(2),
                },
                path(0, true),
            ),
            SYS_creat => (
                Open {
                    flags: O_CREAT | O_WRONLY | O_TRUNC,
                    mode: mode(1),
                },
                path(0, true),
            ),
            SYS_mkdir => (MakeDirectory(mode(1)), path(0, false)),
            SYS_mknod => (MakeNode(mode(1)), path(0, false)),
            SYS_symlink => (MakeSymlink(arguments[0]), path(1, false)),
            SYS_unlink | SYS_rmdir => (
                Remove {
                    is_directory: call == SYS_rmdir,
                },
                path(0, false),
            ),
            SYS_rename => (
                Rename {
                    to: path(1, false),
                    flags: 0,
                },
                path(0, false),
            ),
            SYS_link => (Link { to: path(1, false) }, path(0, false)),
            SYS_chmod | SYS_chown | SYS_utime | SYS_utimes => (Describe, path(0, true)),
            SYS_lchown => (Describe, path(0, false)),
            SYS_futimesat => (Describe, at(0, true)),
            _ => return None,
        },
        #[cfg(not(target_arch = "x86_64"))]
        _ => return None,
    })
}
