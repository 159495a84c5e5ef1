//! Stands between the agent and the relay, which never learns of a session that is private or paused.
//!
//! A session says where its words come from before it says them. While that is inspected, its events wait here.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use super::Daemon;
use crate::host::clock::within;
use crate::host::thread;
use crate::privacy::{Privacy, Verdict};
use clv_core::relay::{Event, PromptId, SessionEvent, SessionId, Source};

/// Past this, a session counts as private until its next event.
const TIME_TO_INSPECT: Duration = Duration::from_secs(30);
/// A reply can outlast its session.
const MOST_ENDED: usize = 64;

pub struct Gate {
    pub privacy: Privacy,
    /// Of the sessions that the relay knows, or is about to.
    sources: HashMap<SessionId, Source>,
    ended: VecDeque<(SessionId, Source)>,
    /// For the sessions that are being inspected.
    waiting: HashMap<SessionId, Vec<Event>>,
}

impl Gate {
    pub fn new(privacy: Privacy) -> Self {
        Self { privacy, sources: HashMap::new(), ended: VecDeque::new(), waiting: HashMap::new() }
    }

    pub fn source_of(&self, session: &SessionId) -> Option<&Source> {
        self.sources.get(session).or_else(|| self.ended.iter().find(|(id, _)| id == session).map(|(_, source)| source))
    }

    /// For a hook that ends while its prompt waits here.
    pub fn drop_prompt(&mut self, id: &PromptId) -> bool {
        let is_it = |event: &mut Event| matches!(event, Event::Asked(prompt) if prompt.id == *id);
        self.waiting.values_mut().any(|events| events.extract_if(.., is_it).count() > 0)
    }

    fn note_end(&mut self, session: &SessionId) {
        if let Some(source) = self.sources.remove(session) {
            self.ended.retain(|(id, _)| id != session);
            self.ended.truncate(MOST_ENDED - 1);
            self.ended.push_front((session.clone(), source));
        }
    }
}

impl Daemon {
    /// Gives the agent's event to the relay, if and when it may have it.
    pub(super) fn pass_gate(&'static self, event: Event) {
        let session = match &event {
            Event::Session(session, _) | Event::Source(session, _) => session.clone(),
            Event::Asked(prompt) => prompt.session.clone(),
            _ => return,
        };
        let mut gate = self.gate.borrow_mut();
        if let Some(waiting) = gate.waiting.get_mut(&session) {
            return waiting.push(event);
        }
        let is_open = gate.sources.contains_key(&session);
        match event {
            Event::Source(_, source) => {
                gate.privacy.note_running(&source);
                if gate.privacy.is_unsaved {
                    self.wake_saver.send();
                }
                let verdict = gate.privacy.verdict(&source);
                gate.sources.insert(session.clone(), source.clone());
                gate.waiting.insert(session.clone(), Vec::new());
                drop(gate);
                self.follow_moved_process(&session);
                match verdict {
                    Some(verdict) => self.apply_verdict(&session, verdict),
                    None => self.spawn(async move { self.apply_verdict(&session, self.inspect(source).await) }),
                }
            }
            Event::Session(_, SessionEvent::Ended | SessionEvent::Hidden) => {
                drop(gate);
                self.handle(event);
                self.gate.borrow_mut().note_end(&session);
            }
            event => {
                drop(gate);
                match event {
                    event if is_open => self.handle(event),
                    Event::Asked(prompt) => self.let_hook_go(&prompt.id),
                    _ => {}
                }
            }
        }
    }

    pub(super) async fn inspect(&self, source: Source) -> Verdict {
        loop {
            let (mut source, was_paused) = (source.clone(), self.gate.borrow().privacy.is_paused);
            // Every hook of a paused session comes here. Its transcript can wait until the pause is over.
            source.transcript.take_if(|_| was_paused);
            let (folders, inspected) = (self.gate.borrow().privacy.folders().clone(), source.clone());
            let Some(findings) = within(TIME_TO_INSPECT, thread::run(move || folders.inspect(&inspected))).await else {
                return Verdict::Private;
            };
            let privacy = &mut self.gate.borrow_mut().privacy;
            let was_damaged = privacy.damage().is_some();
            let verdict = privacy.judge(&source, findings);
            if was_damaged && privacy.damage().is_none() {
                self.wake_problems.send();
            }
            if privacy.is_unsaved {
                self.wake_saver.send();
            }
            if !was_paused || verdict != Verdict::Public {
                return verdict;
            }
        }
    }

    fn apply_verdict(&'static self, session: &SessionId, verdict: Verdict) {
        let waiting = self.gate.borrow_mut().waiting.remove(session).unwrap_or_default();
        if verdict == Verdict::Private {
            self.forget_identity(session);
        }
        if verdict == Verdict::Public {
            self.note_identity(session, None);
            waiting.into_iter().for_each(|event| self.pass_gate(event));
        } else {
            self.withhold(session);
            for event in waiting {
                if let Event::Asked(prompt) = event {
                    self.let_hook_go(&prompt.id);
                }
            }
        }
        self.check_alarm();
    }

    /// The agent forgets the session too, so that nothing of it is left to be told later.
    fn withhold(&'static self, session: &SessionId) {
        self.claude.borrow_mut().forget(session);
        if self.relay.borrow().has_session(session) {
            self.blank_queued_pushes();
            self.withhold_from_talk(session);
            self.handle(Event::Session(session.clone(), SessionEvent::Hidden));
        }
        self.gate.borrow_mut().note_end(session);
    }

    pub(super) fn set_paused(&'static self, is_paused: bool) {
        self.gate.borrow_mut().privacy.is_paused = is_paused;
        self.feed(Event::Paused(is_paused));
        if is_paused {
            self.blank_queued_pushes();
            let sessions: Vec<_> = self.gate.borrow().sources.keys().cloned().collect();
            sessions.iter().for_each(|session| self.withhold(session));
        }
        self.offer_outbox();
        self.check_alarm();
    }
}
