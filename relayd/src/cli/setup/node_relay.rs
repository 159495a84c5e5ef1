//! Glasses that were paired with the Node relay carry on without a new scan.

use std::os::unix::net::UnixStream;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Result, ensure};
use interprocess::local_socket::traits::StreamCommon;
use interprocess::os::unix::uds_local_socket::Stream;
use serde::{Deserialize, Serialize};

use super::Setup;
use crate::cli::guard;
use crate::cli::output::say;
use crate::host::addresses::{self, USUAL_PORT};
use crate::store::devices::{App, Device, Devices, TokenHash};
use crate::store::{Document, Folders};

const NAME: &str = "rokid";
/// Anything shorter is not a token that the Node relay made, and could be guessed.
const SHORTEST_TOKEN: usize = 16;

/// A token is imported once, so that repeating setup never undoes `clv revoke`.
#[derive(Default, Serialize, Deserialize)]
struct Imported {
    tokens: Vec<TokenHash>,
}

impl Document for Imported {
    const FILE: &str = "imported.json";
}

/// The Node relay, while it runs.
struct RunningRelay {
    pid: Option<i32>,
}

pub fn offer_import(setup: &mut Setup) -> Result<()> {
    let (folders, running) = (setup.folders, RunningRelay::find(setup.folders));
    let imported = Imported::load(folders)?.tokens;
    let Some(token) = token(folders).filter(|token| !imported.contains(token)) else {
        return running.map_or(Ok(()), |running| say(running.how_to_stop()));
    };
    let configured = setup.config.port.filter(|&port| port != 0);
    let port = configured.or_else(|| running.as_ref()?.port()).unwrap_or(USUAL_PORT);
    let stored = Devices::load(folders)?;
    if let Some(held) = stored.port.filter(|&held| held != port && !stored.devices.is_empty()) {
        return say(format_args!("The Node relay's glasses dial port {port}, not {held}, so they need `clv pair`."));
    }

    let is_accepted = !setup.dry_run && setup.accepts(&format!("Keep the Node relay's glasses, on port {port}?"))?;
    if let Some(running) = &running {
        say(running.how_to_stop())?;
    }
    if setup.dry_run {
        setup.has_glasses_to_import = true;
        return say(format_args!("Would offer to import the Node relay's glasses, on port {port}."));
    }
    if is_accepted && running.is_some() && setup.has_terminal {
        say("Waiting for it to stop.")?;
        while RunningRelay::find(folders).is_some() {
            thread::sleep(Duration::from_millis(200));
        }
    }
    if !is_accepted || RunningRelay::find(folders).is_some() {
        // Unless the user said no, pairing anew would only take the port from those glasses.
        setup.has_glasses_to_import = !setup.has_terminal || guard::is_run_by_agent();
        let flag = if port == USUAL_PORT { String::new() } else { format!(" --port {port}") };
        return say(format_args!("To keep the Node relay's glasses, run `clv setup{flag}` in a terminal of your own."));
    }
    import(setup, token, port)?;
    (setup.needs_restart, setup.has_glasses_to_import) = (true, true);
    say(format_args!("Imported the Node relay's glasses as \"{NAME}\", on port {port}. They need no new scan."))
}

fn token(folders: &Folders) -> Option<TokenHash> {
    let text = fs::read_to_string(folders.fixed().join("channel-token")).ok()?;
    Some(text.trim_start_matches('\u{feff}').trim()).filter(|token| token.len() >= SHORTEST_TOKEN).map(TokenHash::of)
}

fn import(setup: &Setup, token: TokenHash, port: u16) -> Result<()> {
    let host = setup.config.host.clone().unwrap_or_else(addresses::lan_host);
    Devices::update(setup.folders, |stored| {
        ensure!(
            stored.devices.iter().all(|device| !device.name.eq_ignore_ascii_case(NAME)),
            "a device is already called {NAME:?}; remove it with `clv revoke {NAME}`, and run this again"
        );
        stored.add(Device::new(NAME, App::Rokid, token.clone(), &host));
        stored.port = Some(port);
        Ok(())
    })?;
    Imported::update(setup.folders, |imported| {
        imported.tokens.push(token);
        Ok(())
    })
}

impl RunningRelay {
    fn find(folders: &Folders) -> Option<Self> {
        let socket = Stream::from(UnixStream::connect(folders.fixed().join("relay.sock")).ok()?);
        Some(Self { pid: socket.peer_creds().ok().and_then(|peer| peer.pid()).filter(|&pid| pid > 0) })
    }

    /// The port that the relay's flag or variable names, where the system shows them.
    fn port(&self) -> Option<u16> {
        let read = |file| fs::read(format!("/proc/{}/{file}", self.pid?)).ok();
        let (arguments, variables) = (read("cmdline")?, read("environ")?);
        let (arguments, variables) = (String::from_utf8_lossy(&arguments), String::from_utf8_lossy(&variables));
        let flag = arguments.split(['\0', '=']).skip_while(|&word| word != "--port").nth(1);
        let port = flag.or_else(|| variables.split('\0').find_map(|variable| variable.strip_prefix("CLV_PORT=")));
        port?.parse().ok().filter(|&port| port != 0)
    }

    fn how_to_stop(&self) -> String {
        let kill = self.pid.map(|pid| format!(", or with `kill {pid}`")).unwrap_or_default();
        format!("The Node relay still runs. Stop it with Ctrl-C where `clairvoyant-relay` runs{kill}.")
    }
}
