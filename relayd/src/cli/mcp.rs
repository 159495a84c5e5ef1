//! `clv mcp`

use std::io::{self, IsTerminal};

use anyhow::Result;

use super::output::note;
use crate::mcp;
use crate::store::Folders;

/// Give Claude Code tools that reach your devices: an MCP server on stdin and stdout
///
/// The tools are show_text, buzz, capture_photo and remind. None can pair a device or answer a
/// prompt. Claude Code starts this itself, once `clv setup --mcp` has registered it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  clv setup --mcp   registers it\n  clv mcp           is what Claude Code then runs"
)]
pub struct Args {}

pub fn run(folders: &Folders) -> Result<()> {
    if io::stdin().is_terminal() {
        note("This speaks MCP and is for Claude Code to start; `clv setup --mcp` registers it. Ctrl-D ends it.");
    }
    mcp::serve(folders)
}
