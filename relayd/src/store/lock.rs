//! The lock under which a folder's files change. Its holder may hang, so nobody waits for ever.

use std::cell::Cell;
use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

const RETRY: Duration = Duration::from_millis(5);

thread_local! {
    static PATIENCE: Cell<Duration> = const { Cell::new(Duration::from_secs(10)) };
    /// A thread waits for a hung holder only once.
    static HAS_GIVEN_UP: Cell<bool> = const { Cell::new(false) };
}

/// Sets how long this thread waits for a lock.
pub fn wait_at_most(patience: Duration) {
    PATIENCE.set(patience);
    HAS_GIVEN_UP.set(false);
}

/// Held until the file is dropped.
pub fn take(folder: &Path) -> Result<File> {
    let failed = || format!("cannot lock {}", folder.display());
    let (lock, began) = (File::open(folder).with_context(failed)?, Instant::now());
    loop {
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) if HAS_GIVEN_UP.get() || began.elapsed() >= PATIENCE.get() => {
                HAS_GIVEN_UP.set(true);
                bail!("another clv keeps {} locked; end it, or `fg` after a Ctrl-Z", folder.display())
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(RETRY),
            locked => {
                HAS_GIVEN_UP.set(false);
                return locked.map(|()| lock).with_context(failed);
            }
        }
    }
}
