//! Runs Tailscale's command line.

use std::env;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use smol::process::Command;

use crate::host::{macos, program};
use clv_core::present::text;

const IN_MAC_APP: &str = "Applications/Tailscale.app/Contents/MacOS/Tailscale";
const MISSING: &str = "`tailscale` is not on PATH; install Tailscale, and run `clv setup` again";
const PATIENCE: Duration = Duration::from_secs(10);

pub fn ask<T: DeserializeOwned>(arguments: &[&str]) -> Result<T> {
    serde_json::from_str(&run(arguments, "")?)
        .ok()
        .context("cannot read what `tailscale` prints; it must be 1.52 or later")
}

/// Gives what it printed.
pub fn run(arguments: &[&str], input: &str) -> Result<String> {
    let mut command = Command::new(find_program()?);
    // Without the variable, the Mac app opens its window where there is no terminal.
    command.args(arguments).env("TAILSCALE_BE_CLI", "1");
    let output = match program::run_within(PATIENCE, &mut command, input.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(io::Error::new(ErrorKind::NotFound, MISSING)),
        Err(error) if error.kind() == ErrorKind::TimedOut => bail!("`tailscale {}` does not answer", arguments[0]),
        ran => ran.context("cannot run `tailscale`")?,
    };
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    // The Mac app tells of its own failure on stdout, and may still exit with 0.
    let complaint = if stdout.starts_with("The Tailscale ") && stdout.contains("failed to start") {
        &stdout
    } else if output.status.success() {
        return Ok(stdout.into_owned());
    } else if stderr.trim().is_empty() {
        &stdout
    } else {
        &stderr
    };
    ensure!(
        !complaint.contains("Access denied"),
        "Tailscale takes no orders from this user until you run `sudo tailscale set --operator=$USER`"
    );
    bail!("tailscale says: {}", text::clipped(complaint.trim().lines().next().unwrap_or("no"), 200))
}

/// The Mac app's command line starts the app, and so a VPN that the user has quit. It is run only while the app runs.
fn find_program() -> Result<PathBuf> {
    let mut places = [PathBuf::from("/")].into_iter().chain(env::home_dir()).map(|root| root.join(IN_MAC_APP));
    let Some(app) = places.find(|app| macos::is_host() && app.exists()) else { return Ok("tailscale".into()) };
    let is_running = program::ask("pgrep", &["-x", "Tailscale"]).is_some_and(|pids| !pids.is_empty());
    ensure!(is_running, "the Tailscale app is not running; open it");
    Ok(app)
}
