//! Stores photos off the thread, and sees to it that they go again.

use std::path::PathBuf;
use std::time::Duration;

use smol::Timer;

use super::Daemon;
use crate::host::thread;
use crate::store::photos;

/// How long past its lifetime a photo may linger.
const SWEEP: Duration = Duration::from_secs(600);

impl Daemon {
    pub(super) async fn store_photo(&'static self, bytes: Vec<u8>) -> Result<PathBuf, String> {
        let folders = self.folders.clone();
        let saved = thread::run(move || photos::save(&folders, &bytes)).await;
        self.wake_sweeper.send();
        saved.map_err(|error| format!("{error:#}"))
    }

    pub(super) async fn sweep_photos(&'static self) {
        loop {
            while photos::prune(&self.folders) {
                Timer::after(SWEEP).await;
            }
            self.wake_sweeper.wait().await;
        }
    }
}
