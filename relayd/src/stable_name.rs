//! Names for this machine that outlast a change of address.

use std::net::IpAddr;
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::host::{addresses, macos};
use crate::tailscale;

const TIME_TO_RESOLVE: Duration = Duration::from_secs(2);

/// The tailnet's name, or else the `.local` one, if it resolves to this machine. It blocks.
pub fn most_stable() -> Option<String> {
    let on_tailnet = addresses::may_be_on_tailnet().then(tailscale::node).and_then(Result::ok);
    on_tailnet.map(|node| node.name).filter(|it| leads_here(it)).or_else(|| announced().filter(|it| leads_here(it)))
}

/// A phone finds a `.local` name only if something here announces it.
fn announced() -> Option<String> {
    let name = match macos::is_host() {
        true => macos::bonjour_name(),
        false => Path::new("/run/avahi-daemon/socket").exists().then(|| addresses::machine_name() + ".local"),
    };
    addresses::parse_host(&name?).ok()
}

fn leads_here(name: &str) -> bool {
    resolve_to_own(name).iter().any(|ip| !ip.is_loopback())
}

/// As [`addresses::own_addresses`], but a name that is slow to resolve counts as another's.
pub fn resolve_to_own(name: &str) -> Vec<IpAddr> {
    let (name, (sender, found)) = (name.to_owned(), mpsc::channel());
    thread::spawn(move || sender.send(addresses::own_addresses(&name)));
    found.recv_timeout(TIME_TO_RESOLVE).unwrap_or_default()
}
