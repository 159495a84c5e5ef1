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
