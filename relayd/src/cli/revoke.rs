//! `clv revoke`: cuts a device off.

use anyhow::{Context, Result};

use super::output::{self, say};
use super::running;
use crate::store::devices::Devices;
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
    // The file comes first, so that the token is gone from the next daemon whatever this one does.
    let name = Devices::update(folders, |stored| stored.revoke(name))?.name;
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
