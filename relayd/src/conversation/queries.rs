//! A query is a follow-up to a session, and its reply is that turn's text. Each gets exactly one.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::lines::Cargo;
use super::talker::{Query, Stage, Talker};
use super::words::{self, Intent};
use super::{Conversations, Effect, LineId, Manner, Now, Say};
use crate::present::{spoken, text};
use crate::relay::{Delivery, DeviceEvent, DeviceId, Entry, Numbered, SessionView, State};

const MOST_OPEN: usize = 16;
/// After this long we stop following a turn for its reply.
const LONGEST_TURN: Duration = Duration::from_secs(2 * 3600);
/// No reply is longer, so no more is kept.
const LONGEST_KEPT: usize = 16 << 10;
const NO_SESSION: &str = "No Claude Code session is running.";

impl Conversations {
    pub(super) fn on_query(
        &mut self,
        line: LineId,
        device: &DeviceId,
        turn: String,
        text: String,
        photo: Option<PathBuf>,
        now: Now,
    ) {
        let (id, manner) = (format!("q{}", self.next_number()), self.manner(line).unwrap_or(Manner::BRIEF));
        let (intent, talker) = (words::intent(&text), self.talker(device));
        let own_reply = match (&intent, talker.addressed()) {
            (_, None) => Some(NO_SESSION.into()),
            (Intent::Status, Some(session)) => Some(status(talker, session)),
            (Intent::Sessions, _) => Some(list(talker.sessions.iter())),
            (Intent::SwitchTo(name), _) => switch(talker, name),
            _ => (talker.queries.len() == MOST_OPEN).then(|| "Too many of your messages are still unanswered.".into()),
        };
        let (None, Some(session)) = (&own_reply, talker.addressed()) else {
            return self.remark(line, &turn, spoken::reply(&own_reply.unwrap_or_default(), manner.longest_reply));
        };
        let (asker, session, since) = (Some((line, turn)), session.id.clone(), now.instant);
        let (stage, longest_reply, earlier, latest) =
            (Stage::AwaitingPhoto, manner.longest_reply, String::new(), Default::default());
        talker.queries.push(Query {
            id: id.clone(),
            asker,
            session,
            text,
            stage,
            since,
            longest_reply,
            earlier,
            latest,
        });
        self.say(line, Say::Working { detail: None });
        let needs_photo = photo.is_none() && intent == Intent::Message { wants_photo: true };
        if !(needs_photo && self.request_photo_for_query(line, device, &id, now)) {
            self.send_query(device, &id, photo.as_deref());
        }
    }

    pub(super) fn send_query(&mut self, device: &DeviceId, id: &str, photo: Option<&Path>) {
        let Some(talker) = self.talkers.get_mut(device) else { return };
        let Some(query) = talker.queries.iter_mut().find(|query| query.id == id) else { return };
        if let Some(photo) = photo {
            query.text += &format!("\n\nA photo from the user's camera goes with this. Read it: {}", photo.display());
        }
        let state =
            talker.sessions.iter().find(|session| session.id == query.session).map(|session| session.status.state);
        query.stage = Stage::Sent { was_idle: state == Some(State::Idle) };
        // It cannot be answered until the prompt is, so the wearer hears that again.
        if let Some(asking) = talker.asking.as_mut().filter(|_| state == Some(State::Waiting)) {
            asking.is_announced = false;
        }
        let follow_up =
            DeviceEvent::FollowUp { session: query.session.to_string(), id: id.to_owned(), text: query.text.clone() };
        self.effects.push(Effect::Tell(device.clone(), follow_up));
    }

    pub(super) fn on_entry(&mut self, device: &DeviceId, Numbered { session, entry, .. }: &Numbered, now: Now) {
        let Some(talker) = self.talkers.get_mut(device) else { return };
        let mut ended = Vec::new();
        let mut is_claimed = false;
        for query in talker.queries.iter_mut().filter(|query| query.session == *session) {
            let tell = |say| query.asker.as_ref().map(|(line, _)| Effect::Say(*line, say));
            match (entry, query.stage) {
                (Entry::Receipt { id, receipt, .. }, _)
                    if *id == query.id && receipt.status != Delivery::Delivered && query.stage != Stage::Taken =>
                {
                    ended.push((query.id.clone(), Some(receipt.message.clone())));
                }
                (Entry::User(words), Stage::Sent { .. }) if !is_claimed && *words == text::prose(query.text.trim()) => {
                    (query.stage, is_claimed) = (Stage::Taken, true);
                }
                (Entry::Text { message, text }, Stage::Taken | Stage::Sent { was_idle: true }) => {
                    let was_full = query.latest.0 == *message && query.latest.1.len() > 4 * query.longest_reply;
                    query.add_text(*message, text);
                    if let Some((line, turn)) = query.asker.as_ref().filter(|_| !was_full) {
                        self.effects
                            .push(Effect::Say(*line, Say::Progress { turn: turn.clone(), text: query.reply() }));
                    }
                }
                (Entry::Call { tool, summary, .. }, Stage::Taken) => {
                    self.effects.extend(tell(Say::Working { detail: Some(format!("{tool} {summary}")) }));
                }
                (Entry::Failure { text, .. }, Stage::Taken) => ended.push((query.id.clone(), Some(text.clone()))),
                (Entry::TurnEnd { interrupted }, stage) if stage == Stage::Taken || !query.latest.1.is_empty() => {
                    let if_silent = if *interrupted { "The turn was stopped." } else { "Done." };
                    ended.push((
                        query.id.clone(),
                        (*interrupted || query.latest.1.is_empty()).then(|| if_silent.into()),
                    ));
                }
                _ => {}
            }
        }
        ended.into_iter().for_each(|(id, instead)| self.end_query(device, &id, instead, now));
    }

