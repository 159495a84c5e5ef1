//! Which address a pairing link names, and which addresses are ours.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, ToSocketAddrs};

use anyhow::{Context, Result, bail, ensure};

use super::macos;

pub const USUAL_PORT: u16 = 4317;

/// How the interfaces of VPNs, containers and virtual machines begin. `br0` is missing on purpose:
/// a bridge of that name usually carries the machine's own LAN address.
const VIRTUAL: &[&str] = &[
    "awdl",
    "br-",
    "bridge",
    "cali",
    "cilium",
    "cni",
    "cscotun",
    "docker",
    "feth",
    "flannel",
    "gpd",
    "ham",
    "incusbr",
    "ipsec",
    "kube",
    "llw",
    "lo",
    "lxcbr",
    "lxdbr",
    "mpqemubr",
    "nebula",
    "nordlynx",
    "podman",
    "ppp",
    "proton",
    "tailscale",
    "tap",
    "tun",
    "utun",
    "vboxnet",
    "veth",
    "virbr",
    "vmnet",
    "vnic",
    "vpn",
    "waydroid",
    "wg",
    "zt",
];

/// How the interfaces of Ethernet and Wi-Fi begin.
const PHYSICAL: &[&str] = &["en", "eth", "wl"];

struct Interface {
    name: String,
    ip: IpAddr,
    /// Up, and not a point-to-point link, which is a tunnel whatever its name.
    on_a_network: bool,
}

impl Interface {
    fn begins_with(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.name.starts_with(prefix))
    }

    fn is_on_lan(&self) -> bool {
        self.on_a_network && !self.begins_with(VIRTUAL) && !self.ip.is_loopback() && !is_link_local(self.ip)
    }
}

fn interfaces() -> Vec<Interface> {
    let found = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    found.map(|it| Interface { ip: it.ip(), on_a_network: it.is_oper_up() && !it.is_p2p(), name: it.name }).collect()
}

/// This machine's address on the LAN, or 127.0.0.1 if it has none. Sends no packet.
pub fn lan_host() -> String {
    choose_lan(&interfaces()).to_string()
}

fn choose_lan(interfaces: &[Interface]) -> IpAddr {
    interfaces
        .iter()
        .filter(|it| it.is_on_lan())
        .min_by_key(|it| (!is_private(it.ip), it.ip.is_ipv6(), !it.begins_with(PHYSICAL), is_shared(it.ip)))
        .map_or(Ipv4Addr::LOCALHOST.into(), |it| it.ip)
}

/// Reads `--host`: a name or an address. IPv6 comes back without brackets.
pub fn parse_host(text: &str) -> Result<String> {
    const EXAMPLE: &str = "give a name or an address, such as 192.168.1.20 or desk.local";
    let text = text.trim();
    let bracketed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let ip = bracketed.map_or_else(|| text.parse(), |inside| inside.parse().map(IpAddr::V6));
    if let Ok(ip) = ip.map(|ip| ip.to_canonical()) {
        ensure!(
            !ip.is_unspecified() && !ip.is_multicast() && ip != Ipv4Addr::BROADCAST,
            "a device cannot dial {ip}; leave the host out to use the LAN address, or {EXAMPLE}"
        );
        return Ok(ip.to_string());
    }
    ensure!(!text.contains('/'), "a host has no scheme or path; {EXAMPLE}");
    if let Some((host, port)) = text.rsplit_once(':')
        && port.parse::<u16>().is_ok()
        && (!host.contains(':') || host.ends_with(']'))
    {
        bail!("a host has no port; give that as --port {port}");
    }
    let name = text.strip_suffix('.').unwrap_or(text);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let is_label = |label: &str| (1..=63).contains(&label.len()) && label.chars().all(is_plain);
    // A name that ends in a number is a mistyped address.
    let ends_in_number = name.rsplit('.').next().is_some_and(|last| last.chars().all(|c| c.is_ascii_digit()));
    ensure!(
        name.len() <= 253 && !name.starts_with('-') && name.split('.').all(is_label) && !ends_in_number,
        "that is no host; {EXAMPLE}"
    );
    Ok(name.to_ascii_lowercase())
}

/// `host` as it is written in a URL.
pub fn in_url(host: &str) -> String {
    if host.parse::<Ipv6Addr>().is_ok() { format!("[{host}]") } else { host.to_owned() }
}

pub fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// Those of this machine's addresses that `host` stands for. A name is looked up, which blocks.
pub fn own_addresses(host: &str) -> Vec<IpAddr> {
    let interfaces = interfaces();
    let is_this_mac = macos::is_host() && host.ends_with(".local") && macos::bonjour_name().as_deref() == Some(host);
    let mut own: Vec<_> = if is_this_mac {
        interfaces.iter().filter(|it| it.is_on_lan()).map(|it| it.ip).collect()
    } else {
        (host, 0).to_socket_addrs().into_iter().flatten().map(|address| address.ip()).collect()
    };
    // A `.local` name also gives link-local IPv6 addresses, which mean nothing without their interface.
    own.retain(|&ip| !(ip.is_ipv6() && is_link_local(ip)));
    own.retain(|ip| ip.is_loopback() || interfaces.iter().any(|it| it.ip == *ip));
    own.sort();
    own.dedup();
    own
}

/// Whether `ip` is in a private, link-local or tailnet range. Loopback is none of these.
pub fn is_private(ip: IpAddr) -> bool {
    let ip = ip.to_canonical();
    is_link_local(ip)
        || is_shared(ip)
        || match ip {
            IpAddr::V4(ip) => ip.is_private(),
            IpAddr::V6(ip) => ip.is_unique_local(),
        }
}

