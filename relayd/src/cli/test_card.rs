//! Puts a test card on the devices and reports its answer, for `clv setup` and `clv devices --test`.

use std::io::{self, IsTerminal};

use anyhow::{Result, bail};

use super::output::{GOOD, say};
use super::waiting::wait_for;
use crate::control::{Client, Request, Status, TestAnswer};
use crate::store::Folders;

const AGAIN: &str = "`clv devices --test` sends another";

/// Fails unless an answer comes back. The card goes when this returns.
pub fn run(folders: &Folders) -> Result<()> {
    let mut daemon = Client::connect_to_running(folders)?;
    let mut answer = Ok(daemon.ask::<TestAnswer>(&Request::TestCard)?);
    let way_out = if io::stdin().is_terminal() { ", or press Enter here to skip it" } else { " within two minutes" };
    say(format_args!("A test card, which runs nothing, waits for your device. Answer it there{way_out}."))?;
    wait_for(|| {
        answer = daemon.ask(&Request::TestCard);
        !matches!(answer, Ok(TestAnswer::Awaited))
    })?;
    match answer? {
        TestAnswer::Given { allowed, device } => {
            let (device, verb) = (device.as_deref().unwrap_or("A device"), if allowed { "allowed" } else { "denied" });
            say(format_args!("{GOOD}The answer came back:{GOOD:#} {device} {verb} the test card."))
        }
        TestAnswer::Withdrawn => bail!("the test card was closed without an allow or a deny; {AGAIN}"),
        TestAnswer::Awaited => {
            let Status { connected, .. } = daemon.ask(&Request::Status)?;
            let check = match connected.is_empty() {
                true => "No device is connected: open its app, on a network that reaches this machine".into(),
                false => format!("Check that the app is in front on {}, and unlocked", connected.join(" or ")),
            };
            bail!("no answer came to the test card. {check}.\n`clv doctor` checks the rest, and {AGAIN}")
        }
    }
}
