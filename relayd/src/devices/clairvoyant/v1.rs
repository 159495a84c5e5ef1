//! Protocol 1: the messages that the stock Rokid app knows.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Choice;
use clv_core::conversation::Say;
use clv_core::conversation::outbox::ItemKind;
use clv_core::present::accident::Timing;
use clv_core::present::pages::Screen;
use clv_core::present::text;
use clv_core::relay::{
    Button, CallOutcome, DeviceEvent, Entry, Numbered, PagedDevice, SessionId, SessionView, State, Status, TodoState,
    Update,
};

pub const PAGED_DEVICE: PagedDevice = PagedDevice { screen: Screen { columns: 32, lines: 3 }, timing: Timing::ROKID };
const LONGEST_LINE: usize = 200;
/// What the app can do, though it never says so.
pub const FEATURES: [&str; 2] = ["notifications", "display"];
/// No real session's id has a slash.
const MESSAGES_PAGE: &str = "clv/messages";

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Incoming {
    PermissionResponse { session: String, id: String, decision: Choice },
}

pub fn decode(text: &str) -> Option<DeviceEvent> {
    let Incoming::PermissionResponse { session, id, decision } = serde_json::from_str(text).ok()?;
    let button = match decision {
        Choice::Allow => Button::Allow,
        Choice::AllowAlways => Button::Always,
        Choice::Deny => Button::Deny,
        Choice::Pass => return None,
    };
    Some(DeviceEvent::Pressed { session, card: id, button })
}

#[derive(Default)]
pub struct V1 {
    /// The message in each session's open block, to which the app would join the next one.
    open_blocks: HashMap<SessionId, u64>,
    /// The sessions that the app has a page for.
    pages: Vec<SessionId>,
}

impl V1 {
    pub fn encode(&mut self, update: &Update) -> Vec<Value> {
        vec![match update {
            Update::Sessions(sessions) => {
                self.pages = sessions.iter().map(|session| session.id.clone()).collect();
                self.open_blocks.retain(|id, _| sessions.iter().any(|session| session.id == *id));
                let listed =
                    |it: &SessionView| json!({"id": it.id, "title": it.description.title, "state": state(&it.status)});
                json!({"type": "session_list", "sessions": sessions.iter().map(listed).collect::<Value>()})
            }
            Update::Status(session, status) => json!({"type": "status", "session": session, "state": state(status)}),
            Update::Entry(numbered) | Update::Recalled(numbered) => return self.entry(numbered),
            Update::Card(card) => json!({
                "type": "permission_request",
                "session": card.session,
                "id": card.id,
                // The app puts `tool` in front of a description that does not begin with it.
                "tool": card.text.split([' ', ':', '\n']).next(),
                "description": card.text,
                "canAlwaysAllow": card.offers_always,
            }),
            Update::CardGone { session, id } => json!({"type": "permission_cancel", "session": session, "id": id}),
            Update::Welcome { .. }
            | Update::Conditions(_)
            | Update::PushState { .. }
            | Update::Opened { .. }
            | Update::Closed { .. }
            | Update::Answered { .. } => {
                return Vec::new();
            }
        }]
    }

    /// A line on every page, as we cannot know which is in front. Never a card: a tap on that could be taken for an allow.
    pub fn show(&mut self, say: &Say) -> Vec<Value> {
        let (name, text) = match say {
            Say::Push { kind: ItemKind::Reminder, utterance, .. } => ("Reminder", &utterance.text),
            Say::Push { utterance, .. } => ("Message", &utterance.text),
            Say::Show { text, .. } => ("Message", text),
            _ => return Vec::new(),
        };
        let mut messages = Vec::new();
        if self.pages.is_empty() {
            self.pages.push(MESSAGES_PAGE.into());
            let page = json!({"id": MESSAGES_PAGE, "title": "Messages", "state": "idle"});
            messages.push(json!({"type": "session_list", "sessions": [page]}));
        }
        self.open_blocks.clear();
        let summary = text.replace('\n', " ");
        let line =
            |page| json!({"type": "tool_use", "session": page, "id": "message", "name": name, "summary": summary});
        messages.extend(self.pages.iter().map(line));
        messages
    }

    fn entry(&mut self, Numbered { seq, session, entry, .. }: &Numbered) -> Vec<Value> {
        let close_block = || json!({"type": "turn_done", "session": session});
        let delta = |text: &str| json!({"type": "assistant_delta", "session": session, "text": text});
        let call = |id: &str, name: &str, summary: &str| json!({"type": "tool_use", "session": session, "id": id, "name": name, "summary": summary});
        // A tool line is the only thing besides text that the app can draw.
        let line =
            |name: &str, summary: &str| call(&format!("line-{seq}"), name, &text::clipped(summary, LONGEST_LINE));
        let message = match entry {
            Entry::Text { message, text } => {
                let is_another =
                    self.open_blocks.insert(session.clone(), *message).is_some_and(|open| open != *message);
                return is_another.then(close_block).into_iter().chain([delta(text)]).collect();
            }
            Entry::CallEnd { outcome: CallOutcome::Done, .. } | Entry::Receipt { .. } | Entry::Tracking { .. } => {
                return Vec::new();
            }
            Entry::CallEnd { tool, reason: Some(reason), .. } => line("Denied", &format!("{tool}. {reason}")),
            Entry::CallEnd { tool, outcome, .. } => line(&format!("{outcome:?}"), tool),
            Entry::Call { id, tool, summary, .. } => call(id, tool, summary),
            Entry::User { text, .. } => line("You", &text.replace('\n', " ")),
            Entry::Todos(todos) if todos.is_empty() => return Vec::new(),
            Entry::Todos(todos) => {
                let done = todos.iter().filter(|todo| todo.state == TodoState::Completed).count();
                let first_in = |state| todos.iter().find(|todo| todo.state == state);
                let next = first_in(TodoState::InProgress).or(first_in(TodoState::Pending));
                line("To do", &format!("{done}/{} {}", todos.len(), next.map_or("done", |todo| &todo.text)))
            }
            Entry::Failure { text, .. } => line("Error", text),
            Entry::Note(note) => line("Note", note.text()),
            Entry::TurnEnd { .. } => close_block(),
        };
        self.open_blocks.remove(session);
        vec![message]
    }
}

fn state(status: &Status) -> &'static str {
    if status.state == State::Idle { "idle" } else { "running" }
}
