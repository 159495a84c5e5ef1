//! A prompt of our own, with which the user tests the way to a device and back. Its answer does nothing.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{Result, ensure};
use clv_core::present::{Action, Argument, Ask, ToolCall};
use clv_core::relay::{Asker, Description, Dialog, Event, Outcome, Prompt, SessionEvent, SessionId};
use serde::{Deserialize, Serialize};

use super::access::Access;
use super::context::keep;
use super::dispatcher::Dispatcher;
use super::privacy::PrivacyJudge;
use crate::agents;
use crate::host::random::random_token;

const SESSION_NAME: &str = "Clairvoyant test";
const TOOL: &str = "Test";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestAnswer {
    Awaited,
    Given {
        allowed: bool,
        device: Option<String>,
    },
    /// A device left it to the terminal, or the last one was revoked.
    Withdrawn,
}

pub struct TestCards {
    dispatcher: &'static Dispatcher,
    access: &'static Access,
    privacy: &'static PrivacyJudge,
    /// The test sessions, each with the answer to its card.
    answers: RefCell<HashMap<SessionId, TestAnswer>>,
}

/// Its session ends when this is dropped.
pub struct TestCard {
    cards: &'static TestCards,
    session: SessionId,
}

impl TestCard {
    pub fn answer(&self) -> TestAnswer {
        self.cards.answers.borrow().get(&self.session).cloned().unwrap_or(TestAnswer::Withdrawn)
    }
}

impl Drop for TestCard {
    fn drop(&mut self) {
        self.cards.dispatcher.feed(Event::Session(self.session.clone(), SessionEvent::Ended));
        self.cards.answers.borrow_mut().remove(&self.session);
    }
}

impl TestCards {
    pub fn new(
        dispatcher: &'static Dispatcher,
        access: &'static Access,
        privacy: &'static PrivacyJudge,
    ) -> &'static Self {
        keep(Self { dispatcher, access, privacy, answers: RefCell::default() })
    }

    pub fn show(&'static self) -> Result<TestCard> {
        ensure!(!self.privacy.is_paused(), "no card reaches a device while paused; run `clv resume`");
        let session: SessionId = format!("test-{}", random_token()).into();
        self.answers.borrow_mut().insert(session.clone(), TestAnswer::Awaited);
        let card = TestCard { cards: self, session: session.clone() };
        let description = Description::new(agents::names().unspecified_names(), SESSION_NAME, SESSION_NAME);
        self.dispatcher.feed(Event::Session(session.clone(), SessionEvent::Described(description)));
        self.dispatcher.feed(Event::Asked(Box::new(prompt(session.clone()))));
        let is_held = self.dispatcher.relay().prompts().any(|(prompt, _)| prompt.session == session);
        ensure!(is_held, "no device is paired; `clv pair` adds one");
        Ok(card)
    }

    /// Says whether the prompt was a test card, which leaves no line in the history.
    pub fn take_outcome(&self, prompt: &Prompt, outcome: &Outcome) -> bool {
        let mut answers = self.answers.borrow_mut();
        let Some(answer) = answers.get_mut(&prompt.session) else { return false };
        *answer = match outcome {
            Outcome::Decided(decision, device) => {
                TestAnswer::Given { allowed: !decision.is_denial(), device: self.access.name_of(device) }
            }
            _ => TestAnswer::Withdrawn,
        };
        true
    }

    pub fn end_all(&self) {
        let ended = self.answers.borrow().keys().map(|id| Event::Session(id.clone(), SessionEvent::Ended)).collect();
        self.dispatcher.feed_all(ended);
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
