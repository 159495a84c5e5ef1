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

const STEPS: [fn(&mut Setup) -> Result<()>; 9] = [
    address::save,
    node_relay::offer_import,
    push::offer_tailscale,
    register_with_agents,
    service::install,
    push::offer_ntfy,
    pairing::offer,
    push::test,
    pairing::test,
];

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
    /// It is the first time, nothing can alert the user yet, and they are there to be asked.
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
    STEPS.iter().try_for_each(|step| step(&mut setup))
}

impl Setup<'_> {
    /// For an offer that grants access. It is no where nobody can be asked.
    fn accepts(&self, offer: &str) -> Result<bool> {
        if guard::is_run_by_agent() || self.yes || !self.has_terminal {
            return Ok(self.yes && !guard::is_run_by_agent());
        }
        ask(offer, true)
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

fn register_with_agents(setup: &mut Setup) -> Result<()> {
    let options = SetupOptions { dry_run: setup.dry_run, mcp: setup.mcp, accepts: &|offer| setup.accepts(offer) };
    for agent in &agents::ALL {
        agent.installer.register(setup.folders, &options, &mut io::stdout())?;
    }
    Ok(())
}
