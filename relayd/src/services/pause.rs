//! Puts `clv pause` in force, and ends it in time. Also notices when the clock is set.

use std::cell::Cell;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use smol::Task;

use super::context::{Context, keep};
use super::dispatcher::{Change, Dispatcher};
use super::privacy::PrivacyJudge;
use crate::host::{clock, thread};
use crate::store::Document;
use crate::store::pause::Pause;

const LEAST_JUMP: SignedDuration = SignedDuration::from_mins(1);

pub struct PauseTimer {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    privacy: &'static PrivacyJudge,
    pause: Cell<Pause>,
    timer: Cell<Option<Task<()>>>,
    boot_time: Cell<Timestamp>,
}

impl PauseTimer {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        privacy: &'static PrivacyJudge,
    ) -> &'static Self {
        let (pause, timer) = Default::default();
        keep(Self { context, dispatcher, privacy, pause, timer, boot_time: clock::boot_time().into() })
    }

    pub fn reload(&'static self) -> Result<()> {
        let pause = Pause::load(&self.context.folders)?;
        self.timer.set(pause.until.filter(|_| pause.is_in_force()).map(|until| {
            self.context.executor.spawn(async move {
                clock::reach(until).await;
                self.check_clock();
            })
        }));
        self.pause.set(pause);
        self.check_clock();
        Ok(())
    }

    /// For each hook run and command: timers stand still while the machine sleeps, and nothing polls the clock.
    pub fn check_clock(&self) {
        let boot_time = clock::boot_time();
        let jump = boot_time.duration_since(self.boot_time.replace(boot_time));
        if jump.abs() >= LEAST_JUMP {
            let way = if jump.is_negative() { "back" } else { "forward" };
            let minutes = (jump.as_secs_f64() / 60.0).round().abs();
            log::warn!(
                "the clock has jumped {way} by {minutes} min; reminders, messages and a pause go by the new time"
            );
        }
        let is_paused = self.pause.get().is_in_force();
        if !is_paused && self.pause.get().paused {
            self.delete_expired(self.pause.take());
        }
        if self.privacy.set_paused(is_paused) {
            log::info!("{}", if is_paused { "paused" } else { "resumed" });
            self.dispatcher.announce(Change::Paused(is_paused));
        }
        if jump.abs() >= LEAST_JUMP {
            self.dispatcher.announce(Change::Clock);
        }
    }

    /// Deletes an expired pause, or setting the clock back would revive it.
    fn delete_expired(&self, expired: Pause) {
        let folders = self.context.folders.clone();
        let delete = move |stored: &mut Pause| {
            stored.paused &= *stored != expired;
            Ok(())
        };
        let update = move || Pause::update(&folders, delete).unwrap_or_else(|error| log::warn!("{error:#}"));
        self.context.spawn(thread::run(update));
    }
}
