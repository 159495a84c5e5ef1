//! The list of sessions, and what their events mean for prompts and notices.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Instant;

use super::session::{Notice, Session};
use super::{
    Asker, Description, Dialog, Effect, Entry, Note, Numbered, Outcome, RecentSession, Relay, SessionEvent, SessionId,
    SessionView, Update,
};
use crate::present::words::LONGEST_SUMMARY;
use crate::present::{secrets, text};

const LONGEST_TITLE: usize = 60;
const LONGEST_NOTICE: usize = 200;
const LONGEST_LAST_ANSWER: usize = 1000;
const MOST_NOTICES: usize = 16;
const MOST_BACKGROUND: usize = 16;
const PANEL: &str = "A panel is open there, and messages wait until it is closed";

impl Relay {
    pub fn sessions(&self) -> Rc<[SessionView]> {
        let view = |session: &Session| {
            let description = Description { title: session.name.to_string(), ..session.description.clone() };
            SessionView { id: session.id.clone(), description, status: session.status.clone(), active: session.active }
        };
        let mut sessions: Vec<_> = self.sessions.values().collect();
        sessions.sort_by_key(|session| session.position);
        sessions.into_iter().map(view).collect()
    }

    /// The session as it would be listed once it has ended. `None` if it has said and done nothing.
    pub fn as_recent(&self, id: &SessionId, ended_at: i64) -> Option<RecentSession> {
        let session = self.sessions.get(id).filter(|session| session.journal.weight() > 0)?;
        let (title, project) = (session.name.title.clone(), session.description.project.clone());
        let last_answer = session.journal.last_answer().map(|answer| {
            // It goes to the disk.
            let mut answer = secrets::masked(&answer).into_owned();
            let start = answer.ceil_char_boundary(answer.len().saturating_sub(LONGEST_LAST_ANSWER));
            answer.replace_range(..start, if start > 0 { "…" } else { "" });
            answer.shrink_to_fit();
            answer
        });
        Some(RecentSession { id: id.to_string(), title, project, ended_at, last_answer })
    }

    pub(super) fn on_session(&mut self, id: SessionId, event: SessionEvent, now: Instant) {
        if let SessionEvent::Described(description) = &event
            && !self.sessions.contains_key(&id)
        {
            self.sessions.insert(id.clone(), Session::new(id.clone(), self.sessions_made, description.agent, now));
            self.sessions_made += 1;
        }
        let Some(session) = self.sessions.get_mut(&id) else {
            // The sender of a follow-up must learn that it was dropped with its session.
            if let SessionEvent::Entry(entry) = event {
                self.publish_entry(id, entry);
            }
            return;
        };
        match event {
            SessionEvent::Described(Description { agent, title, project, host, takes_follow_ups }) => {
                let safe = |name: &str| text::clipped(if name.is_empty() { agent.short } else { name }, LONGEST_TITLE);
                // The host goes in the title too, for devices that show nothing else.
                let title = host.as_ref().map_or_else(|| safe(&title), |host| format!("{host}: {}", safe(&title)));
                let description = Description { agent, title, project: safe(&project), host, takes_follow_ups };
                if description != session.description {
                    let new_title = Some(description.title.clone()).filter(|title| *title != session.name.title);
                    session.description = description;
                    if let Some(title) = new_title {
                        self.name_session(&id, title);
                    }
                    self.has_list_changed = true;
                }
            }
            SessionEvent::Working(working) => {
                if std::mem::replace(&mut session.working, working) || working {
                    session.active = now;
                }
                session.turn_began = session.turn_began.or(working.then_some(now));
            }
            SessionEvent::TurnBegan => session.begin_turn(now),
            SessionEvent::TurnEnded(turn) => session.end_turn(turn, now),
            SessionEvent::TurnCounted { ended_at, changes } => {
                if let Some(turn) = session.last_turn.as_mut().filter(|turn| turn.ended_at == ended_at) {
                    turn.changes = Some(changes);
                }
            }
            SessionEvent::DialogOpen(open) => {
                session.note_dialog(open, now);
                for held in self.held.iter_mut().filter(|held| held.prompt.session == id) {
                    held.saw_dialog |= open == Some(true);
                }
            }
            SessionEvent::PanelOpen(false) => session.panel = None,
            SessionEvent::PanelOpen(true) => {
                self.notices_made += 1;
                let (id, asker) = (format!("notice-{}", self.notices_made).into(), Asker::default());
                session.panel.get_or_insert(Notice { id, asker, about: PANEL.into(), since: now, is_dialog: false });
            }
            SessionEvent::Background(commands) => {
                let shown =
                    commands.iter().take(MOST_BACKGROUND).map(|command| text::clipped(command, LONGEST_SUMMARY));
                session.background = shown.collect();
            }
            SessionEvent::Unreported(is_unreported) => {
                session.is_unreported = is_unreported;
                self.publish_problems();
            }
            SessionEvent::Overruled(prompt) => {
                self.effects.push(Effect::RecordOverruled(prompt.clone()));
                let correction = Update::Closed { session: id.clone(), prompt, outcome: Outcome::Overruled };
                self.audience.send_to_scrolling(&correction, &mut self.effects);
                self.publish_entry(id, Entry::Note(Note::Overruled));
            }
            SessionEvent::NeedsTerminal(asker, about) => {
                // A reminder of a dialog that devices already know of is no news.
                let is_known = !session.notices.is_empty() || self.has_shown_prompt(&id);
                if !is_known {
                    self.add_notice(&id, asker, text::clipped(&about, LONGEST_NOTICE), false, now);
                }
            }
            SessionEvent::MovedOn(sign) => {
                session.note_sign(&sign, now);
                self.withdraw(|held| held.prompt.session == id && held.prompt.asker.is_settled_by(&sign), now);
            }
            SessionEvent::Input(at) => {
                self.presence.note_input(at);
                self.release(|held| held.prompt.session == id && held.is_hidden() && held.opened <= at, now);
            }
            SessionEvent::Entry(entry) => self.publish_entry(id, entry),
            SessionEvent::Bookmarked(message, bookmark) => {
                if let Some(seq) = session.journal.add_bookmark(&message, bookmark.clone()) {
                    self.story_starts.note_bookmark(&id, seq, &bookmark);
                }
            }
            SessionEvent::Facts(facts) => {
                session.facts = facts.into();
                let update = Update::Facts(id, session.facts.clone());
                self.publish_list_if_changed();
                self.audience.send_to_scrolling(&update, &mut self.effects);
            }
            SessionEvent::Ended | SessionEvent::Hidden => {
                self.release(|held| matches!(event, SessionEvent::Hidden) && held.prompt.session == id, now);
                self.withdraw(|held| held.prompt.session == id, now);
                if matches!(event, SessionEvent::Hidden) {
                    self.resumable_from = self.last_seq + 1;
                }
                self.story_starts.forget_session(&id);
                self.journal_bytes -= self.sessions.remove(&id).map_or(0, |session| session.journal.weight());
                self.has_list_changed = true;
            }
        }
    }

