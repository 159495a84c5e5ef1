//! Keeps the daemon and the disk in step when a command is killed, or a write fails.

use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use anyhow::Result;
use smol::Timer;

use super::Daemon;
use crate::host::descriptors;
use crate::host::executable::Stamp;
use crate::store::Document;
use crate::store::devices::Devices;
use crate::store::outbox::Outbox;
use crate::store::pause::Pause;
use crate::store::push::Targets;
use crate::store::remotes::Remotes;
use crate::store::revocations::Revocations;

/// A command may hold the lock and hang. This is well within the patience of a hook.
pub const TIME_TO_LOCK: Duration = Duration::from_millis(250);
pub const TIME_TO_LOCK_AT_THE_END: Duration = Duration::from_secs(2);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const SLOWEST_RETRY: Duration = Duration::from_secs(60);

/// Of the files that say who may see and answer what, and the mode and owner of the list of devices.
pub type AccessStamps = ([Option<Stamp>; 4], [Option<Stamp>; 2], Option<(u32, u32)>);

/// Ends once `save` has worked.
pub(super) async fn retry(save: impl AsyncFn() -> bool) {
    let mut pause = FIRST_RETRY;
    while !save().await {
        Timer::after(pause).await;
        pause = SLOWEST_RETRY.min(pause * 2);
    }
}

impl Daemon {
    pub(super) fn access_stamps(&self) -> AccessStamps {
        (
            [Devices::path, Pause::path, Remotes::path, Targets::path].map(|path| Stamp::of(&path(&self.folders))),
            Revocations::folders(&self.folders).map(|folder| Stamp::of(&folder)),
            Devices::path(&self.folders).metadata().ok().map(|file| (file.mode(), file.uid())),
        )
    }

    pub(super) fn reload_access(&'static self) -> Result<()> {
        let stamps = self.access_stamps();
        // All, even if one fails: each may be taking access away.
        descriptors::with_reserve(|| self.reload_devices().and(self.reload_pause()).and(self.reload_remotes()))?;
        self.access_read.set(stamps);
        Ok(())
    }

    pub(super) fn reload_access_if_changed(&'static self) {
        // What kept the list from being read may have left no trace in it, such as a mount that was gone.
        let is_locked_out = self.links.borrow().access.lock_out().is_some();
        if self.access_read.get() != self.access_stamps() || is_locked_out && Devices::load(&self.folders).is_ok() {
            self.reload_access().unwrap_or_else(|error| log::warn!("{error:#}"));
        }
    }

    /// A command connects before it writes, so we come here even if it was killed before it could tell us.
    pub(super) fn after_command(&'static self) {
        descriptors::refill_reserve();
        self.reload_access_if_changed();
        if self.outbox_read.get() != Stamp::of(&Outbox::path(&self.folders)) {
            self.reload_outbox().unwrap_or_else(|error| log::warn!("{error:#}"));
        }
    }

    /// Saves what only memory holds, and says whether that worked.
    pub(super) fn save_the_rest(&self) -> bool {
        let revocations = self.links.borrow().access.unsaved().record(&self.folders);
        self.save_outbox().and(self.gate.borrow_mut().privacy.save()).and(revocations).is_ok()
    }

    pub(super) async fn keep_saving(&self) {
        loop {
            self.wake_saver.wait().await;
            retry(async || self.save_the_rest()).await;
        }
    }
}
