//! Runs the conversation: between its lines on one side, and the relay and the disk on the other.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use smol::channel::{self, Receiver, Sender};
use smol::{Task, Timer, future};

use super::Daemon;
use crate::devices::Identity;
use crate::devices::link::Link;
use crate::host::clock;
use crate::host::clock::within;
use crate::host::executable::Stamp;
use crate::privacy::Verdict;
use crate::store::Document;
use crate::store::outbox::Outbox;
use clv_core::conversation::outbox::{self, Item};
use clv_core::conversation::{ChannelId, Conversations, DeviceAction, Effect, Event, Heard, Now, Say};
use clv_core::relay::{DeviceEvent, DeviceId, SessionId, Source};

const MOST_QUEUED: usize = 512;
const MOST_LINES_PER_DEVICE: usize = 16;
const TIME_TO_HANG_UP: Duration = Duration::from_millis(200);
const LEAST_JUMP: SignedDuration = SignedDuration::from_mins(1);

type ActionResult = Result<(String, Option<PathBuf>), String>;

#[derive(Default)]
pub struct Talk {
    conversations: Conversations,
    lines: HashMap<ChannelId, (DeviceId, Sender<Say>)>,
    devices: HashMap<DeviceId, Identity>,
    links: HashMap<DeviceId, (Rc<Link<&'static Daemon>>, Task<()>)>,
    actions: HashMap<u64, Sender<ActionResult>>,
    numbered: u64,
    /// All that is stored, or about to be. The conversation has only what may leave the machine.
    outbox: Vec<Item>,
    inspecting: HashSet<Source>,
    /// Changes to the outbox that the disk has not taken yet: an item's id, and the item if it is new.
    unsaved: Vec<(String, Option<Item>)>,
}

impl Talk {
    pub fn new() -> Self {
        Self { conversations: Conversations::new(crate::agents::names()), ..Self::default() }
    }

    fn apply_unsaved(&self, items: &mut Vec<Item>) {
        for (id, new) in &self.unsaved {
            items.retain(|item| item.id != *id);
            items.extend(new.clone());
        }
    }
}

fn now() -> Now {
    Now { instant: Instant::now(), time: Timestamp::now() }
}

impl Daemon {
    pub(super) fn add_line(&'static self, device: &Identity) -> (ChannelId, Receiver<Say>) {
        let (sender, says) = channel::bounded(MOST_QUEUED);
        let line = {
            let talk = &mut *self.talk.borrow_mut();
            let mut its_own: Vec<_> = talk.lines.iter().filter(|(_, (id, _))| *id == device.id).collect();
            its_own.sort_by_key(|(line, _)| std::cmp::Reverse(**line));
            its_own.iter().skip(MOST_LINES_PER_DEVICE - 1).for_each(|(_, (_, oldest))| _ = oldest.close());
            talk.numbered += 1;
            talk.devices.insert(device.id.clone(), device.clone());
            talk.lines.insert(ChannelId(talk.numbered), (device.id.clone(), sender));
            ChannelId(talk.numbered)
        };
        self.converse(Event::Opened { channel: line, device: device.id.clone(), name: device.name.clone() });
        (line, says)
    }

    pub(super) fn hear_on(&'static self, line: ChannelId, heard: Option<Heard>) {
        if heard.is_none() {
            self.talk.borrow_mut().lines.remove(&line);
        }
        self.converse(heard.map_or(Event::Closed(line), |heard| Event::Heard(line, heard)));
    }

    pub(super) fn update_say(&'static self, line: ChannelId, say: Say) -> Option<Say> {
        self.catch_up();
        self.talk.borrow_mut().conversations.at_its_turn(line, say)
    }

    /// Lets each line say goodbye, which also saves the replies that it has not delivered.
    pub(super) async fn hang_up(&'static self) {
        self.talk.borrow().lines.values().for_each(|(_, sender)| _ = sender.close());
        let closed = async {
            while !self.talk.borrow().lines.is_empty() {
                Timer::after(TIME_TO_HANG_UP / 100).await;
            }
        };
        within(TIME_TO_HANG_UP, self.executor.run(closed)).await;
        let silent: Vec<_> = self.talk.borrow().lines.keys().copied().collect();
        silent.into_iter().for_each(|line| self.hear_on(line, None));
    }

