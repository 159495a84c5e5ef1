//! What devices do: join, answer, and send follow-ups.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Instant;

use super::card_queue::Pressed;
use super::journal::HISTORY;
use super::story_starts::StoryStart;
use super::{
    Answer, Conditions, DeviceEvent, DeviceId, Effect, Entry, Event, FollowUp, LinkId, Note, Numbered, PagedDevice,
    Receipt, Relay, SessionFacts, SessionId, Update, answer,
};

impl Relay {
    pub(super) fn on_device(&mut self, link: LinkId, event: DeviceEvent, now: Instant) {
        match event {
            DeviceEvent::JoinedPaged { device, screen, has_past } if self.audience.is_paired(&device) => {
                self.welcome_paged(link, device, screen, has_past);
            }
            DeviceEvent::JoinedScrolling { device, resume_after } if self.audience.is_paired(&device) => {
                self.welcome_scrolling(link, device, resume_after);
            }
            DeviceEvent::JoinedPaged { .. } | DeviceEvent::JoinedScrolling { .. } => {}
            DeviceEvent::Pressed { session, card, button } => {
                self.finish_presses(now);
                let Some((device, queue)) = self.audience.card_queue(link) else { return };
                let pressed = queue.press(&session, &card, button, now);
                self.on_pressed(device, pressed, now);
            }
            DeviceEvent::Answered { session, prompt, answer } => {
                let Some(device) = self.audience.scrolling_device(link) else { return };
                let refusal = self.on_answer(device, &session, &prompt, answer, now).err();
                self.effects.push(Effect::Send(link, Update::Answered { session, prompt, refusal }));
            }
            DeviceEvent::WorkingOn { prompt } if self.audience.scrolling_device(link).is_some() => {
                self.touch(&prompt, now)
            }
            DeviceEvent::WorkingOn { .. } => {}
            DeviceEvent::FollowUp { session, id, text, as_user } => {
                let Some(device) = self.audience.scrolling_device(link) else { return };
                self.presence.note_device_use();
                if self.sessions.contains_key(&*session) {
                    self.effects.push(Effect::FollowUp(FollowUp {
                        session: session.into(),
                        device,
                        id,
                        text,
                        as_user,
                    }));
                } else {
                    let receipt = Receipt::session_ended();
                    self.publish_entry(session.into(), Entry::Receipt { device, id, receipt });
                }
            }
            DeviceEvent::Stop { session } => {
                let Some(device) = self.audience.scrolling_device(link) else { return };
                self.effects.push(Effect::Stop { session, device });
            }
            DeviceEvent::DrawsForms => self.audience.note_draws_forms(link),
            DeviceEvent::Present(is_present) => self.audience.set_present(link, is_present, now),
            DeviceEvent::InView(is_in_view) => self.audience.note_view(link, is_in_view, now),
            DeviceEvent::Left => {
                self.story_starts.leave(link);
                self.audience.leave(link, now);
            }
        }
    }

    /// For a session that the user has stopped.
    pub fn deny_prompts_of(&mut self, session: &SessionId, device: &DeviceId, now: Instant) -> Vec<Effect> {
        let open: Vec<_> =
            self.prompts().filter(|(it, _)| it.session == *session).map(|(it, _)| it.id.clone()).collect();
        for id in open {
            // A prompt that was answered at the desk meanwhile is withdrawn instead.
            let _ = self.on_answer(device.clone(), session, &id, Answer::Deny { message: None, stop: true }, now);
        }
        self.handle(Event::Tick, now)
    }

    pub(super) fn finish_presses(&mut self, now: Instant) {
        for (device, pressed) in self.audience.finish_presses(now) {
            self.on_pressed(device, pressed, now);
        }
    }

    fn on_pressed(&mut self, device: DeviceId, pressed: Pressed, now: Instant) {
        match pressed {
            Pressed::Nothing => {}
            Pressed::Turned(prompt) => self.touch(&prompt, now),
            Pressed::Decided(prompt, decision) => self.decide(&prompt, decision, device, now),
            Pressed::Passed(prompt) => self.release(|held| held.prompt.id == prompt, now),
        }
    }

