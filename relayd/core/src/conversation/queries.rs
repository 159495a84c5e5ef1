//! A query is a follow-up to a session, and its reply is that turn's text. Each gets exactly one.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::channels::PendingDelivery;
use super::device_state::{DeviceState, HeardWords, Query, QueryStage, TurnText};
use super::words::{self, Intent};
use super::{Abilities, ChannelId, ConversationEffect, Conversations, Now, Say};
use crate::present::{spoken, text};
use crate::relay::{Delivery, DeviceEvent, DeviceId, Entry, Numbered, SessionView, State};

const MOST_OPEN: usize = 16;
/// After this long we stop following a turn for its reply.
const LONGEST_TURN: Duration = Duration::from_secs(2 * 3600);
/// No reply is longer, so no more is kept.
const LONGEST_KEPT: usize = 16 << 10;

impl Conversations {
    pub(super) fn on_query(&mut self, heard: &HeardWords, photo: Option<PathBuf>, now: Now) {
        let &HeardWords { channel, device, turn, text, .. } = heard;
        if let Some(session) = self.state_of(device).session_to_stop(text).cloned() {
            return self.stop_turn(channel, device, turn, &session);
        }
        let (id, abilities) = (format!("q{}", self.next_number()), self.abilities(channel).unwrap_or(Abilities::BRIEF));
        let (intent, state) = (words::intent(text, self.agents), self.state_of(device));
        let own_reply = match (&intent, state.addressed()) {
            (_, None) => Some(format!("No {} session is running.", state.agents.any_product())),
            (Intent::Status, Some(session)) => Some(status(state, session)),
            (Intent::Sessions, _) => Some(list(state.sessions.iter())),
            (Intent::SwitchTo(name), _) => switch(state, name),
            _ => (state.queries.len() == MOST_OPEN).then(|| "Too many of your messages are still unanswered.".into()),
        };
        let (None, Some(session)) = (&own_reply, state.addressed()) else {
            return self.remark(channel, turn, spoken::reply(&own_reply.unwrap_or_default(), abilities.longest_reply));
        };
        state.queries.push(Query {
            id: id.clone(),
            asker: Some((channel, turn.to_owned())),
            session: session.id.clone(),
            agent: session.description.agent,
            text: text.to_owned(),
            stage: QueryStage::AwaitingPhoto,
            since: now.instant,
            longest_reply: abilities.longest_reply,
            is_confirmed: false,
            turn: TurnText::default(),
        });
        self.say(channel, Say::Working { detail: None });
        let needs_photo = photo.is_none() && intent == Intent::Message { wants_photo: true };
        if !(needs_photo && self.request_photo_for_query(channel, device, &id, now)) {
            self.send_query(device, &id, photo.map(Ok));
        }
    }

    pub(super) fn send_query(&mut self, device: &DeviceId, id: &str, photo: Option<Result<PathBuf, String>>) {
        let Some(state) = self.devices.get_mut(device) else { return };
        let Some(query) = state.queries.iter_mut().find(|query| query.id == id) else { return };
        query.text += &match photo {
            Some(Ok(path)) => format!("\n\nA photo from the user's camera goes with this. Read it: {}", path.display()),
            Some(Err(why)) => format!("\n\nThe user's camera gave no photo: {why}"),
            None => String::new(),
        };
        query.stage = QueryStage::Sent;
        // The query cannot be answered until the session's prompt is, so the wearer hears the prompt again.
        if let Some(asking) = &mut state.asking
            && state.prompts.iter().any(|prompt| prompt.session == query.session)
        {
            asking.is_announced = false;
        }
        let follow_up = DeviceEvent::FollowUp {
            session: query.session.to_string(),
            id: id.to_owned(),
            text: query.text.clone(),
            as_user: false,
        };
        self.tell(device, follow_up);
    }

