//! The daemon as the commands that manage devices see it.

use anyhow::{Result, ensure};

use crate::daemon::control::{Client, Request, Status};
use crate::store::Folders;

/// `None` when no daemon runs.
pub fn status(folders: &Folders) -> Result<Option<Status>> {
    Client::connect(folders)?.map(|mut daemon| daemon.ask(&Request::Status)).transpose()
}

/// Puts the stored devices in force. `None` when no daemon runs.
pub fn reload(folders: &Folders) -> Result<Option<Status>> {
    let request = Request::Reload { data: folders.data.clone() };
    Client::connect(folders)?.map(|mut daemon| daemon.ask(&request)).transpose()
}

/// A terminal and a service can disagree about XDG_DATA_HOME, and so about who is paired.
pub fn ensure_same_devices(status: &Status, folders: &Folders) -> Result<()> {
    ensure!(
        status.data == folders.data,
        "the daemon keeps its devices in {}, but this terminal uses {}; give both the same XDG_DATA_HOME",
        status.data.display(),
        folders.data.display()
    );
    Ok(())
}
