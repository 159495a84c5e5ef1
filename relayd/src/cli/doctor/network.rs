//! Checks of the network between devices and the daemon.

use std::net::{IpAddr, Ipv4Addr, TcpStream};
use std::time::Duration;

use jiff::Timestamp;

use super::facts::Facts;
use crate::cli::devices::LOCKED_OUT;
use crate::cli::interface::Interface;
use crate::cli::running::{RECORD_REVOKE, UNRECORDED_REVOKE};
use crate::cli::{apps, device_addresses};
use crate::finding::{Finding, RESTART, count, failure, failure_if, note, ok, unreadable, warning};
use crate::host::addresses::{self, is_loopback};
use crate::host::firewall::{self, Firewall, PortAccess};
use crate::net::tls::Tls;
use crate::store::Document;
use crate::store::certificate::Certificate;
use crate::store::devices::Device;
use crate::tailscale::Mode;

/// Each with its label. A terminal's report goes into bug reports, so there that is its number in `clv devices`.
fn paired(facts: &Facts) -> impl Iterator<Item = (&Device, String)> {
    let devices = facts.devices.iter().flat_map(|stored| &stored.devices);
    devices.zip(1..).map(|(device, number)| match facts.interface {
        Interface::Terminal => (device, format!("device {number} ({})", device.app)),
        Interface::Dashboard => (device, device.name.clone()),
    })
}

fn name_in_advice<'a>(facts: &Facts, device: &'a Device) -> &'a str {
    if facts.interface == Interface::Terminal { "NAME" } else { &device.name }
}

fn is_connected(facts: &Facts, device: &Device) -> bool {
    facts.status().is_some_and(|status| status.connected.contains(&device.name))
}

/// A host name is not shown, as it could identify the user.
fn shown(host: &str) -> &str {
    if host == "localhost" || host.parse::<IpAddr>().is_ok() { host } else { "a host name" }
}

pub fn devices(facts: &Facts) -> Vec<Finding> {
    let connected = paired(facts).filter(|(device, _)| is_connected(facts, device)).count();
    let locked_out = |cause: &str| {
        let text =
            format!("{LOCKED_OUT}, and prompts stay in the terminal: {}", cause.lines().next().unwrap_or_default());
        failure(text, "mend that; the devices then return by themselves, all but the revoked")
    };
    let list = match (&facts.devices, facts.status().and_then(|status| status.lock_out.as_deref())) {
        (_, Some(cause)) => locked_out(cause),
        (Err(error), _) => locked_out(&format!("{error:#}")),
        (Ok(stored), _) if stored.devices.is_empty() => warning("none is paired", facts.interface.pair_a_device()),
        (Ok(stored), _) => ok(format!("{} paired, {connected} connected", count(stored.devices.len(), "device"))),
    };
    let is_unrecorded = facts.status().is_some_and(|status| status.has_unrecorded_revoke);
    [list].into_iter().chain(is_unrecorded.then(|| failure(UNRECORDED_REVOKE, RECORD_REVOKE))).collect()
}

pub fn port(facts: &Facts) -> Vec<Finding> {
    let Some(port) = facts.paired_port() else {
        let is_listening = facts.status().is_some_and(|status| !status.listening.is_empty());
        return vec![note(match (is_listening, facts.devices.is_ok()) {
            (true, true) => "open only to tell a device that it is revoked; `clv status` says for how long",
            (true, false) => "open only to tell devices to try again later",
            (false, true) => "closed until a device is paired",
            (false, false) => "closed",
        })];
    };
    let is_open = || TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), Duration::from_secs(2)).is_ok();
    vec![match &facts.daemon {
        Ok(Some(status)) => match status.port {
            Some(other) if other != port => failure(
                format!("devices dial port {port}, but the daemon uses {other}"),
                format!("set port = {port} in config.toml, drop any CLV_PORT or `clv start --port`, and {RESTART}"),
            ),
            _ if status.listening.is_empty() || !is_open() => {
                failure(format!("the daemon takes no connections on port {port}"), RESTART)
            }
            _ => ok(format!("listening on {}", status.listening.join(", "))),
        },
        Ok(None) if is_open() => failure(
            format!("another program has port {port}, which devices dial"),
            format!("stop it (`lsof -i :{port}` names it), and {RESTART}"),
        ),
        _ => note(format!("devices dial port {port}")),
    }]
}

