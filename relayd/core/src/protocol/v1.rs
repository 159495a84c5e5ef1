//! What the daemon sends in protocol 1: the messages that the stock Rokid app knows.

use serde::{Deserialize, Serialize};

use super::ErrorCode;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum ServerMessage {
    Ready,
    Error {
        code: ErrorCode,
        message: String,
    },
    SessionList {
        sessions: Vec<SessionInfo>,
    },
    Status {
        session: String,
        state: String,
    },
    AssistantDelta {
        session: String,
        text: String,
    },
    ToolUse {
        session: String,
        id: String,
        name: String,
        summary: String,
    },
    TurnDone {
        session: String,
    },
    PermissionRequest {
        session: String,
        id: String,
        tool: String,
        description: String,
        can_always_allow: bool,
    },
    PermissionCancel {
        session: String,
        id: String,
    },
    /// From a later version. Never sent.
    #[serde(other)]
    Unknown,
}

#[derive(Serialize, Deserialize)]
pub struct SessionInfo {
    pub id: String,
    pub title: String,
    /// `running` or `idle`.
    pub state: String,
}
