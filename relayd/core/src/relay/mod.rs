//! Sessions, prompts and the hold policy: a state machine with no I/O and no clock.
//!
//! Give [`Relay::handle`] each event with the time, carry out the effects in order, and send
//! [`Event::Tick`] at [`Relay::next_deadline`].

mod alerts;
mod answer;
mod audience;
mod card_queue;
mod card_steps;
mod devices;
mod effects;
mod events;
mod hold;
mod journal;
pub mod keep_awake;
mod names;
mod notification;
mod presence;
mod problems;
mod prompt;
mod prompt_lifecycle;
mod session;
mod session_events;
mod source;
mod story;
mod story_starts;
mod summaries;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Instant;

use alerts::AlertState;
pub use alerts::{AlertRoutes, Pushing};
pub use answer::Answer;
use audience::Audience;
use card_queue::Subject;
pub use card_queue::WAITING_FOR_QUIET;
pub use effects::*;
pub use events::*;
use hold::Held;
pub use journal::HISTORY;
pub use names::Name;
pub use notification::{Kind, Notification};
use presence::Presence;
pub use problems::{Problem, ProblemKind};
pub use prompt::*;
use session::Session;
pub use source::{Source, Start};
pub use story::*;
use story_starts::StoryStarts;
pub use summaries::*;

pub type SessionId = Rc<str>;
/// Random, so that an answer from before a restart decides nothing.
pub type PromptId = Rc<str>;
pub type CallId = Rc<str>;
pub type SubagentId = Rc<str>;
/// One pairing. It may have several connections.
pub type DeviceId = Rc<str>;

/// One connection of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LinkId(pub u64);

#[derive(Default)]
pub struct Relay {
    sessions: BTreeMap<SessionId, Session>,
    sessions_made: u64,
    /// Devices have yet to be sent the present list of sessions.
    has_list_changed: bool,
    /// The weight of all sessions' journals.
    journal_bytes: usize,
    /// Kept free for sessions that may come back.
    earlier_names: BTreeMap<SessionId, Name>,
    /// Oldest first.
    held: Vec<Held>,
    audience: Audience,
    story_starts: StoryStarts,
    presence: Presence,
    alerts: AlertState,
    notices_made: u64,
    last_seq: u64,
    /// A device that has nothing later may hold the text of a session that was hidden since, and would get it twice.
    resumable_from: u64,
    conditions: Conditions,
    machine_problems: Vec<Problem>,
    recent: Rc<[RecentSession]>,
    effects: Vec<Effect>,
}

impl Relay {
    pub fn handle(&mut self, event: Event, now: Instant) -> Vec<Effect> {
        self.handle_all([event], now)
    }

    /// Passes over all sessions, and sends their list, once for the whole batch and not once for each event.
    pub fn handle_all(&mut self, events: impl IntoIterator<Item = Event>, now: Instant) -> Vec<Effect> {
        let (mut has_changed, mut is_sampled) = (false, false);
        for event in events {
            // An entry is by far the most frequent event, and changes no state.
            has_changed |= !matches!(event, Event::Session(_, SessionEvent::Entry(_) | SessionEvent::Bookmarked(..)));
            is_sampled |= matches!(event, Event::PresenceSampled);
            self.apply(event, now);
        }
        if has_changed {
            self.publish_list_if_changed();
            self.expire_prompts(now);
            self.finish_presses(now);
            self.expire_notices(now);
            self.publish_states();
            self.refresh_cards(now);
            self.review_alerts(is_sampled, now);
        }
        std::mem::take(&mut self.effects)
    }

    fn apply(&mut self, event: Event, now: Instant) {
        match event {
            Event::Session(id, event) => self.on_session(id, event, now),
            Event::Asked(prompt) => self.on_asked(*prompt, now),
            Event::HookGone(id) => self.withdraw(|held| held.prompt.id == id, now),
            Event::Device(link, event) => self.on_device(link, event, now),
            Event::Paired(devices) => {
                self.story_starts.keep_devices(&devices);
                self.audience.set_paired(devices, now);
            }
            Event::MachineInput(at) => self.presence.note_machine_input(at),
            Event::Declared { away } => self.presence.declare(away, now),
            Event::Paused(paused) => {
                self.conditions.paused = paused;
                self.publish_conditions();
            }
            Event::Problems(problems) => {
                self.machine_problems = problems;
                self.publish_problems();
            }
            Event::EarlierNames(names) => {
                self.earlier_names = names.into_iter().filter(|(id, _)| !self.sessions.contains_key(id)).collect();
            }
            Event::Pushing(pushing, routes) => self.set_pushing(pushing, routes),
            Event::Recent(recent) if recent != self.recent => {
                self.recent = recent.clone();
                self.audience.send_to_scrolling(&Update::Recent(recent), &mut self.effects);
            }
            Event::Recent(_) | Event::PresenceSampled | Event::Tick => {}
        }
    }

    pub fn next_deadline(&self, now: Instant) -> Option<Instant> {
        let others = [self.audience.next_deadline(), self.alert_deadline()].into_iter().flatten();
        self.prompt_deadlines(now).chain(self.notice_deadlines()).chain(others).min()
    }

    /// With no paired device, every prompt is passed at once.
    pub fn has_paired(&self) -> bool {
        self.audience.has_paired()
    }

    /// Each open prompt with the time at which it opened, oldest first.
    pub fn prompts(&self) -> impl Iterator<Item = (&Prompt, Instant)> {
        self.held.iter().map(|held| (&*held.prompt, held.opened))
    }

    /// Of the first message of that session which a scrolling link was given and the transcript has.
    pub fn story_start(&self, link: LinkId, session: &SessionId) -> Option<Bookmark> {
        self.story_starts.bookmark(link, session)
    }

    pub fn is_user_at_desk(&self, now: Instant) -> bool {
        self.presence.is_at_desk(now)
    }

    /// Whether the user has run `clv here`.
    pub fn user_stays_at_desk(&self) -> bool {
        self.presence.stays_at_desk()
    }

    fn refresh_cards(&mut self, now: Instant) {
        let prompts = self.held.iter().map(|held| Subject::Prompt(&held.prompt));
        let mut notices: Vec<_> = self.sessions.values().filter_map(|it| Some((it, it.notices.first()?))).collect();
        notices.sort_by_key(|(_, notice)| notice.since);
        let notices = notices.iter().map(|(session, notice)| Subject::Notice(session, notice));
        self.audience.refresh(prompts.chain(notices), now, &mut self.effects);
    }
}
