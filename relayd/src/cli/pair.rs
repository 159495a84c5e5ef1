//! `clv pair`: makes a token for a device, and shows it once.

use std::net::IpAddr;

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;

use super::apps::TokenTransfer;
use super::certificate::{self, OfferedCertificate};
use super::interface::Interface;
use super::output::{self, BOLD, say};
use super::{apps, device_addresses, guard, qr, running, variables};
use crate::config::Config;
use crate::control::{Client, Status};
use crate::host::addresses::{self, is_loopback};
use crate::host::random::random_token;
use crate::store::devices::{App, Device, Devices, TokenHash};
use crate::store::revocations::{Revocation, Revocations};
use crate::store::{Document, Folders, device_name};
use clv_core::present::text::quoted;

/// Pair a device: make a token for it, and show that as a QR code or as text
#[derive(clap::Parser)]
#[command(
    after_help = "Examples:\n  clv pair\n  clv pair phone --replace\n  clv pair tablet --host 192.168.1.20\n  clv pair --app rokid\n  clv pair my-script --app client"
)]
pub struct Args {
    #[command(flatten)]
    options: PairOptions,
    /// Draw the QR code for a light background, where there is no colour
    #[arg(long, conflicts_with = "json")]
    invert: bool,
    /// Print {name, token, url, fingerprint} as JSON
    #[arg(long)]
    json: bool,
}

/// What to pair, here or in the dashboard.
#[derive(clap::Args)]
pub struct PairOptions {
    /// What to call the device [default: a free name, such as phone or phone-2]
    pub name: Option<String>,
    /// The app on the device [default: that of the device which is replaced, or web]
    #[arg(long, value_enum)]
    pub app: Option<App>,
    /// The address that the device dials [default: the public one, the daemon's host, a stable name, or the
    /// LAN address]
    #[arg(long, value_parser = addresses::parse_host)]
    pub host: Option<String>,
    /// The port that the device dials [default: the daemon's, CLV_PORT, the one in use, or 4317]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    pub port: Option<u16>,
    /// The port of the `clv proxy` that runs on --host
    #[arg(long, requires = "host", value_name = "PORT", value_parser = clap::value_parser!(u16).range(1..))]
    pub proxy_port: Option<u16>,
    /// If the name is already paired, give it a new token; its old one stops working
    #[arg(long, requires = "name")]
    pub replace: bool,
}

#[derive(Serialize)]
pub struct Pairing {
    name: String,
    token: String,
    pub url: String,
    #[serde(flatten)]
    pub certificate: Option<OfferedCertificate>,
    /// What to know of the link's address.
    #[serde(skip)]
    pub notes: Vec<String>,
    #[serde(skip)]
    pub device: Device,
    #[serde(skip)]
    daemon_runs: bool,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    let pairing = pair(&args.options, Interface::Terminal, folders)?;
    if args.json {
        output::json(&pairing)?;
        for note in &pairing.notes {
            output::note(note);
        }
    } else {
        show(&pairing, args.invert)?;
    }
    if let Some(warning) = pairing.unreachable_warning(Interface::Terminal) {
        output::warn(warning);
    }
    if !pairing.daemon_runs {
        output::note("The daemon is not running. The device can connect once you run `clv setup`.");
    }
    Ok(())
}

