//! `clv remote adopt`, which runs on the server at each SSH login.
//!
//! sshd leaves a forwarded socket behind, and then refuses to bind that path again unless root has set
//! StreamLocalBindUnlink, with which a short second login takes the socket from the first. A socket goes on working
//! under another name, so we move each login's away: the path is free, and every login keeps its own.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use clv_hook::place;
use interprocess::ConnectWaitMode;
use interprocess::local_socket::{ConnectOptions, GenericFilePath, ToFsName};

use crate::cli::{guard, output};
use crate::store::Folders;

/// Prints nothing on stdout, which belongs to the login's own command.
pub fn run(arrival: &Path, folders: &Folders) -> Result<()> {
    // Whoever listens on the socket gets this machine's prompts, and answers them.
    guard::refuse_agent("remote adopt")?;
    let found = match fs::symlink_metadata(arrival) {
        // A login with no forward.
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        found => found.with_context(|| format!("cannot look at {}", arrival.display()))?,
    };
    ensure!(
        found.file_type().is_socket() && found.uid() == place::own_uid(),
        "{} is not a socket of yours, so no prompt is forwarded; remove that remote and add it again for a new path",
        arrival.display()
    );
    let folder = place::forwards_folder(&folders.home);
    Folders::make_private(&folder)?;
    let kept = folder.join(format!("{:020}", SystemTime::UNIX_EPOCH.elapsed()?.as_nanos()));
    match fs::rename(arrival, &kept) {
        // A login at the same moment has taken it.
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        moved => moved.with_context(|| format!("cannot move {} to {}", arrival.display(), folder.display()))?,
    }
    for stale in place::forwards(&folders.home).into_iter().filter(|socket| is_stale(socket)) {
        let _ = fs::remove_file(&stale);
        if stale == kept {
            output::warn("an old socket kept this login from forwarding prompts; it is gone now, so log in again");
        }
    }
    Ok(())
}

fn is_stale(socket: &Path) -> bool {
    let connected = socket.to_fs_name::<GenericFilePath>().and_then(|name| {
        ConnectOptions::new().name(name).wait_mode(ConnectWaitMode::Deferred).nonblocking_stream(true).connect_sync()
    });
    connected.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
}
