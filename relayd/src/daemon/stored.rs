//! Keeps the daemon and the disk in step when a command is killed, or a write fails.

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

/// A command may hold the lock and hang. This is well within the patience of a hook.
pub const TIME_TO_LOCK: Duration = Duration::from_millis(250);
pub const TIME_TO_LOCK_AT_THE_END: Duration = Duration::from_secs(2);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const SLOWEST_RETRY: Duration = Duration::from_secs(60);

/// Of the files that say who may see and answer what.
pub type AccessStamps = [Option<Stamp>; 4];

impl Daemon {
    pub(super) fn access_stamps(&self) -> AccessStamps {
        [Devices::path, Pause::path, Remotes::path, Targets::path].map(|path| Stamp::of(&path(&self.folders)))
    }

    pub(super) fn reload_access(&'static self) -> Result<()> {
        let stamps = self.access_stamps();
        // All, even if one fails: each may be taking access away.
        descriptors::with_reserve(|| self.reload_devices().and(self.reload_pause()).and(self.reload_remotes()))?;
        self.access_read.set(stamps);
        Ok(())
    }

    pub(super) fn reload_access_if_changed(&'static self) {
        if self.access_read.get() != self.access_stamps() {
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
        self.save_outbox().and(self.gate.borrow_mut().privacy.save()).is_ok()
    }

    pub(super) async fn keep_saving(&self) {
        loop {
            self.wake_saver.wait().await;
            let mut pause = FIRST_RETRY;
            while !self.save_the_rest() {
                Timer::after(pause).await;
                pause = SLOWEST_RETRY.min(pause * 2);
            }
        }
    }
}
