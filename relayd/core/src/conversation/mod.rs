//! For devices that talk: who is addressed, what was last said, and what waits. Pure.
//!
//! To the relay, each such device is a client that gets prompts whole, and `present` says what it may answer.
//! Give [`Conversations::handle`] each event, carry out the effects in order,
//! and send [`ConversationEvent::Tick`] at the deadlines.

mod asking;
mod channels;
mod device_actions;
mod device_state;
mod echo;
mod messages;
mod offering;
mod open_microphone;
pub mod outbox;
mod overhearing;
mod queries;
mod speaking_time;
#[cfg(test)]
mod tests;
pub mod words;

use std::collections::BTreeMap;
use std::time::Instant;

use channels::ChannelState;
use device_actions::PhotoWait;
pub use device_actions::TIME_FOR_PHOTO_BY_HAND;
use device_state::{DeviceState, HeardWords, Query};
pub use messages::*;
use outbox::Item;

use crate::agent::Agents;
use crate::relay::{DeviceEvent, DeviceId, Outcome, Update};

#[derive(Default)]
pub struct Conversations {
    agents: Agents,
    channels: BTreeMap<ChannelId, ChannelState>,
    devices: BTreeMap<DeviceId, DeviceState>,
    outbox: Vec<Item>,
    /// Items that are due later have not been looked at.
    offered_until: jiff::Timestamp,
    photo_waits: Vec<PhotoWait>,
    numbered: u64,
    effects: Vec<ConversationEffect>,
}

impl Conversations {
    /// The agents' short names are the wake words.
    pub fn new(agents: Agents) -> Self {
        Self { agents, ..Self::default() }
    }

    pub fn handle(&mut self, event: ConversationEvent, now: Now) -> Vec<ConversationEffect> {
        match event {
            ConversationEvent::Opened { channel, device, name } => {
                self.state_of(&device).name = name;
                self.channels.insert(channel, ChannelState { device, ..ChannelState::default() });
            }
            ConversationEvent::Heard(channel, heard) => self.on_heard(channel, heard, now),
            ConversationEvent::Closed(channel) => self.close_channel(channel, None, now),
            ConversationEvent::Update(device, update) => self.on_update(&device, update, now),
            ConversationEvent::LockedOut(device) => {
                self.devices.entry(device.clone()).and_modify(|state| state.microphone.give_up());
                self.end_queries(&device, |_, _| true, "I lost track of the session. Please ask again.", now);
                for channel in self.channels_of(&device) {
                    self.close_channel(channel, None, now);
                }
            }
            ConversationEvent::Revoked(device) => {
                self.devices.remove(&device);
                for channel in self.channels_of(&device) {
                    self.close_channel(channel, Some(Say::Revoked), now);
                }
                self.effects.push(ConversationEffect::Leave(device));
            }
            ConversationEvent::Outbox(items) => self.outbox = items,
            ConversationEvent::Withheld(session) => self.withhold(&session, now),
            ConversationEvent::DeviceAction { id, action } => self.run_action(id, action, now),
            ConversationEvent::Tick => {}
        }
        self.end_sentences(now);
        self.expire_photos(now);
        self.expire_queries(now);
        self.offer_outbox(now);
        self.update_links();
        self.date_what_is_said(now.instant);
        std::mem::take(&mut self.effects)
    }

    /// Call this once the relay's updates for the moment are all in, so that no closed prompt is asked.
    pub fn ask_what_is_open(&mut self) -> Vec<ConversationEffect> {
        for channel in self.channels.keys().copied().collect::<Vec<_>>() {
            self.offer_prompt(channel);
        }
        std::mem::take(&mut self.effects)
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let pauses = self.devices.values().filter_map(|state| state.microphone.deadline());
        let speeches = self.channels.values().filter_map(|channel| channel.speech.ends);
        let photos = self.photo_waits.iter().map(|wait| wait.until);
        self.query_deadlines().chain(photos).chain(pauses).chain(speeches).min()
    }

    /// When the next reminder is due, if anyone is there to get it.
    pub fn next_reminder(&self) -> Option<jiff::Timestamp> {
        self.outbox
            .iter()
            .map(|item| item.due)
            .filter(|&due| due > self.offered_until && !self.channels.is_empty())
            .min()
    }