    pub(super) fn on_entry(&mut self, device: &DeviceId, Numbered { session, entry, .. }: &Numbered, now: Now) {
        let Some(state) = self.devices.get_mut(device) else { return };
        if let Entry::User { text: words, .. } = entry {
            let is_it = |it: &&mut Query| it.session == *session && *words == text::prose(it.text.trim());
            let may_begin = |it: &&mut Query| {
                it.stage == QueryStage::Sent || it.stage != QueryStage::AwaitingPhoto && !it.is_confirmed
            };
            let candidates = state.queries.iter_mut().filter(is_it).filter(may_begin);
            if let Some(query) = candidates.min_by_key(|query| query.stage != QueryStage::Sent) {
                (query.stage, query.turn) = (QueryStage::Taken, TurnText::default());
            }
        }
        // Text that came after a prompt would take its place on the screen.
        let is_asking = state.asked().is_some();
        for query in state.queries.iter_mut().filter(|query| query.session == *session) {
            let news = query.follow(entry).filter(|say| !(is_asking && matches!(say, Say::Progress { .. })));
            if let (Some((channel, _)), Some(say)) = (&query.asker, news) {
                self.effects.push(ConversationEffect::Say(*channel, say));
            }
        }
        self.end_queries(device, |_, query| query.is_confirmed && query.stage == QueryStage::Over, "Done.", now);
    }

    /// `otherwise` is the reply of a turn that is not over, or had no text.
    pub(super) fn end_queries(
        &mut self,
        device: &DeviceId,
        which: impl Fn(&DeviceState, &Query) -> bool,
        otherwise: &str,
        now: Now,
    ) {
        let Some(state) = self.devices.get(device) else { return };
        let ended: Vec<_> = state.queries.iter().filter(|it| which(state, it)).map(|it| it.id.clone()).collect();
        for id in &ended {
            self.end_query(device, id, otherwise, now);
        }
    }

    pub(super) fn query_deadlines(&self) -> impl Iterator<Item = Instant> {
        self.devices.values().flat_map(|state| &state.queries).map(|query| self.deadline(query))
    }

    pub(super) fn expire_queries(&mut self, now: Now) {
        let all =
            self.devices.iter().flat_map(|(device, state)| state.queries.iter().map(move |query| (device, query)));
        let overdue: Vec<_> = all
            .filter(|(_, it)| self.deadline(it) <= now.instant)
            .map(|(device, it)| (device.clone(), it.id.clone(), it.agent.short))
            .collect();
        for (device, id, agent) in overdue {
            let query = self.state_of(&device).queries.iter_mut().find(|query| query.id == id);
            match query.and_then(|query| query.asker.take()) {
                Some((channel, turn)) => {
                    self.remark(channel, &turn, format!("{agent} is still working. I will tell you when it is done."));
                    self.rest(channel, &device);
                }
                None => self.end_query(&device, &id, &format!("{agent} has not finished after two hours."), now),
            }
        }
    }

    fn deadline(&self, query: &Query) -> Instant {
        let patience = query.asker.as_ref().and_then(|(channel, _)| self.abilities(*channel)?.patience);
        query.since + patience.unwrap_or(LONGEST_TURN)
    }

    fn end_query(&mut self, device: &DeviceId, id: &str, otherwise: &str, now: Now) {
        let Some(query) = self.state_of(device).queries.extract_if(.., |query| query.id == id).next() else { return };
        let text = (query.stage == QueryStage::Over).then(|| query.turn.reply(query.longest_reply));
        let text = text.filter(|text| !text.is_empty()).unwrap_or_else(|| otherwise.into());
        let Some((channel, turn)) = query.asker else { return self.keep_reply(device, Some(query.session), text, now) };
        let delivery = PendingDelivery::Answer { session: query.session, text: text.clone() };
        self.send(channel, delivery, |ticket| Say::Reply { ticket, turn, utterance: text.into() });
        self.rest(channel, device);
    }

    fn rest(&mut self, channel: ChannelId, device: &DeviceId) {
        if !self.state_of(device).is_waiting_on(channel) {
            self.say(channel, Say::Idle);
        }
    }
}

impl DeviceState {
    /// With a prompt open, "stop" is a no to that prompt. It is no message for an idle session, as that would end a stop.
    pub(super) fn session_to_stop(&self, text: &str) -> Option<&SessionView> {
        let is_meant = self.prompts.is_empty() && words::is_stop(text, self.agents);
        self.addressed().filter(|_| is_meant)
    }
}

