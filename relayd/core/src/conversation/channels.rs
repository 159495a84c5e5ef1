//! Saying things on a line, and what follows once they are delivered, or are not.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeBounds;
use std::time::{Duration, Instant};

use super::offering::Speech;
use super::outbox::{Item, ItemKind};
use super::talker::Said;
use super::{Abilities, ChannelId, Conversations, Effect, Now, Say, Ticket};
use crate::present::spoken::Utterance;
use crate::relay::{DeviceId, PromptId, SessionId};

pub const CLOSED: &str = "That is no longer open.";
const HIDDEN: &str = "That session is now paused or private.";
/// A device that acknowledges nothing must not make us remember without end.
const MOST_UNDELIVERED: usize = 256;

pub struct ChannelState {
    pub device: DeviceId,
    pub abilities: Option<Abilities>,
    pub undelivered: BTreeMap<Ticket, PendingDelivery>,
    /// Those of `undelivered` that wait only for a sign of life.
    pub written: BTreeSet<Ticket>,
    pub speech: Speech,
    /// The prompt whose card it holds.
    pub card: Option<PromptId>,
    /// When it was last sent words.
    pub told_at: Option<Instant>,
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
    pub fn carries(&self, item: &Item) -> bool {
        matches!(self, Self::Items(ids) if ids.contains(&item.id))
    }
}

impl ChannelState {
    pub fn new(device: DeviceId) -> Self {
        Self {
            device,
            abilities: None,
            undelivered: BTreeMap::new(),
            written: BTreeSet::new(),
            speech: Speech::default(),
            card: None,
            told_at: None,
        }
    }

    /// Never an item that still waits, which would then be repeated on this line.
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
    pub(super) fn lines_of(&self, device: &DeviceId) -> Vec<ChannelId> {
        self.lines.iter().filter(|(_, line)| line.device == *device).map(|(&id, _)| id).collect()
    }

    pub(super) fn abilities(&self, line: ChannelId) -> Option<Abilities> {
        self.lines.get(&line)?.abilities
    }

    pub(super) fn on_ready(&mut self, id: ChannelId, device: &DeviceId, abilities: Abilities, now: Now) {
        if let Some(line) = self.lines.get_mut(&id) {
            line.abilities = Some(abilities);
            if abilities.interrupts_itself {
                line.speech.leave_room_for_a_prompt();
            }
        }
        if !abilities.is_lasting || abilities.medium.is_none() {
            return;
        }
        // The newest stays, whichever is ready first.
        let mut lasting = self.lines_of(device);
        lasting.retain(|&line| self.abilities(line).is_some_and(|abilities| abilities.is_lasting));
        let newest = lasting.pop();
        lasting.into_iter().for_each(|older| self.close_line(older, Some(Say::Replaced), now));
        if newest == Some(id) {
            // We cannot know what it kept of the last connection, so it hears the prompt again.
            self.interject(id);
            self.talker(device).ask_again();
        }
    }

    /// What is left of `say` now that its turn has come: a prompt may have closed while it was queued.
    pub fn at_its_turn(&mut self, id: ChannelId, say: Say) -> Option<Say> {
        let Some(ticket) = say.ticket() else { return Some(say) };
        let Some(line) = self.lines.get_mut(&id) else { return matches!(say, Say::Reply { .. }).then_some(say) };
        let is_open = |prompt: &str| self.talkers.get(&line.device).is_some_and(|it| it.prompt(prompt).is_some());
        let prompt = match (line.undelivered.get(&ticket), &say) {
            (Some(PendingDelivery::Prompt { prompt, .. }), _) => prompt,
            (Some(PendingDelivery::Withheld), Say::Reply { turn, .. }) => {
                return Some(Say::Reply { ticket, turn: turn.clone(), utterance: HIDDEN.into() });
            }
            (Some(PendingDelivery::Items(ids)), _)
                if ids.iter().any(|id| self.outbox.iter().all(|item| item.id != *id)) =>
            {
                line.undelivered.remove(&ticket);
                return None;
            }
            _ => return Some(say),
        };
        // A device that speaks may have been asked for it again before it got to it.
        let is_it = |delivery: &PendingDelivery| matches!(delivery, PendingDelivery::Prompt { prompt: other, .. } if other == prompt);
        let is_repeated = line.abilities.is_some_and(|abilities| abilities.has_open_microphone)
            && line.undelivered.range(ticket..).skip(1).any(|(_, delivery)| is_it(delivery));
        if is_open(prompt) && !(is_repeated && matches!(say, Say::Push { .. })) {
            return Some(say);
        }
        line.undelivered.remove(&ticket);
        let Say::Reply { turn, .. } = say else { return None };
        Some(Say::Reply { ticket, turn, utterance: CLOSED.into() })
    }

    /// For words without a ticket. A yes that follows may be meant for them.
    pub(super) fn interject(&mut self, line: ChannelId) {
        let ticket = Ticket(self.next_number());
        if let Some(talker) = self.lines.get(&line).and_then(|line| self.talkers.get_mut(&line.device)) {
            talker.interject(ticket);
        }
    }

