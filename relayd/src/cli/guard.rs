//! The agent must not approve itself.

use anyhow::{Result, ensure};

/// For every command that grants access. It stops accidents, not hostile code running as the user.
pub fn refuse_agent(command: &str) -> Result<()> {
    ensure!(
        std::env::var_os("CLAUDECODE").is_none(),
        "`clv {command}` would let Claude Code answer its own prompts, so it does not run where CLAUDECODE is set; \
         run it yourself in another terminal"
    );
    Ok(())
}

/// For every command that sets up or controls the user's own service.
pub fn refuse_sudo(command: &str) -> Result<()> {
    let is_someone_else = |name| std::env::var_os(name).is_some_and(|user| !user.is_empty() && user != "root");
    ensure!(
        clv_hook::place::own_uid() != 0 || !["SUDO_USER", "DOAS_USER"].into_iter().any(is_someone_else),
        "under sudo, `clv {command}` would act on root's Claude Code and service, not on yours; run it without sudo"
    );
    Ok(())
}