pub fn is_link_local(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    }
}

/// 100.64.0.0/10, where tailnets live.
fn is_shared(ip: IpAddr) -> bool {
    matches!(ip, IpAddr::V4(ip) if matches!(ip.octets(), [100, 64..128, ..]))
}

/// The port for the first device: 4317, or a free one if another program has that.
pub fn first_port() -> Result<u16> {
    usual_or_free(USUAL_PORT).context("cannot find a free port; name one with `clv setup --port PORT`")
}

fn usual_or_free(usual: u16) -> std::io::Result<u16> {
    // macOS lets the wildcard share a port with a program on loopback, so each is tried in turn.
    let is_free = |ip: Ipv4Addr| TcpListener::bind((ip, usual)).is_ok();
    if is_free(Ipv4Addr::LOCALHOST) && is_free(Ipv4Addr::UNSPECIFIED) {
        return Ok(usual);
    }
    free_port()
}

pub fn free_port() -> std::io::Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::UNSPECIFIED, 0))?.local_addr()?.port())
}

pub fn may_be_on_tailnet() -> bool {
    interfaces().iter().any(|it| is_shared(it.ip))
}

/// Without its domain.
pub fn machine_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().split('.').next().unwrap_or_default().to_owned()
}

/// What a device is likely to call this machine.
pub fn usual_names() -> Vec<String> {
    let name = machine_name();
    let names = [format!("{name}.local"), name, "localhost".into(), "127.0.0.1".into(), "::1".into(), lan_host()];
    names.iter().filter_map(|name| parse_host(name).ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entry is `name=address`, with `!` in front if it is down or a tunnel.
    fn chosen(list: &str) -> String {
        let parse = |entry: &str| {
            let (name, ip) = entry.trim_start_matches('!').split_once('=').unwrap();
            Interface { name: name.into(), ip: ip.parse().unwrap(), on_a_network: !entry.starts_with('!') }
        };
        choose_lan(&list.split_whitespace().map(parse).collect::<Vec<_>>()).to_string()
    }

    #[test]
    fn the_lan_wins_over_vpns_and_bridges() {
        let noise = "lo=127.0.0.1 docker0=172.17.0.1 br-3f2a=172.18.0.1 virbr0=192.168.122.1 tailscale0=100.70.1.2 \
                     utun3=10.8.0.2 bridge100=192.168.64.1 !office=10.9.0.2 !eth1=192.168.5.5 en5=169.254.3.3";
        assert_eq!(chosen(noise), "127.0.0.1");
        assert_eq!(chosen(&format!("{noise} wlp2s0=fd00::5 wlp2s0=192.168.1.20")), "192.168.1.20");
        assert_eq!(chosen(&format!("{noise} br0=10.0.0.7")), "10.0.0.7");
        assert_eq!(chosen("mystery0=10.1.1.1 en0=172.20.10.2"), "172.20.10.2");
        assert_eq!(chosen("eth0=203.0.113.9 eth1=10.0.0.3"), "10.0.0.3");
        assert_eq!(chosen("eth0=fe80::1 eth0=2001:db8::1 eth0=203.0.113.9"), "203.0.113.9");
    }

    #[test]
    fn hosts_are_tidied() {
        for (given, host, url) in [
            (" 192.168.1.20\r\n", "192.168.1.20", "192.168.1.20"),
            ("Desk.Local.", "desk.local", "desk.local"),
            ("FD00::1", "fd00::1", "[fd00::1]"),
            ("[fd00::1]", "fd00::1", "[fd00::1]"),
            ("::ffff:10.0.0.1", "10.0.0.1", "10.0.0.1"),
        ] {
            assert_eq!((parse_host(given).unwrap().as_str(), in_url(host).as_str()), (host, url));
        }
    }

    #[test]
    fn a_host_that_would_make_a_bad_link_is_refused_with_the_fix() {
        for (hosts, fix) in [
            (&["desk:80", "10.0.0.1:80", "[::1]:80"][..], "--port 80"),
            (&["ws://desk", "desk/ws"], "no scheme or path"),
            (&["0.0.0.0", "::", "224.0.0.1"], "leave the host out"),
            (&["", "a b", "a&token=x", "a..b", "10.0.0.256", "10.1", "[desk]", "fe80::1%en0", "bü.de"], "such as"),
        ] {
            for host in hosts {
                assert!(parse_host(host).unwrap_err().to_string().contains(fix), "{host}");
            }
        }
    }

    #[test]
    fn private_ranges() {
        for ip in ["10.1.2.3", "172.31.0.1", "169.254.1.1", "100.127.0.1", "fd7a::1", "fe80::1", "::ffff:192.168.0.1"] {
            assert!(is_private(ip.parse().unwrap()), "{ip}");
        }
        for ip in ["172.32.0.1", "100.63.0.1", "100.128.0.1", "2001:db8::1", "::ffff:203.0.113.9", "127.0.0.1"] {
            assert!(!is_private(ip.parse().unwrap()), "{ip}");
        }
    }

    #[test]
    fn only_our_addresses_are_our_own() {
        assert_eq!(own_addresses("127.0.0.1"), [Ipv4Addr::LOCALHOST]);
        assert!(own_addresses("203.0.113.9").is_empty());
    }

    #[test]
    fn a_taken_port_is_avoided() {
        let other_program = TcpListener::bind("127.0.0.1:0").unwrap();
        let taken = other_program.local_addr().unwrap().port();
        assert_ne!(usual_or_free(taken).unwrap(), taken);
    }
}
