//! Protocol 2.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::features::Features;
use super::{Choice, error, request, voice};
use crate::devices::{Hub, Identity, without_nulls};
use clv_core::present::text::clipped;
use clv_core::relay::{
    Answer, Delivery, DeviceEvent, Entry, Numbered, Outcome, PushRequest, SessionView, Subscription, Update,
};

const LONGEST_COMPLAINT: usize = 300;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Incoming {
    PermissionResponse {
        session: String,
        id: String,
        decision: Choice,
        message: Option<String>,
        stop: Option<bool>,
        answers: Option<BTreeMap<String, OneOrMore>>,
        mode: Option<String>,
        values: Option<Map<String, Value>>,
    },
    PermissionActivity {
        id: String,
    },
    SendPrompt {
        session: String,
        id: String,
        text: String,
    },
    Visibility {
        visible: bool,
    },
    PushQuery,
    PushSubscribe(Subscription),
    PushUnsubscribe,
    Ack {
        id: String,
    },
    PhotoError {
        request: String,
        message: Option<String>,
    },
    /// For pages, which cannot send a WebSocket's own.
    Ping,
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an answer must be a string or a list of strings")]
enum OneOrMore {
    One(String),
    More(Vec<String>),
}

/// The error is a reply that needs no relay.
pub fn decode(text: &str, features: &mut Features<impl Hub>) -> Result<Option<DeviceEvent>, String> {
    // The parser quotes what it did not expect.
    let complaint = |cause: serde_json::Error| error("bad_message", &clipped(&cause.to_string(), LONGEST_COMPLAINT));
    Ok(Some(match serde_json::from_str(text).map_err(complaint)? {
        Incoming::PermissionResponse { session, id, decision, message, stop, answers, mode, values } => {
            let listed = |(question, choices)| match choices {
                OneOrMore::One(choice) => (question, vec![choice]),
                OneOrMore::More(choices) => (question, choices),
            };
            let answer = match decision {
                Choice::Allow => Answer::Allow {
                    answers: answers.into_iter().flatten().map(listed).collect(),
                    mode,
                    values: values.into_iter().flatten().collect(),
                },
                Choice::AllowAlways => Answer::Always,
                Choice::Deny => Answer::Deny { message, stop: stop.unwrap_or(false) },
                Choice::Pass => Answer::Pass,
            };
            DeviceEvent::Answered { session, prompt: id, answer }
        }
        Incoming::PermissionActivity { id } => DeviceEvent::WorkingOn { prompt: id },
        Incoming::SendPrompt { session, id, text } => DeviceEvent::FollowUp { session, id, text },
        Incoming::Visibility { visible } => DeviceEvent::InView(visible),
        Incoming::PushQuery => DeviceEvent::Push(PushRequest::Query),
        Incoming::PushSubscribe(subscription) => DeviceEvent::Push(PushRequest::Subscribe(subscription)),
        Incoming::PushUnsubscribe => DeviceEvent::Push(PushRequest::Unsubscribe),
        Incoming::Ack { id } => {
            features.acknowledge(&id);
            return Ok(None);
        }
        Incoming::PhotoError { request, message } => {
            features.refuse_photo(request, message.as_deref());
            return Ok(None);
        }
        Incoming::Ping => return Err(json!({"type": "pong"}).to_string()),
        Incoming::Unknown => return Ok(None),
    }))
}

pub fn encode(update: &Update, hub: &impl Hub, device: &Identity) -> Option<String> {
    let message = match update {
        Update::Welcome { resumed, prompts } => json!({
            "type": "ready",
            "protocol": 2,
            "version": env!("CARGO_PKG_VERSION"),
            "device": device.name,
            "run": hub.run_id(),
            "resumed": resumed,
            "prompts": prompts,
            "voice": voice::features(hub.voice()),
        }),
        Update::Sessions(sessions) => {
            json!({"type": "session_list", "sessions": sessions.iter().map(listed).collect::<Value>()})
        }
        Update::Status(session, status) => {
            json!({"type": "status", "session": session, "state": status.state.name(), "notice": status.notice, "background": non_empty(&status.background)})
        }
        Update::Conditions(conditions) => {
            json!({"type": "daemon_state", "paused": conditions.paused, "canAlert": conditions.can_alert, "problems": non_empty(&conditions.problems)})
        }
        Update::Entry(numbered) | Update::Recalled(numbered) => event(numbered),
        Update::Opened { prompt, at } => request::encode(&*prompt.upgrade()?, at.elapsed()),
        Update::Closed { session, prompt, outcome } => {
            let (outcome, by) = match outcome {
                Outcome::Decided(decision, device) if decision.is_denial() => ("denied", hub.name_of(device)),
                Outcome::Decided(_, device) => ("allowed", hub.name_of(device)),
                Outcome::Elsewhere => ("elsewhere", None),
                Outcome::Terminal => ("terminal", None),
                Outcome::Overruled => ("overruled", None),
            };
            json!({"type": "permission_cancel", "session": session, "id": prompt, "outcome": outcome, "by": by})
        }
        Update::Answered { session, prompt, refusal } => {
            json!({"type": "permission_result", "session": session, "id": prompt, "ok": refusal.is_none(), "message": refusal})
        }
        Update::PushState { key, subscribed, refusal } => {
            json!({"type": "push_state", "key": key, "subscribed": subscribed, "message": refusal})
        }
        Update::Card(_) | Update::CardGone { .. } => return None,
    };
    serde_json::to_string(&without_nulls(message)).ok()
}

fn non_empty<T>(list: &[T]) -> Option<&[T]> {
    Some(list).filter(|list| !list.is_empty())
}

fn listed(SessionView { id, description, status, .. }: &SessionView) -> Value {
    without_nulls(json!({
        "id": id,
        "title": description.title,
        "project": description.project,
        "host": description.host,
        "state": status.state.name(),
        "notice": status.notice,
        "background": non_empty(&status.background),
        "canSend": description.takes_follow_ups,
    }))
}

fn event(Numbered { seq, session, entry, .. }: &Numbered) -> Value {
    let (kind, fields) = match entry {
        Entry::User { message, text } => ("user_message", json!({"message": message, "text": text})),
        Entry::Text { message, text } => ("assistant_delta", json!({"message": message, "text": text})),
        Entry::Call { id, tool, summary, agent } => {
            ("tool_use", json!({"id": id, "name": tool, "summary": summary, "agent": agent}))
        }
        Entry::CallEnd { id, outcome, reason, .. } => {
            ("tool_result", json!({"id": id, "outcome": outcome, "reason": reason}))
        }
        Entry::Todos(todos) => ("todo_list", json!({"items": todos})),
        Entry::Failure { kind, text } => ("api_error", json!({"kind": kind, "text": text})),
        Entry::TurnEnd { interrupted } => ("turn_done", json!({"interrupted": interrupted})),
        Entry::Note(note) => ("note", request::merged(json!(note), json!({"text": note.text()}))),
        Entry::Receipt { id, receipt, .. } => {
            let ok = receipt.status == Delivery::Delivered;
            ("send_result", json!({"id": id, "ok": ok, "status": receipt.status, "message": receipt.message}))
        }
        Entry::Tracking { id, tracking, .. } => {
            ("send_status", json!({"id": id, "state": tracking.state, "message": tracking.message}))
        }
    };
    request::merged(json!({"type": kind, "seq": seq, "session": session}), fields)
}
