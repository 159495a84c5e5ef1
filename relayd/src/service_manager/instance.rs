//! The one running `clv start --service`. It keeps a file locked, which holds its pid and then any fault.

use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};

use super::wait_for;
use crate::store::{Folders, atomic};

pub struct Instance {
    pub pid: u32,
    pub fault: Option<String>,
}

pub(super) fn file(folders: &Folders) -> PathBuf {
    folders.sockets.join("service.lock")
}

pub fn find(folders: &Folders) -> Option<Instance> {
    let (mut file, mut text) = (File::open(file(folders)).ok()?, String::new());
    file.try_lock_shared().err().filter(|error| matches!(error, TryLockError::WouldBlock))?;
    file.read_to_string(&mut text).ok()?;
    let (pid, fault) = text.split_once('\n')?;
    Some(Instance { pid: pid.parse().ok()?, fault: Some(fault.to_owned()).filter(|fault| !fault.is_empty()) })
}

/// Returns once it has ended. One that is frozen is killed.
pub(super) fn end(folders: &Folders) -> Result<()> {
    for signal in [Signal::TERM, Signal::KILL] {
        let Some(pid) = find(folders).and_then(|instance| Pid::from_raw(instance.pid.try_into().ok()?)) else { break };
        kill_process(pid, signal).with_context(|| format!("cannot stop the service, whose pid is {pid}"))?;
        wait_for(|| find(folders).is_none().then_some(()));
    }
    Ok(())
}

pub struct InstanceLock {
    file: File,
    /// What the file said before.
    before: String,
}

impl InstanceLock {
    /// `None` if the service already runs.
    pub fn take(folders: &Folders) -> Result<Option<Self>> {
        Folders::make_private(&folders.sockets)?;
        let path = file(folders);
        let file = File::options().write(true).create(true).truncate(false).mode(atomic::PRIVATE).open(&path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        // [`find`] holds the lock for a moment.
        let mut tries = 1;
        while file.try_lock().is_err() {
            if tries == 20 {
                return Ok(None);
            }
            tries += 1;
            std::thread::sleep(Duration::from_millis(25));
        }
        let lock = Self { file, before: fs::read_to_string(&path).unwrap_or_default() };
        // Prompts need no room on the disk, so a full disk must not stop us.
        if let Err(error) = lock.report("") {
            log::warn!("cannot write {}: {error}", path.display());
        }
        Ok(Some(lock))
    }

    /// Says whether the fault is new: this process may have met the same fault before it restarted itself.
    pub fn report(&self, fault: &str) -> Result<bool> {
        let text = format!("{}\n{fault}", std::process::id());
        self.file.write_all_at(text.as_bytes(), 0)?;
        self.file.set_len(text.len() as u64)?;
        Ok(text != self.before)
    }
}

impl Drop for InstanceLock {
    /// Empties the file, or the next instance would for a moment seem to have this pid and fault.
    fn drop(&mut self) {
        let _ = self.file.set_len(0);
    }
}
