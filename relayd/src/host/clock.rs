//! Time limits, the time of day, and noticing that the clock was set.
//! Ordinary timers stand still while the machine sleeps.

use std::time::{Duration, SystemTime};

use jiff::{SignedDuration, Timestamp};
use rustix::time::{ClockId, clock_gettime};
use smol::Timer;

/// How late we may be after a sleep, where the system cannot wake us by the calendar.
const LONGEST_TIMER: Duration = Duration::from_secs(30);

/// A clock that counts time asleep, and that nobody can set.
#[cfg(target_os = "linux")]
const UPTIME: ClockId = ClockId::Boottime;
#[cfg(target_os = "macos")]
const UPTIME: ClockId = ClockId::Monotonic;

/// When the machine started, by the clock as it is now. It moves only when the clock is set.
pub fn boot_time() -> Timestamp {
    Timestamp::now() - SignedDuration::from_secs(clock_gettime(UPTIME).tv_sec)
}

/// `None` if `work` takes longer than `limit`.
pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let expiry = async {
        Timer::after(limit).await;
        None
    };
    smol::future::or(async { Some(work.await) }, expiry).await
}

pub fn unix_time() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

pub async fn reach(time: Timestamp) {
    #[cfg(target_os = "linux")]
    if let Ok(alarm) = alarm(time) {
        let _ = alarm.readable().await;
    }
    while let Ok(left) = Duration::try_from(Timestamp::now().duration_until(time)) {
        Timer::after(left.min(LONGEST_TIMER)).await;
    }
}

#[cfg(target_os = "linux")]
fn alarm(time: Timestamp) -> std::io::Result<smol::Async<std::os::fd::OwnedFd>> {
    use rustix::time::*;

    let timer = timerfd_create(TimerfdClockId::Realtime, TimerfdFlags::CLOEXEC)?;
    // Zero would disarm it.
    let it_value = Timespec { tv_sec: time.as_second().max(1), tv_nsec: time.subsec_nanosecond().into() };
    timerfd_settime(&timer, TimerfdTimerFlags::ABSTIME, &Itimerspec { it_interval: Timespec::default(), it_value })?;
    smol::Async::new(timer)
}