    fn on_answer(
        &mut self,
        device: DeviceId,
        session: &str,
        id: &str,
        answer: Answer,
        now: Instant,
    ) -> Result<(), String> {
        const CLOSED: &str = "That prompt is no longer open.";
        let held =
            self.held.iter().find(|held| *held.prompt.id == *id && *held.prompt.session == *session).ok_or(CLOSED)?;
        let id = held.prompt.id.clone();
        // After a yes at the desk, a deny that stops the turn would kill the running tool, so the faintest sign counts.
        if matches!(answer, Answer::Deny { stop: true, .. }) && self.answered_at(held).is_some() {
            self.withdraw(|held| held.prompt.id == id, now);
            return Err(CLOSED.into());
        }
        let agent = self.sessions.get(session).ok_or(CLOSED)?.description.agent;
        match answer::decision(&held.prompt, agent, answer)? {
            Some(decision) => self.decide(&id, decision, device, now),
            None => self.release(|held| held.prompt.id == id, now),
        }
        Ok(())
    }

    fn welcome_paged(&mut self, link: LinkId, device: DeviceId, screen: PagedDevice, has_past: bool) {
        let queue = self.audience.join_paged(link, device.clone(), screen);
        let (stale_cards, sent_through) = (queue.rejoin(), queue.sent_through.replace(self.last_seq));
        // The device may show text and cards from before a restart. Only an empty list clears them.
        let wipe =
            (has_past && sent_through.is_none() && !self.sessions.is_empty()).then(|| Update::Sessions(Rc::new([])));
        let history = recalled(self.story_after(sent_through.unwrap_or(0), HISTORY, &device));
        let updates = wipe.into_iter().chain([Update::Sessions(self.sessions())]).chain(history).chain(stale_cards);
        self.effects.extend(updates.map(|update| Effect::Send(link, update)));
    }

    fn welcome_scrolling(&mut self, link: LinkId, device: DeviceId, resume_after: Option<u64>) {
        let is_kept = |&seq: &u64| {
            (self.resumable_from..=self.last_seq).contains(&seq)
                && self.sessions.values().all(|it| it.journal.has_all_after(seq))
        };
        let resume_after = resume_after.filter(is_kept);
        let mut story = match resume_after {
            Some(seq) => self.story_after(seq, usize::MAX, &device),
            None => self.story_after(0, HISTORY, &device),
        };
        let mut starts = BTreeMap::new();
        for (id, session) in &self.sessions {
            let gap = session.journal.gap_before_history().filter(|_| resume_after.is_none());
            if let Some(seq) = gap {
                let (session, entry) = (id.clone(), Entry::Note(Note::Gap));
                story.push(Rc::new(Numbered { seq, session, entry, journal_bytes: self.journal_bytes }));
            }
            starts.insert(id.clone(), StoryStart::at(resume_after.or(gap).map_or(0, |seq| seq + 1), &session.journal));
        }
        self.story_starts.join(link, device.clone(), starts, resume_after.is_some());
        let with_facts = self.sessions.values().filter(|it| *it.facts != SessionFacts::default());
        let facts = with_facts.map(|it| Update::Facts(it.id.clone(), it.facts.clone()));
        let prompts = self.held.iter().map(|held| held.prompt.id.clone()).collect();
        let conditions =
            (self.conditions != Conditions::default()).then_some(Update::Conditions(self.conditions.clone()));
        let recent = (!self.recent.is_empty()).then(|| Update::Recent(self.recent.clone()));
        let opening = [Update::Welcome { resumed: resume_after.is_some(), prompts }, Update::Sessions(self.sessions())];
        let updates = opening
            .into_iter()
            .chain(conditions)
            .chain(recent)
            .chain(facts)
            .chain(recalled(story))
            .chain(self.held.iter().map(|held| held.update()));
        self.effects.extend(updates.map(|update| Effect::Send(link, update)));
        self.audience.join_scrolling(link, device);
    }

    fn story_after(&self, seq: u64, messages: usize, reader: &DeviceId) -> Vec<Rc<Numbered>> {
        let entries = self.sessions.values().flat_map(|session| session.journal.after(seq, messages));
        entries.filter(|numbered| numbered.entry.is_for(reader)).cloned().collect()
    }
}

fn recalled(mut entries: Vec<Rc<Numbered>>) -> impl Iterator<Item = Update> {
    entries.sort_by_key(|numbered| numbered.seq);
    entries.into_iter().map(Update::Recalled)
}
