//! A device's connection to the conversation.

use std::collections::HashMap;
use std::time::Instant;

use smol::channel::Receiver;

use super::AdmittedDevice;
use crate::net::{Closed, MessageSocket};
use crate::services::Services;
use clv_core::conversation::{Abilities, ChannelId, Heard, Say, Ticket};

const MOST_UNACKNOWLEDGED: usize = 256;

/// Closes when dropped. What was said on it and not reported received is not lost.
pub struct Channel {
    pub services: &'static Services,
    id: ChannelId,
    says: Receiver<Say>,
    /// By the id of each push.
    unacknowledged: HashMap<String, Ticket>,
}

impl Channel {
    pub fn open(services: &'static Services, device: &AdmittedDevice) -> Self {
        let (id, says) = services.conversation.open_channel(device);
        Self { services, id, says, unacknowledged: HashMap::new() }
    }

    pub fn tell(&self, heard: Heard) {
        self.services.conversation.hear(self.id, heard);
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
            if !matches!(say, Say::Progress { .. } | Say::Working { .. }) {
                said.push(say);
            }
            if is_done {
                return said.extend(self.ready());
            }
        }
    }

    /// Reports that `say` is written to `socket`, and asks the device for a sign of life.
    pub async fn written_to(&self, socket: &mut impl MessageSocket, say: &Say) -> Result<(), Closed> {
        if let Some(ticket) = say.ticket() {
            self.tell(Heard::Written(ticket));
        }
        self.ping_after(socket, say).await
    }

    /// Give the pong to [`Self::take_pong`]. A prompt needs none, as it is put again while it is open.
    pub async fn ping_after(&self, socket: &mut impl MessageSocket, say: &Say) -> Result<(), Closed> {
        match say.ticket() {
            Some(Ticket(mark)) if !say.is_prompt() => socket.ping(mark).await,
            _ => Ok(()),
        }
    }

    pub fn take_pong(&self, mark: u64) {
        self.tell(Heard::Received(Ticket(mark)));
    }

    /// For a channel that is done once it has written `said`. It stays open only for [`Self::all_received`].
    pub fn written_last(&self, said: &[Say]) {
        for ticket in said.iter().filter_map(Say::ticket) {
            self.tell(Heard::Written(ticket));
        }
        self.tell(Heard::Ready(Abilities::SILENT));
    }

    pub fn all_received(&self) {
        self.tell(Heard::Received(Ticket(u64::MAX)));
    }

    /// For a device that acknowledges each push by its id.
    pub fn expect_acknowledgement(&mut self, id: &str, ticket: Ticket) {
        // Tickets only grow, and the outbox holds far fewer items, so the oldest is for an item that has gone.
        if self.unacknowledged.len() == MOST_UNACKNOWLEDGED {
            let oldest = self.unacknowledged.values().min().copied();
            self.unacknowledged.retain(|_, ticket| Some(*ticket) != oldest);
        }
        self.unacknowledged.insert(id.to_owned(), ticket);
    }

    pub fn acknowledge(&mut self, id: &str) {
        if let Some(ticket) = self.unacknowledged.remove(id) {
            self.tell(Heard::Delivered(ticket));
        }
    }

    /// Reports that the device is known to have `say`.
    pub fn delivered(&self, say: &Say) {
        if let Some(ticket) = say.ticket() {
            self.tell(Heard::Delivered(ticket));
        }
    }

    /// Reports that the device is playing `say` in our voice, or has done so.
    pub fn playing(&self, say: &Say, ends: Instant) {
        if let Some(ticket) = say.ticket() {
            self.tell(Heard::Playing { ticket, ends });
        }
    }

    /// What is left of something that the adapter has kept waiting.
    pub fn recheck(&self, say: Say) -> Option<Say> {
        self.services.conversation.at_its_turn(self.id, say)
    }

    /// False for a prompt that has closed since.
    pub fn is_current(&self, say: &Say) -> bool {
        !say.is_prompt() || self.recheck(say.clone()).is_some_and(|say| say.is_prompt())
    }

    /// All that is ready now.
    pub fn ready(&self) -> impl Iterator<Item = Say> {
        std::iter::from_fn(|| self.says.try_recv().ok()).filter_map(|say| self.recheck(say))
    }

    pub fn try_next(&self) -> Option<Say> {
        self.ready().next()
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.services.conversation.close_channel(self.id);
    }
}
