//! The Rokid app's side of the protocol: what it would show, and what its buttons send. No I/O.
//!
//! Text is kept as it arrived; whoever prints it makes it safe.

use std::collections::VecDeque;
use std::time::Instant;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::cli::try_device::auto::Settled;
use crate::cli::try_device::by_hand::READING_TIME;
use clv_core::present::text;
use clv_core::relay::WAITING_FOR_QUIET;

const KEPT_ENTRIES: usize = 100;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Incoming {
    Ready,
    SessionList {
        sessions: Vec<Session>,
    },
    Status {
        session: String,
        state: String,
    },
    ToolUse {
        session: String,
        name: String,
        summary: String,
    },
    PermissionRequest(Card),
    PermissionCancel {
        id: String,
    },
    Error {
        message: String,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Outgoing {
    PermissionResponse { session: String, id: String, decision: Decision },
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    AllowAlways,
    Deny,
}

#[derive(Deserialize)]
pub struct Session {
    pub id: String,
    pub title: String,
    pub state: String,
    /// Tool calls and our answers, oldest first.
    #[serde(skip)]
    pub entries: VecDeque<Entry>,
}

pub enum Entry {
    Tool { name: String, summary: String },
    Answer(&'static str),
}

#[derive(Deserialize)]
pub struct Card {
    pub session: String,
    id: String,
    pub description: String,
    #[serde(default, rename = "canAlwaysAllow")]
    pub offers_always: bool,
    #[serde(skip, default = "Instant::now")]
    arrived: Instant,
    /// What we sent, until the daemon takes the card down or replaces it.
    #[serde(skip)]
    pub sent: Option<Decision>,
    /// The pages that we turned to get here.
    #[serde(skip)]
    earlier_pages: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Prompt,
    /// Follows "always" where the rule did not fit. An allow confirms it, and a deny goes back.
    Rule,
    /// As a rule, but only "always" confirms it.
    Mode,
    /// A question too long to share a card with its options, which follow.
    Question,
    /// One of a question's options. An allow picks it, and a deny moves on.
    Choice,
    /// It can be denied, but an allow only dismisses it.
    TooLong,
    /// Any answer only dismisses it.
    Notice,
}

impl Card {
    /// The protocol has no field for this. A prompt starts with its tool's name, so it cannot pass for the others.
    pub fn kind(&self) -> Kind {
        match self.description.replace('\n', " ") {
            words if words.starts_with("Prompt too long") || words.starts_with("Edit too long") => Kind::TooLong,
            words if words.starts_with("Hold to grant") => Kind::Mode,
            words if words.starts_with("Claude needs the terminal") => Kind::Notice,
            words if words.starts_with("Always allow") => Kind::Rule,
            words if matches!(words.split([' ', ':']).next(), Some("Question")) => Kind::Question,
            words if matches!(words.split([' ', ':']).next(), Some("Pick")) => Kind::Choice,
            _ => Kind::Prompt,
        }
    }

    /// Whether it belongs to a question, even one that is too long to show.
    pub fn is_question(&self) -> bool {
        match self.kind() {
            Kind::TooLong => self.description.lines().last().is_some_and(|about| about.starts_with("Question")),
            kind => matches!(kind, Kind::Question | Kind::Choice),
        }
    }

    pub fn answerable_at(&self) -> Instant {
        self.arrived + READING_TIME
    }

    pub fn answer(&mut self, decision: Decision) -> Outgoing {
        self.sent = Some(decision);
        Outgoing::PermissionResponse { session: self.session.clone(), id: self.id.clone(), decision }
    }
}

#[derive(Default)]
pub struct Glasses {
    pub is_ready: bool,
    pub sessions: Vec<Session>,
    pub card: Option<Card>,
    /// The id of the session in view.
    in_view: String,
}

impl Glasses {
    pub fn receive(&mut self, message: Incoming) -> Result<Option<Settled>> {
        match message {
            Incoming::Ready => self.is_ready = true,
            Incoming::SessionList { sessions } => self.relist(sessions),
            Incoming::Status { session, state } => {
                if let Some(session) = self.session_mut(&session) {
                    session.state = state;
                }
            }
            Incoming::ToolUse { session, name, summary } => self.record(&session, Entry::Tool { name, summary }),
            Incoming::PermissionRequest(card) => self.show(card),
            Incoming::PermissionCancel { id } => {
                return Ok(self.card.take_if(|card| card.id == id).and_then(|card| self.settle(card)));
            }
            Incoming::Error { message } => bail!("the daemon refused us: {}", text::line(&message)),
            Incoming::Unknown => {}
        }
        Ok(None)
    }

    /// The position of the session in view: the card's, as on the glasses, or else the one last chosen.
    pub fn front(&self) -> usize {
        self.sessions.iter().position(|session| session.id == self.in_view).unwrap_or(0)
    }

    /// A card holds the view, so that it is never read under another session's name.
    pub fn turn_to_next(&mut self, backwards: bool) {
        let count = self.sessions.len();
        if count > 0 && self.card.is_none() {
            let step = if backwards { count - 1 } else { 1 };
            self.in_view = self.sessions[(self.front() + step) % count].id.clone();
        }
    }

    /// Safe to print.
    pub fn title(&self, id: &str) -> String {
        text::line(self.sessions.iter().find(|session| session.id == id).map_or(id, |session| &session.title))
    }

    fn relist(&mut self, mut sessions: Vec<Session>) {
        for session in &mut sessions {
            session.entries = self.session_mut(&session.id).map(|old| old.entries.split_off(0)).unwrap_or_default();
        }
        self.card.take_if(|card| sessions.iter().all(|session| session.id != card.session));
        self.sessions = sessions;
    }

    fn show(&mut self, mut card: Card) {
        if card.description == WAITING_FOR_QUIET {
            return;
        }
        if let Some(previous) = self.card.take() {
            card.earlier_pages = previous.earlier_pages;
            card.earlier_pages.extend((previous.id != card.id).then_some(previous.description));
        }
        self.in_view = card.session.clone();
        self.card = Some(card);
    }

    fn settle(&mut self, card: Card) -> Option<Settled> {
        let decision = match (card.kind(), card.sent?) {
            (Kind::Choice, Decision::Allow) => Some(Decision::Allow),
            (Kind::Rule, Decision::Allow) => Some(Decision::AllowAlways),
            (Kind::Prompt | Kind::Rule | Kind::Mode, sent) | (Kind::TooLong, sent @ Decision::Deny) => Some(sent),
            _ => None,
        };
        let word = match decision {
            Some(_) if card.kind() == Kind::Choice => "picked",
            // Whether an earlier option was picked, only the daemon knows.
            None if card.kind() == Kind::Choice => "passed over",
            Some(Decision::Deny) => "denied",
            Some(Decision::AllowAlways) => "always allowed",
            Some(Decision::Allow) if card.offers_always => "allowed once",
            Some(Decision::Allow) => "allowed",
            None => "left to the terminal",
        };
        self.record(&card.session, Entry::Answer(word));
        let pages = card.earlier_pages.iter().chain([&card.description]);
        let words = pages.map(|page| text::exact(page).replace(['\n', '\t'], " ")).collect::<Vec<_>>().join(" ");
        Some(Settled {
            is_decided: decision.is_some(),
            report: format!("{word} [{}] {words}", self.title(&card.session)),
        })
    }

    fn record(&mut self, session: &str, entry: Entry) {
        if let Some(Session { entries, .. }) = self.session_mut(session) {
            if entries.len() == KEPT_ENTRIES {
                entries.pop_front();
            }
            entries.push_back(entry);
        }
    }

    fn session_mut(&mut self, id: &str) -> Option<&mut Session> {
        self.sessions.iter_mut().find(|session| session.id == id)
    }
}
