//! What the daemon has told us, and what we have asked of it. No I/O.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::card::Card;
use super::story::Story;
use crate::cli::try_device::device::{Need, News};
use clv_core::conversation::outbox::MOST_ITEMS;
use clv_core::present::text;
use clv_core::protocol::{
    Answer, ClientMessage, Decision, NotificationOrigin, PromptOutcome, RequestKind, ServerMessage, SessionInfo,
};
use clv_core::relay::State;

const LONGEST_REPORTED_PLAN: usize = 120;

#[derive(Default)]
pub struct View {
    pub sessions: Vec<SessionInfo>,
    pub stories: HashMap<String, Story>,
    /// The open prompts, oldest first.
    pub cards: Vec<Card>,
    /// From scripts and the agent, oldest first, each with its label.
    pub messages: Vec<String>,
    pub outgoing: Vec<ClientMessage>,
    /// What to report of each answer, once the daemon has taken it.
    sent: HashMap<String, News>,
    follow_ups: u64,
}

impl View {
    pub fn receive(&mut self, message: ServerMessage) -> Result<Option<News>> {
        match message {
            ServerMessage::SessionList { sessions } => {
                let is_listed = |id: &str| sessions.iter().any(|session| session.id == id);
                self.stories.retain(|id, _| is_listed(id));
                self.cards.retain(|card| is_listed(&card.prompt.session));
                self.sessions = sessions;
            }
            ServerMessage::Status { session, status } => {
                let needs_terminal = status.state == State::NeedsTerminal;
                if let Some(listed) = self.sessions.iter_mut().find(|it| it.id == session) {
                    listed.status = status;
                }
                return Ok(needs_terminal.then_some(News::Waiting(session, Need::Terminal)));
            }
            ServerMessage::PermissionRequest(prompt) => {
                let need = if prompt.kind == RequestKind::Question { Need::AnswerToQuestion } else { Need::Decision };
                let news = News::Waiting(prompt.session.clone(), need);
                self.cards.push(Card::new(*prompt));
                return Ok(Some(news));
            }
            ServerMessage::PermissionCancel { id, outcome, by, stopped, .. } => {
                let card = self.cards.extract_if(.., |card| card.prompt.id == id).next();
                let Some(card) = card.filter(|_| !self.sent.contains_key(&id)) else { return Ok(None) };
                let how = match (outcome, by) {
                    (_, Some(device)) if stopped.is_some() => format!("was stopped by {device}"),
                    (PromptOutcome::Denied, Some(device)) => format!("was denied by {device}"),
                    (_, Some(device)) => format!("was allowed by {device}"),
                    (PromptOutcome::Terminal, None) => "now waits in the terminal".into(),
                    _ => "was answered elsewhere, or withdrawn".into(),
                };
                return Ok(Some(News::Overtaken(text::line(&format!("{} {how}.", card.label())))));
            }
            ServerMessage::PermissionResult { id, ok, message, .. } => {
                let refused = News::Refused(text::line(&message.unwrap_or_default()));
                return Ok(self.sent.remove(&id).map(|settled| if ok { settled } else { refused }));
            }
            ServerMessage::Notification { id, origin, text } => {
                self.note(if origin == NotificationOrigin::Reminder { "Reminder" } else { "Message" }, &text);
                self.outgoing.push(ClientMessage::Ack { id });
            }
            ServerMessage::Display { text, .. } => self.note("Message", &text),
            ServerMessage::Haptic { pattern } => self.note("Buzz", &pattern),
            ServerMessage::Error { message, .. } => bail!("the daemon refused us: {}", text::line(&message)),
            ServerMessage::Event(told) => self.stories.entry(told.session).or_default().hear(told.event),
            _ => {}
        }
        Ok(None)
    }

    fn note(&mut self, label: &str, text: &str) {
        self.messages.push(format!("{label}: {text}"));
        self.messages.drain(..self.messages.len().saturating_sub(MOST_ITEMS));
    }

    pub fn session(&self, id: &str) -> Option<&SessionInfo> {
        self.sessions.iter().find(|session| session.id == id)
    }

    /// Safe to print.
    pub fn title(&self, id: &str) -> String {
        text::line(self.session(id).map_or(id, |session| &session.title))
    }

    pub fn card_mut(&mut self, id: &str) -> Option<&mut Card> {
        self.cards.iter_mut().find(|card| card.prompt.id == id)
    }

    /// Answers one prompt at a time, so that `--once` is once.
    pub fn answer_next(&mut self, decision: Decision, is_ours: impl Fn(&str) -> bool) {
        let is_due = |card: &&Card| card.prompt.kind != RequestKind::Question && is_ours(&card.prompt.session);
        if self.sent.is_empty()
            && let Some(card) = self.cards.iter().find(is_due)
        {
            let cannot_allow = card.is_truncated() || card.prompt.kind == RequestKind::Form;
            let decision = if cannot_allow && decision == Decision::Allow { Decision::Pass } else { decision };
            self.answer(card.prompt.id.clone(), decision.into());
        }
    }

    /// Does nothing if that prompt has ended, or has our answer already.
    pub fn answer(&mut self, id: String, answer: Answer) {
        if !self.sent.contains_key(&id)
            && let Some(card) = self.cards.iter().find(|card| card.prompt.id == id)
        {
            let session = card.prompt.session.clone();
            let report = report(card, &answer, &self.title(&session));
            self.sent.insert(id.clone(), News::Settled { is_decided: answer.decision != Decision::Pass, report });
            self.outgoing.push(ClientMessage::PermissionResponse { session, id, answer });
        }
    }

    pub fn follow_up(&mut self, session: &str, text: String) {
        self.follow_ups += 1;
        let id = self.follow_ups.to_string();
        self.stories.entry(session.into()).or_default().note_follow_up(&id, &text);
        self.outgoing.push(ClientMessage::SendPrompt {
            session: session.into(),
            id,
            text,
            as_user: None,
            attachment: None,
        });
    }
}

fn report(card: &Card, answer: &Answer, title: &str) -> String {
    let mut about = card.prompt.description.clone();
    if card.prompt.kind == RequestKind::Plan {
        about = text::clipped(&about.replace('\n', " "), LONGEST_REPORTED_PLAN);
    }
    let (word, detail) = match (answer.decision, card.prompt.kind) {
        (Decision::Allow, RequestKind::Question) => {
            let pairs = card.answers().map(|(question, picks)| format!("{question} {}", picks.join(", ")));
            about = pairs.collect::<Vec<_>>().join("; ");
            ("answered", None)
        }
        (Decision::Allow, RequestKind::Plan) => ("approved", answer.mode.clone()),
        (Decision::Allow, _) => ("allowed", None),
        (Decision::AllowAlways, _) => ("always allowed", Some(card.rules().join(", "))),
        (Decision::Deny, _) if answer.stop == Some(true) => ("denied and stopped", None),
        (Decision::Deny, _) => ("denied", answer.message.clone()),
        (Decision::Pass, _) => ("left to the terminal", None),
    };
    let detail = detail.map(|detail| format!(" ({detail})")).unwrap_or_default();
    text::line(&format!("{word} [{title}] {}: {about}{detail}", card.label()))
}