    pub(super) fn end_orphaned_queries(&mut self, device: &DeviceId, now: Now) {
        let talker = self.talker(device);
        let orphans = talker.queries.iter().filter(|query| talker.session(&query.session).is_none());
        for id in orphans.map(|query| query.id.clone()).collect::<Vec<_>>() {
            self.end_query(device, &id, Some("The session ended before it answered.".into()), now);
        }
    }

    pub(super) fn query_deadlines(&self) -> impl Iterator<Item = Instant> {
        self.talkers.values().flat_map(|talker| &talker.queries).map(|query| self.deadline(query))
    }

    pub(super) fn expire_queries(&mut self, now: Now) {
        let all =
            self.talkers.iter().flat_map(|(device, talker)| talker.queries.iter().map(move |query| (device, query)));
        let overdue: Vec<_> = all
            .filter(|(_, it)| self.deadline(it) <= now.instant)
            .map(|(device, it)| (device.clone(), it.id.clone()))
            .collect();
        for (device, id) in overdue {
            match self
                .talker(&device)
                .queries
                .iter_mut()
                .find(|query| query.id == id)
                .and_then(|query| query.asker.take())
            {
                Some((line, turn)) => {
                    self.remark(line, &turn, "Claude is still working. I will tell you when it is done.")
                }
                None => self.end_query(&device, &id, Some("Claude has not finished after two hours.".into()), now),
            }
        }
    }

    fn deadline(&self, query: &Query) -> Instant {
        let patience = query.asker.as_ref().and_then(|(line, _)| self.manner(*line)?.patience);
        query.since + patience.unwrap_or(LONGEST_TURN)
    }

    /// `instead` replaces the turn's text.
    fn end_query(&mut self, device: &DeviceId, id: &str, instead: Option<String>, now: Now) {
        let talker = self.talker(device);
        let Some(query) = talker.queries.extract_if(.., |query| query.id == id).next() else { return };
        let text = instead.map_or_else(|| query.reply(), |text| spoken::reply(&text, query.longest_reply));
        let Some((line, turn)) = query.asker else { return self.keep_reply(device, text, now) };
        let is_last = talker.queries.iter().all(|other| other.asker.as_ref().is_none_or(|(asker, _)| *asker != line));
        let cargo = Cargo::Answer { session: query.session, text: text.clone() };
        self.send(line, cargo, |ticket| Say::Reply { ticket, turn, utterance: text.into() });
        self.effects.extend(is_last.then_some(Effect::Say(line, Say::Idle)));
    }
}

impl Query {
    fn add_text(&mut self, message: u64, text: &str) {
        if self.latest.0 != message {
            let (_, before) = std::mem::replace(&mut self.latest, (message, String::new()));
            if self.earlier.len() < LONGEST_KEPT {
                self.earlier += &(before + "\n\n");
            }
        }
        self.latest.1 += &text[..text.floor_char_boundary(LONGEST_KEPT.saturating_sub(self.latest.1.len()))];
    }

    /// The whole turn if it fits, and else its last message, which has the conclusion.
    fn reply(&self) -> String {
        let whole = format!("{}{}", self.earlier, self.latest.1);
        spoken::reply(
            if whole.chars().count() <= self.longest_reply { &whole } else { &self.latest.1 },
            self.longest_reply,
        )
    }
}

fn state(session: &SessionView) -> String {
    let state = match session.status.state {
        State::Working => "is working",
        State::Waiting => "waits for your answer",
        State::NeedsTerminal => "needs the terminal",
        State::Idle => "is idle",
    };
    format!("{} {state}.", session.description.title)
}

fn status(talker: &Talker, addressed: &SessionView) -> String {
    let waits =
        |it: &&SessionView| it.id != addressed.id && matches!(it.status.state, State::Waiting | State::NeedsTerminal);
    [addressed].into_iter().chain(talker.sessions.iter().filter(waits)).map(state).collect::<Vec<_>>().join(" ")
}

fn list<'a>(sessions: impl Iterator<Item = &'a SessionView>) -> String {
    sessions.zip(1..).map(|(session, number)| format!("{number}: {}", state(session))).collect::<Vec<_>>().join(" ")
}

/// `None` for a sentence that names no session, such as "switch to the main branch and pull".
fn switch(talker: &mut Talker, name: &str) -> Option<String> {
    match talker.sessions_named(name)[..] {
        [] if name.split(' ').count() > 2 => None,
        [] => Some(format!("No session is called {name}. {}", list(talker.sessions.iter()))),
        [session] => {
            let (id, reply) = (session.id.clone(), format!("Switched. {}", state(session)));
            talker.chosen = Some(id);
            Some(reply)
        }
        _ => Some(format!("Several match; switch by number. {}", list(talker.sessions.iter()))),
    }
}
