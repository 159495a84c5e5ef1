//! Runs the conversation with devices that talk: between their channels on one side, and the relay and the outbox on
//! the other.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::PathBuf;
use std::time::Duration;

use clv_core::conversation::outbox::Item;
use clv_core::conversation::{
    ChannelId, ConversationEffect, ConversationEvent, Conversations, DeviceAction, Heard, Say,
};
use clv_core::relay::{DeviceEvent, DeviceId, LinkId};
use smol::channel::{self, Receiver, Sender};
use smol::future;

use super::access::{Access, AdmittedDevice};
use super::connections::Connections;
use super::context::{Wakeup, keep, now, sleep_until};
use super::outbox::OutboxKeeper;
use super::sessions::gate::Gate;
use crate::agents;
use crate::host::clock::{self, within};
use crate::host::recovery;
use crate::net::Refusal;

const MOST_QUEUED: usize = 512;
const MOST_CHANNELS_PER_DEVICE: usize = 16;
const TIME_TO_HANG_UP: Duration = Duration::from_millis(200);

/// The names of the devices that did it, and the photo if it was for one.
type ActionResult = Result<(String, Option<PathBuf>), String>;

pub struct Conversation {
    access: &'static Access,
    connections: &'static Connections,
    outbox: &'static OutboxKeeper,
    gate: &'static Gate,
    state: RefCell<State>,
    /// Events that came while another was being handled, or that wait for [`Self::catch_up`].
    queue: RefCell<VecDeque<ConversationEvent>>,
    is_running: Cell<bool>,
    changed: Wakeup,
    channel_closed: Wakeup,
}

#[derive(Default)]
struct State {
    conversations: Conversations,
    channels: BTreeMap<ChannelId, (DeviceId, Sender<Say>)>,
    devices: HashMap<DeviceId, AdmittedDevice>,
    links: HashMap<DeviceId, LinkId>,
    actions: HashMap<u64, Sender<ActionResult>>,
    last_id: u64,
}

