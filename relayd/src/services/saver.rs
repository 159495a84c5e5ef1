//! Writes a service's state to disk beside the executor's thread, as one `fsync` can take longer than a hook waits.

use std::cell::Cell;
use std::time::Duration;

use anyhow::Result;
use smol::{Timer, future};

use super::context::{Waiters, Wakeup};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const SLOWEST_RETRY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Saver {
    has_changes: Cell<bool>,
    is_writing: Cell<bool>,
    wakeup: Wakeup,
    flushes: Waiters,
}

impl Saver {
    pub fn note_change(&self) {
        self.has_changes.set(true);
        self.wakeup.send();
    }

    /// Waits for one more try, unless all is saved. Says whether all is saved then.
    pub async fn flush(&self) -> bool {
        if self.has_changes.get() || self.is_writing.get() {
            self.wakeup.send();
            self.flushes.wait().await;
        }
        !self.has_changes.get()
    }

    /// The service's task. `save` writes the state as it is then. `what` names that state in a warning.
    pub async fn run(&self, what: &str, save: impl AsyncFn() -> Result<()>) {
        let mut retry: Option<Duration> = None;
        loop {
            future::or(self.wakeup.wait(), async { _ = retry.map_or_else(Timer::never, Timer::after).await }).await;
            let _flushes = self.flushes.take();
            if !self.has_changes.take() {
                continue;
            }
            self.is_writing.set(true);
            let saved = save().await;
            self.is_writing.set(false);
            retry = saved.err().map(|error| {
                log::warn!("cannot save {what} yet: {error:#}");
                self.has_changes.set(true);
                retry.map_or(FIRST_RETRY, |pause| SLOWEST_RETRY.min(pause * 2))
            });
        }
    }
}
