//! The Rokid app's side of the protocol: what it would show, and what its buttons send.
//!
//! Text is kept as it arrived; whoever prints it makes it safe.

use std::collections::{HashMap, VecDeque};
use std::time::Instant;

use anstyle::Style;
use anyhow::{Result, bail};
use crossterm::event::KeyCode;

use super::card::Card;
use crate::cli::output::DIM;
use crate::cli::try_device::device::{Device, Need, News, READING_TIME, TOO_QUICK};
use crate::cli::try_device::terminal::Input;
use clv_core::present::text;
use clv_core::protocol::v1::{ServerMessage, SessionInfo};
use clv_core::protocol::{ClientMessage, Decision};
use clv_core::relay::WAITING_FOR_QUIET;

pub const MOST_ENTRIES: usize = 10;

#[derive(Default)]
pub struct Glasses {
    pub sessions: Vec<SessionInfo>,
    /// Each session's last tool calls and our answers, oldest first.
    pub histories: HashMap<String, VecDeque<(Style, String)>>,
    pub card: Option<Card>,
    pub remark: &'static str,
    /// The id of the session in view: the card's, as on the glasses, or else the one last chosen.
    in_view: String,
    pub fits_terminal: bool,
    has_quit: bool,
    outgoing: Vec<ClientMessage>,
}

impl Device for Glasses {
    type Incoming = ServerMessage;
    const SHOWS_ONE_CARD: bool = true;

    fn receive(&mut self, message: ServerMessage) -> Result<Option<News>> {
        self.remark = "";
        match message {
            ServerMessage::SessionList { sessions } => {
                let is_listed = |id: &str| sessions.iter().any(|session| session.id == id);
                self.histories.retain(|id, _| is_listed(id));
                self.card.take_if(|card| !is_listed(&card.session));
                self.sessions = sessions;
            }
            ServerMessage::Status { session, state } => {
                if let Some(listed) = self.sessions.iter_mut().find(|it| it.id == session) {
                    listed.state = state;
                }
            }
            ServerMessage::ToolUse { session, name, summary, .. } => {
                self.record(session, Style::new(), format!("• {name} · {summary}"))
            }
            ServerMessage::PermissionRequest { description, .. } if description == WAITING_FOR_QUIET => {}
            ServerMessage::PermissionRequest { session, id, description, can_always_allow, .. } => {
                let mut earlier_pages = Vec::new();
                if let Some(previous) = self.card.take() {
                    earlier_pages = previous.earlier_pages;
                    earlier_pages.extend((previous.id != id).then_some(previous.description));
                }
                let answerable_at = Instant::now() + READING_TIME;
                self.in_view = session.clone();
                let card =
                    Card { session, id, description, can_always_allow, answerable_at, sent: None, earlier_pages };
                return Ok(Some(News::Waiting(card.session.clone(), self.card.insert(card).need())));
            }
            ServerMessage::PermissionCancel { id, .. } => return Ok(self.close_card(&id)),
            ServerMessage::Error { message, .. } => bail!("the daemon refused us: {}", text::line(&message)),
            _ => {}
        }
        Ok(None)
    }

    fn take_outgoing(&mut self) -> Vec<ClientMessage> {
        std::mem::take(&mut self.outgoing)
    }

    fn sessions(&self) -> Vec<(&str, &str)> {
        self.sessions.iter().map(|it| (&*it.id, &*it.title)).collect()
    }

    fn answer_next(&mut self, decision: Decision, is_ours: impl Fn(&str) -> bool, now: Instant) -> Option<Instant> {
        let card = self.card.as_ref().filter(|it| matches!(it.need(), Need::Decision) && is_ours(&it.session))?;
        if now < card.answerable_at {
            return Some(card.answerable_at);
        }
        self.answer(decision, now);
        None
    }

    fn press(&mut self, input: Input, now: Instant) {
        let Input::Key(key) = input else { return };
        self.remark = "";
        match key {
            KeyCode::Char('q' | 'Q') | KeyCode::Esc => self.has_quit = true,
            _ if !self.fits_terminal => {}
            KeyCode::Char('y' | 'Y') => self.answer(Decision::Allow, now),
            KeyCode::Char('a' | 'A') => self.answer(Decision::AllowAlways, now),
            KeyCode::Char('n' | 'N') => self.answer(Decision::Deny, now),
            // A card holds the view, so that it is never read under another session's name.
            _ if self.card.is_some() || self.sessions.is_empty() => {}
            KeyCode::Tab | KeyCode::Right => self.turn(1),
            KeyCode::BackTab | KeyCode::Left => self.turn(self.sessions.len() - 1),
            _ => {}
        }
    }

    fn has_quit(&self) -> bool {
        self.has_quit
    }
}

impl Glasses {
    /// The position of the session in view.
    pub fn front(&self) -> usize {
        self.sessions.iter().position(|session| session.id == self.in_view).unwrap_or(0)
    }

    fn turn(&mut self, steps: usize) {
        self.in_view = self.sessions[(self.front() + steps) % self.sessions.len()].id.clone();
    }

    fn answer(&mut self, decision: Decision, now: Instant) {
        match self.card.as_mut().filter(|card| card.sent.is_none()) {
            None => self.remark = "Nothing to answer.",
            Some(card) if now < card.answerable_at => self.remark = TOO_QUICK,
            Some(card) if decision == Decision::AllowAlways && !card.can_always_allow => {
                self.remark = "This card has no \"always\"."
            }
            Some(card) => {
                card.sent = Some(decision);
                let (session, id) = (card.session.clone(), card.id.clone());
                self.outgoing.push(ClientMessage::PermissionResponse { session, id, answer: decision.into() });
            }
        }
    }

    fn close_card(&mut self, id: &str) -> Option<News> {
        let mut card = self.card.take_if(|card| card.id == id)?;
        let (word, is_decided) = card.outcome()?;
        card.earlier_pages.push(card.description);
        let pages = text::exact(&card.earlier_pages.join(" ")).replace(['\n', '\t'], " ");
        let title = self.sessions.iter().find(|it| it.id == card.session).map_or(&card.session, |it| &it.title);
        let report = format!("{word} [{}] {pages}", text::line(title));
        self.record(card.session, DIM, format!("  └ {word}"));
        Some(News::Settled { is_decided, report })
    }

    fn record(&mut self, session: String, style: Style, line: String) {
        let history = self.histories.entry(session).or_default();
        if history.len() == MOST_ENTRIES {
            history.pop_front();
        }
        history.push_back((style, line));
    }
}
