//! Keeps the machine from idle sleep, as [`KeepAwake`] decides. No timer runs unless a session is busy.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use clv_core::present::text;
use clv_core::relay::keep_awake::{KeepAwake, Wakefulness};
use smol::{Timer, future};

use super::context::{Context, Wakeup, keep, sleep_until};
use super::dispatcher::Dispatcher;
use super::port::Port;
use super::presence::PresenceWatch;
use crate::host::{power, thread};

/// Spares brief turns a process, and lets a turn's last message leave before the machine sleeps.
const SETTLING: Duration = Duration::from_secs(3);
/// Between looks at the desk and the battery.
const SAMPLING: Duration = Duration::from_secs(30);

pub struct SleepInhibitor {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    port: &'static Port,
    presence: &'static PresenceWatch,
    is_busy: Cell<bool>,
    state: Cell<Wakefulness>,
    refusal: RefCell<Option<String>>,
    pub reconsider: Wakeup,
}

impl SleepInhibitor {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        port: &'static Port,
        presence: &'static PresenceWatch,
    ) -> &'static Self {
        let (is_busy, state, refusal, reconsider) = Default::default();
        keep(Self { context, dispatcher, port, presence, is_busy, state, refusal, reconsider })
    }

    pub fn in_effect(&self) -> Wakefulness {
        if self.refusal().is_some() { Wakefulness::Unneeded } else { self.state.get() }
    }

    /// Why the system last would not stay awake.
    pub fn refusal(&self) -> Option<String> {
        self.refusal.borrow().clone()
    }

    /// After each change.
    pub fn note_work(&self) {
        let is_wanted = !self.context.config.keep_awake().time.is_zero() && self.port.open_number().is_some();
        let is_busy = is_wanted && self.dispatcher.relay().has_busy_session();
        if self.is_busy.replace(is_busy) != is_busy {
            self.reconsider.send();
        }
    }

    pub async fn run(&'static self) {
        let (limits, mut policy) = (self.context.config.keep_awake(), KeepAwake::default());
        let (mut inhibitor, mut next_look) = (None, None);
        loop {
            let change = async {
                self.reconsider.wait().await;
                Timer::after(SETTLING).await;
                self.reconsider.clear();
            };
            future::or(change, sleep_until(next_look)).await;

            let is_busy = self.is_busy.get();
            if is_busy {
                self.presence.sample();
            }
            let is_needed = is_busy && !self.dispatcher.relay().is_user_at_desk(Instant::now());
            let battery = if is_needed { thread::run(power::battery).await } else { None };
            let state = policy.decide(limits, is_needed, battery, Instant::now());
            self.state.set(state);
            if state == Wakefulness::KeptAwake {
                inhibitor.get_or_insert_with(|| self.context.executor.spawn(self.inhibit_sleep()));
            } else {
                inhibitor = None;
            }
            let left = policy.time_left(limits, Instant::now()).filter(|_| state != Wakefulness::TimeIsUp);
            next_look = is_busy.then(|| Instant::now() + left.unwrap_or(SAMPLING).min(SAMPLING));
        }
    }

    async fn inhibit_sleep(&self) {
        self.refusal.take();
        // No warning: servers and containers have no such service, and never sleep.
        let refusal = power::stay_awake().await;
        self.refusal.replace(Some(text::clipped(&refusal.to_string(), 200)));
    }
}
