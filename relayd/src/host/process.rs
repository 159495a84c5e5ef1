//! Whether a process runs, and learning of its end without polling.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::rc::{Rc, Weak};

use rustix::process::{Pid, test_kill_process};

/// Whether one of the user's processes has this id and, where Linux can tell, this start time.
pub fn is_running(pid: u32, started: Option<&str>) -> bool {
    let actual = start_time(pid);
    let exists = pid.try_into().ok().and_then(Pid::from_raw).is_some_and(|pid| test_kill_process(pid).is_ok());
    let is_zombie = stat_field(pid, 0).is_some_and(|state| state == "Z");
    exists && !is_zombie && started.zip(actual).is_none_or(|(started, actual)| started == actual)
}

/// In the system's own terms. Only Linux tells.
pub fn start_time(pid: u32) -> Option<String> {
    const START_FIELD: usize = 19;
    stat_field(pid, START_FIELD)
}

/// Counted from the state, which follows the name.
fn stat_field(pid: u32, index: usize) -> Option<String> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(stat.rsplit_once(") ")?.1.split(' ').nth(index)?.to_owned())
}

/// Whether the process was started with that option. Only Linux tells.
pub fn has_option(pid: u32, option: &str) -> bool {
    let line = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    line.split(|&byte| byte == 0 || byte == b'=').any(|argument| argument == option.as_bytes())
}

/// Whether keys at its terminal reach this process: it runs in the foreground, and has lent the terminal to no child.
#[cfg(target_os = "linux")]
pub fn has_keyboard(pid: u32) -> bool {
    let read = |file: &str| std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let input = |pid: &str| std::fs::read_link(format!("/proc/{pid}/fd/0")).ok();
    let stat = read("stat");
    let fields: Vec<_> = stat.rsplit_once(") ").map_or("", |(_, rest)| rest).split(' ').collect();
    let [state, _parent, group, _session, _terminal, foreground, ..] = fields[..] else { return false };
    let own_input = input(&pid.to_string());
    let is_lent = read(&format!("task/{pid}/children")).split_whitespace().any(|child| input(child) == own_input);
    matches!(state, "R" | "S" | "D") && group == foreground && !is_lent
}

/// Whether this process runs in the foreground of its terminal. It blocks.
#[cfg(target_os = "macos")]
pub fn has_keyboard(pid: u32) -> bool {
    let state = super::program::ask("/bin/ps", &["-o", "stat=", "-p", &pid.to_string()]);
    state.is_some_and(|state| state.contains('+') && !state.starts_with(['T', 'Z']))
}

/// Fails if there is no such process.
pub fn exit_of(pid: u32) -> io::Result<impl Future<Output = ()>> {
    thread_local! {
        /// All who wait for one process share a watch, as a second one is refused on macOS.
        static WATCHES: RefCell<BTreeMap<u32, Weak<ExitWatch>>> = const { RefCell::new(BTreeMap::new()) };
    }
    let watch = match WATCHES.with_borrow(|watches| watches.get(&pid).and_then(Weak::upgrade)) {
        Some(shared) => shared,
        None => {
            Rc::new(ExitWatch::new(pid.try_into().ok().and_then(Pid::from_raw).ok_or(io::ErrorKind::InvalidInput)?)?)
        }
    };
    WATCHES.with_borrow_mut(|watches| {
        watches.retain(|_, watch| watch.strong_count() > 0);
        watches.insert(pid, Rc::downgrade(&watch));
    });
    Ok(async move { drop(watch.exited().await) })
}

#[cfg(target_os = "linux")]
struct ExitWatch(smol::Async<std::os::fd::OwnedFd>);

#[cfg(target_os = "linux")]
impl ExitWatch {
    fn new(pid: Pid) -> io::Result<Self> {
        use rustix::process::{PidfdFlags, pidfd_open};

        smol::Async::new(pidfd_open(pid, PidfdFlags::empty())?).map(Self)
    }

    async fn exited(&self) -> io::Result<()> {
        self.0.readable().await
    }
}

#[cfg(target_os = "macos")]
struct ExitWatch(async_io::os::kqueue::Filter<async_io::os::kqueue::Exit>);

#[cfg(target_os = "macos")]
impl ExitWatch {
    fn new(pid: Pid) -> io::Result<Self> {
        use async_io::os::kqueue::{Exit, Filter};

        // SAFETY: the filter only watches the process; it neither signals nor reaps it.
        Filter::new(unsafe { Exit::from_pid(pid.as_raw_nonzero()) }).map(Self)
    }

    async fn exited(&self) -> io::Result<()> {
        self.0.ready().await
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn all_who_wait_for_one_process_learn_of_its_end() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let [left_early, first, second] = [(); 3].map(|()| exit_of(child.id()).unwrap());
        assert_eq!(smol::block_on(smol::future::poll_once(left_early)), None);
        drop(child.stdin.take());
        smol::block_on(smol::future::zip(first, second));
        child.wait().unwrap();
        assert!(exit_of(child.id()).is_err());
    }
}
