//! What the daemon sends in protocol 2.

use serde::{Deserialize, Serialize};

use super::{ReplyBody, Request};
use crate::relay::{
    CallOutcome, Delivery, Entry, FollowUpState, Note, Numbered, Problem, RecentSession, SessionFacts, SessionStatus,
    SessionView, Todo,
};

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum ServerMessage {
    Stream {
        secret: String,
    },
    Ready {
        protocol: u8,
        version: String,
        device: String,
        run: String,
        resumed: bool,
        prompts: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        voice: Option<Vec<VoiceFeature>>,
    },
    Error {
        code: ErrorCode,
        message: String,
        /// With `bad_token`: the token once worked here.
        #[serde(skip_serializing_if = "Option::is_none")]
        revoked: Option<bool>,
    },
    Pong,
    SessionList {
        sessions: Vec<SessionInfo>,
    },
    Status {
        session: String,
        #[serde(flatten)]
        status: SessionStatus,
    },
    SessionFacts {
        session: String,
        #[serde(flatten)]
        facts: SessionFacts,
    },
    RecentList {
        sessions: Vec<RecentSession>,
    },
    Reply {
        id: String,
        ok: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<String>,
        #[serde(flatten)]
        #[cfg_attr(test, ts(skip))]
        body: ReplyBody,
    },
    DaemonState {
        paused: bool,
        can_alert: bool,
        /// This device's own subscription works.
        #[serde(skip_serializing_if = "Option::is_none")]
        alerts_here: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        alerts_by_ntfy: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        problems: Option<Vec<Problem>>,
    },
    PermissionRequest(Box<Request>),
    PermissionCancel {
        session: String,
        id: String,
        outcome: PromptOutcome,
        #[serde(skip_serializing_if = "Option::is_none")]
        by: Option<String>,
        /// The denial also stopped the turn.
        #[serde(skip_serializing_if = "Option::is_none")]
        stopped: Option<bool>,
    },
    PermissionResult {
        session: String,
        id: String,
        ok: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<String>,
    },
    PushState {
        #[serde(skip_serializing_if = "Option::is_none")]
        key: Option<String>,
        subscribed: bool,
        /// This connection has our own certificate, on which a browser subscribes to nothing.
        #[serde(skip_serializing_if = "Option::is_none")]
        self_signed: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<String>,
    },
    Notification {
        id: String,
        origin: NotificationOrigin,
        text: String,
    },
    Display {
        text: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        seconds: Option<u32>,
    },
    Haptic {
        pattern: String,
    },
    CapturePhoto {
        request: String,
        seconds: u64,
    },
    #[serde(untagged)]
    Event(SessionEvent),
    /// From a later version. Never sent.
    #[serde(untagged)]
    #[cfg_attr(test, ts(skip))]
    Unknown {},
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum VoiceFeature {
    Listen,
    Speak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    BadToken,
    WrongProtocol,
    TlsRequired,
    BadMessage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum PromptOutcome {
    Allowed,
    Denied,
    Elsewhere,
    Terminal,
    Overruled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum NotificationOrigin {
    Message,
    Reminder,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct SessionInfo {
    pub id: String,
    pub title: String,
    pub project: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(flatten)]
    pub status: SessionStatus,
    pub can_send: bool,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SessionEvent {
    #[serde(flatten)]
    pub event: StoryEvent,
    pub seq: u64,
    pub session: String,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields, rename = "Event"))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum StoryEvent {
    UserMessage {
        message: u64,
        text: String,
    },
    AssistantDelta {
        message: u64,
        text: String,
    },
    ToolUse {
        id: String,
        name: String,
        summary: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        agent: Option<String>,
    },
    ToolResult {
        id: String,
        outcome: CallOutcome,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    TodoList {
        items: Vec<Todo>,
    },
    ApiError {
        kind: String,
        text: String,
    },
    TurnDone {
        interrupted: bool,
    },
    Note {
        #[serde(flatten)]
        note: Note,
        text: String,
    },
    SendResult {
        id: String,
        ok: bool,
        status: Delivery,
        message: String,
    },
    SendStatus {
        id: String,
        state: FollowUpState,
        /// It waits with us, so `cancel_prompt` can still take it back.
        #[serde(rename = "canCancel", skip_serializing_if = "Option::is_none")]
        can_cancel: Option<bool>,
        message: String,
    },
}

impl ServerMessage {
    /// The error names the cause, for the user.
    pub fn reply(id: String, outcome: Result<ReplyBody, String>) -> Self {
        match outcome {
            Ok(body) => Self::Reply { id, ok: true, message: None, body },
            Err(message) => Self::Reply { id, ok: false, message: Some(message), body: ReplyBody::Nothing {} },
        }
    }
}

/// For a flag that is left out when it is false.
pub fn if_true(flag: bool) -> Option<bool> {
    flag.then_some(true)
}

/// For a list that is left out when it is empty.
pub fn non_empty<T>(list: Vec<T>) -> Option<Vec<T>> {
    if list.is_empty() { None } else { Some(list) }
}

impl From<&SessionView> for SessionInfo {
    fn from(SessionView { id, description, status, .. }: &SessionView) -> Self {
        Self {
            id: id.to_string(),
            title: description.title.clone(),
            project: description.project.clone(),
            host: description.host.as_deref().map(Into::into),
            status: status.clone(),
            can_send: description.takes_follow_ups,
        }
    }
}

impl From<&Numbered> for SessionEvent {
    fn from(Numbered { seq, session, entry, .. }: &Numbered) -> Self {
        Self { event: entry.clone().into(), seq: *seq, session: session.to_string() }
    }
}

impl From<Entry> for StoryEvent {
    fn from(entry: Entry) -> Self {
        match entry {
            Entry::User { message, text } => StoryEvent::UserMessage { message, text },
            Entry::Text { message, text } => StoryEvent::AssistantDelta { message, text },
            Entry::Call { id, tool, summary, agent } => {
                StoryEvent::ToolUse { id: id.to_string(), name: tool, summary, agent }
            }
            Entry::CallEnd { id, outcome, reason, .. } => {
                StoryEvent::ToolResult { id: id.to_string(), outcome, reason }
            }
            Entry::Todos(items) => StoryEvent::TodoList { items },
            Entry::Failure { kind, text } => StoryEvent::ApiError { kind, text },
            Entry::TurnEnd { interrupted } => StoryEvent::TurnDone { interrupted },
            Entry::Note(note) => StoryEvent::Note { note, text: note.text().into() },
            Entry::Receipt { id, receipt, .. } => {
                let ok = receipt.status == Delivery::Delivered;
                StoryEvent::SendResult { id, ok, status: receipt.status, message: receipt.message }
            }
            Entry::Tracking { id, tracking, .. } => StoryEvent::SendStatus {
                id,
                state: tracking.state,
                can_cancel: tracking.can_cancel.then_some(true),
                message: tracking.message.into(),
            },
        }
    }
}
