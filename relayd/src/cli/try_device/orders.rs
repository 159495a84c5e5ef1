//! What `--auto` is to answer, and for which sessions.

use clv_core::protocol::Decision;

pub struct Orders {
    pub decision: Decision,
    pub once: bool,
    pub scope: Scope,
}

/// A session is chosen once, so that a later one with its title gets nothing.
pub enum Scope {
    All,
    Awaited(String),
    Only(String),
}

impl Orders {
    pub fn new(decision: Decision, once: bool, session: Option<String>) -> Self {
        Self { decision, once, scope: session.map_or(Scope::All, Scope::Awaited) }
    }

    pub fn covers(&self, session: &str) -> bool {
        match &self.scope {
            Scope::All => true,
            Scope::Awaited(_) => false,
            Scope::Only(id) => id == session,
        }
    }
}
