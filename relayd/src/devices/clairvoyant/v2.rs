//! Protocol 2: its messages as the relay's events, and the relay's updates as its messages.

use super::features::Features;
use super::voice;
use crate::devices::AdmittedDevice;
use crate::devices::link::Link;
use crate::services::Services;
use crate::services::push::PushRequest;
use clv_core::present::text::clipped;
use clv_core::protocol::{ClientMessage, ErrorCode, PromptOutcome, ServerMessage, non_empty, to_json};
use clv_core::relay::{DeviceEvent, Outcome, Update};

const LONGEST_COMPLAINT: usize = 300;

/// The error is a reply that needs no relay.
pub fn decode(text: &str, features: &mut Features, link: &Link) -> Result<Option<DeviceEvent>, String> {
    let complaint = |cause: serde_json::Error| {
        // The parser quotes what it did not expect.
        let message = clipped(&cause.to_string(), LONGEST_COMPLAINT);
        to_json(&ServerMessage::Error { code: ErrorCode::BadMessage, message })
    };
    let ask_push = |request| {
        link.services.push.answer_request(link.id, link.device.clone(), request);
        Ok(None)
    };
    Ok(Some(match serde_json::from_str(text).map_err(complaint)? {
        ClientMessage::PermissionResponse { session, id, answer } => {
            DeviceEvent::Answered { session, prompt: id, answer: answer.into() }
        }
        ClientMessage::PermissionActivity { id, .. } => DeviceEvent::WorkingOn { prompt: id },
        ClientMessage::SendPrompt { session, id, text } => DeviceEvent::FollowUp { session, id, text },
        ClientMessage::Visibility { visible } => DeviceEvent::InView(visible),
        ClientMessage::PushQuery => return ask_push(PushRequest::Query),
        ClientMessage::PushSubscribe(subscription) => return ask_push(PushRequest::Subscribe(subscription)),
        ClientMessage::PushUnsubscribe => return ask_push(PushRequest::Unsubscribe),
        ClientMessage::Ack { id } => {
            features.acknowledge(&id);
            return Ok(None);
        }
        ClientMessage::PhotoError { request, message } => {
            features.refuse_photo(request, message.as_deref());
            return Ok(None);
        }
        ClientMessage::Ping => return Err(to_json(&ServerMessage::Pong)),
        ClientMessage::Hello(_) | ClientMessage::Unknown => return Ok(None),
    }))
}

/// An opened prompt is left to [`super::RequestEncoder`].
pub fn encode(update: Update, services: &'static Services, device: &AdmittedDevice) -> Option<ServerMessage> {
    Some(match update {
        Update::Welcome { resumed, prompts } => ServerMessage::Ready {
            protocol: 2,
            version: env!("CARGO_PKG_VERSION").into(),
            device: device.name.clone(),
            run: services.context.run_id.as_str().into(),
            resumed,
            prompts: prompts.iter().map(ToString::to_string).collect(),
            voice: voice::features(&services.voice),
        },
        Update::Sessions(sessions) => {
            ServerMessage::SessionList { sessions: sessions.iter().map(Into::into).collect() }
        }
        Update::Status(session, status) => {
            ServerMessage::Status { session: session.to_string(), status: (&status).into() }
        }
        Update::Conditions(conditions) => ServerMessage::DaemonState {
            paused: conditions.paused,
            can_alert: conditions.can_alert,
            problems: non_empty(conditions.problems),
        },
        Update::Entry(numbered) | Update::Recalled(numbered) => ServerMessage::Event(numbered.as_ref().into()),
        Update::Closed { session, prompt, outcome } => {
            let (outcome, by) = match &outcome {
                Outcome::Decided(decision, device) if decision.is_denial() => {
                    (PromptOutcome::Denied, services.access.name_of(device))
                }
                Outcome::Decided(_, device) => (PromptOutcome::Allowed, services.access.name_of(device)),
                Outcome::Elsewhere => (PromptOutcome::Elsewhere, None),
                Outcome::LeftToTerminal => (PromptOutcome::Terminal, None),
                Outcome::Overruled => (PromptOutcome::Overruled, None),
            };
            ServerMessage::PermissionCancel { session: session.to_string(), id: prompt.to_string(), outcome, by }
        }
        Update::Answered { session, prompt, refusal } => {
            ServerMessage::PermissionResult { session, id: prompt, ok: refusal.is_none(), message: refusal }
        }
        Update::PushState { key, subscribed, refusal } => {
            ServerMessage::PushState { key, subscribed, message: refusal }
        }
        Update::Opened { .. } | Update::Card(_) | Update::CardGone { .. } => return None,
    })
}
