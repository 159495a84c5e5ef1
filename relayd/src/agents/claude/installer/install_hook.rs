//! `clv install-hook`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use crate::agents::claude::settings::paste::{self, Entries};
use crate::agents::claude::settings::{self, ClaudeCode, Installed};
use crate::store::Folders;

/// Register the hook in Claude Code's settings
///
/// The rest of the file stays as it is, byte for byte. After an update of Claude Code, the
/// service adds the events that the new version knows.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  clv install-hook\n  clv install-hook .claude/settings.local.json\n  clv install-hook --print"
)]
pub struct Args {
    /// The settings file [default: settings.json in $CLAUDE_CONFIG_DIR, or else in ~/.claude]
    path: Option<PathBuf>,
    /// Other machines or containers read this file too. It is remembered until `clv uninstall-hook`
    #[arg(long)]
    shared: bool,
    /// Print the entries to paste, and change no settings file: for a read-only one, as under Nix
    #[arg(long, conflicts_with = "json")]
    print: bool,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    let path = args.path.unwrap_or_else(|| settings::default_path(folders));
    if args.print {
        return print(&paste::entries(folders, &path)?);
    }
    let installed = settings::install(folders, &path, args.shared)?;
    let mut out = io::stdout();
    if args.json {
        writeln!(out, "{}", serde_json::to_string(&installed)?)?;
    } else {
        describe(&installed, &mut out)?;
    }
    Ok(())
}

/// Only the JSON goes to stdout, so that it can be redirected into a file.
fn print(Entries { settings, claude_code, left_out }: &Entries) -> Result<()> {
    writeln!(io::stdout(), "{settings:#}")?;
    let mut notes = io::stderr();
    writeln!(notes, "Add these to \"hooks\" in whatever generates your settings, then run `clv setup`.")?;
    match claude_code {
        _ if left_out.is_empty() => {}
        Some(ClaudeCode { version, .. }) => writeln!(
            notes,
            "Left out for Claude Code {version}: {}. Print them again once it is updated.",
            left_out.join(", ")
        )?,
        None => writeln!(
            notes,
            "Claude Code's version is unknown, so these are only the long-standing events.\n\
             Print them again once `claude --version` works."
        )?,
    }
    Ok(())
}

pub fn describe(installed: &Installed, out: &mut dyn Write) -> io::Result<()> {
    let path = installed.path.display();
    if installed.changed {
        writeln!(out, "Registered the hook in {path}.")?;
    } else {
        writeln!(out, "The hook is already registered in {path}.")?;
    }
    match installed.node_relay_entries_replaced {
        0 => {}
        1 => writeln!(out, "Replaced 1 entry of the Node relay; you can stop clairvoyant-relay.")?,
        count => writeln!(out, "Replaced {count} entries of the Node relay; you can stop clairvoyant-relay.")?,
    }
    if installed.shared {
        writeln!(
            out,
            "Other machines may share this file, so the entries do nothing where clv is absent.\n\
             If one has an older Claude Code, run `clv install-hook` there too."
        )?;
    }
    match &installed.claude_code {
        _ if installed.left_out.is_empty() => {}
        Some(ClaudeCode { version, source }) => writeln!(
            out,
            "Left out for Claude Code {version} ({}): {}.\nThe service adds them once it is updated.",
            source.display(),
            installed.left_out.join(", ")
        )?,
        None => writeln!(
            out,
            "Claude Code's version is unknown, so only long-standing events are registered.\n\
             The service adds the rest once `claude --version` works."
        )?,
    }
    if installed.all_hooks_disabled {
        writeln!(out, "No hook will run until you remove \"disableAllHooks\" from that file.")?;
    }
    Ok(())
}
