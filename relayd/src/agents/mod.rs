//! The coding agents, one folder each.

pub mod claude;

use std::sync::LazyLock;

use clv_core::agent::{AgentNames, Agents};

/// All that the rest of the program may know of one agent.
pub struct AgentKind {
    pub names: &'static AgentNames,
}

/// To add an agent, add its folder and a row here.
pub static ALL: [AgentKind; 1] = [AgentKind { names: &claude::NAMES }];

pub fn names() -> Agents {
    static NAMES: LazyLock<Vec<&AgentNames>> = LazyLock::new(|| ALL.iter().map(|agent| agent.names).collect());
    Agents(&NAMES)
}
