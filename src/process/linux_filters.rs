//! The system calls that reach beyond a confined tree although Landlock allows them.

use std::collections::BTreeMap;

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

// These have one number on every architecture, and are too new for `libc`.
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;
const FS_IOC_FSSETXATTR: u64 = 0x401c_5820;
const IOPRIO_WHO_PROCESS: c_int = 1;
/// The rest of a socket's type is flags.
const SOCKET_TYPE_BITS: u64 = 0xf;

/// A filter cannot tell whose file it is. These calls report success and do nothing, since git and editors give up
/// when they fail.
const CHANGES_OF_METADATA: &[c_long] = &[
    SYS_fchmod,
    SYS_fchmodat,
    SYS_fchmodat2,
    SYS_fchown,
    SYS_fchownat,
    SYS_utimensat,
    SYS_setxattr,
    SYS_lsetxattr,
    SYS_fsetxattr,
    SYS_SETXATTRAT,
    SYS_removexattr,
    SYS_lremovexattr,
    SYS_fremovexattr,
    SYS_REMOVEXATTRAT,
];

#[cfg(target_arch = "x86_64")]
const OLDER_CHANGES_OF_METADATA: &[c_long] = &[
    SYS_chmod,
    SYS_chown,
    SYS_lchown,
    SYS_utime,
    SYS_utimes,
    SYS_futimesat,
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CHANGES_OF_METADATA: &[c_long] = &[];

/// A ring would make calls that no filter sees. The others change what all of a user's processes share.
const ALWAYS_REFUSED: &[c_long] = &[
    SYS_io_uring_setup,
    SYS_FILE_SETATTR,
    SYS_keyctl,
    SYS_add_key,
    SYS_mq_unlink,
    SYS_msgget,
    SYS_msgctl,
    SYS_msgsnd,
    SYS_msgrcv,
    SYS_semget,
    SYS_semctl,
    SYS_semop,
    SYS_semtimedop,
    SYS_shmget,
    SYS_shmctl,
    SYS_shmat,
];

/// The first argument of each is a process, or 0 for the caller.
const SCHEDULING: &[c_long] = &[
    SYS_sched_setaffinity,
    SYS_sched_setscheduler,
    SYS_sched_setparam,
    SYS_sched_setattr,
];

/// An argument by its index, compared with a value.
type Condition = (u8, SeccompCmpOp, u64);

fn is(index: u8, value: c_int) -> Condition {
    (index, SeccompCmpOp::Eq, value as u64)
}

fn is_not(index: u8, value: c_int) -> Condition {
    (index, SeccompCmpOp::Ne, value as u64)
}

fn has_type(kind: c_int) -> Condition {
    (1, SeccompCmpOp::MaskedEq(SOCKET_TYPE_BITS), kind as u64)
}

/// For each call, the cases in which the filter acts. A call with no case is always acted on.
#[derive(Default)]
struct Calls(BTreeMap<c_long, Vec<SeccompRule>>);

impl Calls {
    fn always(&mut self, calls: &[c_long]) {
        self.0.extend(calls.iter().map(|&call| (call, Vec::new())));
    }

    fn when(&mut self, call: c_long, conditions: &[Condition]) -> Result<(), BackendError> {
        let condition = |(index, comparison, value): Condition| {
            SeccompCondition::new(index, SeccompCmpArgLen::Dword, comparison, value)
        };
        let conditions = conditions
            .iter()
            .cloned()
            .map(condition)
            .collect::<Result<_, _>>()?;
        self.0
            .entry(call)
            .or_default()
            .push(SeccompRule::new(conditions)?);
        Ok(())
    }

    fn answered_with(self, error: c_int) -> Result<BpfProgram, BackendError> {
        let architecture = std::env::consts::ARCH.try_into()?;
        SeccompFilter::new(
            self.0,
            SeccompAction::Allow,
            SeccompAction::Errno(error as u32),
            architecture,
        )?
        .try_into()
    }

    fn refuse_other_processes(&mut self) -> Result<(), BackendError> {
        for &call in SCHEDULING {
            self.when(call, &[is_not(0, 0)])?;
        }
        for (call, one_process) in [
            (SYS_setpriority, PRIO_PROCESS as c_int),
            (SYS_ioprio_set, IOPRIO_WHO_PROCESS),
        ] {
            self.when(call, &[is_not(0, one_process)])?;
            self.when(call, &[is_not(1, 0)])?;
        }
        self.when(SYS_prlimit64, &[is_not(0, 0), is_not(2, 0)])
    }

    /// What is left is TCP, Unix sockets, and asking for the machine's addresses.
    fn refuse_other_sockets(&mut self) -> Result<(), BackendError> {
        self.when(
            SYS_socket,
            &[AF_UNIX, AF_INET, AF_INET6, AF_NETLINK].map(|family| is_not(0, family)),
        )?;
        self.when(SYS_socket, &[is(0, AF_NETLINK), is_not(2, NETLINK_ROUTE)])?;
        for family in [AF_INET, AF_INET6] {
            self.when(
                SYS_socket,
                &[is(0, family), is_not(2, 0), is_not(2, IPPROTO_TCP)],
            )?;
            for kind in [SOCK_DGRAM, SOCK_RAW, SOCK_SEQPACKET] {
                self.when(SYS_socket, &[is(0, family), has_type(kind)])?;
            }
        }
        // This connects without `connect`.
        let fast_open = MSG_FASTOPEN as u64;
        for (call, flags) in [(SYS_sendto, 3), (SYS_sendmsg, 2), (SYS_sendmmsg, 3)] {
            self.when(
                call,
                &[(flags, SeccompCmpOp::MaskedEq(fast_open), fast_open)],
            )?;
        }
        Ok(())
    }

    /// A program that needs no port may still listen on a socket of its own, as Neovim does.
    fn refuse_unix_sockets(&mut self, has_ports: bool) -> Result<(), BackendError> {
        if has_ports {
            return self.when(SYS_socket, &[is(0, AF_UNIX)]);
        }
        self.always(&[SYS_connect]);
        self.when(SYS_socket, &[is(0, AF_UNIX), has_type(SOCK_DGRAM)])
    }
}

pub fn build(
    landlock_sees_socket_paths: bool,
    has_ports: bool,
) -> Result<[BpfProgram; 2], BackendError> {
    let mut ignored = Calls::default();
    ignored.always(CHANGES_OF_METADATA);
    ignored.always(OLDER_CHANGES_OF_METADATA);

    let mut refused = Calls::default();
    refused.always(ALWAYS_REFUSED);
    refused.refuse_other_processes()?;
    refused.refuse_other_sockets()?;
    if !landlock_sees_socket_paths {
        refused.refuse_unix_sockets(has_ports)?;
    }
    for request in [
        FS_IOC_SETFLAGS as c_int,
        FS_IOC_FSSETXATTR as c_int,
        TIOCSTI as c_int,
    ] {
        refused.when(SYS_ioctl, &[is(1, request)])?;
    }
    Ok([ignored.answered_with(0)?, refused.answered_with(EPERM)?])
}
