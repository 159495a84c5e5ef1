//! The live session as devices get it. Every string here is safe to show.

use std::rc::Rc;

use super::{CallId, DeviceId, SessionId};

/// A message's place in its transcript. Only the session's agent can read it.
pub type Bookmark = Rc<str>;

/// Names a message that was told.
#[derive(Debug)]
pub enum MessageKey {
    Number(u64),
    Call(CallId),
    LastFailure,
}

#[derive(Debug)]
pub struct Numbered {
    pub seq: u64,
    pub session: SessionId,
    pub entry: Entry,
    /// How much history the relay kept when this was numbered, over all sessions.
    pub journal_bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// The user's message, numbered along with the assistant's messages.
    User {
        message: u64,
        text: String,
    },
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
        /// Why the agent itself refused the call.
        reason: Option<String>,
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
    /// Where that follow-up is now. Only for the same device.
    Tracking {
        device: DeviceId,
        id: String,
        tracking: Tracking,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Done,
    Failed,
    Denied,
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Todo {
    pub text: String,
    pub state: TodoState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TodoState {
    InProgress,
    Completed,
    #[serde(other)]
    Pending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Note {
    Cleared,
    Resumed,
    Forked,
    Compacted,
    Gap,
    /// All from the user's message `from` up to their message `until` is undone.
    Rewound {
        from: u64,
        until: u64,
    },
    /// The user's message `from` was withdrawn before the model got it.
    TakenBack {
        from: u64,
    },
    Overruled,
}

impl Note {
    pub fn text(self) -> &'static str {
        match self {
            Self::Cleared => "Conversation cleared",
            Self::Resumed => "Resumed another conversation",
            Self::Forked => "Conversation branched",
            Self::Compacted => "Conversation compacted",
            Self::Gap => "Older messages skipped",
            Self::Rewound { .. } => "Earlier turns were undone",
            Self::TakenBack { .. } => "A queued message was taken back",
            Self::Overruled => "A denied call ran, as it had already been allowed",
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
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    Delivered,
    Held,
    Refused,
    Unconfirmed,
    Failed,
}

impl Receipt {
    pub fn session_ended() -> Self {
        Delivery::Failed.because("That session has ended.")
    }
}

impl Delivery {
    pub fn because(self, message: impl Into<String>) -> Receipt {
        Receipt { status: self, message: message.into() }
    }
}

/// One step of a follow-up on its way to the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tracking {
    pub state: FollowUpState,
    pub message: &'static str,
    /// It still waits with us.
    pub can_cancel: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FollowUpState {
    Queued,
    /// The follow-up goes no further until someone acts at the terminal.
    Held,
    Taken,
    Dropped,
}

impl FollowUpState {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Taken | Self::Dropped)
    }
}

impl Tracking {
    pub const fn new(state: FollowUpState, message: &'static str) -> Self {
        Self { state, message, can_cancel: false }
    }

    /// As a first receipt.
    pub fn receipt(self) -> Receipt {
        let status = match self.state {
            FollowUpState::Queued | FollowUpState::Taken => Delivery::Delivered,
            FollowUpState::Held => Delivery::Held,
            FollowUpState::Dropped => Delivery::Failed,
        };
        status.because(self.message)
    }
}

impl Entry {
    /// About how many bytes it holds.
    pub fn weight(&self) -> usize {
        const FIXED: usize = 192;
        FIXED
            + match self {
                Self::User { text, .. } | Self::Text { text, .. } | Self::Failure { text, .. } => text.len(),
                Self::Call { summary, .. } => summary.len(),
                Self::Todos(todos) => todos.iter().map(|todo| todo.text.len()).sum(),
                Self::Receipt { id, .. } | Self::Tracking { id, .. } => id.len(),
                Self::CallEnd { .. } | Self::TurnEnd { .. } | Self::Note(_) => 0,
            }
    }

    pub fn is_part_of(&self, key: &MessageKey) -> bool {
        match (self, key) {
            (Self::User { message, .. } | Self::Text { message, .. }, MessageKey::Number(number)) => message == number,
            (Self::Call { id, .. }, MessageKey::Call(call)) => id == call,
            (Self::Failure { .. }, MessageKey::LastFailure) => true,
            _ => false,
        }
    }

    pub fn is_for(&self, reader: &DeviceId) -> bool {
        !matches!(self, Self::Receipt { device, .. } | Self::Tracking { device, .. } if device != reader)
    }
}
