//! The coding agents, one folder each.

pub mod claude;

use clv_core::agent::AgentNames;

/// All that the rest of the program may know of one agent.
pub struct AgentKind {
    pub names: &'static AgentNames,
}

/// To add an agent, add its folder and a row here.
pub static ALL: [AgentKind; 1] = [AgentKind { names: &claude::NAMES }];
