//! What the conversation says, as frames.

use serde_json::{Value, json};

use crate::devices::without_nulls;
use clv_core::conversation::Say;
use clv_core::conversation::outbox::ItemKind;
use clv_core::present::text;

const LONGEST_DETAIL: usize = 200;

/// Without `"tts": false` the Ray-Ban bridge would wait in silence for audio from us.
pub fn plain_response(text: &str) -> Value {
    json!({"type": "response", "text": text, "tts": false})
}

/// What ties an `audio` frame to its text.
pub fn reference(say: &Say) -> Option<&str> {
    match say {
        Say::Reply { turn: id, .. } | Say::Push { id, .. } => Some(id),
        Say::Card { id, .. } => Some(id),
        _ => None,
    }
}

pub fn version_0(say: &Say) -> Option<Value> {
    match say {
        Say::Reply { utterance, .. } | Say::Push { utterance, .. } => Some(plain_response(&utterance.text)),
        Say::TakePhoto { .. } => Some(json!({"type": "capture_photo"})),
        _ => None,
    }
}

pub fn version_1(say: &Say) -> Option<Value> {
    Some(without_nulls(match say {
        Say::Reply { turn, utterance, .. } => {
            json!({"type": "response", "turn": turn, "text": utterance.text, "tts": false, "final": true})
        }
        Say::Progress { turn, text } => json!({"type": "response_delta", "turn": turn, "text": text}),
        Say::Working { detail: None } => json!({"type": "status", "state": "thinking"}),
        Say::Working { detail: Some(detail) } => {
            json!({"type": "status", "state": "working", "detail": text::clipped(detail, LONGEST_DETAIL)})
        }
        Say::Idle => json!({"type": "status", "state": "idle"}),
        Say::Push { id, kind, utterance, .. } => {
            let origin = match kind {
                ItemKind::Message => "message",
                ItemKind::Reminder => "cron",
                ItemKind::Reply => "reply",
                ItemKind::Approval => "approval",
                ItemKind::Question => "clarify",
            };
            json!({"type": "push", "id": id, "origin": origin, "text": utterance.text})
        }
        Say::Card { id, utterance, command, description, choices, .. } => json!({
            "type": "approval_request",
            "id": id,
            "text": utterance.text,
            "command": command,
            "description": description,
            "choices": choices,
        }),
        Say::ButtonResult { id, result: Ok(choice) } => {
            let message = if *choice == "deny" { "Denied." } else { "Allowed." };
            json!({"type": "approval_result", "id": id, "ok": true, "choice": choice, "message": message})
        }
        Say::ButtonResult { id, result: Err(why) } => {
            json!({"type": "approval_result", "id": id, "ok": false, "message": why})
        }
        Say::CardClosed { id, choice } => json!({"type": "approval_closed", "id": id, "choice": choice}),
        Say::Show { text, seconds } => json!({"type": "display", "text": text, "seconds": seconds}),
        Say::Buzz { pattern } => json!({"type": "haptic", "pattern": pattern}),
        Say::TakePhoto { request, by_tool } => {
            json!({"type": "capture_photo", "request": request, "reason": if *by_tool { "tool" } else { "keyword" }})
        }
        Say::Replaced | Say::Revoked => return None,
    }))
}
