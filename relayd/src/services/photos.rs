//! Stores photos, and deletes them again in time.

use std::path::PathBuf;
use std::time::Duration;

use smol::Timer;

use super::context::{Context, Wakeup, keep};
use crate::host::thread;
use crate::store::photos;

/// How long past its lifetime a photo may linger.
const BETWEEN_SWEEPS: Duration = Duration::from_secs(600);

pub struct Photos {
    context: &'static Context,
    added: Wakeup,
}

impl Photos {
    pub fn new(context: &'static Context) -> &'static Self {
        keep(Self { context, added: Wakeup::default() })
    }

    /// The error is for the wearer.
    pub async fn save(&self, bytes: Vec<u8>) -> Result<PathBuf, String> {
        let folders = self.context.folders.clone();
        let saved = thread::run(move || photos::save(&folders, &bytes)).await;
        self.added.send();
        saved.map_err(|error| format!("{error:#}"))
    }

    pub async fn delete_old_ones(&self) {
        loop {
            while photos::prune(&self.context.folders) {
                Timer::after(BETWEEN_SWEEPS).await;
            }
            self.added.wait().await;
        }
    }
}
