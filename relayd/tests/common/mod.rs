//! The real executables in a scratch HOME, a stand-in for Claude Code, and a device.

#![allow(dead_code, unused_imports, reason = "each test file uses its own part")]

mod claude;
mod device;
mod home;
mod screen;

use std::time::{Duration, Instant};

pub use claude::{Claude, Hook, payload};
pub use device::Device;
pub use home::{Daemon, Home, Pairing};
pub use screen::Screen;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// For what sends no event when it happens.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
