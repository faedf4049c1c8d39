//! Which system calls the supervisor gets to decide.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use super::{ipc, processes, requests};

/// Above the number of every call.
const CALLS: c_long = 512;
const FS_IOC_FSSETXATTR: c_int = 0x401c_5820;
pub const REQUESTS_THAT_DESCRIBE: [c_int; 2] = [FS_IOC_SETFLAGS as c_int, FS_IOC_FSSETXATTR];
/// A ring would make calls that no filter sees. The others change what all of a user's processes share.
pub const ALWAYS_REFUSED: [(c_long, &str); 4] = [
    (SYS_io_uring_setup, "use io_uring"),
    (SYS_keyctl, "use the kernel's keys"),
    (SYS_add_key, "use the kernel's keys"),
    (SYS_mq_unlink, "remove a message queue"),
];

pub static PROGRAM: LazyLock<Result<Vec<sock_filter>, BackendError>> = LazyLock::new(build);

/// An argument by its index, compared with a value.
type Condition = (u8, SeccompCmpOp, u64);

fn is(index: u8, value: c_int) -> Condition {
    (index, SeccompCmpOp::Eq, value as u64)
}

fn is_not(index: u8, value: c_int) -> Condition {
    (index, SeccompCmpOp::Ne, value as u64)
}

/// For each call, the cases in which it is handed over. A call with no case always is.
#[derive(Default)]
struct Calls(BTreeMap<c_long, Vec<SeccompRule>>);

impl Calls {
    fn when(&mut self, call: c_long, conditions: &[Condition]) -> Result<(), BackendError> {
        let condition = |(index, comparison, value): Condition| {
            let is_pointer = call == SYS_sendto || (call == SYS_prlimit64 && index == 2);
            SeccompCondition::new(
                index,
                if is_pointer {
                    SeccompCmpArgLen::Qword
                } else {
                    SeccompCmpArgLen::Dword
                },
                comparison,
                value,
            )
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
}

fn calls() -> Result<Calls, BackendError> {
    // Threads signal each other all the time, as those of Go do.
    let is_left_to_landlock =
        |call| *super::HAS_SIGNAL_SCOPE && [SYS_tgkill, SYS_tkill, SYS_fcntl].contains(&call);
    let is_decided = |&call: &c_long| {
        requests::read(call, [0; 6]).is_some()
            || ipc::CALLS.contains(&call)
            || (processes::subject_of(call, [0; 6]).is_some() && !is_left_to_landlock(call))
    };
    let always = (0..CALLS)
        .filter(is_decided)
        .chain(ALWAYS_REFUSED.map(|(call, _)| call))
        .chain(super::timers::CALLS)
        .chain([SYS_connect, SYS_bind, SYS_sendmsg, SYS_sendmmsg]);
    let mut calls = Calls(always.map(|call| (call, Vec::new())).collect());

    calls.when(
        SYS_openat,
        &[(2, SeccompCmpOp::MaskedEq((O_PATH | O_DIRECTORY) as u64), 0)],
    )?;
    calls.when(
        SYS_openat,
        &[(
            2,
            SeccompCmpOp::MaskedEq(O_TMPFILE as u64),
            O_TMPFILE as u64,
        )],
    )?;
    calls.when(SYS_sendto, &[is_not(4, 0)])?;
    calls.when(SYS_prlimit64, &[is_not(0, 0), is_not(2, 0)])?;
    calls.when(
        SYS_socket,
        &[AF_UNIX, AF_INET, AF_INET6, AF_NETLINK].map(|family| is_not(0, family)),
    )?;
    calls.when(SYS_socket, &[is(0, AF_NETLINK), is_not(2, NETLINK_ROUTE)])?;
    for family in [AF_INET, AF_INET6] {
        calls.when(
            SYS_socket,
            &[
                is(0, family),
                is_not(2, 0),
                is_not(2, IPPROTO_TCP),
                is_not(2, IPPROTO_UDP),
            ],
        )?;
    }
    for request in REQUESTS_THAT_DESCRIBE.into_iter().chain([TIOCSTI as c_int]) {
        calls.when(SYS_ioctl, &[is(1, request)])?;
    }
    if !is_left_to_landlock(SYS_fcntl) {
        calls.when(SYS_fcntl, &[is(1, F_SETOWN)])?;
    }
    Ok(calls)
}

fn build() -> Result<Vec<sock_filter>, BackendError> {
    let architecture = std::env::consts::ARCH.try_into()?;
    let program: BpfProgram = SeccompFilter::new(
        calls()?.0,
        SeccompAction::Allow,
        SeccompAction::KillProcess,
        architecture,
    )?
    .try_into()?;
    // `seccompiler` has no such action. It kills for a call of another architecture too, which is then handed over as well.
    let handed_over = |step: &seccompiler::sock_filter| {
        let kills = u32::from(step.code) == BPF_RET | BPF_K && step.k == SECCOMP_RET_KILL_PROCESS;
        sock_filter {
            code: step.code,
            jt: step.jt,
            jf: step.jf,
            k: if kills {
                SECCOMP_RET_USER_NOTIF
            } else {
                step.k
            },
        }
    };
    Ok(program.iter().map(handed_over).collect())
}
