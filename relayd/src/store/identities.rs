//! The id and name of each running session, so that both outlast a pause and a restart.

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
