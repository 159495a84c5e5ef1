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
    /// The modes that its plans may offer, each with what it means.
    pub plan_modes: &'static [(&'static str, &'static str)],
}

/// To add an agent, add its folder and a row here.
pub static ALL: [AgentKind; 1] = [AgentKind {
    names: &claude::NAMES,
    installer: &claude::installer::ClaudeInstaller,
    plan_modes: &claude::PLAN_MODES,
}];

/// A mode that no agent lists keeps its name.
pub fn mode_in_words(mode: &str) -> &str {
    let known = ALL.iter().flat_map(|agent| agent.plan_modes).find(|(name, _)| *name == mode);
    known.map_or(mode, |(_, words)| words)
}

pub fn names() -> Agents {
    static NAMES: LazyLock<Vec<&AgentNames>> = LazyLock::new(|| ALL.iter().map(|agent| agent.names).collect());
    Agents(&NAMES)
}
