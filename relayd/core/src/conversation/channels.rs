//! Saying things on a channel, and what follows once they are delivered, or are not.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeBounds;
use std::time::{Duration, Instant};

use super::device_state::Said;
use super::outbox::{Item, ItemKind};
use super::speaking_time::SpeakingTime;
use super::{Abilities, ChannelId, ConversationEffect, Conversations, Now, Say, Ticket};
use crate::present::spoken::Utterance;
use crate::relay::{DeviceEvent, DeviceId, PromptId, SessionId};

pub const CLOSED: &str = "That is no longer open.";
const HIDDEN: &str = "That session is now paused or private.";
/// A device that acknowledges nothing must not make us remember without end.
const MOST_UNDELIVERED: usize = 256;

#[derive(Default)]
pub struct ChannelState {
    pub device: DeviceId,
    pub abilities: Option<Abilities>,
    pub undelivered: BTreeMap<Ticket, PendingDelivery>,
    /// Those of `undelivered` that wait only for a sign of life.
    pub written: BTreeSet<Ticket>,
    pub speech: SpeakingTime,
    /// The prompt whose card it holds.
    pub card: Option<PromptId>,
    /// When the channel was last sent words.
    pub last_sent_at: Option<Instant>,
}

/// What a ticket stands for.
pub enum PendingDelivery {
    Remark,
    /// A session's answer, which must not be lost.
    Answer {
        session: SessionId,
        text: String,
    },
    /// An answer that was taken back before its turn.
    Withheld,
    /// The ids of one item of the outbox, or of several that were joined.
    Items(Vec<String>),
    Prompt {
        prompt: PromptId,
        session: SessionId,
        step: usize,
        is_whole: bool,
        /// How long the device needs to say it.
        length: Duration,
        offered: Vec<&'static str>,
    },
}

impl PendingDelivery {
    /// The prompt that this puts, and the position of the question within it.
    pub fn question(&self) -> Option<(&PromptId, usize)> {
        if let Self::Prompt { prompt, step, .. } = self { Some((prompt, *step)) } else { None }
    }

    pub fn asks(&self, id: &PromptId) -> bool {
        self.question().is_some_and(|(prompt, _)| prompt == id)
    }

    pub fn carries(&self, item: &Item) -> bool {
        matches!(self, Self::Items(ids) if ids.contains(&item.id))
    }
}

impl ChannelState {
    /// Spares an item that is still in the outbox, which would otherwise be repeated on this channel.
    fn forget_oldest(&mut self, outbox: &[Item]) {
        let oldest = self.undelivered.iter().find(|(_, delivery)| !outbox.iter().any(|item| delivery.carries(item)));
        if let Some((&ticket, _)) = oldest {
            self.undelivered.remove(&ticket);
            self.written.remove(&ticket);
        }
    }

    pub fn talks(&self) -> bool {
        self.abilities.is_some_and(|abilities| abilities.medium.is_some())
    }
}

impl Conversations {
    pub(super) fn channels_of(&self, device: &DeviceId) -> Vec<ChannelId> {
        self.channels.iter().filter(|(_, channel)| channel.device == *device).map(|(&id, _)| id).collect()
    }

    pub(super) fn abilities(&self, channel: ChannelId) -> Option<Abilities> {
        self.channels.get(&channel)?.abilities
    }

    pub(super) fn on_ready(&mut self, id: ChannelId, device: &DeviceId, abilities: Abilities, now: Now) {
        if let Some(channel) = self.channels.get_mut(&id) {
            channel.abilities = Some(abilities);
            if abilities.interrupts_itself {
                channel.speech.leave_room_for_a_prompt();
            }
        }
        if !abilities.is_lasting || abilities.medium.is_none() {
            return;
        }
        // The device's newest lasting channel stays, whichever is ready first.
        let mut lasting = self.channels_of(device);
        lasting.retain(|&channel| self.abilities(channel).is_some_and(|abilities| abilities.is_lasting));
        let newest = lasting.pop();
        for older in lasting {
            self.close_channel(older, Some(Say::Replaced), now);
        }
        if newest == Some(id) {
            // We cannot know what the device kept of its last connection, so it hears the prompt again.
            self.interject(id);
            self.state_of(device).ask_again();
        }
    }

