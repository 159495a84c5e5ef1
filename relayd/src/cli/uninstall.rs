//! `clv uninstall`

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};

use super::output::{self, say};
use super::service::mention_other_daemon;
use super::{guard, running};
use crate::claude::settings;
use crate::host::service::{self, Service, environment};
use crate::host::{executable, tailscale};
use crate::store::Folders;

/// Undo `clv setup`: stop the service for good and remove the hook everywhere
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv uninstall\n  clv uninstall --purge")]
pub struct Args {
    /// Also delete the paired devices, the history, the config and the log
    #[arg(long)]
    purge: bool,
}

pub fn run(Args { purge }: Args, folders: &Folders) -> Result<()> {
    guard::refuse_sudo("uninstall")?;
    // First, or it could register the hook behind our back. Each part is tried, whatever became of the others.
    let mut is_whole = attempt(remove_service(folders));
    is_whole &= remove_hooks(folders);
    // SAFETY: no thread has been started.
    let setups_folders = unsafe { environment::adopt(folders) }.unwrap_or_else(|_| folders.clone());
    is_whole &= remove_hooks(&setups_folders);
    is_whole &= [folders, &setups_folders].into_iter().all(|folders| attempt(leave_tailscale(folders)));
    ensure!(is_whole, "not all could be undone, and nothing was deleted; mend that, and run this again");

    if purge {
        if let Some(daemon) = running::status(folders)? {
            bail!("a daemon that was started by hand still runs; run `kill {}`, and this again", daemon.pid);
        }
        for folder in [folders, &setups_folders].into_iter().flat_map(|folders| [&folders.data, &folders.config]) {
            delete(folder)?;
        }
        service::purge(folders)?;
    } else {
        mention_other_daemon(folders)?;
        say("Your paired devices, history and config stay; `clv uninstall --purge` deletes them.")?;
    }
    let mut programs = executable::stable_path()?;
    programs.pop();
    say(format_args!("clv and clv-hook stay in {}; remove them the way that you installed them.", programs.display()))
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

/// A daemon does this as it stops, unless it is killed or Tailscale is down.
fn leave_tailscale(folders: &Folders) -> Result<()> {
    if tailscale::withdraw(folders)? { say("Removed our entry from Tailscale's serve settings.") } else { Ok(()) }
}

/// Says whether all went well.
fn remove_hooks(folders: &Folders) -> bool {
    let (mut files, mut is_whole) = (Vec::<PathBuf>::new(), true);
    is_whole &= attempt(settings::registered_files(folders).map(|registered| files = registered));
    let usual = settings::default_path(folders);
    if !files.contains(&usual) && settings::inspect(&usual).is_ok_and(|found| !found.hooks.is_empty()) {
        files.push(usual);
    }
    for file in files {
        is_whole &= attempt(settings::uninstall(folders, &file).and_then(|done| match done.changed {
            true => say(format_args!("Removed the hook from {}.", file.display())),
            false => Ok(()),
        }));
    }
    is_whole
}

fn delete(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        deleted => {
            deleted.with_context(|| format!("cannot delete {}", folder.display()))?;
            say(format_args!("Deleted {}.", folder.display()))
        }
    }
}