    fn on_heard(&mut self, channel: ChannelId, heard: Heard, now: Now) {
        let Some(device) = self.channels.get(&channel).map(|channel| channel.device.clone()) else { return };
        match heard {
            Heard::Ready(abilities) => self.on_ready(channel, &device, abilities, now),
            Heard::Query { turn, text, photo, began } => {
                let began = began.unwrap_or(now.instant);
                let heard = HeardWords { channel, device: &device, turn: &turn, text: &text, began };
                if !self.take_as_echo(&heard) && !self.take_as_answer(&heard, false) {
                    self.on_query(&heard, photo, now);
                }
            }
            Heard::Overheard(pieces, listening) => self.on_overheard(channel, &device, &pieces, &listening, now),
            Heard::Interrupt { turn } => self.on_interrupt(channel, &device, turn),
            Heard::Button { prompt, choice } => self.on_button(channel, &device, prompt, &choice),
            Heard::Sounding { words, until } => self.state_of(&device).echoes.note_sounding(&words, until, now.instant),
            Heard::Aside => self.interject(channel),
            Heard::Reset => self.state_of(&device).chosen = None,
            Heard::Photo { request, photo } => self.on_photo(channel, request, photo),
            Heard::Delivered(ticket) => {
                self.on_written(channel, &device, ticket, now.instant);
                self.on_received(channel, ticket..=ticket);
            }
            Heard::Written(ticket) => self.on_written(channel, &device, ticket, now.instant),
            Heard::Received(ticket) => self.on_received(channel, ..=ticket),
            // The wearer has had all that time to take it in, so they may answer the moment that it ends.
            Heard::Playing { ticket, ends } => {
                let settle = self.abilities(channel).unwrap_or(Abilities::BRIEF).timing.settle;
                self.on_written(channel, &device, ticket, ends - settle)
            }
        }
    }

    fn on_update(&mut self, device: &DeviceId, update: Update, now: Now) {
        let Some(state) = self.devices.get_mut(device).filter(|state| state.is_joined) else { return };
        match update {
            Update::Sessions(sessions) => {
                state.sessions = sessions.to_vec();
                let is_orphan = |state: &DeviceState, query: &Query| state.session(&query.session).is_none();
                self.end_queries(device, is_orphan, "The session ended, or was hidden, before it answered.", now);
            }
            Update::Status(id, status) => {
                let Some(session) = state.sessions.iter_mut().find(|session| session.id == id) else { return };
                let before = std::mem::replace(&mut session.status, status.clone());
                session.active = now.instant;
                if let Some(about) =
                    status.notice.filter(|_| !status.is_panel && (before.notice.is_none() || before.is_panel))
                {
                    let text = format!("{} needs the terminal: {about}", session.description.project);
                    for channel in self.channels_of(device) {
                        self.push_unstored(channel, &text);
                    }
                }
            }
            Update::Entry(numbered) => self.on_entry(device, &numbered, now),
            Update::Opened { prompt, .. } => state.prompts.extend(prompt.upgrade()),
            Update::Closed { outcome: Outcome::Overruled, .. } => {}
            Update::Closed { prompt, outcome, .. } => self.on_prompt_closed(device, &prompt, &outcome, now.instant),
            Update::Answered { prompt, refusal, .. } => self.on_answered(device, &prompt, refusal.as_deref()),
            _ => {}
        }
    }

    /// A device stays linked while a reply is owed to it, but counts as there only on an open channel.
    fn update_links(&mut self) {
        for (device, state) in &mut self.devices {
            let is_present = self.channels.values().any(|channel| channel.device == *device && channel.talks());
            let is_needed = is_present || !state.queries.is_empty() || state.microphone.is_busy();
            match (std::mem::replace(&mut state.is_joined, is_needed), is_needed) {
                (false, true) => self.effects.push(ConversationEffect::Join(device.clone())),
                (true, false) => {
                    state.prompts.clear();
                    self.effects.push(ConversationEffect::Leave(device.clone()));
                }
                (true, true) if state.is_present != is_present => {
                    self.effects.push(ConversationEffect::Tell(device.clone(), DeviceEvent::Present(is_present)));
                }
                _ => {}
            }
            state.is_present = is_present;
        }
    }

    fn state_of(&mut self, device: &DeviceId) -> &mut DeviceState {
        self.devices.entry(device.clone()).or_insert_with(|| DeviceState::new(self.agents))
    }

    fn next_number(&mut self) -> u64 {
        self.numbered += 1;
        self.numbered
    }
}
