//! Offers the outbox's items to the channels that can take them, each item once on a channel.

use super::channels::{ChannelState, PendingDelivery};
use super::outbox::{self, Item};
use super::{ConversationEffect, Conversations, Now, Say};
use crate::present::spoken::Room;

const BETWEEN_JOINED: &str = "\n\n";

impl Conversations {
    pub(super) fn offer_outbox(&mut self, now: Now) {
        self.effects.extend(
            outbox::prune(&mut self.outbox, now.time).into_iter().map(|item| ConversationEffect::Discard(item.id)),
        );
        self.offered_until = now.time;
        for channel in self.channels.values_mut() {
            channel.speech.advance_to(now.instant);
        }
        if self.outbox.is_empty() {
            return;
        }
        let mut offers = Vec::new();
        for (&id, channel) in &self.channels {
            let Some((abilities, state)) = channel.abilities.zip(self.devices.get(&channel.device)) else { continue };
            let is_busy = channel.speech.ends.is_some() || abilities.confuses_pushes && state.is_waiting_on(id);
            if !abilities.takes_pushes || is_busy {
                continue;
            }
            let is_sent = |item: &Item| channel.undelivered.values().any(|delivery| delivery.carries(item));
            let due =
                self.outbox.iter().filter(|item| item.due <= now.time && item.is_for(&state.name) && !is_sent(item));
            if abilities.interrupts_itself {
                offers.extend(joined(due, room_on(channel)).map(|(ids, item)| (id, ids, item)));
            } else {
                offers.extend(due.map(|item| (id, vec![item.id.clone()], item.clone())));
            }
        }
        for (channel, ids, Item { id, kind, text, .. }) in offers {
            self.send(channel, PendingDelivery::Items(ids), |ticket| Say::Push {
                ticket,
                id,
                kind,
                utterance: text.into(),
            });
            if let Some(channel) = self.channels.get_mut(&channel) {
                channel.speech.advance_to(now.instant);
            }
        }
    }
}

/// In characters. A silenced device has only its screen, so nothing is joined past the end of that.
fn room_on(channel: &ChannelState) -> usize {
    match channel.abilities.and_then(|abilities| abilities.medium?.screen) {
        Some(Room::Characters(room)) => room,
        _ => usize::MAX,
    }
}

/// The first item with the texts of as many more as fit in `room`, and the ids of them all.
fn joined<'a>(mut items: impl Iterator<Item = &'a Item>, room: usize) -> Option<(Vec<String>, Item)> {
    let mut whole = items.next()?.clone();
    let mut ids = vec![whole.id.clone()];
    for item in items {
        let text = format!("{}{BETWEEN_JOINED}{}", whole.text, item.text);
        if text.chars().count() > room {
            break;
        }
        whole.text = text;
        ids.push(item.id.clone());
    }
    Some((ids, whole))
}
