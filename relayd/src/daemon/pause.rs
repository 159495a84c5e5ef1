//! While paused, we know of no session, so devices see nothing and every prompt passes.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use smol::{Task, Timer};

use super::Daemon;
use crate::relay::Event;
use crate::store::Document;
use crate::store::pause::Pause;

#[derive(Default)]
pub struct Pausing {
    pub pause: Pause,
    _timer: Option<Task<()>>,
}

impl Daemon {
    pub(super) fn reload_pause(&'static self) -> Result<()> {
        let pause = Pause::load(&self.folders)?;
        let timer = pause.until.filter(|_| pause.is_in_force()).map(|until| {
            self.executor.spawn(async move {
                while let Ok(left) = Duration::try_from(Timestamp::now().duration_until(until)) {
                    Timer::after(left).await;
                }
                self.apply_pause();
            })
        });
        self.pausing.replace(Pausing { pause, _timer: timer });
        self.apply_pause();
        Ok(())
    }

    /// Also called for each hook run: timers stand still while the machine sleeps.
    pub(super) fn apply_pause(&'static self) {
        let is_paused = self.pausing.borrow().pause.is_in_force();
        if self.claude.borrow().is_paused() == is_paused {
            return;
        }
        log::info!("{}", if is_paused { "paused" } else { "resumed" });
        self.feed(Event::Paused(is_paused));
        self.with_claude(|claude| claude.set_paused(is_paused));
        self.discover_sessions();
    }
}
