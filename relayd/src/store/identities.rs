//! The id, name and starting point of each running session, so that they outlast a pause and a restart.

use serde::{Deserialize, Serialize};

use super::Document;
use crate::host::process;
use clv_core::relay::Name;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Identities {
    /// Oldest first.
    pub sessions: Vec<SessionIdentity>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SessionIdentity {
    pub id: String,
    pub name: Name,
    /// `None` is this machine.
    pub host: Option<String>,
    /// The process id, an `@` and its start time.
    pub process: Option<String>,
    pub conversation: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starting_point: Option<StartingPoint>,
}

/// Where a session's repository was when it began. `seen_at` is when we first saw it, in seconds since 1970.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StartingPoint {
    Commit { id: String, seen_at: i64 },
    NoCommit,
    Unknown { seen_at: i64 },
}

impl Document for Identities {
    const FILE: &str = "sessions.json";
}

impl SessionIdentity {
    /// Never true of another machine's session, whose process we cannot see.
    pub fn is_running(&self) -> bool {
        let parts = self.process.as_deref().filter(|_| self.host.is_none()).and_then(|name| name.split_once('@'));
        parts.is_some_and(|(pid, started)| pid.parse().is_ok_and(|pid| process::is_running(pid, Some(started))))
    }
}
