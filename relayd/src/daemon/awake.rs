//! Keeps the machine from idle sleep, as [`KeepAwake`] decides. No timer runs unless a session is busy.

use std::time::{Duration, Instant};

use smol::{Timer, future};

use super::Daemon;
use crate::host::{power, thread};
use clv_core::relay::keep_awake::{KeepAwake, Wakefulness};

/// Spares brief turns a process, and lets a turn's last message leave before the machine sleeps.
const SETTLING: Duration = Duration::from_secs(3);
/// Between looks at the desk and the battery.
const SAMPLING: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Awake {
    is_busy: bool,
    state: Wakefulness,
    /// Why the system would not have it.
    pub refusal: Option<String>,
}

impl Awake {
    pub fn in_effect(&self) -> Wakefulness {
        if self.refusal.is_some() { Wakefulness::Unneeded } else { self.state }
    }
}

impl Daemon {
    /// After each event.
    pub(super) fn note_work(&self) {
        let is_wanted = !self.config.keep_awake().time.is_zero() && self.port.borrow().open().is_some();
        let is_busy = is_wanted && self.relay.borrow().has_busy_session();
        if std::mem::replace(&mut self.awake.borrow_mut().is_busy, is_busy) != is_busy {
            self.wake_vigil.send();
        }
    }

    pub(super) async fn keep_vigil(&'static self) {
        let (limits, mut vigil, mut inhibitor, mut pause) =
            (self.config.keep_awake(), KeepAwake::default(), None, None);
        loop {
            let nudged = async {
                self.wake_vigil.wait().await;
                Timer::after(SETTLING).await;
                self.wake_vigil.clear();
            };
            future::or(nudged, async { _ = pause.map_or_else(Timer::never, Timer::after).await }).await;

            let is_busy = self.awake.borrow().is_busy;
            if is_busy {
                self.sample_input();
            }
            let is_needed = is_busy && !self.relay.borrow().is_user_at_desk(Instant::now());
            let battery = if is_needed { thread::run(power::battery).await } else { None };
            let state = vigil.decide(limits, is_needed, battery, Instant::now());
            self.awake.borrow_mut().state = state;
            inhibitor = (state == Wakefulness::KeptAwake)
                .then(|| inhibitor.take().unwrap_or_else(|| self.executor.spawn(self.inhibit_sleep())));
            let left = vigil.time_left(limits, Instant::now()).filter(|_| state != Wakefulness::TimeIsUp);
            pause = is_busy.then(|| left.unwrap_or(SAMPLING).min(SAMPLING));
        }
    }

    async fn inhibit_sleep(&self) {
        self.awake.borrow_mut().refusal = None;
        // No warning: servers and containers have no such service, and never sleep.
        let refusal = power::stay_awake().await;
        self.awake.borrow_mut().refusal = Some(clv_core::present::text::clipped(&refusal.to_string(), 200));
    }
}
