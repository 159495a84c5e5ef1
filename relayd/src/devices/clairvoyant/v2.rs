//! Protocol 2: its messages as the relay's events, and the relay's updates as its messages.

use std::rc::Rc;

use super::replies::Replies;
use super::{attachments, features, voice};
use crate::devices::channel::Channel;
use crate::devices::link::Link;
use crate::host::recovery;
use crate::services::push::PushRequest;
use crate::services::starting::StartRequest;
use crate::store::devices::App;
use clv_core::present::text::clipped;
use clv_core::protocol::{ClientMessage, ErrorCode, PromptOutcome, ReplyBody, ServerMessage, if_true, non_empty};
use clv_core::relay::{Decision, DeviceEvent, Outcome, Update};

const LONGEST_COMPLAINT: usize = 300;

/// Acts on a client's message. Gives the reply, if there is one that needs no relay.
pub fn hear(text: &str, link: &Link, channel: Option<&mut Channel>, replies: &mut Replies) -> Option<ServerMessage> {
    let message = match serde_json::from_str(text) {
        Ok(message) => message,
        Err(cause) => {
            // The parser quotes what it did not expect.
            let message = clipped(&cause.to_string(), LONGEST_COMPLAINT);
            return Some(ServerMessage::Error { code: ErrorCode::BadMessage, message, revoked: None });
        }
    };
    let work = link.services.work;
    let (steering, done) = (link.services.steering, |()| ReplyBody::Nothing {});
    let ask_push = |request| link.services.push.answer_request(link.id, link.device.id.clone(), request);
    match message {
        ClientMessage::PermissionResponse { session, id, answer } => {
            link.tell(DeviceEvent::Answered { session, prompt: id, answer: answer.into() });
        }
        ClientMessage::PermissionActivity { id, .. } => link.tell(DeviceEvent::WorkingOn { prompt: id }),
        ClientMessage::SendPrompt { session, id, text, as_user, attachment } => {
            let text = attachments::attach(link, &session, &id, text, attachment)?;
            let as_user = as_user == Some(true) && matches!(link.device.app, App::Web | App::Client);
            link.tell(DeviceEvent::FollowUp { session, id, text, as_user });
        }
        ClientMessage::CancelPrompt { id, session, prompt } => {
            let (sessions, device) = (link.services.sessions, link.device.id.clone());
            let cancel = async move { sessions.cancel_follow_up(&session, &device, &prompt) };
            return replies.start_trusted(id, &link.device, cancel);
        }
        ClientMessage::GetCall { id, session, call, before } => {
            return replies.start_trusted(id, &link.device, work.call(session.into(), call, before));
        }
        ClientMessage::GetHistory { id, session, before } => {
            return replies.start_trusted(id, &link.device, work.history(session.into(), link.id, before));
        }
        ClientMessage::GetChanges { id, session, since, file } => {
            let changes = work.changes(session.into(), since.unwrap_or_default(), file);
            return replies.start_trusted(id, &link.device, changes);
        }
        ClientMessage::StopTurn { id, session } => {
            let stopped = recovery::shared(|| steering.stop(&session.into(), Some(&link.device.id)));
            return Some(ServerMessage::reply(id, stopped.map(done)));
        }
        ClientMessage::EndCommand { id, session, call } => {
            let device = link.device.id.clone();
            let ending = async move { steering.end_command(&session.into(), &call, &device).map(done) };
            return replies.start_trusted(id, &link.device, ending);
        }
        ClientMessage::AskMe { id, session, call } => {
            let asking = async move { steering.ask_me(&session.into(), &call).await.map(done) };
            return replies.start_trusted(id, &link.device, asking);
        }
        ClientMessage::Visibility { visible } => link.tell(DeviceEvent::InView(visible)),
        ClientMessage::PushQuery => ask_push(PushRequest::Query),
        ClientMessage::PushSubscribe(subscription) => ask_push(PushRequest::Subscribe(subscription)),
        ClientMessage::PushUnsubscribe => ask_push(PushRequest::Unsubscribe),
        ClientMessage::Ack { id } => channel?.acknowledge(&id),
        ClientMessage::PhotoError { request, message } => features::refuse_photo(channel?, request, message.as_deref()),
        ClientMessage::ListProjects { id } => {
            return replies.start_trusted(id, &link.device, link.services.starter.list_projects());
        }
        ClientMessage::StartSession { id, folder, resume, text, mode } => {
            let request = StartRequest { folder, resume, text, mode };
            return replies.start_trusted(
                id,
                &link.device,
                link.services.starter.start(link.device.id.clone(), request),
            );
        }
        ClientMessage::EndSession { id, session } => {
            let ending = link.services.starter.end(link.device.id.clone(), session.into());
            return replies.start_trusted(id, &link.device, ending);
        }
        ClientMessage::Ping => return Some(ServerMessage::Pong),
        ClientMessage::Hello(_) | ClientMessage::Unknown => {}
    }
    None
}

/// An opened prompt is left to [`super::RequestEncoder`].
pub fn encode(update: Update, Link { services, device, .. }: &Link) -> Option<ServerMessage> {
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
        Update::Status(session, status) => ServerMessage::Status { session: session.to_string(), status },
        Update::Facts(session, facts) => {
            ServerMessage::SessionFacts { session: session.to_string(), facts: Rc::unwrap_or_clone(facts) }
        }
        Update::Conditions(conditions) => ServerMessage::DaemonState {
            paused: conditions.paused,
            can_alert: conditions.can_alert,
            alerts_here: if_true(conditions.alert_routes.browsers.contains(&device.id)),
            alerts_by_ntfy: if_true(conditions.alert_routes.has_ntfy),
            problems: non_empty(conditions.problems),
        },
        Update::Recent(sessions) if matches!(device.app, App::Web | App::Client) => {
            ServerMessage::RecentList { sessions: sessions.to_vec() }
        }
        Update::Entry(numbered) | Update::Recalled(numbered) => ServerMessage::Event(numbered.as_ref().into()),
        Update::Closed { session, prompt, outcome } => {
            let stopped = if_true(matches!(outcome, Outcome::Decided(Decision::Deny { stop: true, .. }, _)));
            let (outcome, by) = match &outcome {
                Outcome::Decided(decision, device) if decision.is_denial() => {
                    (PromptOutcome::Denied, services.access.name_of(device))
                }
                Outcome::Decided(_, device) => (PromptOutcome::Allowed, services.access.name_of(device)),
                Outcome::Elsewhere => (PromptOutcome::Elsewhere, None),
                Outcome::LeftToTerminal => (PromptOutcome::Terminal, None),
                Outcome::Overruled => (PromptOutcome::Overruled, None),
            };
            ServerMessage::PermissionCancel {
                session: session.to_string(),
                id: prompt.to_string(),
                outcome,
                by,
                stopped,
            }
        }
        Update::Answered { session, prompt, refusal } => {
            ServerMessage::PermissionResult { session, id: prompt, ok: refusal.is_none(), message: refusal }
        }
        Update::PushState { key, subscribed, refusal } => {
            let self_signed = if_true(device.is_on_tls && services.context.config.tls.is_none());
            ServerMessage::PushState { key, subscribed, self_signed, message: refusal }
        }
        Update::Opened { .. } | Update::Recent(_) | Update::Card(_) | Update::CardGone { .. } => return None,
    })
}
