//! `clv uninstall`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};

use super::output::{self, say};
use super::service::mention_other_daemon;
use super::{guard, removal, running};
use crate::agents;
use crate::config::Config;
use crate::service_manager::{self as service, Service, environment};
use crate::store::atomic::delete;
use crate::store::devices::Devices;
use crate::store::revocations::Revocations;
use crate::store::{Document, Folders};
use crate::tailscale;

/// Undo `clv setup`: stop the service for good and remove the hook and the MCP server everywhere
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv uninstall\n  clv uninstall --purge")]
pub struct Args {
    /// Also delete the paired devices, the history, the config and the log
    #[arg(long)]
    purge: bool,
}

pub fn run(Args { purge }: Args, folders: &Folders) -> Result<()> {
    guard::refuse_sudo("uninstall")?;
    running::warn_of_unrecorded_revoke(folders);
    // Remove the service first, or it could register the hook again. Each part is tried, even if another fails.
    let mut is_whole = attempt(remove_service(folders));
    is_whole &= remove_from_agents(folders);
    // SAFETY: no thread has been started.
    let setups_folders = unsafe { environment::adopt(folders) }.unwrap_or_else(|_| folders.clone());
    is_whole &= remove_from_agents(&setups_folders);
    is_whole &= [folders, &setups_folders].into_iter().all(|folders| attempt(leave_tailscale(folders)));
    ensure!(is_whole, "not all could be undone, and nothing was deleted; mend that, and run this again");

    if purge {
        if let Some(daemon) = running::status(folders)? {
            bail!("a daemon that was started by hand still runs; run `kill {}`, and this again", daemon.pid);
        }
        delete_files(folders)?;
        if (&setups_folders.data, &setups_folders.config) != (&folders.data, &folders.config) {
            delete_files(&setups_folders)?;
        }
        for folder in Revocations::folders(folders) {
            delete(&folder)?;
        }
        service::purge(folders)?;
    } else {
        attempt(stop_waiting(&setups_folders));
        mention_other_daemon(folders)?;
        say("Your paired devices, history and config stay; `clv uninstall --purge` deletes them.")?;
    }
    say(format_args!("To remove clv and clv-hook themselves, run:\n  {}", removal::command(folders)?))
}

fn attempt(outcome: Result<()>) -> bool {
    outcome.inspect_err(|error| output::warn(format_args!("{error:#}"))).is_ok()
}

fn remove_service(folders: &Folders) -> Result<()> {
    say(match Service::find(folders)?.uninstall()? {
        true => "Stopped the service. It stays off until `clv setup`.",
        false => "The service was already off.",
    })
}

/// Forgets the revoked devices, or the next `clv setup` would open the port, and Tailscale, for them.
fn stop_waiting(folders: &Folders) -> Result<()> {
    if Devices::load(folders)?.awaited.is_empty() {
        return Ok(());
    }
    Devices::update(folders, |stored| Ok(std::mem::take(&mut stored.awaited)))?;
    say("No longer waiting for revoked devices to return and learn of it.")
}

/// A daemon removes its entry as it stops, unless it is killed or Tailscale is down.
fn leave_tailscale(folders: &Folders) -> Result<()> {
    if tailscale::withdraw(folders)? { say("Removed our entry from Tailscale's serve settings.") } else { Ok(()) }
}

/// Says whether all went well.
fn remove_from_agents(folders: &Folders) -> bool {
    let mut is_whole = true;
    for step in agents::ALL.iter().flat_map(|agent| agent.installer.remove(folders)) {
        is_whole &= attempt(step.and_then(say));
    }
    is_whole
}

/// What the user keeps beside the config file, such as the key of their own certificate, is not ours to delete.
fn delete_files(folders: &Folders) -> Result<()> {
    // On macOS the two folders are one, so there only the config can tell the user's files from ours.
    let tls = Config::load(folders).ok().and_then(|config| config.tls);
    let named: Vec<_> = tls.into_iter().flat_map(|tls| [tls.certificate, tls.key]).collect();
    let stays = |path: &Path| named.iter().any(|file| file.starts_with(path));
    // Delete entry by entry, as a folder may be a link, and removing that would leave all that is in it.
    for path in entries(&folders.data)?.iter().filter(|path| !stays(path)) {
        delete(path)?;
    }
    delete(&folders.config_file())?;
    for folder in BTreeSet::from([&folders.data, &folders.config]) {
        if fs::remove_dir(folder).is_ok() {
            say(format_args!("Deleted {}.", folder.display()))?;
        } else if folder.exists() {
            say(format_args!("Deleted our files in {}, and left the rest.", folder.display()))?;
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    match fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listed => listed.with_context(|| format!("cannot read {}", folder.display())),
    }
}
