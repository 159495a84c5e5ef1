//! `clv setup --mcp`: the agent's tools for reaching the user's devices.

use std::io::Write;

use anyhow::Result;

use crate::agents::claude::settings::{self, mcp};
use crate::agents::installer::SetupOptions;
use crate::host::executable;
use crate::store::Folders;

pub fn register(folders: &Folders, options: &SetupOptions, out: &mut dyn Write) -> Result<()> {
    let path = mcp::servers_path(folders);
    let file = path.display();
    if options.dry_run {
        writeln!(out, "Would register the MCP server in {file}.")?;
    } else if mcp::register(folders, &path, &executable::stable_path()?)? {
        writeln!(out, "Registered the MCP server in {file}. Sessions that start from now on have its tools.")?;
    } else {
        writeln!(out, "The MCP server is already registered in {file}.")?;
    }
    offer_rules(folders, options, out)
}

fn offer_rules(folders: &Folders, options: &SetupOptions, out: &mut dyn Write) -> Result<()> {
    let path = settings::default_path(folders);
    let rules = mcp::missing_rules(folders, &path)?;
    let (file, listed) = (path.display(), rules.join("\n  "));
    if rules.is_empty() {
        return Ok(writeln!(out, "Its allow rules are already in {file}.")?);
    }
    if options.dry_run {
        return Ok(writeln!(out, "Would offer to add these allow rules to {file}:\n  {listed}")?);
    }
    writeln!(
        out,
        "These rules let Claude Code show text, buzz, set reminders and read your devices' photos unasked.\n\
         Taking a photo would still need your permission.\n  {listed}"
    )?;
    if !(options.accepts)(&format!("Add them to {file}?"))? {
        return Ok(writeln!(out, "Added no rules. To add them, run `clv setup --mcp` yourself in a terminal.")?);
    }
    mcp::allow(folders, &path, &rules)?;
    Ok(writeln!(out, "Added the rules to {file}.")?)
}
