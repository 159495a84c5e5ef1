//! The daemon as the commands that manage devices see it.

use anyhow::{Result, ensure};

use super::output;
use crate::control::{Client, Request, Status};
use crate::store::Folders;

/// `None` when no daemon runs.
pub fn status(folders: &Folders) -> Result<Option<Status>> {
    Client::tell(folders, &Request::Status)
}

/// As [`status`], but fails if the daemon uses another data folder than we do.
pub fn status_with_same_devices(folders: &Folders) -> Result<Option<Status>> {
    let status = status(folders)?;
    if let Some(status) = &status {
        ensure_same_devices(status, folders)?;
    }
    Ok(status)
}

/// Makes the daemon read the stored files again. `None` when no daemon runs.
pub fn reload(folders: &Folders) -> Result<Option<Status>> {
    Client::tell(folders, &Request::Reload { data: folders.data.clone() })
}

/// With the data folder that the daemon uses, if one runs.
pub fn folders_of(status: Option<&Status>, own: &Folders) -> Folders {
    Folders { data: status.map_or(&own.data, |status| &status.data).clone(), ..own.clone() }
}

pub const UNRECORDED_REVOKE: &str = "a revoke could be recorded nowhere, and lasts only as long as this daemon";
pub const RECORD_REVOKE: &str = "make the data folder writable, and revoke the device again";

/// Call this before restarting the service: unlike a restart of its own, that loses the revokes in its memory.
pub fn ensure_restart_revives_nobody(folders: &Folders) -> Result<()> {
    ensure!(!has_unrecorded_revoke(folders), "nothing was restarted, as {UNRECORDED_REVOKE}; {RECORD_REVOKE}");
    Ok(())
}

/// Call this before stopping the service. A stop shuts every device out, so it is never refused.
pub fn warn_of_unrecorded_revoke(folders: &Folders) {
    if has_unrecorded_revoke(folders) {
        output::warn(format_args!("{UNRECORDED_REVOKE}; before the next start, {RECORD_REVOKE}"));
    }
}

fn has_unrecorded_revoke(folders: &Folders) -> bool {
    matches!(status(folders), Ok(Some(Status { has_unrecorded_revoke: true, .. })))
}

/// A terminal and a service can disagree about XDG_DATA_HOME, and so about who is paired.
pub fn ensure_same_devices(status: &Status, folders: &Folders) -> Result<()> {
    ensure!(
        Folders::are_same(&status.data, &folders.data),
        "the daemon keeps its devices in {}, but this terminal uses {}; give both the same XDG_DATA_HOME",
        status.data.display(),
        folders.data.display()
    );
    Ok(())
}
