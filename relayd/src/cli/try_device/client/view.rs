//! What the daemon has told us, and what we have asked of it. No I/O.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::card::Card;
use super::story::Story;
use super::wire::{Decision, Incoming, Kind, Outgoing, Prompt, Session};
use crate::cli::try_device::auto::Settled;
use clv_core::conversation::outbox::MOST_ITEMS;
use clv_core::present::text;

const LONGEST_REPORTED_PLAN: usize = 120;

#[derive(Default)]
pub struct View {
    pub is_ready: bool,
    pub sessions: Vec<Session>,
    pub stories: HashMap<String, Story>,
    /// The open prompts, oldest first.
    pub cards: Vec<Card>,
    /// From scripts and the agent, oldest first, each with its label.
    pub messages: Vec<String>,
    pub acknowledgements: Vec<Outgoing>,
    /// What to report of each answer, once the daemon has taken it.
    sent: HashMap<String, Settled>,
    follow_ups: u64,
}

pub enum News {
    Settled(Settled),
    /// Safe to print, here and below.
    Refused(String),
    /// A prompt ended without our answer.
    Overtaken(String),
}

impl View {
    pub fn receive(&mut self, message: Incoming) -> Result<Option<News>> {
        match message {
            Incoming::Ready => self.is_ready = true,
            Incoming::SessionList { sessions } => {
                let is_listed = |id: &str| sessions.iter().any(|session| session.id == id);
                self.stories.retain(|id, _| is_listed(id));
                self.cards.retain(|card| is_listed(&card.prompt.session));
                self.sessions = sessions;
            }
            Incoming::Status { session, state, notice } => {
                if let Some(session) = self.sessions.iter_mut().find(|it| it.id == session) {
                    (session.state, session.notice) = (state, notice);
                }
            }
            Incoming::PermissionRequest(prompt) => self.cards.push(Card::new(*prompt)),
            Incoming::PermissionCancel { id, outcome, by } => {
                let card = self.cards.extract_if(.., |card| card.prompt.id == id).next();
                let how = match (&*outcome, by) {
                    (_, Some(device)) => format!("was {outcome} by {device}"),
                    ("terminal", None) => "now waits in the terminal".into(),
                    _ => "was answered elsewhere, or withdrawn".into(),
                };
                let remark = |card: Card| News::Overtaken(text::line(&format!("{} {how}.", card.prompt.label())));
                return Ok(card.filter(|_| !self.is_answered(&id)).map(remark));
            }
            Incoming::PermissionResult { id, ok, message } => {
                let news = |settled| if ok { News::Settled(settled) } else { News::Refused(text::line(&message)) };
                return Ok(self.sent.remove(&id).map(news));
            }
            Incoming::Notification { id, origin, text } => {
                self.note(if origin == "reminder" { "Reminder" } else { "Message" }, &text);
                self.acknowledgements.push(Outgoing::Ack { id });
            }
            Incoming::Display { text } => self.note("Message", &text),
            Incoming::Haptic { pattern } => self.note("Buzz", &pattern),
            Incoming::Error { message } => bail!("the daemon refused us: {}", text::line(&message)),
            Incoming::Other { session, event } => self.stories.entry(session).or_default().hear(event),
        }
        Ok(None)
    }

    fn note(&mut self, label: &str, text: &str) {
        self.messages.push(format!("{label}: {text}"));
        self.messages.drain(..self.messages.len().saturating_sub(MOST_ITEMS));
    }

    pub fn session(&self, id: &str) -> Option<&Session> {
        self.sessions.iter().find(|session| session.id == id)
    }

    /// Safe to print.
    pub fn title(&self, id: &str) -> String {
        text::line(self.session(id).map_or(id, |session| &session.title))
    }

    pub fn card_mut(&mut self, id: &str) -> Option<&mut Card> {
        self.cards.iter_mut().find(|card| card.prompt.id == id)
    }

    pub fn awaits_result(&self) -> bool {
        !self.sent.is_empty()
    }

    fn is_answered(&self, id: &str) -> bool {
        self.sent.contains_key(id)
    }

    /// `None` if that prompt has ended, or has our answer already.
    pub fn answer(&mut self, id: &str, decision: Decision) -> Option<Outgoing> {
        let prompt = &self.cards.iter().find(|card| card.prompt.id == id && !self.is_answered(id))?.prompt;
        let report = report(prompt, &decision, &self.title(&prompt.session));
        self.sent.insert(id.into(), Settled { is_decided: !matches!(decision, Decision::Pass), report });
        Some(Outgoing::PermissionResponse { session: prompt.session.clone(), id: id.into(), decision })
    }

    pub fn follow_up(&mut self, session: &str, text: &str) -> Outgoing {
        self.follow_ups += 1;
        let id = self.follow_ups.to_string();
        self.stories.entry(session.into()).or_default().note_follow_up(&id, text);
        Outgoing::SendPrompt { session: session.into(), id, text: text.into() }
    }
}

fn report(prompt: &Prompt, decision: &Decision, title: &str) -> String {
    let mut about = match prompt.kind {
        Kind::Plan => text::clipped(&prompt.description.replace('\n', " "), LONGEST_REPORTED_PLAN),
        _ => prompt.description.clone(),
    };
    let (word, detail) = match decision {
        Decision::Allow { answers, .. } if prompt.kind == Kind::Question => {
            let answered = prompt.questions.iter().filter_map(|it| answers.get_key_value(&it.question));
            let pairs: Vec<_> = answered.map(|(question, picks)| format!("{question} {}", picks.join(", "))).collect();
            about = pairs.join("; ");
            ("answered", None)
        }
        Decision::Allow { mode, .. } if prompt.kind == Kind::Plan => ("approved", mode.clone()),
        Decision::Allow { .. } => ("allowed", None),
        Decision::AllowAlways => ("always allowed", Some(prompt.always.join(", "))),
        Decision::Deny { stop: true, .. } => ("denied and stopped", None),
        Decision::Deny { message, .. } => ("denied", message.clone()),
        Decision::Pass => ("left to the terminal", None),
    };
    let detail = detail.map(|detail| format!(" ({detail})")).unwrap_or_default();
    text::line(&format!("{word} [{title}] {}: {about}{detail}", prompt.label()))
}
