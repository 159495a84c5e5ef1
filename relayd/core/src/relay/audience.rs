//! The devices: which are paired, which are connected, and what each is sent.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::card_queue::{CardQueue, Pressed, Subject};
use super::hold::Availability;
use super::{DeviceId, Effect, LinkId, Numbered, PagedDevice, Update};
use crate::present::Ask;

/// How long "in view" counts. A phone that is locked or out of range may never say otherwise.
const LOOK: Duration = Duration::from_secs(30);

#[derive(Default)]
struct Viewer {
    device: DeviceId,
    /// The device gets whole prompts, and not one card at a time.
    is_scrolling: bool,
    is_present: bool,
    draws_forms: bool,
    /// Until when the link counts as in view.
    looking_until: Option<Instant>,
}

#[derive(Default)]
pub struct Audience {
    paired: Vec<DeviceId>,
    links: BTreeMap<LinkId, Viewer>,
    queues: BTreeMap<DeviceId, CardQueue>,
    last_left: Option<Instant>,
}

impl Audience {
    pub fn availability(&self, ask: &Ask) -> Availability {
        let can_answer = |viewer: &Viewer| viewer.is_present && (viewer.draws_forms || !matches!(ask, Ask::Form(_)));
        if self.paired.is_empty() {
            Availability::Unpaired
        } else if !self.links.values().any(can_answer) {
            Availability::Absent { since: self.last_left }
        } else {
            Availability::Connected
        }
    }

    pub fn set_paired(&mut self, paired: Vec<DeviceId>, now: Instant) {
        self.queues.retain(|device, _| paired.contains(device));
        if self.links.extract_if(.., |_, viewer| !paired.contains(&viewer.device)).count() > 0 {
            self.last_left = Some(now);
        }
        self.paired = paired;
    }

    pub fn has_paired(&self) -> bool {
        !self.paired.is_empty()
    }

    pub fn is_paired(&self, device: &DeviceId) -> bool {
        self.paired.contains(device)
    }

    pub fn join_scrolling(&mut self, link: LinkId, device: DeviceId) {
        self.links.insert(link, Viewer { device, is_scrolling: true, is_present: true, ..Viewer::default() });
    }

    pub fn join_paged(&mut self, link: LinkId, device: DeviceId, screen: PagedDevice) -> &mut CardQueue {
        self.links.insert(link, Viewer { device: device.clone(), is_present: true, ..Viewer::default() });
        self.queues.entry(device).or_insert_with(|| CardQueue::new(screen))
    }

    pub fn note_draws_forms(&mut self, link: LinkId) {
        if let Some(viewer) = self.links.get_mut(&link) {
            viewer.draws_forms = true;
        }
    }

    pub fn note_view(&mut self, link: LinkId, is_in_view: bool, now: Instant) {
        if let Some(viewer) = self.links.get_mut(&link).filter(|viewer| viewer.is_scrolling) {
            viewer.looking_until = is_in_view.then(|| now + LOOK);
        }
    }

    pub fn looking_until(&self) -> Option<Instant> {
        self.links.values().filter_map(|viewer| viewer.looking_until).max()
    }

    /// Only a report made since `then` counts, as a page may have been hidden right after an earlier one.
    pub fn was_looking_since(&self, then: Instant) -> bool {
        self.looking_until().is_some_and(|until| until >= then + LOOK)
    }

    pub fn set_present(&mut self, link: LinkId, is_present: bool, now: Instant) {
        if self.links.get_mut(&link).is_some_and(|viewer| std::mem::replace(&mut viewer.is_present, is_present)) {
            self.last_left = Some(now);
        }
    }

    pub fn leave(&mut self, link: LinkId, now: Instant) {
        if let Some((_, queue)) = self.card_queue(link) {
            queue.cancel_pending();
        }
        if self.links.remove(&link).is_some_and(|viewer| viewer.is_present) {
            self.last_left = Some(now);
        }
    }

    pub fn card_queue(&mut self, link: LinkId) -> Option<(DeviceId, &mut CardQueue)> {
        let Viewer { device, .. } = self.links.get(&link).filter(|viewer| !viewer.is_scrolling)?;
        Some((device.clone(), self.queues.get_mut(device)?))
    }

    /// The device behind a link that has been sent every prompt whole.
    pub fn scrolling_device(&self, link: LinkId) -> Option<DeviceId> {
        self.links.get(&link).filter(|viewer| viewer.is_scrolling).map(|viewer| viewer.device.clone())
    }

    pub fn send_to_all(&self, update: &Update, effects: &mut Vec<Effect>) {
        effects.extend(self.links.keys().map(|&link| Effect::Send(link, update.clone())));
    }

    pub fn send_to_scrolling(&self, update: &Update, effects: &mut Vec<Effect>) {
        let scrolling = self.links.iter().filter(|(_, viewer)| viewer.is_scrolling);
        effects.extend(scrolling.map(|(&link, _)| Effect::Send(link, update.clone())));
    }

    pub fn publish_entry(&mut self, numbered: &Rc<Numbered>, effects: &mut Vec<Effect>) {
        for (&link, viewer) in self.links.iter().filter(|(_, viewer)| numbered.entry.is_for(&viewer.device)) {
            if let Some(queue) = self.queues.get_mut(&viewer.device).filter(|_| !viewer.is_scrolling) {
                queue.sent_through = Some(numbered.seq);
            }
            effects.push(Effect::Send(link, Update::Entry(numbered.clone())));
        }
    }

    pub fn refresh<'a>(
        &mut self,
        waiting: impl Iterator<Item = Subject<'a>> + Clone,
        now: Instant,
        effects: &mut Vec<Effect>,
    ) {
        let mut updates = BTreeMap::new();
        for (&link, Viewer { device, .. }) in self.links.iter().filter(|(_, viewer)| !viewer.is_scrolling) {
            let Some(queue) = self.queues.get_mut(device) else { continue };
            let updates = updates.entry(device).or_insert_with(|| queue.refresh(waiting.clone(), now));
            effects.extend(updates.iter().map(|update| Effect::Send(link, update.clone())));
        }
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.queues.values().filter_map(CardQueue::next_deadline).min()
    }

    /// The presses that no other has followed for long enough.
    pub fn finish_presses(&mut self, now: Instant) -> Vec<(DeviceId, Pressed)> {
        self.queues.iter_mut().map(|(device, queue)| (device.clone(), queue.finish_pending(now))).collect()
    }
}