impl Conversation {
    pub fn new(
        access: &'static Access,
        connections: &'static Connections,
        outbox: &'static OutboxKeeper,
        gate: &'static Gate,
    ) -> &'static Self {
        let (state, queue, is_running, changed, channel_closed) = Default::default();
        let service =
            keep(Self { access, connections, outbox, gate, state, queue, is_running, changed, channel_closed });
        service.reset();
        service
    }

    pub fn reset(&self) {
        self.state.replace(State { conversations: Conversations::new(agents::names()), ..State::default() });
    }

    pub fn open_channel(&self, device: &AdmittedDevice) -> (ChannelId, Receiver<Say>) {
        let (sender, says) = channel::bounded(MOST_QUEUED);
        let id = {
            let state = &mut *self.state.borrow_mut();
            let its_own = state.channels.values().rev().filter(|(id, _)| *id == device.id);
            for (_, oldest) in its_own.skip(MOST_CHANNELS_PER_DEVICE - 1) {
                oldest.close();
            }
            state.last_id += 1;
            state.devices.insert(device.id.clone(), device.clone());
            state.channels.insert(ChannelId(state.last_id), (device.id.clone(), sender));
            ChannelId(state.last_id)
        };
        self.handle(ConversationEvent::Opened { channel: id, device: device.id.clone(), name: device.name.clone() });
        // A caller may take a minute between showing its token and using it.
        if self.access.refusal_of(&device.id).is_some() {
            self.access.enforce();
        }
        (id, says)
    }

    pub fn hear(&self, channel: ChannelId, heard: Heard) {
        if self.refusal_on(channel).is_none() {
            self.handle(ConversationEvent::Heard(channel, heard));
        }
    }

    pub fn close_channel(&self, channel: ChannelId) {
        self.state.borrow_mut().channels.remove(&channel);
        self.handle(ConversationEvent::Closed(channel));
        self.channel_closed.send();
    }

    /// What is left of something that was queued for a channel.
    pub fn at_its_turn(&self, channel: ChannelId, say: Say) -> Option<Say> {
        match self.refusal_on(channel) {
            None => recovery::shared(|| self.state.borrow_mut().conversations.at_its_turn(channel, say)),
            Some(Refusal::LockedOut) => None,
            Some(Refusal::Unknown | Refusal::Revoked) => Some(Say::Revoked),
        }
    }

    fn refusal_on(&self, channel: ChannelId) -> Option<Refusal> {
        self.access.refusal_of(&self.state.borrow().channels.get(&channel)?.0)
    }

    pub fn cut_refused(&self) {
        let not_revoked = self.access.admissions().not_revoked();
        let state = &mut *self.state.borrow_mut();
        for (device, sender) in state.channels.values() {
            // A channel that just ends is one that its device dials again.
            if self.access.refusal_of(device) == Some(Refusal::LockedOut) {
                sender.close();
            }
        }
        for device in state.links.keys().filter(|device| self.access.refusal_of(device) == Some(Refusal::LockedOut)) {
            self.enqueue(ConversationEvent::LockedOut(device.clone()));
        }
        for (device, _) in state.devices.extract_if(|id, _| !not_revoked.contains(id)) {
            self.enqueue(ConversationEvent::Revoked(device));
        }
    }

    /// Lets each channel say goodbye, which also stores the replies that it has not delivered.
    pub async fn hang_up(&self) {
        for (_, sender) in self.state.borrow().channels.values() {
            sender.close();
        }
        let all_closed = async {
            while !self.state.borrow().channels.is_empty() {
                self.channel_closed.wait().await;
            }
        };
        within(TIME_TO_HANG_UP, all_closed).await;
        let silent: Vec<_> = self.state.borrow().channels.keys().copied().collect();
        for channel in silent {
            self.close_channel(channel);
        }
    }

    pub async fn run_action(&self, action: DeviceAction) -> ActionResult {
        let (sender, result) = channel::bounded(1);
        let id = {
            let state = &mut *self.state.borrow_mut();
            state.last_id += 1;
            state.actions.insert(state.last_id, sender);
            state.last_id
        };
        self.handle(ConversationEvent::DeviceAction { id, action });
        result.recv().await.map_err(|error| error.to_string())?
    }

    pub async fn keep_time(&self) {
        loop {
            let deadline = self.state.borrow().conversations.next_deadline();
            let reminder = self.state.borrow().conversations.next_reminder();
            let tick = async {
                let remind = async {
                    if let Some(time) = reminder { clock::reach(time).await } else { future::pending().await }
                };
                future::or(remind, sleep_until(deadline)).await;
                self.handle(ConversationEvent::Tick);
            };
            future::or(tick, self.changed.wait()).await;
        }
    }

    fn handle(&self, event: ConversationEvent) {
        self.enqueue(event);
        recovery::shared(|| self.catch_up());
    }

    /// For the dispatch loop, which calls [`Self::catch_up`] once all is in, so that no closed prompt is asked.
    pub fn enqueue(&self, event: ConversationEvent) {
        self.queue.borrow_mut().push_back(event);
    }

    pub fn catch_up(&self) {
        if self.queue.borrow().is_empty() || self.is_running.replace(true) {
            return;
        }
        loop {
            let event = self.queue.borrow_mut().pop_front();
            let is_last = event.is_none();
            let effects = match event {
                Some(event) => self.state.borrow_mut().conversations.handle(event, now()),
                None => self.state.borrow_mut().conversations.ask_what_is_open(),
            };
            for effect in effects {
                self.carry_out(effect);
            }
            if is_last && self.queue.borrow().is_empty() {
                break;
            }
        }
        self.is_running.set(false);
        self.changed.send();
    }

    fn carry_out(&self, effect: ConversationEffect) {
        match effect {
            ConversationEffect::Say(channel, say) => {
                let is_last = matches!(say, Say::Replaced | Say::Revoked);
                if let Some((_, sender)) = self.state.borrow().channels.get(&channel)
                    && (sender.try_send(say).is_err() || is_last)
                {
                    sender.close();
                }
            }
            ConversationEffect::Join(device) => {
                let Some(identity) = self.state.borrow().devices.get(&device).cloned() else { return };
                let link = self.connections.open(&identity, None);
                self.state.borrow_mut().links.insert(device.clone(), link);
                self.connections.tell(link, DeviceEvent::JoinedScrolling { device, resume_after: None });
            }
            ConversationEffect::Tell(device, event) => {
                let Some(&link) = self.state.borrow().links.get(&device) else { return };
                self.connections.tell(link, event);
            }
            ConversationEffect::Leave(device) => {
                let Some(link) = self.state.borrow_mut().links.remove(&device) else { return };
                self.connections.tell(link, DeviceEvent::Left);
            }
            ConversationEffect::Store(item, session) => {
                self.outbox.add(Item { source: session.and_then(|session| self.gate.source_of(&session)), ..item });
                self.enqueue(ConversationEvent::Outbox(self.outbox.releasable_items()));
            }
            ConversationEffect::Discard(id) => self.outbox.remove(id),
            ConversationEffect::ActionDone { id, result } => {
                if let Some(sender) = self.state.borrow_mut().actions.remove(&id) {
                    let _ = sender.try_send(result);
                }
            }
        }
    }
}
