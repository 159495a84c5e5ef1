//! The live session as devices get it. Every string here is safe to show.

use super::{CallId, DeviceId, SessionId};

#[derive(Debug)]
pub struct Numbered {
    pub seq: u64,
    pub session: SessionId,
    pub entry: Entry,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    User(String),
    /// The next piece of the assistant's message with that number.
    Text {
        message: u64,
        text: String,
    },
    Call {
        id: CallId,
        tool: String,
        summary: String,
        agent: Option<String>,
    },
    CallEnd {
        id: CallId,
        tool: String,
        outcome: CallOutcome,
    },
    Todos(Vec<Todo>),
    Failure {
        kind: String,
        text: String,
    },
    TurnEnd {
        interrupted: bool,
    },
    Note(Note),
    /// Only for the device that sent the follow-up.
    Receipt {
        device: DeviceId,
        id: String,
        receipt: Receipt,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Done,
    Failed,
    Denied,
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Todo {
    pub text: String,
    pub state: TodoState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoState {
    InProgress,
    Completed,
    #[serde(other)]
    Pending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    Cleared,
    Resumed,
    Forked,
    Compacted,
    Gap,
}

impl Note {
    pub fn text(self) -> &'static str {
        match self {
            Self::Cleared => "Conversation cleared",
            Self::Resumed => "Resumed another conversation",
            Self::Forked => "Conversation branched",
            Self::Compacted => "Conversation compacted",
            Self::Gap => "Older messages skipped",
        }
    }
}

/// What became of a follow-up.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Receipt {
    pub status: Delivery,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    Delivered,
    Held,
    Refused,
    Unconfirmed,
    Failed,
}

impl Delivery {
    pub fn because(self, message: impl Into<String>) -> Receipt {
        Receipt { status: self, message: message.into() }
    }
}

impl Entry {
    /// About how many bytes it holds.
    pub fn weight(&self) -> usize {
        const FIXED: usize = 192;
        FIXED
            + match self {
                Self::User(text) | Self::Text { text, .. } | Self::Failure { text, .. } => text.len(),
                Self::Call { summary, .. } => summary.len(),
                Self::Todos(todos) => todos.iter().map(|todo| todo.text.len()).sum(),
                Self::Receipt { id, .. } => id.len(),
                Self::CallEnd { .. } | Self::TurnEnd { .. } | Self::Note(_) => 0,
            }
    }

    pub fn is_for(&self, reader: &DeviceId) -> bool {
        !matches!(self, Self::Receipt { device, .. } if device != reader)
    }
}
