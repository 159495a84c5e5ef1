//! Protocol 2's messages, as `docs/protocol.md` has them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use clv_core::relay::TodoState;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Incoming {
    Ready,
    SessionList {
        sessions: Vec<Session>,
    },
    Status {
        session: String,
        state: State,
        notice: Option<String>,
    },
    PermissionRequest(Box<Prompt>),
    PermissionCancel {
        id: String,
        outcome: String,
        by: Option<String>,
    },
    PermissionResult {
        id: String,
        ok: bool,
        #[serde(default)]
        message: String,
    },
    Notification {
        id: String,
        origin: String,
        text: String,
    },
    Display {
        text: String,
    },
    Haptic {
        pattern: String,
    },
    Error {
        message: String,
    },
    #[serde(untagged)]
    Other {
        #[serde(default)]
        session: String,
        #[serde(flatten)]
        event: Event,
    },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    UserMessage {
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
        agent: Option<String>,
    },
    ToolResult {
        id: String,
        outcome: String,
    },
    TodoList {
        items: Vec<Todo>,
    },
    ApiError {
        text: String,
    },
    TurnDone {
        interrupted: bool,
    },
    Note {
        text: String,
    },
    SendResult {
        id: String,
        ok: bool,
        status: String,
        message: String,
    },
    SendStatus {
        id: String,
        state: String,
        message: String,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
pub struct Session {
    pub id: String,
    pub title: String,
    #[serde(default)]
    pub project: String,
    pub state: State,
    pub notice: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Working,
    Waiting,
    NeedsTerminal,
    Idle,
}

#[derive(Deserialize)]
pub struct Todo {
    pub text: String,
    pub state: TodoState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Prompt {
    pub session: String,
    pub id: String,
    pub kind: Kind,
    pub tool: String,
    pub description: String,
    pub warning: Option<String>,
    pub flags: Vec<String>,
    pub diff: String,
    pub reason: Option<String>,
    pub agent: Option<String>,
    pub always: Vec<String>,
    pub questions: Vec<Question>,
    pub modes: Vec<String>,
    pub truncated: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Question,
    Plan,
    Form,
    #[default]
    #[serde(other)]
    Call,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub question: String,
    pub header: String,
    pub multi_select: bool,
    pub options: Vec<Choice>,
}

#[derive(Deserialize)]
pub struct Choice {
    pub label: String,
    pub description: String,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Outgoing {
    PermissionResponse {
        session: String,
        id: String,
        #[serde(flatten)]
        decision: Decision,
    },
    PermissionActivity {
        session: String,
        id: String,
    },
    Ack {
        id: String,
    },
    SendPrompt {
        session: String,
        id: String,
        text: String,
    },
}

#[derive(Serialize)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum Decision {
    Allow { answers: BTreeMap<String, Vec<String>>, mode: Option<String> },
    AllowAlways,
    Deny { message: Option<String>, stop: bool },
    Pass,
}

impl Decision {
    pub const ALLOW: Self = Self::Allow { answers: BTreeMap::new(), mode: None };
    pub const DENY: Self = Self::Deny { message: None, stop: false };
}

impl Prompt {
    /// The tool, unless its name would mean nothing to a person.
    pub fn label(&self) -> &str {
        match self.kind {
            Kind::Question => "Question",
            Kind::Plan => "Plan",
            Kind::Form => "Form",
            Kind::Call => &self.tool,
        }
    }
}
