//! Offers to pair a first device, waits for it to connect, and tests it.

use anyhow::Result;
use clap::Parser;

use super::{Setup, wait_for};
use crate::cli::output::{self, GOOD, say};
use crate::cli::{guard, pair, running, test_card};
use crate::store::Document;
use crate::store::devices::Devices;

const NAME: &str = "phone";
/// A question reaches us in every permission mode.
const FIRST_STEP: &str = "Ask me a multiple-choice question";
const FOR_ROKID: &str = "Rokid glasses have an app of their own: `clv pair --app rokid`.";

pub fn offer(setup: &mut Setup) -> Result<()> {
    if setup.has_glasses_to_import {
        return Ok(());
    }
    if !Devices::load(setup.folders)?.devices.is_empty() {
        return say("Your devices stay paired. `clv pair` adds another.");
    }
    if guard::is_run_by_agent() {
        return say(format_args!(
            "One step is left, and it is the user's, as an agent must not hold a device's token.\n\
             In a terminal of your own, run: clv pair\n{FOR_ROKID}"
        ));
    }
    if setup.dry_run {
        return say("Would offer to pair a first device.");
    }
    say(format_args!("Any phone will do as a device, with nothing to install.\n{FOR_ROKID}"))?;
    if !setup.accepts("Pair a phone now?")? {
        return say("No device is paired yet. Run `clv pair`, or `clv try` to do without one.");
    }
    say("")?;
    pair::run(pair::Args::parse_from(["pair", NAME]), setup.folders)?;
    wait_for_device(setup, NAME)
}

/// A card that goes unanswered is no reason to call the setup failed.
pub fn test(setup: &Setup) -> Result<()> {
    if setup.dry_run {
        return say("Would end with a test card on your device.");
    }
    if Devices::load(setup.folders)?.devices.is_empty() {
        return Ok(());
    }
    if !setup.has_terminal || setup.is_device_missing || guard::is_run_by_agent() {
        return say("Sent no test card. Once your device is at hand, `clv devices --test` sends one.");
    }
    match test_card::run(setup.folders) {
        Ok(()) => say(format_args!("Now run `claude`, and say \"{FIRST_STEP}\".")),
        Err(error) => {
            output::warn(format_args!("{error:#}"));
            Ok(())
        }
    }
}

/// Waits only on a terminal: elsewhere, nobody is there to connect the device.
fn wait_for_device(setup: &mut Setup, name: &str) -> Result<()> {
    if !setup.has_terminal {
        return Ok(());
    }
    say(format_args!("Waiting for {name} to connect. Press Enter if it does not."))?;
    let connected = || running::status(setup.folders).ok().flatten().map(|status| status.connected).unwrap_or_default();
    if wait_for(|| connected().iter().any(|it| it == name))? {
        return say(format_args!("{GOOD}Connected.{GOOD:#}"));
    }
    setup.is_device_missing = true;
    explain_silence(setup, name)
}

fn explain_silence(setup: &Setup, name: &str) -> Result<()> {
    let stored = Devices::load(setup.folders)?;
    let host = stored.devices.iter().find(|device| device.name == name).map_or("this machine", |device| &device.host);
    let port = stored.port.unwrap_or_default();
    say(format_args!(
        "It has not connected yet, and stays paired. The likely causes:\n\
         - It is on another Wi-Fi, or on a guest network, and cannot reach {host}.\n\
         - Its browser still shows the warning about the certificate.\n\
         - A firewall here blocks TCP port {port}. A Mac's is in System Settings > Network > Firewall.\n\
         - On an iPhone, a browser other than Safari may need its Local Network switch turned on.\n\
         `clv doctor` checks what it can, and `clv status` shows when the device is in."
    ))
}
