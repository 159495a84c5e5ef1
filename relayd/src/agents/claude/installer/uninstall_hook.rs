//! `clv uninstall-hook`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use crate::agents::claude::settings;
use crate::store::Folders;

/// Remove the hook from Claude Code's settings
///
/// The file goes back to what it was, byte for byte, apart from your own changes since.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv uninstall-hook\n  clv uninstall-hook .claude/settings.local.json")]
pub struct Args {
    /// The settings file [default: settings.json in $CLAUDE_CONFIG_DIR, or else in ~/.claude]
    path: Option<PathBuf>,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    let uninstalled = settings::uninstall(folders, &args.path.unwrap_or_else(|| settings::default_path(folders)))?;
    let mut out = io::stdout();
    if args.json {
        return Ok(writeln!(out, "{}", serde_json::to_string(&uninstalled)?)?);
    }
    if uninstalled.changed {
        writeln!(out, "Removed the hook from {}.", uninstalled.path.display())?;
    } else {
        writeln!(out, "The hook is not registered in {}.", uninstalled.path.display())?;
    }
    for other in settings::registered_files(folders)? {
        if settings::inspect(&other).is_ok_and(|registration| registration.is_installed()) {
            writeln!(out, "It is still registered in {}; name that file to remove it there.", other.display())?;
        }
    }
    Ok(())
}
