//! The devices: which are paired, which are connected, and what each one shows.

use std::collections::BTreeMap;
use std::time::Instant;

use super::deck::{Deck, Subject};
use super::hold::Reach;
use super::{DeviceId, Effect, LinkId, Update};
use crate::present::pages::Screen;

#[derive(Default)]
pub struct Audience {
    paired: Vec<DeviceId>,
    links: BTreeMap<LinkId, DeviceId>,
    decks: BTreeMap<DeviceId, Deck>,
    last_left: Option<Instant>,
}

impl Audience {
    pub fn reach(&self, now: Instant) -> Reach {
        if self.paired.is_empty() {
            Reach::Unpaired
        } else if self.links.is_empty() {
            Reach::Absent { since: self.last_left.unwrap_or(now) }
        } else {
            Reach::Connected
        }
    }

    pub fn set_paired(&mut self, paired: Vec<DeviceId>, now: Instant) {
        self.decks.retain(|device, _| paired.contains(device));
        if self.links.extract_if(.., |_, device| !paired.contains(device)).count() > 0 {
            self.last_left = Some(now);
        }
        self.paired = paired;
    }

    /// What the new link must be told first, or `None` if its device is not paired.
    pub fn join(&mut self, link: LinkId, device: DeviceId, screen: Screen) -> Option<Vec<Update>> {
        self.paired.contains(&device).then(|| {
            self.links.insert(link, device.clone());
            self.decks.entry(device).or_insert_with(|| Deck::new(screen)).rejoin().into_iter().collect()
        })
    }

    pub fn leave(&mut self, link: LinkId, now: Instant) {
        if self.links.remove(&link).is_some() {
            self.last_left = Some(now);
        }
    }

    pub fn deck(&mut self, link: LinkId) -> Option<(DeviceId, &mut Deck)> {
        let device = self.links.get(&link)?;
        Some((device.clone(), self.decks.get_mut(device)?))
    }

    pub fn tell_all(&self, update: &Update, effects: &mut Vec<Effect>) {
        effects.extend(self.links.keys().map(|&link| Effect::Send(link, update.clone())));
    }

    pub fn refresh<'a>(
        &mut self,
        waiting: impl Iterator<Item = Subject<'a>> + Clone,
        now: Instant,
        effects: &mut Vec<Effect>,
    ) {
        let mut updates = BTreeMap::new();
        for (&link, device) in &self.links {
            let Some(deck) = self.decks.get_mut(device) else { continue };
            let updates = updates.entry(device).or_insert_with(|| deck.refresh(waiting.clone(), now));
            effects.extend(updates.iter().map(|update| Effect::Send(link, update.clone())));
        }
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.links.values().filter_map(|device| self.decks.get(device)?.resend_at()).min()
    }
}
