//! `--mcp`: the agent's tools for reaching the wearer.

use anyhow::Result;

use super::Setup;
use crate::agents::claude::settings::{self, mcp};
use crate::cli::output::say;
use crate::host::executable;

pub fn register(setup: &mut Setup) -> Result<()> {
    if !setup.mcp {
        return Ok(());
    }
    let (folders, path) = (setup.folders, mcp::servers_path(setup.folders));
    let file = path.display();
    if setup.dry_run {
        say(format_args!("Would register the MCP server in {file}."))?;
    } else if mcp::register(folders, &path, &executable::stable_path()?)? {
        say(format_args!("Registered the MCP server in {file}. Sessions that start from now on have its tools."))?;
    } else {
        say(format_args!("The MCP server is already registered in {file}."))?;
    }
    offer_rules(setup)
}

fn offer_rules(setup: &Setup) -> Result<()> {
    let path = settings::default_path(setup.folders);
    let rules = mcp::missing_rules(setup.folders, &path)?;
    let (file, listed) = (path.display(), rules.join("\n  "));
    if rules.is_empty() {
        return say(format_args!("Its allow rules are already in {file}."));
    }
    if setup.dry_run {
        return say(format_args!("Would offer to add these allow rules to {file}:\n  {listed}"));
    }
    say(format_args!(
        "These rules let Claude Code show text, buzz, set reminders and read your devices' photos unasked.\n\
         Taking a photo would still need your permission.\n  {listed}"
    ))?;
    if !setup.accepts(&format!("Add them to {file}?"))? {
        return say("Added no rules. To add them, run `clv setup --mcp` yourself in a terminal.");
    }
    mcp::allow(setup.folders, &path, &rules)?;
    say(format_args!("Added the rules to {file}."))
}