/// Stores the device and puts it in force, or changes nothing.
pub fn pair(options: &PairOptions, interface: Interface, folders: &Folders) -> Result<Pairing> {
    guard::refuse_agent("pair")?;
    let daemon = running::status_with_same_devices(folders)?;
    let config = if daemon.is_some() { Config::default() } else { Config::load(folders)? };
    let old = match &options.name {
        Some(name) if options.replace => Devices::load(folders)?.called(name).cloned(),
        _ => None,
    };
    let token = random_token();
    let mut device = unnamed_device(options, &token, old.as_ref(), daemon.as_ref(), &config)?;
    let _reload = Client::reload_on_drop(folders);
    let (port, is_replacement, old_port) = Devices::update(folders, |stored| {
        device.name = choose_name(options, device.app, stored, interface)?;
        let is_replacement = stored.called(&device.name).is_some();
        let (port, old_port) = (choose_port(options, daemon.as_ref(), &config, stored)?, stored.port);
        if daemon.as_ref().is_none_or(|status| status.port.is_none()) {
            check_port(port, &device.name, stored, interface)?;
        }
        // A first device opens the port. A replaced device stays until the checks pass: once cut off, it
        // drops its token.
        if !is_replacement {
            stored.add(device.clone());
            stored.port = Some(port);
        }
        Ok((port, is_replacement, old_port))
    })?;
    let mut undo = Undo { added: device.token_sha256.clone(), replaced: Vec::new(), port: old_port };
    let files = daemon.map_or(config.tls.clone(), |status| status.tls);
    let config = Config { host: variables::host().ok().flatten().or(config.host), ..config };
    let failed = format!("{} was not paired", quoted(&device.name));
    let finish = || {
        let daemon_runs = apply_to_daemon(&device, interface, folders)?;
        // Ask for the public address only now, as Tailscale is told of the port once that is open.
        let address = device_addresses::public_address(folders, &config, port)?;
        let notes = device_addresses::choose(&mut device, &address, interface);
        device_addresses::ensure_reachable(&device, &address, interface)?;
        undo.replaced = Devices::update(folders, |stored| {
            let is_listed = stored.with_hash(device.token_sha256.as_str()).is_some();
            ensure!(is_replacement || is_listed, "another command has just revoked it");
            stored.port = Some(port);
            Ok(stored.add(device.clone()))
        })?;
        undo.replaced.retain(|old| old.token_sha256 != device.token_sha256);
        let (name, url) = (device.name.clone(), (apps::guide(device.app).link)(&device, port, &token));
        let certificate = certificate::offered_to(&name, files, interface, folders)?;
        if is_replacement {
            running::reload(folders)?;
        }
        anyhow::Ok(Pairing { name, token, url, certificate, notes, device, daemon_runs })
    };
    match finish() {
        Ok(mut pairing) => {
            let old: Revocations = undo.replaced.iter().map(|old| Revocation::of_token(&old.token_sha256)).collect();
            if let Err(error) = old.record(folders) {
                pairing.notes.push(format!("An old copy of the list of devices would revive the old token: {error:#}"));
            }
            Ok(pairing)
        }
        Err(error) => {
            undo.apply(folders).with_context(|| format!("{error:#}; remove the device with `clv revoke`"))?;
            Err(error.context(failed))
        }
    }
}

/// What the options leave open is as it was for the `old` device that it replaces, where that still holds.
fn unnamed_device(
    options: &PairOptions,
    token: &str,
    old: Option<&Device>,
    daemon: Option<&Status>,
    config: &Config,
) -> Result<Device> {
    let app = options.app.or(old.map(|old| old.app)).unwrap_or(App::Web);
    let at = |host: &str| Device::new("", app, TokenHash::of(token), host);
    if let Some(host) = &options.host {
        return Ok(Device { is_host_chosen: true, proxy_port: options.proxy_port, ..at(host) });
    }
    let advertised = match daemon {
        Some(status) => status.host.clone(),
        None => variables::host()?.or(config.host.clone()).unwrap_or_else(addresses::lan_host),
    };
    Ok(match old.filter(|old| old.app == app && device_addresses::keeps_host(old, &advertised, daemon)) {
        Some(old) => Device { is_host_chosen: true, proxy_port: old.proxy_port, ..at(&old.host) },
        None => at(&advertised),
    })
}

fn choose_name(options: &PairOptions, app: App, stored: &Devices, interface: Interface) -> Result<String> {
    let Some(name) = options.name.as_deref().map(device_name::composed) else {
        return Ok(device_name::first_free(apps::usual_name(app), |name| stored.called(name).is_some()));
    };
    if let Some(taken) = stored.called(&name) {
        let another = if app == App::Web { "clv pair".into() } else { format!("clv pair --app {app}") };
        ensure!(options.replace, interface.name_is_taken(&taken.name, &another));
    } else {
        device_name::check(&name)?;
    }
    Ok(name)
}

fn choose_port(options: &PairOptions, daemon: Option<&Status>, config: &Config, stored: &Devices) -> Result<u16> {
    if let Some(port) = daemon.and_then(|status| status.port) {
        ensure!(
            options.port.is_none_or(|asked| asked == port),
            "the daemon uses port {port}; leave --port out, or restart the daemon with that --port"
        );
        return Ok(port);
    }
    let asked = match options.port {
        // As for `clv start`, 0 asks for no port in particular.
        None => variables::port()?.or(config.port).filter(|&port| port != 0),
        given => given,
    };
    asked.or(stored.port).map_or_else(addresses::first_port, Ok)
}

