//! `clv revoke`: cuts a device off.

use anyhow::{Context, Result};

use super::output::{self, say};
use super::running;
use crate::daemon::control::{Client, Request, Status};
use crate::store::devices::{Device, Devices};
use crate::store::push::Targets;
use crate::store::{Document, Folders};

/// Unpair a device, and cut it off at once if it is connected
#[derive(clap::Args)]
#[command(after_help = "Example:\n  clv revoke glasses")]
pub struct Args {
    /// The device's name, as `clv devices` lists it
    name: String,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    say(format_args!("Revoked {}. Its token no longer works.", revoke(&args.name, folders)?))
}

/// Returns the name as it was stored.
pub fn revoke(name: &str, folders: &Folders) -> Result<String> {
    let _witness = Client::witness(folders);
    let device = Devices::load(folders)?.revoke(name)?;
    // The file comes first, so that the token is gone from the next daemon whatever this one does.
    // Another command may have revoked it meanwhile, which is as good.
    Devices::update(folders, |stored| Ok(stored.revoke(name).ok())).with_context(|| bar(&device, folders))?;
    let name = device.name;
    if let Err(error) = Targets::tidy(folders) {
        output::warn(error);
    }
    running::reload(folders).with_context(|| {
        format!(
            "{name:?} is off the list, but MAY STILL HAVE ACCESS until you restart the daemon, which did not confirm"
        )
    })?;
    Ok(name)
}

/// Does what can be done without the disk, and says how things stand.
fn bar(device: &Device, folders: &Folders) -> String {
    let request = Request::Bar { token: device.token_sha256.clone() };
    let state = match Client::connect_to_running(folders).and_then(|mut daemon| daemon.ask::<Status>(&request)) {
        Ok(_) => "is cut off only UNTIL THE DAEMON RESTARTS",
        Err(_) => "STILL HAS ACCESS",
    };
    format!("{:?} was not revoked, and {state}; mend this and revoke it again", device.name)
}
