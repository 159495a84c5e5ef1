//! A device's connection to the conversation.

use std::time::Instant;

use smol::channel::Receiver;

use super::{Hub, Identity};
use crate::conversation::{Heard, LineId, Say};

/// Closes when dropped. What was said on it and not reported delivered is not lost.
pub struct Line<H: Hub> {
    pub hub: H,
    id: LineId,
    says: Receiver<Say>,
}

impl<H: Hub> Line<H> {
    pub fn open(hub: H, device: &Identity) -> Self {
        let (id, says) = hub.open_line(device);
        Self { hub, id, says }
    }

    pub fn tell(&self, heard: Heard) {
        self.hub.hear(self.id, Some(heard));
    }

    /// `None` once the daemon stops, or the device has fallen too far behind. Never a prompt that has closed.
    pub async fn next(&self) -> Option<Say> {
        loop {
            if let Some(say) = self.recheck(self.says.recv().await.ok()?) {
                return Some(say);
            }
        }
    }

    /// Adds to `said` up to the first that `is_last`, and then whatever else is ready.
    pub async fn collect_until(&self, said: &mut Vec<Say>, is_last: impl Fn(&Say) -> bool) {
        while let Some(say) = self.next().await {
            let is_done = is_last(&say);
            said.extend(Some(say).filter(|say| !matches!(say, Say::Progress { .. } | Say::Working { .. })));
            if is_done {
                return said.extend(std::iter::from_fn(|| self.try_next()));
            }
        }
    }

    /// Reports that `say` has reached the device.
    pub fn delivered(&self, say: &Say) {
        say.ticket().into_iter().for_each(|ticket| self.tell(Heard::Delivered(ticket)));
    }

    /// Reports that the device is playing `say` in our voice, or has done so.
    pub fn playing(&self, say: &Say, ends: Instant) {
        say.ticket().into_iter().for_each(|ticket| self.tell(Heard::Playing { ticket, ends }));
    }

    /// What is left of something that the adapter has kept waiting.
    pub fn recheck(&self, say: Say) -> Option<Say> {
        self.hub.at_its_turn(self.id, say)
    }

    /// False for a prompt that has closed since.
    pub fn is_current(&self, say: &Say) -> bool {
        !say.is_prompt() || self.recheck(say.clone()).is_some_and(|say| say.is_prompt())
    }

    /// What is ready now.
    pub fn try_next(&self) -> Option<Say> {
        std::iter::from_fn(|| self.says.try_recv().ok()).find_map(|say| self.recheck(say))
    }
}

impl<H: Hub> Drop for Line<H> {
    fn drop(&mut self) {
        self.hub.hear(self.id, None);
    }
}
