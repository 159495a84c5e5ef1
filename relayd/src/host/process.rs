//! Learning that a process has ended, without polling.

use std::io;

/// Fails if there is no such process.
#[cfg(target_os = "linux")]
pub fn exit_of(pid: u32) -> io::Result<impl Future<Output = ()>> {
    use rustix::process::{Pid, PidfdFlags, pidfd_open};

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
