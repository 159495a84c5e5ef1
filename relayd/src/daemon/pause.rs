//! While paused, we know of no session, so devices see nothing and every prompt passes.

use anyhow::Result;
use smol::Task;

use super::Daemon;
use crate::host::clock;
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
                clock::reach(until).await;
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
        if !is_paused {
            self.forget_pause();
        }
        if self.gate.borrow().privacy.is_paused == is_paused {
            return;
        }
        log::info!("{}", if is_paused { "paused" } else { "resumed" });
        self.set_paused(is_paused);
        if !is_paused {
            self.discover_sessions();
        }
    }

    /// Or one that has run out would be back with a clock that goes back.
    fn forget_pause(&self) {
        let over = std::mem::take(&mut self.pausing.borrow_mut().pause);
        if over.paused {
            let forget = |stored: &mut Pause| {
                stored.paused &= *stored != over;
                Ok(())
            };
            Pause::update(&self.folders, forget).unwrap_or_else(|error| log::warn!("{error:#}"));
        }
    }
}
