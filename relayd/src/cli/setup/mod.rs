//! `clv setup`: a list of steps, each of which is safe to repeat.

mod address;
mod node_relay;
mod pairing;
mod push;
mod service;

use std::io::{self, IsTerminal, Write};

use anyhow::Result;

use super::address_flags::{self, AddressFlags};
use super::guard;
use super::output::say;
use super::waiting::wait_for;
use crate::agents::{self, installer::SetupOptions};
use crate::config::Config;
use crate::store::Folders;

/// Register the hook, install and start the service, and pair and test a first device
///
/// It says what it changed, and is safe to repeat. Without a terminal it asks nothing. The host,
/// port and route are saved in the config file.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  clv setup\n  clv setup --mcp\n  clv setup --dry-run\n  clv setup --host 192.168.1.20"
)]
pub struct Args {
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Import the Node relay's glasses, add the rules of --mcp and pair, unasked. It turns on no push service
    #[arg(short, long)]
    yes: bool,
    /// Also give Claude Code tools to show text, buzz, remind and take a photo on your devices
    #[arg(long)]
    mcp: bool,
    #[command(flatten)]
    address: AddressFlags,
}

struct Setup<'a> {
    folders: &'a Folders,
    dry_run: bool,
    yes: bool,
    mcp: bool,
    has_terminal: bool,
    /// With the flags and variables applied.
    config: Config,
    /// A step has changed what the daemon reads at its start.
    needs_restart: bool,
    /// The Node relay's glasses are, or are yet to become, the first device.
    has_glasses_to_import: bool,
    /// This is the first setup, nothing can alert the user yet, and they are there to be asked.
    offers_alerts: bool,
    /// The device that was just paired has not connected, and the user has been told why that may be.
    is_device_missing: bool,
}

pub fn run(Args { dry_run, yes, mcp, address }: Args, folders: &Folders) -> Result<()> {
    guard::refuse_sudo("setup")?;
    let file = Config::load(folders)?;
    let config = address.apply_to(file.clone())?;
    if !dry_run {
        address_flags::refuse_widening_by_agent("setup", &file, &config)?;
    }
    let mut setup = Setup {
        folders,
        dry_run,
        yes,
        mcp,
        has_terminal: io::stdin().is_terminal() && io::stdout().is_terminal(),
        config,
        needs_restart: false,
        has_glasses_to_import: false,
        offers_alerts: false,
        is_device_missing: false,
    };
    address::save(&mut setup)?;
    node_relay::offer_import(&mut setup)?;
    push::offer_tailscale(&mut setup)?;
    register_with_agents(&setup)?;
    service::install(&setup)?;
    push::offer_ntfy(&setup)?;
    pairing::offer(&mut setup)?;
    push::test(&setup)?;
    pairing::test(&setup)
}

impl Setup<'_> {
    /// Asks whether to grant some access. The answer is no if an agent runs us, or if nobody can be asked.
    fn accepts(&self, offer: &str) -> Result<bool> {
        if guard::is_run_by_agent() {
            return Ok(false);
        }
        Ok(self.yes || self.has_terminal && ask(offer, true)?)
    }
}

fn ask(question: &str, default: bool) -> Result<bool> {
    loop {
        write!(io::stdout(), "{question} {} ", if default { "[Y/n]" } else { "[y/N]" })?;
        io::stdout().flush()?;
        let mut answer = String::new();
        if io::stdin().read_line(&mut answer)? == 0 {
            return say("").map(|()| false);
        }
        match answer.trim().to_lowercase().as_str() {
            "" => return Ok(default),
            "y" | "yes" => return Ok(true),
            "n" | "no" => return Ok(false),
            _ => {}
        }
    }
}

fn register_with_agents(setup: &Setup) -> Result<()> {
    let options = SetupOptions { dry_run: setup.dry_run, mcp: setup.mcp, accepts: &|offer| setup.accepts(offer) };
    for agent in &agents::ALL {
        agent.installer.register(setup.folders, &options, &mut io::stdout())?;
    }
    Ok(())
}
