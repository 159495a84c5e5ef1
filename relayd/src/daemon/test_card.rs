//! A prompt of our own, with which the user tests the way to a device and back. Its answer does nothing.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::Daemon;
use crate::control::TestAnswer;
use crate::devices::Hub;
use crate::host::random::random_token;
use clv_core::present::{Action, Argument, Ask, ToolCall};
use clv_core::relay::{Asker, Description, Dialog, Event, Outcome, Prompt, SessionEvent, SessionId};

const SESSION_NAME: &str = "Clairvoyant test";
const TOOL: &str = "Test";

/// The test sessions, each with the answer to its card.
pub type Answers = HashMap<SessionId, TestAnswer>;

/// Its session ends when this is dropped.
pub struct TestCard {
    daemon: &'static Daemon,
    session: SessionId,
}

impl TestCard {
    pub fn show(daemon: &'static Daemon) -> Result<Self> {
        ensure!(!daemon.gate.borrow().privacy.is_paused, "no card reaches a device while paused; run `clv resume`");
        let session: SessionId = format!("test-{}", random_token()).into();
        daemon.test_cards.borrow_mut().insert(session.clone(), TestAnswer::Awaited);
        let card = Self { daemon, session: session.clone() };
        let description = Description::new(crate::agents::ALL[0].names, SESSION_NAME, SESSION_NAME);
        daemon.feed(Event::Session(session.clone(), SessionEvent::Described(description)));
        daemon.feed(Event::Asked(Box::new(prompt(session.clone()))));
        let is_held = daemon.relay.borrow().prompts().any(|(prompt, _)| prompt.session == session);
        ensure!(is_held, "no device is paired; `clv pair NAME` adds one");
        Ok(card)
    }

    pub fn answer(&self) -> TestAnswer {
        self.daemon.test_cards.borrow().get(&self.session).cloned().unwrap_or(TestAnswer::Withdrawn)
    }
}

impl Drop for TestCard {
    fn drop(&mut self) {
        self.daemon.end_test_session(&self.session);
    }
}

impl Daemon {
    pub(super) fn is_test_card(&self, prompt: &Prompt) -> bool {
        self.test_cards.borrow().contains_key(&prompt.session)
    }

    /// In place of a line in the history.
    pub(super) fn note_test_answer(&'static self, prompt: &Prompt, outcome: &Outcome) {
        let answer = match outcome {
            Outcome::Decided(decision, device) => {
                TestAnswer::Given { allowed: !decision.is_denial(), device: self.name_of(device) }
            }
            _ => TestAnswer::Withdrawn,
        };
        self.test_cards.borrow_mut().insert(prompt.session.clone(), answer);
    }

    pub(super) fn end_test_sessions(&'static self) {
        let sessions: Vec<_> = self.test_cards.borrow().keys().cloned().collect();
        sessions.iter().for_each(|session| self.end_test_session(session));
    }

    fn end_test_session(&'static self, session: &SessionId) {
        self.feed(Event::Session(session.clone(), SessionEvent::Ended));
        self.test_cards.borrow_mut().remove(session);
    }
}

/// A permission, as every kind of device can answer one, and short enough for one page on the smallest.
fn prompt(session: SessionId) -> Prompt {
    let note = Argument { name: "note".into(), value: "either answer runs nothing".into() };
    let call =
        ToolCall { tool: TOOL.into(), action: Action::Other, arguments: vec![note], reason: None, warning: None };
    Prompt {
        id: random_token().into(),
        session,
        host: None,
        asker: Asker::default(),
        input: call.arguments.iter().map(|it| (it.name.clone(), it.value.clone().into())).collect(),
        ask: Ask::Permission { call, always: Vec::new() },
        // No terminal has this dialog, so none is said to need the user once the card has gone.
        dialog: Dialog::Absent,
        agent_name: None,
        task: None,
        time_limit: None,
        tool: TOOL.into(),
        size: 0,
    }
}