    pub(super) fn close_line(&mut self, id: ChannelId, last_words: Option<Say>, now: Now) {
        let Some(line) = self.lines.remove(&id) else { return };
        self.effects.extend(last_words.map(|say| Effect::Say(id, say)));
        self.abandon_photos(id);
        let Some(talker) = self.talkers.get_mut(&line.device) else { return };
        for query in &mut talker.queries {
            query.asker.take_if(|(asker, _)| *asker == id);
        }
        for delivery in line.undelivered.into_values() {
            if let PendingDelivery::Answer { session, text } = delivery {
                self.keep_reply(&line.device, Some(session), text, now);
            }
        }
    }

    /// Moves the session's answers that are not yet delivered to the outbox, which knows when they may go.
    pub(super) fn withhold(&mut self, hidden: &SessionId, now: Now) {
        let mut answers = Vec::new();
        for line in self.lines.values_mut() {
            for delivery in line.undelivered.values_mut() {
                if let PendingDelivery::Answer { session, text } = delivery
                    && session == hidden
                {
                    answers.push((line.device.clone(), std::mem::take(text)));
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
        let device = Some(self.talker(device).name.clone());
        let item = Item { id, device, origin: ItemKind::Reply, text, due: now.time, source: None };
        self.effects.push(Effect::Store(item, session));
    }

    pub(super) fn say(&mut self, line: ChannelId, say: Say) {
        self.effects.push(Effect::Say(line, say));
    }

    pub(super) fn send(&mut self, id: ChannelId, delivery: PendingDelivery, say: impl FnOnce(Ticket) -> Say) {
        let ticket = Ticket(self.next_number());
        let Some(line) = self.lines.get_mut(&id) else { return };
        if line.undelivered.len() >= MOST_UNDELIVERED {
            line.forget_oldest(&self.outbox);
        }
        line.undelivered.insert(ticket, delivery);
        // It may be heard before it is reported delivered, and a yes would then be meant for it.
        if line.abilities.is_some_and(|abilities| abilities.is_lasting) {
            self.talkers.entry(line.device.clone()).and_modify(|talker| talker.interject(ticket));
        }
        let say = say(ticket);
        if let Some(utterance) = say.utterance().filter(|_| line.abilities.is_some_and(|it| it.interrupts_itself)) {
            line.speech.begin(utterance);
        }
        self.talkers.entry(line.device.clone()).and_modify(|talker| talker.echoes.expect(&say));
        self.say(id, say);
    }

    pub(super) fn date_what_is_said(&mut self, now: Instant) {
        for effect in &self.effects {
            if let Effect::Say(id, Say::Reply { .. } | Say::Push { .. }) = effect {
                self.lines.entry(*id).and_modify(|line| line.told_at = Some(now));
            }
        }
    }

    /// Answers a query with words of our own.
    pub(super) fn remark(&mut self, line: ChannelId, turn: &str, text: impl Into<Utterance>) {
        self.send(line, PendingDelivery::Remark, |ticket| Say::Reply {
            ticket,
            turn: turn.to_owned(),
            utterance: text.into(),
        });
    }

    /// A push that is worth nothing later.
    pub(super) fn push_unkept(&mut self, line: ChannelId, text: &str) {
        if self.abilities(line).is_some_and(|abilities| abilities.takes_pushes) {
            self.send(line, PendingDelivery::Remark, |ticket| Say::Push {
                ticket,
                id: format!("n{}", ticket.0),
                origin: ItemKind::Message,
                utterance: text.into(),
            });
        }
    }

    pub(super) fn on_written(&mut self, id: ChannelId, device: &DeviceId, ticket: Ticket, at: Instant) {
        let Some(line) = self.lines.get_mut(&id) else { return };
        let Some(delivery) = line.undelivered.remove(&ticket) else { return };
        let Some(talker) = self.talkers.get_mut(device) else { return };
        talker.interject(ticket);
        match delivery {
            PendingDelivery::Remark | PendingDelivery::Withheld => {}
            PendingDelivery::Answer { .. } | PendingDelivery::Items(_) => {
                if let PendingDelivery::Answer { session, .. } = &delivery {
                    talker.chosen = Some(session.clone());
                }
                line.undelivered.insert(ticket, delivery);
                line.written.insert(ticket);
            }
            PendingDelivery::Prompt { prompt, session, step, is_whole, length, offered } => {
                if let Some(asking) =
                    talker.asking.as_mut().filter(|it| it.prompt == prompt && it.choices.len() == step)
                {
                    asking.is_announced = true;
                    if !offered.is_empty() {
                        asking.offered = offered;
                    }
                }
                talker.chosen = Some(session);
                let is_last = talker.newest == Some(ticket);
                talker.last_said = is_last.then_some(Said { prompt, step, is_whole, at: at + length });
            }
        }
    }

    /// Lets go of the messages and replies that were written under those tickets.
    pub(super) fn on_received(&mut self, id: ChannelId, tickets: impl RangeBounds<Ticket>) {
        let Some(line) = self.lines.get_mut(&id) else { return };
        for ticket in line.written.extract_if(tickets, |_| true) {
            if let Some(PendingDelivery::Items(items)) = line.undelivered.remove(&ticket) {
                let received = self.outbox.extract_if(.., |item| items.contains(&item.id));
                self.effects.extend(received.map(|item| Effect::Discard(item.id)));
            }
        }
    }
}