    pub(super) fn end_talk_except(&'static self, paired: &[DeviceId]) {
        let revoked: Vec<_> = self.talk.borrow_mut().devices.extract_if(|id, _| !paired.contains(id)).collect();
        revoked.into_iter().for_each(|(device, _)| self.converse(Event::Revoked(device)));
    }

    pub(super) fn reload_outbox(&'static self) -> Result<()> {
        self.outbox_read.set(Stamp::of(&Outbox::path(&self.folders)));
        let mut items = Outbox::load(&self.folders)?.items;
        self.talk.borrow().apply_unsaved(&mut items);
        self.talk.borrow_mut().outbox = items;
        self.offer_outbox();
        Ok(())
    }

    pub(super) fn offer_outbox(&'static self) {
        self.converse(Event::Outbox(self.releasable_items()));
        self.wake_ringer.send();
    }

    pub(super) fn withhold_from_talk(&'static self, session: &SessionId) {
        self.offer_outbox();
        self.converse(Event::Withheld(session.clone()));
    }

    /// The outbox, without the words of sessions that are paused or private.
    pub(super) fn releasable_items(&'static self) -> Vec<Item> {
        let expired = outbox::prune(&mut self.talk.borrow_mut().outbox, Timestamp::now());
        expired.into_iter().for_each(|item| self.change_outbox(item.id, None));
        let mut items = self.talk.borrow().outbox.clone();
        items.retain(|item| !item.is_from_session(crate::agents::names()) || self.may_release(item));
        items
    }

    fn may_release(&'static self, item: &Item) -> bool {
        let source = item.source.clone().unwrap_or_default();
        let verdict = self.gate.borrow().privacy.verdict(&source);
        if verdict.is_none() && self.talk.borrow_mut().inspecting.insert(source.clone()) {
            self.spawn(async move {
                let verdict = self.inspect(source.clone()).await;
                self.talk.borrow_mut().inspecting.remove(&source);
                if verdict == Verdict::Public {
                    self.offer_outbox();
                }
            });
        }
        verdict == Some(Verdict::Public)
    }

    pub(super) async fn run_action(&'static self, action: DeviceAction) -> ActionResult {
        let (sender, result) = channel::bounded(1);
        let id = {
            let talk = &mut *self.talk.borrow_mut();
            talk.numbered += 1;
            talk.actions.insert(talk.numbered, sender);
            talk.numbered
        };
        self.converse(Event::DeviceAction { id, action });
        result.recv().await.map_err(|error| error.to_string())?
    }

    /// Those who wait for a time of day look again. A jump is found at the next hook or command, as nothing polls.
    pub(super) fn notice_clock(&'static self) {
        let boot_time = clock::boot_time();
        let jump = boot_time.duration_since(self.boot_time.replace(boot_time));
        if jump.abs() >= LEAST_JUMP {
            let way = if jump.is_negative() { "back" } else { "forward" };
            let minutes = (jump.as_secs_f64() / 60.0).round().abs();
            log::warn!(
                "the clock has jumped {way} by {minutes} min; reminders, messages and a pause go by the new time"
            );
            self.apply_pause();
            self.converse(Event::Tick);
            self.wake_ringer.send();
        }
    }

    pub(super) async fn keep_talk_time(&'static self) {
        loop {
            let (deadline, reminder) = {
                let conversations = &self.talk.borrow().conversations;
                (conversations.next_deadline(), conversations.next_reminder())
            };
            let ring = async {
                let remind = async {
                    if let Some(time) = reminder { clock::reach(time).await } else { future::pending().await }
                };
                future::or(remind, async { _ = deadline.map_or_else(Timer::never, Timer::at).await }).await;
                self.converse(Event::Tick);
            };
            future::or(ring, self.wake_talk.wait()).await;
        }
    }

    /// The relay's news goes in first, so that no word is judged against a prompt that has closed.
    fn converse(&'static self, event: Event) {
        if !matches!(event, Event::Update(..)) {
            self.take_updates();
        }
        self.step(event);
        self.take_updates();
        self.ask_what_is_open();
    }

