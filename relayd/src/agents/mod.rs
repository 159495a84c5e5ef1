//! The coding agents, one folder each.

pub mod claude;
pub mod installer;

use std::sync::LazyLock;

use clv_core::agent::{AgentNames, Agents};
use installer::Installer;

/// All that the rest of the program may know of one agent.
pub struct AgentKind {
    pub names: &'static AgentNames,
    pub installer: &'static dyn Installer,
}

/// To add an agent, add its folder and a row here.
pub static ALL: [AgentKind; 1] = [AgentKind { names: &claude::NAMES, installer: &claude::installer::ClaudeInstaller }];

pub fn names() -> Agents {
    static NAMES: LazyLock<Vec<&AgentNames>> = LazyLock::new(|| ALL.iter().map(|agent| agent.names).collect());
    Agents(&NAMES)
}
