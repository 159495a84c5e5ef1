//! A monotonic clock that can jump, so that an answer may come "two seconds later" at no cost.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustix::time::{self, ClockId, Timespec};
use smol::{Timer, future};

static SKIPPED_MS: AtomicU64 = AtomicU64::new(0);

/// Takes the place of the C library's, which `Instant` calls. rustix goes to the kernel itself.
#[unsafe(no_mangle)]
extern "C" fn clock_gettime(clock: c_int, now: &mut Timespec) -> c_int {
    let skipped = Timespec::try_from(Duration::from_millis(SKIPPED_MS.load(Ordering::Relaxed))).unwrap_or_default();
    *now = if clock == ClockId::Monotonic as c_int {
        time::clock_gettime(ClockId::Monotonic) + skipped
    } else {
        time::clock_gettime(ClockId::Realtime)
    };
    0
}

/// Returns once the reactor has woken the tasks whose time has come.
pub fn skip(milliseconds: u64) {
    SKIPPED_MS.fetch_add(milliseconds, Ordering::Relaxed);
    let mut timer = Timer::never();
    // A timer that is due when first polled never meets the reactor.
    while {
        timer.set_after(Duration::from_micros(50));
        future::block_on(future::poll_once(&mut timer)).is_some()
    } {}
    future::block_on(timer);
}

/// So that the test runner reports the time that has really passed.
pub fn rewind() {
    SKIPPED_MS.store(0, Ordering::Relaxed);
}
