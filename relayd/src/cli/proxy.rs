//! `clv proxy`: lends this machine's Wi-Fi to a daemon that is elsewhere.

use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use smol::stream::StreamExt;
use smol::{LocalExecutor, future};

use super::output::{self, BOLD, say};
use super::{guard, variables};
use crate::daemon;
use crate::host::addresses::{self, USUAL_PORT};
use crate::net::listener;
use crate::net::proxy::Proxy;
use crate::service_manager as service;

/// Pass devices on this network through to a daemon on another, such as your tailnet
///
/// It pipes bytes, holds no token, and outlasts the daemon's restarts.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv proxy desk\n  clv proxy 100.70.1.2:4400 --host 192.168.1.5 --port 4318")]
pub struct Args {
    /// The daemon's machine, and its port if that is not 4317
    #[arg(value_name = "UPSTREAM[:PORT]", value_parser = parse_upstream)]
    upstream: (String, u16),
    /// The address that devices dial. If it is this machine's, listen only there and on loopback
    /// [default: CLV_HOST, or the LAN address]
    #[arg(long, value_parser = addresses::parse_host)]
    host: Option<String>,
    /// The port that devices dial; 0 picks a free one [default: CLV_PORT, or 4317]
    #[arg(long)]
    port: Option<u16>,
}

fn parse_upstream(text: &str) -> Result<(String, u16)> {
    ensure!(!text.contains('/'), "give a host, or a host and port such as desk:4317, and no URL");
    match text.trim().rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']')) {
        Some((host, port)) => {
            let port = port.parse().ok().filter(|&port| port != 0).context("the port must be from 1 to 65535")?;
            Ok((addresses::parse_host(host)?, port))
        }
        None => Ok((addresses::parse_host(text)?, USUAL_PORT)),
    }
}

pub fn run(Args { upstream: (upstream, upstream_port), host, port }: Args) -> Result<()> {
    guard::refuse_agent("proxy")?;
    service::log::to_stderr();
    let mut stop = daemon::stop_signals()?;
    let host = if host.is_some() { host } else { variables::host()? };
    let port = match if port.is_some() { port } else { variables::port()? } {
        Some(0) => addresses::free_port()?,
        asked => asked.unwrap_or(USUAL_PORT),
    };
    let (only, own_upstream) =
        (host.as_deref().map(addresses::own_addresses).unwrap_or_default(), addresses::own_addresses(&upstream));
    ensure!(port != upstream_port || own_upstream.is_empty(), "the proxy would lead to itself; give it another --port");
    let listeners = listener::bind(&only, port)
        .with_context(|| format!("cannot listen on port {port}; stop the program that has it, or use --port"))?;

    let host = host.unwrap_or_else(addresses::lan_host);
    say(format_args!(
        "Passing {}:{port} through to {}:{upstream_port}. On that machine, pair with:\n\n  \
         {BOLD}clv pair --app rokid --host {host} --proxy-port {port}{BOLD:#}\n\n\
         For a phone, leave --app out.",
        addresses::in_url(&host),
        addresses::in_url(&upstream),
    ))?;
    if own_upstream.iter().any(IpAddr::is_loopback) {
        output::warn(
            "the daemon will see every device as local, and so accept plain text from any app on this network",
        );
    } else if upstream.parse().is_ok_and(|ip| !addresses::is_private(ip)) {
        output::warn("that address is public, so the daemon will refuse the Rokid app's plain text; use its tailnet's");
    }

    let proxy = Proxy::new(upstream, upstream_port);
    // The executor is leaked, as its tasks refer to it.
    let executor: &LocalExecutor = Box::leak(Box::default());
    for listener in listeners {
        executor.spawn(proxy.accept(listener, executor)).detach();
    }
    executor.spawn(async { drop(proxy.dial().await) }).detach();
    future::block_on(executor.run(stop.next()));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_port_is_optional_also_after_ipv6() {
        for (text, host, port) in [
            ("Desk", "desk", 4317),
            ("10.0.0.2:80", "10.0.0.2", 80),
            ("fd00::2", "fd00::2", 4317),
            ("[fd00::2]", "fd00::2", 4317),
            ("[fd00::2]:80", "fd00::2", 80),
        ] {
            assert_eq!(parse_upstream(text).unwrap(), (host.into(), port));
        }
        assert!(["", "desk:", "desk:0", "desk:70000", "ws://desk", ":80"].iter().all(|it| parse_upstream(it).is_err()));
    }
}
