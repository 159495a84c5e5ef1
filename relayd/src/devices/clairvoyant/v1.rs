//! Protocol 1: the messages that the unmodified Rokid app knows.

use std::collections::HashMap;

use clv_core::conversation::Say;
use clv_core::conversation::outbox::ItemKind;
use clv_core::present::accidental_input::Timing;
use clv_core::present::pages::Screen;
use clv_core::present::text;
use clv_core::protocol::v1::{ServerMessage, SessionInfo};
use clv_core::protocol::{ClientMessage, Decision, Feature};
use clv_core::relay::{
    Button, CallOutcome, DeviceEvent, Entry, Numbered, PagedDevice, SessionId, SessionStatus, SessionView, State,
    TodoState, Update,
};

use crate::devices::link::Link;

pub const PAGED_DEVICE: PagedDevice = PagedDevice { screen: Screen { columns: 32, lines: 3 }, timing: Timing::ROKID };
const LONGEST_LINE: usize = 200;
/// What the app can do, though it never says so.
pub const FEATURES: [Feature; 2] = [Feature::Notifications, Feature::Display];
/// No real session's id has a slash.
const MESSAGES_PAGE: &str = "clv/messages";

pub fn hear(text: &str, link: &Link) {
    let Ok(ClientMessage::PermissionResponse { session, id, answer }) = serde_json::from_str(text) else { return };
    let button = match answer.decision {
        Decision::Allow => Button::Allow,
        Decision::AllowAlways => Button::Always,
        Decision::Deny => Button::Deny,
        Decision::Pass => return,
    };
    link.tell(DeviceEvent::Pressed { session, card: id, button });
}

#[derive(Default)]
pub struct V1 {
    /// The message in each session's open block, to which the app would join the next one.
    open_blocks: HashMap<SessionId, u64>,
    /// The sessions that the app has a page for.
    pages: Vec<SessionId>,
}

impl V1 {
    pub fn encode(&mut self, update: &Update) -> Vec<ServerMessage> {
        vec![match update {
            Update::Sessions(sessions) => {
                self.pages = sessions.iter().map(|session| session.id.clone()).collect();
                self.open_blocks.retain(|id, _| sessions.iter().any(|session| session.id == *id));
                let listed = |it: &SessionView| SessionInfo {
                    id: it.id.to_string(),
                    title: it.description.title.clone(),
                    state: state(&it.status),
                };
                ServerMessage::SessionList { sessions: sessions.iter().map(listed).collect() }
            }
            Update::Status(session, status) => {
                ServerMessage::Status { session: session.to_string(), state: state(status) }
            }
            Update::Entry(numbered) | Update::Recalled(numbered) => return self.entry(numbered),
            Update::Card(card) => ServerMessage::PermissionRequest {
                session: card.session.to_string(),
                id: card.id.to_string(),
                // The app puts `tool` in front of a description that does not begin with it.
                tool: card.text.split([' ', ':', '\n']).next().unwrap_or_default().into(),
                description: card.text.clone(),
                can_always_allow: card.offers_always,
            },
            Update::CardGone { session, id } => {
                ServerMessage::PermissionCancel { session: session.to_string(), id: id.to_string() }
            }
            // The relay sends the others only to devices that get prompts whole.
            _ => return Vec::new(),
        }]
    }

    /// A line on every page, as we cannot know which is in front. Never a card: a tap on that could be taken for an allow.
    pub fn show(&mut self, say: &Say) -> Vec<ServerMessage> {
        let (name, text) = match say {
            Say::Push { kind: ItemKind::Reminder, utterance, .. } => ("Reminder", &utterance.text),
            Say::Push { utterance, .. } => ("Message", &utterance.text),
            Say::Show { text, .. } => ("Message", text),
            _ => return Vec::new(),
        };
        let mut messages = Vec::new();
        if self.pages.is_empty() {
            self.pages.push(MESSAGES_PAGE.into());
            let page = SessionInfo { id: MESSAGES_PAGE.into(), title: "Messages".into(), state: "idle".into() };
            messages.push(ServerMessage::SessionList { sessions: vec![page] });
        }
        self.open_blocks.clear();
        let summary = text.replace('\n', " ");
        messages.extend(self.pages.iter().map(|page| tool_line(page, "message", name, &summary)));
        messages
    }

    fn entry(&mut self, Numbered { seq, session, entry, .. }: &Numbered) -> Vec<ServerMessage> {
        let close_block = || ServerMessage::TurnDone { session: session.to_string() };
        // A tool line is the only thing besides text that the app can draw.
        let line = |name: &str, summary: &str| {
            tool_line(session, &format!("line-{seq}"), name, &text::clipped(summary, LONGEST_LINE))
        };
        let message = match entry {
            Entry::Text { message, text } => {
                let is_another =
                    self.open_blocks.insert(session.clone(), *message).is_some_and(|open| open != *message);
                let delta = ServerMessage::AssistantDelta { session: session.to_string(), text: text.clone() };
                return if is_another { vec![close_block(), delta] } else { vec![delta] };
            }
            Entry::CallEnd { outcome: CallOutcome::Done, .. } | Entry::Receipt { .. } | Entry::Tracking { .. } => {
                return Vec::new();
            }
            Entry::CallEnd { tool, reason: Some(reason), .. } => line("Denied", &format!("{tool}. {reason}")),
            Entry::CallEnd { tool, outcome, .. } => line(&format!("{outcome:?}"), tool),
            Entry::Call { id, tool, summary, .. } => tool_line(session, id, tool, summary),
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

fn tool_line(session: &str, id: &str, name: &str, summary: &str) -> ServerMessage {
    ServerMessage::ToolUse { session: session.into(), id: id.into(), name: name.into(), summary: summary.into() }
}

fn state(status: &SessionStatus) -> String {
    if status.state == State::Idle { "idle".into() } else { "running".into() }
}
