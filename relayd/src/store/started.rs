//! The sessions that devices have started, so that they can still be ended after a restart.

use serde::{Deserialize, Serialize};

use super::Document;
use crate::host::own_terminal::OwnTerminal;

#[derive(Default, Serialize, Deserialize)]
pub struct StartedSessions {
    pub sessions: Vec<StartedSession>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StartedSession {
    /// Its first.
    pub conversation: String,
    /// Its id on the list, once it is there.
    pub session: Option<String>,
    pub terminal: OwnTerminal,
}

impl Document for StartedSessions {
    const FILE: &str = "started.json";
}
