//! `clv devices`: who is paired, and who is connected.

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::output::{self, BOLD, say};
use super::{running, test_card};
use crate::control::Status;
use crate::host::clock::unix_time;
use crate::store::devices::{App, Awaited, Device, Devices, LastSeen, TokenHash};
use crate::store::{Document, Folders};

pub const NONE_PAIRED: &str = "none paired; run `clv pair`, or `clv try` to use this terminal";
pub const LOCKED_OUT: &str = "every device is locked out";

/// List the paired devices, or send them a test card
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv devices\n  clv devices --json\n  clv devices --test")]
pub struct Args {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    /// Send a card that runs nothing, and wait two minutes for its answer. Exits 1 if none comes
    #[arg(long, conflicts_with = "json")]
    test: bool,
}

#[derive(Serialize)]
pub struct ListedDevice {
    pub name: String,
    pub app: App,
    #[serde(skip)]
    pub token_sha256: TokenHash,
    host: String,
    connected: bool,
    /// The list cannot be read, and this is from our copy of it.
    locked_out: bool,
    paired_at: Timestamp,
    last_seen: Option<Timestamp>,
}

impl ListedDevice {
    pub fn state(&self) -> String {
        match self.last_seen {
            _ if self.locked_out => "locked out".into(),
            _ if self.connected => "connected now".into(),
            Some(time) => format!("last seen {}", ago(time)),
            None => "never connected".into(),
        }
    }
}

/// A damaged file may hold any number.
fn timestamp(unix_time: u64) -> Timestamp {
    Timestamp::from_second(unix_time.try_into().unwrap_or(i64::MAX)).unwrap_or(Timestamp::MAX)
}

fn ago(time: Timestamp) -> String {
    format!("{} ago", output::roughly(unix_time().saturating_sub(time.as_second().unsigned_abs())))
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    if args.test {
        return test_card::run(folders);
    }
    let daemon = running::status(folders).unwrap_or_else(|error| {
        output::warn(format_args!("cannot tell who is connected: {error:#}"));
        None
    });
    if let Some(status) = &daemon {
        running::ensure_same_devices(status, folders)?;
    }
    let (devices, read) = list(folders, daemon.as_ref());
    if read.is_err() && devices.is_empty() {
        return read;
    }
    read.and(if args.json { output::json(&devices) } else { show(&devices) })
}

fn show(devices: &[ListedDevice]) -> Result<()> {
    if devices.is_empty() {
        return say(format_args!("Devices: {NONE_PAIRED}."));
    }
    let heading = ["NAME", "APP", "DIALS", "PAIRED", "STATE"].map(String::from);
    let row = |it: &ListedDevice| [it.name.clone(), it.app.to_string(), it.host.clone(), ago(it.paired_at), it.state()];
    let lines = output::table([heading].into_iter().chain(devices.iter().map(row)));
    say(format_args!("{BOLD}{}{BOLD:#}\n{}", lines[0], lines[1..].join("\n")))
}

/// Where the list cannot be read, gives the devices that it last held, and the error.
pub fn list(folders: &Folders, daemon: Option<&Status>) -> (Vec<ListedDevice>, Result<()>) {
    let (stored, read) = match Devices::load(folders) {
        Ok(stored) => (stored, Ok(())),
        Err(error) => (Devices::last_good(folders), Err(error.context(LOCKED_OUT))),
    };
    let locked_out = read.is_err();
    let LastSeen { seen } = LastSeen::load(folders).unwrap_or_else(|error| {
        output::warn(format_args!("{error:#}"));
        LastSeen::default()
    });
    let listed = |Device { name, app, token_sha256, host, paired_at, .. }| {
        let connected = daemon.is_some_and(|status| status.connected.contains(&name));
        let last_seen = if connected { Some(unix_time()) } else { seen.get(&token_sha256).copied() };
        ListedDevice {
            name,
            app,
            token_sha256,
            host,
            connected,
            locked_out,
            paired_at: timestamp(paired_at),
            last_seen: last_seen.map(timestamp),
        }
    };
    (stored.devices.into_iter().map(listed).collect(), read)
}

/// When the port stops waiting for it, in local time.
pub fn end_of_wait(awaited: &Awaited) -> String {
    output::local_time(timestamp(awaited.until()))
}
