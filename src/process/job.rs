//! A Windows Job Object. Its members' children are members too, and all of them die when it closes.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::time::Duration;
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, IsProcessInJob, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicAccountingInformation, JobObjectBasicProcessIdList,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_QUERY_INFORMATION, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_TERMINATE,
    QueryFullProcessImageNameW, TerminateProcess,
};

const MAX_LISTED: usize = 4_096;

/// JOBOBJECT_BASIC_PROCESS_ID_LIST, with room for its list.
#[repr(C)]
struct ProcessList {
    assigned: u32,
    listed: u32,
    ids: [usize; MAX_LISTED],
}

pub struct Job(OwnedHandle);

fn checked(result: i32) -> io::Result<()> {
    if result == 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// # Safety
/// `handle` is null or a new handle that nothing else closes.
unsafe fn owned(handle: RawHandle) -> io::Result<OwnedHandle> {
    checked((!handle.is_null()).into())?;
    // SAFETY: the caller hands over the only copy of a valid handle.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// Keeps the id from passing to another process.
pub fn hold(id: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the opened handle is ours alone.
    unsafe { owned(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, id)) }
}

pub fn memory_bytes(id: u32) -> Option<u64> {
    let process = hold(id).ok()?;
    // SAFETY: all zeroes are valid counters, the call writes at most their size, and the handle stays open.
    unsafe {
        let mut counters: PROCESS_MEMORY_COUNTERS = std::mem::zeroed();
        let is_known = K32GetProcessMemoryInfo(
            process.as_raw_handle(),
            &mut counters,
            size_of_val(&counters) as u32,
        ) != 0;
        is_known.then_some(counters.WorkingSetSize as u64)
    }
}

pub fn is_console_host(id: u32) -> bool {
    let Ok(process) = hold(id) else { return false };
    let mut path = [0u16; 1_024];
    let mut length = path.len() as u32;
    // SAFETY: the handle is open, and the call writes at most `length` characters to `path`.
    unsafe {
        QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &mut length)
    };
    let path = String::from_utf16_lossy(&path[..length as usize]).to_lowercase();
    path.ends_with("\\conhost.exe") || path.ends_with("\\openconsole.exe")
}

impl Job {
    pub fn new() -> io::Result<Self> {
        // SAFETY: null asks for default security and no name; the returned handle is ours alone.
        let job = Self(unsafe { owned(CreateJobObjectW(std::ptr::null(), std::ptr::null())) }?);
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (
            JobObjectExtendedLimitInformation,
            size_of_val(&limits) as u32,
        );
        // SAFETY: `limits` is the structure that this class names, and `size` is its size.
        checked(unsafe {
            SetInformationJobObject(
                job.0.as_raw_handle(),
                class,
                (&raw const limits).cast(),
                size,
            )
        })?;
        Ok(job)
    }

    pub fn add(&self, process: &impl AsRawHandle) -> io::Result<()> {
        // SAFETY: both handles are borrowed from values that keep them open.
        checked(unsafe {
            AssignProcessToJobObject(self.0.as_raw_handle(), process.as_raw_handle())
        })
    }

    /// In the order in which they joined. A longer list than fits is cut, and found on the next call.
    pub fn members(&self) -> io::Result<Vec<u32>> {
        let mut list = ProcessList {
            assigned: 0,
            listed: 0,
            ids: [0; MAX_LISTED],
        };
        let (class, size) = (JobObjectBasicProcessIdList, size_of_val(&list) as u32);
        // SAFETY: `list` has the layout that this class names, and the call writes at most `size` bytes.
        let answered = checked(unsafe {
            QueryInformationJobObject(
                self.0.as_raw_handle(),
                class,
                (&raw mut list).cast(),
                size,
                std::ptr::null_mut(),
            )
        });
        match answered {
            Err(error) if list.listed as usize != MAX_LISTED => Err(error),
            _ => Ok(list
                .ids
                .iter()
                .take(list.listed as usize)
                .map(|&id| id as u32)
                .collect()),
        }
    }

    /// The CPU time of all members so far, ended ones included, and how many there have been.
    pub fn totals(&self) -> (Duration, u32) {
        let mut totals = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (
            JobObjectBasicAccountingInformation,
            size_of_val(&totals) as u32,
        );
        // SAFETY: `totals` is the structure that this class names, and `size` is its size.
        unsafe {
            QueryInformationJobObject(
                self.0.as_raw_handle(),
                class,
                (&raw mut totals).cast(),
                size,
                std::ptr::null_mut(),
            )
        };
        let hundreds_of_nanoseconds =
            (totals.TotalUserTime + totals.TotalKernelTime).unsigned_abs();
        (
            Duration::from_nanos(hundreds_of_nanoseconds * 100),
            totals.TotalProcesses,
        )
    }

    /// Does nothing if the id has passed to a process outside the job.
    pub fn kill(&self, member: u32) -> io::Result<()> {
        // SAFETY: the opened handle is ours alone and stays open through both calls; `inside` is a local.
        unsafe {
            let process = owned(OpenProcess(
                PROCESS_TERMINATE | PROCESS_QUERY_INFORMATION,
                0,
                member,
            ))?;
            let mut inside = 0;
            checked(IsProcessInJob(
                process.as_raw_handle(),
                self.0.as_raw_handle(),
                &mut inside,
            ))?;
            if inside == 0 {
                Ok(())
            } else {
                checked(TerminateProcess(process.as_raw_handle(), 1))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Read, Write};
    use std::process::{Child, Command, Stdio};

    use super::Job;

    /// A shell that waits for commands, and has answered one.
    fn shell_in(job: Option<&Job>, command: &str) -> Child {
        let mut shell = Command::new("cmd")
            .arg("/q")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        job.into_iter().for_each(|job| job.add(&shell).unwrap());
        write!(shell.stdin.as_mut().unwrap(), "{command}\r\n").unwrap();
        let mut lines = BufReader::new(shell.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().trim_end().ends_with("up-now")));
        shell
    }

    #[test]
    fn closing_the_job_kills_children_and_grandchildren() {
        let job = Job::new().unwrap();
        let mut shell = shell_in(Some(&job), "cmd /q /k echo up-n^ow");
        assert!(job.members().unwrap().len() >= 2 && job.members().unwrap().contains(&shell.id()));
        drop(job);
        // The pipe ends only when both shells are gone, and their input is still open.
        shell
            .stdout
            .take()
            .unwrap()
            .read_to_end(&mut Vec::new())
            .unwrap();
        shell.wait().unwrap();
    }

    #[test]
    fn only_members_are_killed() {
        let job = Job::new().unwrap();
        let (mut member, mut stranger) = (
            shell_in(Some(&job), "echo up-n^ow"),
            shell_in(None, "echo up-n^ow"),
        );
        job.kill(stranger.id()).unwrap();
        job.kill(member.id()).unwrap();
        assert_eq!(member.wait().unwrap().code(), Some(1));
        write!(stranger.stdin.as_mut().unwrap(), "exit 7\r\n").unwrap();
        assert_eq!(stranger.wait().unwrap().code(), Some(7));
    }
}
