//! The agent must not approve or instruct itself.

use std::env;

use anyhow::{Result, ensure};

/// A coding agent, and the variable that it sets for every command that it runs.
struct AgentMarker {
    name: &'static str,
    variable: &'static str,
}

const AGENTS: [AgentMarker; 5] = [
    AgentMarker { name: "Claude Code", variable: "CLAUDECODE" },
    AgentMarker { name: "Codex", variable: "CODEX_THREAD_ID" },
    AgentMarker { name: "OpenCode", variable: "OPENCODE" },
    AgentMarker { name: "Copilot CLI", variable: "COPILOT_CLI" },
    AgentMarker { name: "Gemini CLI", variable: "GEMINI_CLI" },
];

/// One agent may have started another, and nothing says which is the inner one.
fn running_agents() -> Vec<&'static AgentMarker> {
    AGENTS.iter().filter(|agent| env::var_os(agent.variable).is_some()).collect()
}

pub fn is_run_by_agent() -> bool {
    !running_agents().is_empty()
}

/// Every command that grants or widens access calls this. It stops accidents, not hostile code running as the user.
pub fn refuse_agent(command: &str) -> Result<()> {
    let (names, variables): (Vec<_>, Vec<_>) = running_agents().iter().map(|it| (it.name, it.variable)).unzip();
    ensure!(
        names.is_empty(),
        "`clv {command}` gives access to your sessions, so {} may not run it (found {}); \
         run it yourself in another terminal",
        names.join(" or "),
        variables.join(" and ")
    );
    Ok(())
}

/// Every command that sets up or controls the user's own service calls this.
pub fn refuse_sudo(command: &str) -> Result<()> {
    let is_someone_else = |name| env::var_os(name).is_some_and(|user| !user.is_empty() && user != "root");
    ensure!(
        clv_hook::place::own_uid() != 0 || !["SUDO_USER", "DOAS_USER"].into_iter().any(is_someone_else),
        "under sudo, `clv {command}` would act on root's Claude Code and service, not on yours; run it without sudo"
    );
    Ok(())
}