impl Query {
    /// Takes in an entry of its session, and gives the news for its asker.
    fn follow(&mut self, entry: &Entry) -> Option<Say> {
        match (entry, self.stage) {
            (Entry::Receipt { id, receipt, .. }, stage) if *id == self.id => {
                self.is_confirmed = true;
                let was_seen = receipt.status == Delivery::Unconfirmed && stage == QueryStage::Taken;
                if receipt.status != Delivery::Delivered && !was_seen {
                    (self.stage, self.turn.failure) = (QueryStage::Over, Some(receipt.message.clone()));
                }
                return self.progress();
            }
            (Entry::Text { message, text }, QueryStage::Taken) => {
                let was_full = self.turn.latest.0 == *message && self.turn.latest.1.len() > 4 * self.longest_reply;
                self.turn.add_text(*message, text);
                return if was_full { None } else { self.progress() };
            }
            (Entry::Call { tool, summary, .. }, QueryStage::Taken) if self.is_confirmed => {
                return Some(Say::Working { detail: Some(format!("{tool} {summary}")) });
            }
            (Entry::Failure { text, .. }, QueryStage::Taken) => {
                (self.stage, self.turn.failure) = (QueryStage::Over, Some(text.clone()));
            }
            (Entry::TurnEnd { interrupted }, QueryStage::Taken) => {
                (self.stage, self.turn.failure) =
                    (QueryStage::Over, interrupted.then(|| "The turn was stopped.".into()));
            }
            _ => {}
        }
        None
    }

    fn progress(&self) -> Option<Say> {
        let (_, turn) = self.asker.as_ref().filter(|_| self.is_confirmed && self.stage == QueryStage::Taken)?;
        let text = self.turn.reply(self.longest_reply);
        (!text.is_empty()).then(|| Say::Progress { turn: turn.clone(), text })
    }
}

impl TurnText {
    fn add_text(&mut self, message: u64, text: &str) {
        if self.latest.0 != message {
            let (_, before) = std::mem::replace(&mut self.latest, (message, String::new()));
            if !before.is_empty() && self.earlier.len() < LONGEST_KEPT {
                self.earlier += &(before + "\n\n");
            }
        }
        self.latest.1 += &text[..text.floor_char_boundary(LONGEST_KEPT.saturating_sub(self.latest.1.len()))];
    }

    /// All of it if that fits, and else its last message, which has the conclusion.
    fn reply(&self, limit: usize) -> String {
        let whole = format!("{}{}", self.earlier, self.latest.1);
        let text = if whole.chars().count() <= limit { &whole } else { &self.latest.1 };
        spoken::reply(self.failure.as_ref().unwrap_or(text), limit)
    }
}

pub(super) fn describe(session: &SessionView) -> String {
    let doing = match session.status.state {
        State::Working => "is working",
        State::Waiting => "waits for your answer",
        State::NeedsTerminal => "needs the terminal",
        State::Idle => "is idle",
    };
    format!("{} {doing}.", session.description.title)
}

fn status(state: &DeviceState, addressed: &SessionView) -> String {
    let waits =
        |it: &&SessionView| it.id != addressed.id && matches!(it.status.state, State::Waiting | State::NeedsTerminal);
    [addressed].into_iter().chain(state.sessions.iter().filter(waits)).map(describe).collect::<Vec<_>>().join(" ")
}

fn list<'a>(sessions: impl Iterator<Item = &'a SessionView>) -> String {
    sessions.zip(1..).map(|(session, number)| format!("{number}: {}", describe(session))).collect::<Vec<_>>().join(" ")
}

/// `None` for a sentence that names no session, such as "switch to the main branch and pull".
fn switch(state: &mut DeviceState, name: &str) -> Option<String> {
    match state.sessions_named(name)[..] {
        [] if name.split(' ').count() > 2 => None,
        [] => Some(format!("No session is called {name}. {}", list(state.sessions.iter()))),
        [session] => {
            let (id, reply) = (session.id.clone(), format!("Switched. {}", describe(session)));
            state.chosen = Some(id);
            Some(reply)
        }
        _ => Some(format!("Several match; switch by number. {}", list(state.sessions.iter()))),
    }
}