    pub(super) fn publish_entry(&mut self, session: SessionId, entry: Entry) {
        self.publish_list_if_changed();
        self.last_seq += 1;
        let numbered = Rc::new(Numbered { seq: self.last_seq, session, entry, journal_bytes: self.journal_bytes });
        let has_begun = self.sessions.get(&numbered.session).is_some_and(|it| it.journal.has_messages());
        let is_gap = numbered.entry == Entry::Note(Note::Gap);
        if is_gap {
            self.story_starts.note_gap(&numbered.session, numbered.seq);
        }
        if is_gap && !has_begun {
            // A small screen cannot scroll back to the start anyway.
            self.audience.send_to_scrolling(&Update::Entry(numbered.clone()), &mut self.effects);
        } else {
            self.audience.publish_entry(&numbered, &mut self.effects);
        }
        if let Some(session) = self.sessions.get_mut(&numbered.session) {
            self.journal_bytes -= session.journal.weight();
            session.journal.push(numbered);
            self.journal_bytes += session.journal.weight();
        }
    }

    pub(super) fn add_notice(
        &mut self,
        session: &SessionId,
        asker: Asker,
        about: String,
        is_dialog: bool,
        now: Instant,
    ) {
        let Some(session) = self.sessions.get_mut(session) else { return };
        if session.notices.len() == MOST_NOTICES {
            session.notices.remove(0);
        }
        self.notices_made += 1;
        let id = format!("notice-{}", self.notices_made).into();
        session.notices.push(Notice { id, asker, about: about.into(), since: now, is_dialog });
    }

    pub(super) fn expire_notices(&mut self, now: Instant) {
        let is_due = |deadline: Option<Instant>| deadline.is_some_and(|at| at <= now);
        for session in self.sessions.values_mut().filter(|session| !session.notices.is_empty()) {
            let mut notices = std::mem::take(&mut session.notices);
            notices.retain(|notice| !is_due(session.stale_at(notice)));
            session.notices = notices;
        }
        let stuck: Vec<_> =
            self.sessions.values().filter(|it| is_due(self.stuck_at(it))).map(|it| it.id.clone()).collect();
        for id in stuck {
            let allowed = self.sessions.get_mut(&id).and_then(|session| session.last_allowed.take());
            let (asker, about) = allowed.unwrap_or_else(|| (Asker::default(), "A dialog is open there".into()));
            self.add_notice(&id, asker, about, true, now);
        }
    }

    pub(super) fn notice_deadlines(&self) -> impl Iterator<Item = Instant> {
        self.sessions.values().flat_map(|session| {
            session.notices.iter().filter_map(|notice| session.stale_at(notice)).chain(self.stuck_at(session))
        })
    }

    pub(super) fn publish_states(&mut self) {
        let asking: HashSet<_> = self.held.iter().map(|held| &held.prompt.session).collect();
        for session in self.sessions.values_mut() {
            let status = session.true_status(asking.contains(&session.id));
            if status != session.status {
                session.status = status.clone();
                self.audience.send_to_all(&Update::Status(session.id.clone(), status), &mut self.effects);
            }
        }
    }

    /// Call this before any news of a session, as a device drops news of a session that it does not know.
    pub(super) fn publish_list_if_changed(&mut self) {
        if std::mem::take(&mut self.has_list_changed) {
            self.audience.send_to_all(&Update::Sessions(self.sessions()), &mut self.effects);
            self.publish_problems();
        }
    }

    fn stuck_at(&self, session: &Session) -> Option<Instant> {
        session.stuck_at().filter(|_| !self.has_shown_prompt(&session.id))
    }

    fn has_shown_prompt(&self, session: &SessionId) -> bool {
        self.held.iter().any(|held| held.prompt.session == *session && held.prompt.dialog == Dialog::Shown)
    }
}
