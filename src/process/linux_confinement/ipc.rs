//! System V's semaphores, queues and shared memory. The supervisor makes each, and so knows whose it is.

use std::collections::HashSet;
use std::io;

use libc::*;

use super::supervisor::Answer;

pub const CALLS: [c_long; 11] = [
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

/// Each by the call that makes its kind, and its id.
#[derive(Default)]
pub struct Objects(HashSet<(c_long, i32)>);

fn get(maker: c_long, arguments: [u64; 3]) -> io::Result<i32> {
    // SAFETY: these three calls take only numbers.
    match unsafe { syscall(maker, arguments[0], arguments[1], arguments[2]) } {
        ..0 => Err(io::Error::last_os_error()),
        id => Ok(id as i32),
    }
}

impl Objects {
    fn allow_if_own(&self, maker: c_long, id: i32) -> Answer {
        if self.0.contains(&(maker, id)) {
            Answer::GoOn
        } else {
            Answer::refuse("use another program's semaphore, queue or shared memory".into())
        }
    }

    #[allow(non_upper_case_globals, reason = "they are libc's names")]
    pub fn decide(&mut self, call: c_long, arguments: [u64; 6]) -> Answer {
        let [key, second, third, ..] = arguments;
        let maker = match call {
            SYS_msgget | SYS_msgctl | SYS_msgsnd | SYS_msgrcv => SYS_msgget,
            SYS_shmget | SYS_shmctl | SYS_shmat => SYS_shmget,
            _ => SYS_semget,
        };
        if call != maker {
            return self.allow_if_own(maker, key as i32);
        } else if key as i32 != IPC_PRIVATE
            && let Ok(id) = get(maker, [key, 0, 0])
        {
            return self.allow_if_own(maker, id);
        }
        let only_new = IPC_EXCL as u64;
        match get(
            maker,
            if maker == SYS_msgget {
                [key, second | only_new, 0]
            } else {
                [key, second, third | only_new]
            },
        ) {
            Ok(id) => {
                self.0.insert((maker, id));
                Answer::Return(id.into())
            }
            Err(error) => Answer::Fail(error.raw_os_error().unwrap_or(EINVAL)),
        }
    }

    #[allow(non_upper_case_globals, reason = "they are libc's names")]
    pub fn remove_all(&mut self) {
        for (maker, id) in self.0.drain() {
            // SAFETY: removing reads no memory. An id is not given out again until billions of others have been.
            unsafe {
                match maker {
                    SYS_msgget => msgctl(id, IPC_RMID, std::ptr::null_mut()),
                    SYS_shmget => shmctl(id, IPC_RMID, std::ptr::null_mut()),
                    _ => semctl(id, 0, IPC_RMID),
                };
            }
        }
    }
}
