//! The devices: which are paired, which are connected, and what each is told.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::card_queue::{CardQueue, Pressed, Subject};
use super::hold::Reach;
use super::{DeviceId, Effect, LinkId, Numbered, PagedDevice, Update};
use crate::present::Ask;

/// How long "in view" counts. A phone that is locked or out of range may never say otherwise.
const LOOK: Duration = Duration::from_secs(30);

struct Viewer {
    device: DeviceId,
    /// It gets whole prompts, and not cards from a deck.
    is_full: bool,
    is_present: bool,
    draws_forms: bool,
}

#[derive(Default)]
pub struct Audience {
    paired: Vec<DeviceId>,
    links: BTreeMap<LinkId, Viewer>,
    decks: BTreeMap<DeviceId, CardQueue>,
    last_left: Option<Instant>,
    /// Until when each link counts as in view.
    looking: BTreeMap<LinkId, Instant>,
}

impl Audience {
    pub fn reach(&self, ask: &Ask) -> Reach {
        let can_answer = |viewer: &Viewer| viewer.is_present && (viewer.draws_forms || !matches!(ask, Ask::Form(_)));
        if self.paired.is_empty() {
            Reach::Unpaired
        } else if !self.links.values().any(can_answer) {
            Reach::Absent { since: self.last_left }
        } else {
            Reach::Connected
        }
    }

    pub fn set_paired(&mut self, paired: Vec<DeviceId>, now: Instant) {
        self.decks.retain(|device, _| paired.contains(device));
        if self.links.extract_if(.., |_, viewer| !paired.contains(&viewer.device)).count() > 0 {
            self.last_left = Some(now);
        }
        self.looking.retain(|link, _| self.links.contains_key(link));
        self.paired = paired;
    }

    pub fn is_paired(&self, device: &DeviceId) -> bool {
        self.paired.contains(device)
    }

    pub fn join_full(&mut self, link: LinkId, device: DeviceId) {
        self.links.insert(link, Viewer { device, is_full: true, is_present: true, draws_forms: false });
    }

    pub fn join_deck(&mut self, link: LinkId, device: DeviceId, screen: PagedDevice) -> &mut CardQueue {
        self.links
            .insert(link, Viewer { device: device.clone(), is_full: false, is_present: true, draws_forms: false });
        self.decks.entry(device).or_insert_with(|| CardQueue::new(screen))
    }

    pub fn note_draws_forms(&mut self, link: LinkId) {
        if let Some(viewer) = self.links.get_mut(&link) {
            viewer.draws_forms = true;
        }
    }

    pub fn note_view(&mut self, link: LinkId, is_in_view: bool, now: Instant) {
        self.looking.remove(&link);
        if is_in_view && self.full_viewer(link).is_some() {
            self.looking.insert(link, now + LOOK);
        }
    }

    pub fn looking_until(&self) -> Option<Instant> {
        self.looking.values().max().copied()
    }

    /// Only by a page's word since then, as the one before may have been its last.
    pub fn was_looking_since(&self, then: Instant) -> bool {
        self.looking_until().is_some_and(|until| until >= then + LOOK)
    }

    pub fn set_present(&mut self, link: LinkId, is_present: bool, now: Instant) {
        if self.links.get_mut(&link).is_some_and(|viewer| std::mem::replace(&mut viewer.is_present, is_present)) {
            self.last_left = Some(now);
        }
    }

    pub fn leave(&mut self, link: LinkId, now: Instant) {
        self.looking.remove(&link);
        if let Some((_, deck)) = self.deck(link) {
            deck.cancel_pending();
        }
        if self.links.remove(&link).is_some_and(|viewer| viewer.is_present) {
            self.last_left = Some(now);
        }
    }

    pub fn deck(&mut self, link: LinkId) -> Option<(DeviceId, &mut CardQueue)> {
        let Viewer { device, .. } = self.links.get(&link).filter(|viewer| !viewer.is_full)?;
        Some((device.clone(), self.decks.get_mut(device)?))
    }

    /// The device behind a link that has been sent every prompt whole.
    pub fn full_viewer(&self, link: LinkId) -> Option<DeviceId> {
        self.links.get(&link).filter(|viewer| viewer.is_full).map(|viewer| viewer.device.clone())
    }

    pub fn tell_all(&self, update: &Update, effects: &mut Vec<Effect>) {
        effects.extend(self.links.keys().map(|&link| Effect::Send(link, update.clone())));
    }

    pub fn tell_full(&self, update: &Update, effects: &mut Vec<Effect>) {
        let full = self.links.iter().filter(|(_, viewer)| viewer.is_full);
        effects.extend(full.map(|(&link, _)| Effect::Send(link, update.clone())));
    }

    pub fn narrate(&mut self, numbered: &Rc<Numbered>, effects: &mut Vec<Effect>) {
        for (&link, viewer) in self.links.iter().filter(|(_, viewer)| numbered.entry.is_for(&viewer.device)) {
            if let Some(deck) = self.decks.get_mut(&viewer.device).filter(|_| !viewer.is_full) {
                deck.told_through = Some(numbered.seq);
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
        for (&link, Viewer { device, .. }) in self.links.iter().filter(|(_, viewer)| !viewer.is_full) {
            let Some(deck) = self.decks.get_mut(device) else { continue };
            let updates = updates.entry(device).or_insert_with(|| deck.refresh(waiting.clone(), now));
            effects.extend(updates.iter().map(|update| Effect::Send(link, update.clone())));
        }
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.decks.values().filter_map(CardQueue::next_deadline).min()
    }

    /// The presses that no other has followed for long enough.
    pub fn finish_presses(&mut self, now: Instant) -> Vec<(DeviceId, Pressed)> {
        self.decks.iter_mut().map(|(device, deck)| (device.clone(), deck.finish_pending(now))).collect()
    }
}