pub fn address(facts: &Facts) -> Vec<Finding> {
    let configured = facts.config.as_ref().ok().and_then(|config| config.host.clone());
    let advertised = facts.status().map(|it| it.host.clone()).or(configured).unwrap_or_else(addresses::lan_host);
    let text = format!("new pairing links name {}", shown(&advertised));
    let fix = "join a network, or set host in config.toml to this machine's address there";
    let links = match advertised.parse::<IpAddr>() {
        Ok(ip) if ip.is_loopback() => warning(format!("{text}, which only this machine can reach"), fix),
        Ok(_) if addresses::own_addresses(&advertised).is_empty() => {
            warning(format!("{text}, which is not this machine's"), format!("unless it forwards to us, {fix}"))
        }
        _ => ok(text),
    };
    let dialled = paired(facts).map(|(device, label)| dialled_address(facts, device, &label, &advertised));
    [links].into_iter().chain(dialled).collect()
}

fn dialled_address(facts: &Facts, device: &Device, label: &str, advertised: &str) -> Finding {
    let dials = format!("{label} dials {}", shown(&device.host));
    let name = name_in_advice(facts, device);
    let pair_again = facts.interface.pair_again(name);
    if is_connected(facts, device) {
        return ok(format!("{dials}, and is connected"));
    }
    if facts.status().is_some_and(|status| device_addresses::has_lost_public_address(device, status)) {
        return failure_if(
            device.dials_only_public(),
            format!("{label} holds a public address that is no longer ours"),
            format!("restore advertise_url or tailscale in config.toml, or {pair_again}"),
        );
    }
    if facts.status().is_some_and(|status| device_addresses::is_hidden_from_cloud(device, &status.address)) {
        return failure(
            format!("{label} is called from the internet, which cannot reach us"),
            "run `clv setup --funnel`",
        );
    }
    if device.dials_only_public() || device.proxy_port.is_some() {
        return note(format!("{label} comes through a proxy or tunnel; cannot tell whether that leads here"));
    }
    let own = addresses::own_addresses(&device.host);
    let is_heard = facts.status().is_none_or(|status| status.listening.is_empty() || status.listens_at(&own));
    match device.host.parse::<IpAddr>() {
        Ok(ip) if !addresses::is_private(ip) && !ip.is_loopback() && device.app.lacks_tls() => failure(
            format!("{dials}, but its app needs a private one"),
            facts.interface.pair_again_with(name, "a LAN address"),
        ),
        _ if device_addresses::has_lost_host(device, advertised) => failure_if(
            device.public.is_none(),
            format!("{dials}, which this machine does not have now"),
            format!("return to that network, or {pair_again}; a fixed address in your router keeps it from moving"),
        ),
        _ if own.is_empty() => note(format!("{dials}; cannot tell whether that leads here")),
        _ if !is_heard => failure(
            format!("{dials}, where the daemon does not listen"),
            format!("correct host in config.toml and {RESTART}, or {pair_again}"),
        ),
        Ok(ip) if ip.is_loopback() => note(format!("{dials}, so it must be on this machine or use a tunnel")),
        _ => ok(format!("{dials}, which is this machine")),
    }
}