    fn catch_up(&'static self) {
        if self.take_updates() {
            self.ask_what_is_open();
        }
    }

    fn ask_what_is_open(&'static self) {
        let effects = self.talk.borrow_mut().conversations.ask_what_is_open();
        effects.into_iter().for_each(|effect| self.carry_out_talk(effect));
        self.wake_talk.send();
    }

    /// Says whether there were any.
    fn take_updates(&'static self) -> bool {
        let next = || {
            self.talk
                .borrow()
                .links
                .iter()
                .find_map(|(device, (link, _))| Some((device.clone(), link.updates().try_next()?)))
        };
        std::iter::from_fn(next).map(|(device, update)| self.step(Event::Update(device, update))).count() > 0
    }

    fn step(&'static self, event: Event) {
        let effects = self.talk.borrow_mut().conversations.handle(event, now());
        let has_stored = effects.iter().any(|effect| matches!(effect, Effect::Store(..)));
        effects.into_iter().for_each(|effect| self.carry_out_talk(effect));
        if has_stored {
            self.step(Event::Outbox(self.releasable_items()));
        }
    }

    fn carry_out_talk(&'static self, effect: Effect) {
        match effect {
            Effect::Say(line, say) => {
                let is_last = matches!(say, Say::Replaced | Say::Revoked);
                if let Some((_, sender)) = self.talk.borrow().lines.get(&line)
                    && (sender.try_send(say).is_err() || is_last)
                {
                    sender.close();
                }
            }
            Effect::Join(device) => self.join_talker(device),
            Effect::Tell(device, event) => {
                let link = self.talk.borrow().links.get(&device).map(|(link, _)| link.clone());
                link.into_iter().zip([event]).for_each(|(link, event)| link.tell(event));
            }
            Effect::Leave(device) => {
                let link = self.talk.borrow_mut().links.remove(&device);
                drop(link);
            }
            Effect::Store(item, session) => {
                let source = session.and_then(|session| self.gate.borrow().source_of(&session).cloned());
                self.change_outbox(item.id.clone(), Some(Item { source, ..item }));
            }
            Effect::Discard(id) => self.change_outbox(id, None),
            Effect::ActionDone { id, result } => {
                self.talk
                    .borrow_mut()
                    .actions
                    .remove(&id)
                    .into_iter()
                    .zip([result])
                    .for_each(|(it, result)| drop(it.try_send(result)));
            }
        }
    }

    fn join_talker(&'static self, device: DeviceId) {
        let Some(identity) = self.talk.borrow().devices.get(&device).cloned() else { return };
        let link = Rc::new(Link::open(self, &identity));
        link.tell(DeviceEvent::JoinedScrolling { device: device.clone(), resume_after: None });
        // Not the link itself, which has to leave the moment that it is removed.
        let (updates, id) = (link.updates().clone(), device.clone());
        let pump = self.executor.spawn(async move {
            while let Some(update) = updates.next().await {
                self.converse(Event::Update(id.clone(), update));
            }
            // It fell behind, so what it knows is no longer true.
            self.converse(Event::Unlinked(id.clone()));
            self.talk
                .borrow()
                .lines
                .values()
                .filter(|(device, _)| *device == id)
                .for_each(|(_, line)| _ = line.close());
        });
        self.talk.borrow_mut().links.insert(device, (link, pump));
    }

    pub(super) fn change_outbox(&self, id: String, new: Option<Item>) {
        self.talk.borrow_mut().outbox.retain(|item| item.id != id);
        self.talk.borrow_mut().outbox.extend(new.clone());
        self.talk.borrow_mut().unsaved.push((id, new));
        if let Err(error) = self.save_outbox() {
            log::warn!("the outbox is kept in memory for now: {error:#}");
            self.wake_saver.send();
        }
    }

    pub(super) fn save_outbox(&self) -> Result<()> {
        let talk = &mut *self.talk.borrow_mut();
        if !talk.unsaved.is_empty() {
            Outbox::update(&self.folders, |Outbox { items }| {
                talk.apply_unsaved(items);
                Ok(())
            })?;
            talk.unsaved.clear();
        }
        Ok(())
    }
}
