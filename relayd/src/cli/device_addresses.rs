//! Which address a device gets, and whether the one that it holds is still ours.

use anyhow::{Result, ensure};

use super::interface::Interface;
use crate::config::Config;
use crate::control::{Client, Request, Status};
use crate::host::addresses;
use crate::services::public_address::PublicAddress;
use crate::stable_name;
use crate::store::Folders;
use crate::store::devices::{App, Device};
use crate::tailscale::Mode;

/// `config` counts only while no daemon runs.
pub fn public_address(folders: &Folders, config: &Config, port: u16) -> Result<PublicAddress> {
    match Client::connect(folders)? {
        Some(mut daemon) => daemon.ask(&Request::PublicAddress),
        None => Ok(PublicAddress::foresee(folders, config, port)),
    }
}

/// Gives a new device the best of our addresses, unless the user chose its host. Says what there is to know of that.
pub fn choose(device: &mut Device, address: &PublicAddress, interface: Interface) -> Vec<String> {
    let mut notes = Vec::from_iter(address.problem.iter().map(|it| format!("The link does not use Tailscale: {it}.")));
    let plain = device.host.clone();
    match (device.app, address.trusted(), &address.stable_name) {
        (App::Rokid, ..) => device.public.clone_from(&address.public),
        _ if device.is_host_chosen => {}
        (_, Some(url), _) => device.move_to(url.clone()),
        (App::Web, _, Some(name)) => device.host.clone_from(name),
        _ => {}
    }
    device.was_direct = !device.dials_only_public() && !addresses::own_addresses(&plain).is_empty();

    let is_tailnet_only = device.public.is_some() && address.tailscale == Mode::Serve
        || device.public.is_none() && device.host != plain && !device.host.ends_with(".local");
    let use_plain = interface.pair_again_at(&device.name, &plain);
    if is_tailnet_only && device.app == App::Rokid {
        notes.push("Away from this network, the glasses reach us only if they are on your tailnet.".into());
    } else if is_tailnet_only {
        notes.push(format!("The device must be on your tailnet. If not, {use_plain}."));
    } else if device.public.is_none() && device.host != plain {
        notes.push(format!("If the device cannot find {}, {use_plain}.", device.host));
    } else if device.public.is_some() && address.tailscale == Mode::Funnel {
        notes.push(super::address_flags::FUNNEL_IS_PUBLIC.into());
    }
    if device.app == App::Rokid && device.public.as_ref().is_some_and(|url| url.path != "/") {
        notes.push("This app ignores the path of advertise_url, so your proxy must pass /ws on, too.".into());
    }
    notes
}

/// Whether it is called from its maker's cloud, and holds no address that the internet can reach.
pub fn is_hidden_from_cloud(device: &Device, address: &PublicAddress) -> bool {
    let is_nearby = |host: &str| {
        addresses::is_loopback(host) || host.parse().is_ok_and(addresses::is_private) || host.ends_with(".local")
    };
    let is_public = address.tailscale != Mode::Serve && device.public.as_ref().is_some_and(|url| !is_nearby(&url.host));
    device.app == App::Omi && !is_public
}

pub fn ensure_reachable(device: &Device, address: &PublicAddress, interface: Interface) -> Result<()> {
    ensure!(
        !is_hidden_from_cloud(device, address),
        "Omi's cloud calls this machine, so it needs a public https address{}.\n\
         Get one with `clv setup --funnel` (Tailscale), or give your own tunnel's to\n\
         `clv setup --advertise-url https://…`. Then pair again, and {}.",
        address.problem.as_ref().map(|problem| format!(" ({problem})")).unwrap_or_default(),
        interface.leave_host_out()
    );
    Ok(())
}

/// Whether its host was, or looks like, an address of ours that we do not have now.
pub fn has_lost_host(device: &Device, advertised: &str) -> bool {
    let looks_direct = device.host.parse().is_ok_and(addresses::is_private) && device.host != advertised;
    let is_direct = device.proxy_port.is_none() && !device.dials_only_public() && (device.was_direct || looks_direct);
    is_direct && stable_name::resolve_to_own(&device.host).is_empty()
}

/// Whether its new token should go with the host that it has: a `clv proxy`, or one that the user gave and that may
/// still lead here. Any other is chosen anew.
pub fn keeps_host(device: &Device, advertised: &str, daemon: Option<&Status>) -> bool {
    if device.proxy_port.is_some() {
        return true;
    }
    if !device.is_host_chosen {
        return false;
    }
    let own = stable_name::resolve_to_own(&device.host);
    if own.is_empty() {
        daemon.is_some_and(|status| status.connected.contains(&device.name)) || !has_lost_host(device, advertised)
    } else {
        daemon.is_none_or(|status| status.listens_at(&own))
    }
}

pub fn has_lost_public_address(device: &Device, daemon: &Status) -> bool {
    device.public.is_some() && device.public != daemon.address.public
}

/// For `clv status`.
pub fn lost_address(device: &Device, daemon: &Status, interface: Interface) -> Option<String> {
    let address = match &device.public {
        _ if daemon.connected.contains(&device.name) => return None,
        Some(url) if has_lost_public_address(device, daemon) => url.to_string(),
        _ => has_lost_host(device, &daemon.host).then(|| device.host.clone())?,
    };
    Some(format!("{} dials {address}, which is no longer ours; {}", device.name, interface.pair_again(&device.name)))
}