/// The public address is left out, as it names the user's domain or tailnet.
pub fn route(facts: &Facts) -> Vec<Finding> {
    let Some(address) = facts.status().map(|status| &status.address) else { return Vec::new() };
    vec![match (&address.problem, &address.public, address.tailscale) {
        (Some(problem), ..) => failure_if(address.tailscale != Mode::Off, problem, format!("mend that, and {RESTART}")),
        (_, None, Mode::Off) => note("devices reach us on this network only; `clv setup --help` lists other routes"),
        (_, None, _) => note("Tailscale will be set up once a device is paired"),
        (_, _, Mode::Off) => ok("links use advertise_url; cannot tell whether that leads here"),
        (_, _, Mode::Serve) => ok("open to your tailnet, through `tailscale serve`"),
        (_, _, Mode::Funnel) => note("open to the whole internet, through `tailscale funnel`"),
    }]
}

pub fn awake(facts: &Facts) -> Vec<Finding> {
    let refusal = facts.status().and_then(|status| status.awake_refusal.as_ref());
    Vec::from_iter(refusal.map(|cause| note(format!("could not keep this machine from sleeping ({cause})"))))
}

pub fn certificate(facts: &Facts) -> Vec<Finding> {
    let Ok(config) = &facts.config else { return Vec::new() };
    let Some(files) = &config.tls else {
        return match Certificate::load(&facts.folders) {
            Ok(stored) if stored.certificate.is_empty() => Vec::new(),
            // The certificate is kept: the clock may be wrong, and devices know this certificate.
            Ok(stored) if Timestamp::now() < stored.begins() => vec![warning(
                format!("self-signed, and not valid before {}", stored.begins().strftime("%F")),
                "set this machine's clock; if that is right, delete certificate.json",
            )],
            Ok(stored) => vec![ok(format!("self-signed, to be renewed on {}", stored.renew_at().strftime("%F")))],
            Err(error) => vec![unreadable(&error)],
        };
    };
    let tls = Tls::new(facts.folders.clone(), Some(files.clone()));
    if let Err(error) = tls.check() {
        // The files are often named after the user's domain.
        let text = format!("{error:#}")
            .replace(&*files.certificate.to_string_lossy(), "the certificate file")
            .replace(&*files.key.to_string_lossy(), "the key file");
        return vec![failure(text, "correct the files, or remove [tls] to use a self-signed certificate")];
    }
    let is_unnamed = |it: &Device| apps::guide(it.app).uses_tls(it) && !tls.names(&it.host).unwrap_or(false);
    let unnamed = paired(facts).filter(|(device, _)| is_unnamed(device)).map(|(device, label)| {
        warning(
            format!("it does not name the host that {label} dials"),
            facts.interface.pair_again_with(name_in_advice(facts, device), "one of its names"),
        )
    });
    [ok("your own, and its key fits; its expiry is not checked")].into_iter().chain(unnamed).collect()
}

pub fn firewall(facts: &Facts) -> Vec<Finding> {
    let Some(port) = facts.paired_port() else { return Vec::new() };
    let remote: Vec<_> =
        paired(facts).filter(|(device, _)| !is_loopback(&device.host) && !device.dials_only_public()).collect();
    if remote.is_empty() {
        return vec![ok("no paired device connects through the firewall")];
    }
    let one_got_in = remote.iter().any(|(device, _)| is_connected(facts, device));
    let judge = |Firewall { name, access, how_to_open }| match access {
        PortAccess::Allows => ok(format!("{name} lets port {port} through")),
        PortAccess::Blocks => failure_if(!one_got_in, format!("{name} does not let port {port} through"), how_to_open),
        PortAccess::Unknown if one_got_in => ok(format!("{name} is on, and a device got through")),
        PortAccess::Unknown => warning(
            format!("{name} is on; cannot tell without root whether it lets port {port} through"),
            format!("if no device connects, {how_to_open}"),
        ),
    };
    let mut findings: Vec<_> = firewall::inspect(port).into_iter().map(judge).collect();
    if findings.is_empty() {
        findings.push(note("found none switched on; cannot tell of hand-made rules, or of one in your network"));
    }
    findings
}
