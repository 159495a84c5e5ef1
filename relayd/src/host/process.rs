//! Whether a process runs, and learning of its end without polling.

use std::io;

use rustix::process::{Pid, test_kill_process};

/// Whether one of the user's processes has this id and, where Linux can tell, this start time.
pub fn is_running(pid: u32, started: Option<&str>) -> bool {
    let actual = start_time(pid);
    let exists = pid.try_into().ok().and_then(Pid::from_raw).is_some_and(|pid| test_kill_process(pid).is_ok());
    exists && started.zip(actual).is_none_or(|(started, actual)| started == actual)
}

/// In the system's own terms. Only Linux tells.
pub fn start_time(pid: u32) -> Option<String> {
    const START_FIELD: usize = 19;
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(stat.rsplit_once(") ")?.1.split(' ').nth(START_FIELD)?.to_owned())
}

/// Whether the process was started with that option. Only Linux tells.
pub fn has_option(pid: u32, option: &str) -> bool {
    let line = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    line.split(|&byte| byte == 0 || byte == b'=').any(|argument| argument == option.as_bytes())
}

/// Fails if there is no such process.
#[cfg(target_os = "linux")]
pub fn exit_of(pid: u32) -> io::Result<impl Future<Output = ()>> {
    use rustix::process::{PidfdFlags, pidfd_open};

    let pid = pid.try_into().ok().and_then(Pid::from_raw).ok_or(io::ErrorKind::InvalidInput)?;
    let handle = smol::Async::new(pidfd_open(pid, PidfdFlags::empty())?)?;
    Ok(async move { drop(handle.readable().await) })
}

/// Fails if there is no such process.
#[cfg(target_os = "macos")]
pub fn exit_of(pid: u32) -> io::Result<impl Future<Output = ()>> {
    use async_io::os::kqueue::{Exit, Filter};

    let pid = i32::try_from(pid).ok().and_then(std::num::NonZeroI32::new).ok_or(io::ErrorKind::InvalidInput)?;
    // SAFETY: the filter only watches the process; it neither signals nor reaps it.
    let filter = Filter::new(unsafe { Exit::from_pid(pid) })?;
    Ok(async move { drop(filter.ready().await) })
}