    /// What is left of `say` now that its turn has come: a prompt may have closed while it was queued.
    pub fn at_its_turn(&mut self, id: ChannelId, say: Say) -> Option<Say> {
        let Some(ticket) = say.ticket() else { return Some(say) };
        let Some(channel) = self.channels.get_mut(&id) else { return matches!(say, Say::Reply { .. }).then_some(say) };
        let is_open = |prompt: &str| self.devices.get(&channel.device).is_some_and(|it| it.prompt(prompt).is_some());
        let prompt = match (channel.undelivered.get(&ticket), &say) {
            (Some(PendingDelivery::Prompt { prompt, .. }), _) => prompt,
            (Some(PendingDelivery::Withheld), Say::Reply { turn, .. }) => {
                return Some(Say::Reply { ticket, turn: turn.clone(), utterance: HIDDEN.into() });
            }
            (Some(PendingDelivery::Items(ids)), _)
                if ids.iter().any(|id| self.outbox.iter().all(|item| item.id != *id)) =>
            {
                channel.undelivered.remove(&ticket);
                return None;
            }
            _ => return Some(say),
        };
        // A device that speaks may have been asked to repeat the prompt before it got to this copy.
        let is_repeated = channel.abilities.is_some_and(|abilities| abilities.has_open_microphone)
            && channel.undelivered.range(ticket..).skip(1).any(|(_, delivery)| delivery.asks(prompt));
        if is_open(prompt) && !(is_repeated && matches!(say, Say::Push { .. })) {
            return Some(say);
        }
        channel.undelivered.remove(&ticket);
        let Say::Reply { turn, .. } = say else { return None };
        Some(Say::Reply { ticket, turn, utterance: CLOSED.into() })
    }

    /// For words without a ticket. A yes that follows may be meant for them.
    pub(super) fn interject(&mut self, channel: ChannelId) {
        let ticket = Ticket(self.next_number());
        if let Some(state) = self.channels.get(&channel).and_then(|channel| self.devices.get_mut(&channel.device)) {
            state.interject(ticket);
        }
    }

    pub(super) fn close_channel(&mut self, id: ChannelId, last_words: Option<Say>, now: Now) {
        let Some(channel) = self.channels.remove(&id) else { return };
        self.effects.extend(last_words.map(|say| ConversationEffect::Say(id, say)));
        self.abandon_photos(id);
        let Some(state) = self.devices.get_mut(&channel.device) else { return };
        for query in &mut state.queries {
            query.asker.take_if(|(asker, _)| *asker == id);
        }
        for delivery in channel.undelivered.into_values() {
            if let PendingDelivery::Answer { session, text } = delivery {
                self.keep_reply(&channel.device, Some(session), text, now);
            }
        }
    }

    /// Moves the session's answers that are not yet delivered to the outbox, which knows when they may go.
    pub(super) fn withhold(&mut self, hidden: &SessionId, now: Now) {
        let mut answers = Vec::new();
        for channel in self.channels.values_mut() {
            for delivery in channel.undelivered.values_mut() {
                if let PendingDelivery::Answer { session, text } = delivery
                    && session == hidden
                {
                    answers.push((channel.device.clone(), std::mem::take(text)));
                    *delivery = PendingDelivery::Withheld;
                }
            }
        }
        for (device, text) in answers {
            self.keep_reply(&device, Some(hidden.clone()), text, now);
        }
    }

    pub(super) fn keep_reply(&mut self, device: &DeviceId, session: Option<SessionId>, text: String, now: Now) {
        let id = format!("r{}-{}", now.time.as_millisecond(), self.next_number());
        let device = Some(self.state_of(device).name.clone());
        let item = Item { id, device, kind: ItemKind::Reply, text, due: now.time, source: None };
        self.effects.push(ConversationEffect::Store(item, session));
    }

    pub(super) fn say(&mut self, channel: ChannelId, say: Say) {
        self.effects.push(ConversationEffect::Say(channel, say));
    }

