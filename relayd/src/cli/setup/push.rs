//! Offers a way to ring a locked phone, and tests it. Web Push needs a trusted certificate; ntfy needs its app.

use std::io;

use anyhow::Result;

use super::{Setup, address, ask, wait_for};
use crate::cli::output::{self, GOOD, say};
use crate::cli::{guard, push, running};
use crate::push::ntfy;
use crate::store::Document;
use crate::store::devices::Devices;
use crate::store::push::{Health, Ntfy, Targets};
use crate::tailscale::{self, Mode};
use clv_core::relay::Pushing;

/// Must run before the service starts, as it changes the config.
pub fn offer_tailscale(setup: &mut Setup) -> Result<()> {
    setup.offers_alerts = Devices::load(setup.folders)?.devices.is_empty() || setup.has_glasses_to_import;
    setup.offers_alerts &= Targets::current(setup.folders)?.targets.is_empty();
    if setup.offers_alerts && setup.dry_run {
        say("Would offer a way to alert a locked phone.")?;
    }
    // A third party takes a typed yes, which --yes is not.
    setup.offers_alerts &= setup.has_terminal && !setup.yes && !setup.dry_run && !guard::is_run_by_agent();
    if !setup.offers_alerts || has_route(setup) {
        return Ok(());
    }
    let Ok(node) = tailscale::node() else { return Ok(()) };
    if !node.has_certificates {
        return say("Tailscale runs here, but without HTTPS certificates. Turn them on in its admin\n\
                    console, under DNS, and `clv setup --tailscale` reaches your phone anywhere.");
    }
    say(format_args!(
        "Tailscale runs here. Served as {}, to your tailnet only,\n\
         the app works away from home and can ring a locked phone. The phone needs Tailscale too.",
        node.name
    ))?;
    if !ask("Use Tailscale?", false)? {
        return Ok(());
    }
    setup.config.tailscale = Mode::Serve;
    address::save(setup)
}

/// Offers ntfy where Web Push cannot work, for want of a trusted certificate.
pub fn offer_ntfy(setup: &Setup) -> Result<()> {
    if setup.offers_alerts && !has_route(setup) { ask_for_topic(setup) } else { Ok(()) }
}

/// A failure is no reason to call the setup failed.
pub fn test(setup: &Setup) -> Result<()> {
    let folders = setup.folders;
    let pushing = || Targets::current(folders).map(|stored| stored.pushing());
    if setup.offers_alerts && has_route(setup) {
        if running::status(folders)?.is_some_and(|status| !status.connected.is_empty()) {
            say("Now tap \"Turn on alerts here\" in the app. On an iPhone, add it to the Home Screen\n\
                 first. Press Enter to skip this.")?;
            // The daemon tests each new subscription.
            if wait_for(|| pushing().is_ok_and(|it| it == Pushing::Working))? {
                return say(format_args!("{GOOD}Sent{GOOD:#} a test. Your phone should ring."));
            }
        }
        ask_for_topic(setup)?;
    }
    match pushing()? {
        _ if setup.dry_run => {}
        Pushing::Working => {}
        Pushing::Doubtful => push::test(None, folders).unwrap_or_else(|error| output::warn(format_args!("{error:#}"))),
        Pushing::Off => say(format_args!(
            "Nothing can alert you while your phone is locked. To change that,\n{}.",
            push::NO_TARGET
        ))?,
    }
    Ok(())
}

fn has_route(setup: &Setup) -> bool {
    setup.config.tailscale != Mode::Off || setup.config.advertise_url.as_ref().is_some_and(|url| url.tls)
}

fn ask_for_topic(setup: &Setup) -> Result<()> {
    let server = setup.config.ntfy_server();
    say(format_args!(
        "\nA locked phone can ring through the ntfy app and {server}.\n\
         That server sees \"Claude Code needs you\" and a link, and no command, path or token."
    ))?;
    if !ask("Alert you through ntfy?", false)? {
        return Ok(());
    }
    let topic = Ntfy { for_iphone: ask("Is it an iPhone?", false)?, ..ntfy::generate(server) };
    push::warn_of_slow_iphone(&topic);
    push::save(topic.clone(), Health::Untested, setup.folders)?;
    push::show_how_to_subscribe(&topic)?;
    say("Press Enter once you have subscribed.")?;
    Ok(io::stdin().read_line(&mut String::new()).map(drop)?)
}
