//! Registering unasked, as the service does. It never undoes what the user did.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::file::ReadOnly;
use super::{
    RequestedBy, config_folder, default_path, inspect, oldest_reader, registered_files, removed_by_user, version,
};
use crate::agents::installer::UnaskedOutcome;
use crate::store::Folders;

/// The files whose coming, going or replacement calls for [`register`].
pub fn installation_files(folders: &Folders) -> Vec<PathBuf> {
    let config = config_folder(folders);
    if config.is_dir() { version::installation_files(&folders.home) } else { vec![config] }
}

/// Brings every registration up to date, and makes the first if the user has Claude Code. It can take seconds.
pub fn register(folders: &Folders) -> UnaskedOutcome {
    let mut files = registered_files(folders).inspect_err(|error| log::warn!("{error:#}")).unwrap_or_default();
    // A `claude` for all users is no sign that this user has it in use.
    if config_folder(folders).is_dir() {
        // With this folder in place, watching for a config file need not mean watching its busy parent.
        let _ = std::fs::create_dir_all(&folders.config);
        let usual = default_path(folders);
        if !files.contains(&usual) {
            files.push(usual);
        }
    }
    let mut outcome = UnaskedOutcome::default();
    for path in files {
        match register_in(folders, &path, &mut outcome) {
            Ok(()) => {}
            // No warning, which would outlast the paste. `clv doctor` finds whatever the file lacks.
            Err(error) if error.is::<ReadOnly>() => {
                log::info!("{} is read-only; `clv install-hook --print` gives the entries to paste", path.display());
            }
            Err(error) => log::warn!("cannot register the hook; `clv setup` tries again: {error:#}"),
        }
    }
    outcome
}

fn register_in(folders: &Folders, path: &Path, outcome: &mut UnaskedOutcome) -> Result<()> {
    if removed_by_user(folders, path)? {
        return Ok(());
    }
    let claude_code = oldest_reader(folders, path)?;
    outcome.is_unsure |= claude_code.is_none();
    // The events that are there were chosen with more knowledge than we have now.
    if claude_code.is_none() && inspect(path)?.is_installed() {
        return Ok(());
    }
    let installed = super::register(folders, path, claude_code, RequestedBy::Service)?;
    if installed.changed {
        log::info!("registered the hook for {} events in {}", installed.events.len(), path.display());
    }
    let oldest = installed.claude_code.filter(|_| !installed.left_out.is_empty());
    outcome.held_back_by.extend(oldest.map(|oldest| oldest.source));
    Ok(())
}