    pub(super) fn tell(&mut self, device: &DeviceId, event: DeviceEvent) {
        self.effects.push(ConversationEffect::Tell(device.clone(), event));
    }

    pub(super) fn send(&mut self, id: ChannelId, delivery: PendingDelivery, say: impl FnOnce(Ticket) -> Say) {
        let ticket = Ticket(self.next_number());
        let Some(channel) = self.channels.get_mut(&id) else { return };
        let Some(state) = self.devices.get_mut(&channel.device) else { return };
        if channel.undelivered.len() >= MOST_UNDELIVERED {
            channel.forget_oldest(&self.outbox);
        }
        channel.undelivered.insert(ticket, delivery);
        // The text may be heard before it is reported delivered, and a yes would then be meant for it.
        if channel.abilities.is_some_and(|abilities| abilities.is_lasting) {
            state.interject(ticket);
        }
        let say = say(ticket);
        if let Some(utterance) = say.utterance().filter(|_| channel.abilities.is_some_and(|it| it.interrupts_itself)) {
            channel.speech.begin(utterance);
        }
        state.echoes.expect(&say);
        self.say(id, say);
    }

    pub(super) fn date_what_is_said(&mut self, now: Instant) {
        for effect in &self.effects {
            if let ConversationEffect::Say(id, Say::Reply { .. } | Say::Push { .. }) = effect
                && let Some(channel) = self.channels.get_mut(id)
            {
                channel.last_sent_at = Some(now);
            }
        }
    }

    /// Answers a query with words of our own.
    pub(super) fn remark(&mut self, channel: ChannelId, turn: &str, text: impl Into<Utterance>) {
        self.send(channel, PendingDelivery::Remark, |ticket| Say::Reply {
            ticket,
            turn: turn.to_owned(),
            utterance: text.into(),
        });
    }

    /// A push that is worth nothing later.
    pub(super) fn push_unstored(&mut self, channel: ChannelId, text: &str) {
        if self.abilities(channel).is_some_and(|abilities| abilities.takes_pushes) {
            self.send(channel, PendingDelivery::Remark, |ticket| Say::Push {
                ticket,
                id: format!("n{}", ticket.0),
                kind: ItemKind::Message,
                utterance: text.into(),
            });
        }
    }

    pub(super) fn on_written(&mut self, id: ChannelId, device: &DeviceId, ticket: Ticket, at: Instant) {
        let Some(channel) = self.channels.get_mut(&id) else { return };
        let Some(delivery) = channel.undelivered.remove(&ticket) else { return };
        let Some(state) = self.devices.get_mut(device) else { return };
        state.interject(ticket);
        match delivery {
            PendingDelivery::Remark | PendingDelivery::Withheld => {}
            PendingDelivery::Answer { .. } | PendingDelivery::Items(_) => {
                if let PendingDelivery::Answer { session, .. } = &delivery {
                    state.chosen = Some(session.clone());
                }
                channel.undelivered.insert(ticket, delivery);
                channel.written.insert(ticket);
            }
            PendingDelivery::Prompt { prompt, session, step, is_whole, length, offered } => {
                if let Some(asking) = state.asking.as_mut().filter(|it| it.prompt == prompt && it.choices.len() == step)
                {
                    asking.is_announced = true;
                    if !offered.is_empty() {
                        asking.offered = offered;
                    }
                }
                state.chosen = Some(session);
                let is_last = state.newest == Some(ticket);
                state.last_said = is_last.then_some(Said { prompt, step, is_whole, at: at + length });
            }
        }
    }

    /// Lets go of the messages and replies that were written under those tickets.
    pub(super) fn on_received(&mut self, id: ChannelId, tickets: impl RangeBounds<Ticket>) {
        let Some(channel) = self.channels.get_mut(&id) else { return };
        for ticket in channel.written.extract_if(tickets, |_| true) {
            if let Some(PendingDelivery::Items(items)) = channel.undelivered.remove(&ticket) {
                let received = self.outbox.extract_if(.., |item| items.contains(&item.id));
                self.effects.extend(received.map(|item| ConversationEffect::Discard(item.id)));
            }
        }
    }
}
