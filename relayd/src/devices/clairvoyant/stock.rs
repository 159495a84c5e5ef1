//! The messages that the stock Rokid app knows.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::present::pages::Screen;
use crate::relay::{Button, DeviceEvent, Entry, SessionView, State, Update};

pub const SCREEN: Screen = Screen { columns: 32, lines: 3 };

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Incoming {
    PermissionResponse { session: String, id: String, decision: Choice },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Choice {
    Allow,
    AllowAlways,
    Deny,
}

pub fn decode(text: &str) -> Option<DeviceEvent> {
    let Incoming::PermissionResponse { session, id, decision } = serde_json::from_str(text).ok()?;
    let button = match decision {
        Choice::Allow => Button::Allow,
        Choice::AllowAlways => Button::Always,
        Choice::Deny => Button::Deny,
    };
    Some(DeviceEvent::Pressed { session, card: id, button })
}

pub fn encode(update: &Update) -> Value {
    match update {
        Update::Sessions(sessions) => {
            let listed = |it: &SessionView| json!({"id": it.id, "title": it.title, "state": state(it.state)});
            json!({"type": "session_list", "sessions": sessions.iter().map(listed).collect::<Value>()})
        }
        Update::State(session, now) => json!({"type": "status", "session": session, "state": state(*now)}),
        Update::Entry(session, entry) => match &**entry {
            Entry::Call { id, tool, summary } => {
                json!({"type": "tool_use", "session": session, "id": id, "name": tool, "summary": summary})
            }
            Entry::TurnEnd => json!({"type": "turn_done", "session": session}),
        },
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
    }
}

fn state(state: State) -> &'static str {
    if state == State::Idle { "idle" } else { "running" }
}