fn check_port(port: u16, name: &str, stored: &Devices, interface: Interface) -> Result<()> {
    stored.check_port(port, Some(name)).map_err(|error| match (interface, stored.port) {
        (Interface::Dashboard, Some(held)) => {
            anyhow!("the paired devices dial port {held}, not {port}; set port = {held} in config.toml")
        }
        _ => error,
    })
}

/// Says whether a daemon runs. If so, it now listens where the link points.
fn apply_to_daemon(Device { host, proxy_port, .. }: &Device, interface: Interface, folders: &Folders) -> Result<bool> {
    let Some(status) = running::reload(folders)? else { return Ok(false) };
    // A host that is not this machine leads to a tunnel or a proxy, which we cannot check.
    let own = addresses::own_addresses(host);
    ensure!(
        proxy_port.is_some() || own.is_empty() || status.listens_at(&own),
        "the daemon listens on {}, not on {host}; {}, or run `clv setup --host {host}`",
        status.listening.join(" and "),
        interface.leave_host_out()
    );
    Ok(true)
}

/// Takes one pairing back, and keeps what other commands have changed since.
struct Undo {
    added: TokenHash,
    replaced: Vec<Device>,
    port: Option<u16>,
}

impl Undo {
    fn apply(self, folders: &Folders) -> Result<()> {
        Devices::update(folders, |stored| {
            if let Some(index) = stored.devices.iter().position(|device| device.token_sha256 == self.added) {
                stored.awaited.retain(|awaited| !self.replaced.contains(&awaited.device));
                stored.devices.splice(index..=index, self.replaced);
            }
            if self.port.is_some() || stored.devices.is_empty() {
                stored.port = self.port;
            }
            Ok(())
        })?;
        // If this fails too, the daemon at worst holds a token that nobody has seen.
        let _ = running::reload(folders);
        Ok(())
    }
}

/// The code comes last, so that it is all in view on a short terminal.
fn show(pairing: &Pairing, invert: bool) -> Result<()> {
    let (guide, Pairing { name, url, token, .. }) = (apps::guide(pairing.device.app), pairing);
    let mut text = format!("Paired {BOLD}{name}{BOLD:#}.\n\n{}\n\n", guide.notes);
    text.extend(apps::cautions(pairing.device.app).iter().map(|caution| format!("{caution}\n")));
    text.extend(pairing.notes.iter().map(|note| format!("\n{note}\n")));
    if let Some(OfferedCertificate { fingerprint, explanation }) = &pairing.certificate {
        if let Some(explanation) = explanation {
            text += &format!("\n{explanation}\n");
        }
        let [first, second] = certificate::halves(fingerprint);
        text += &format!("\nThe certificate's SHA-256 fingerprint:\n  {first}\n  {second}\n");
    }
    if let TokenTransfer::Paste { place, text: paste } = guide.transfer {
        return say(format_args!("{text}\n{place}\n\n{}", paste(url)));
    }
    let TokenTransfer::Scan(next_step) = guide.transfer else {
        return say(format_args!("{text}\n{BOLD}URL{BOLD:#}    {url}\n{BOLD}Token{BOLD:#}  {token}"));
    };
    if AutoStream::choice(&std::io::stdout()) == ColorChoice::Never && !invert {
        text += &format!(
            "\nWithout colour, the code suits a dark background. On a light one, run\n\
             `clv pair {} --replace --invert`.\n",
            output::shell_word(name)
        );
    }
    say(format_args!("{text}\n{url}\n\n{}\n{next_step}", qr::render(url, invert)?))
}

impl Pairing {
    /// Why a device may be unable to dial the link's host.
    pub fn unreachable_warning(&self, interface: Interface) -> Option<String> {
        let Device { name, app, host, public: None, .. } = &self.device else { return None };
        let ip = host.parse::<IpAddr>().ok();
        if is_loopback(host) && !apps::guide(*app).may_be_local {
            Some(format!(
                "the link names {host}, which only this machine can reach.\n\
                 For another device, run `clv setup --host ADDRESS` with a LAN address.\n\
                 Then {}.",
                interface.pair_again_with(name, "that")
            ))
        } else if app.lacks_tls() && ip.is_some_and(|ip| !addresses::is_private(ip)) {
            Some(format!(
                "{host} is a public address, and this app needs a private one.\nTo mend that, {}.",
                interface.pair_again_with(name, "a LAN or tailnet address")
            ))
        } else {
            None
        }
    }
}
