//! The flags that say how devices reach the daemon, for `clv start` and `clv setup`.

use anyhow::Result;

use super::{guard, variables};
use crate::config::Config;
use crate::host::addresses;
use crate::host::base_url::BaseUrl;
use crate::tailscale::Mode;

pub const FUNNEL_IS_PUBLIC: &str = "\
Funnel opens the device port to the whole internet. Only a device's token keeps
others out, and a token can run commands as you.";

#[derive(clap::Args)]
pub struct AddressFlags {
    /// The address that devices dial. If it is this machine's, listen only there and on loopback
    /// [default: CLV_HOST, the config file's, or the LAN address]
    #[arg(long, value_parser = addresses::parse_host)]
    host: Option<String>,
    /// The port that devices dial; 0 picks a free one
    /// [default: CLV_PORT, the config file's, or the one that devices hold, at first 4317]
    #[arg(long)]
    port: Option<u16>,
    /// The address of a reverse proxy or tunnel that leads here, for pairing links
    #[arg(long, value_name = "URL", group = "route")]
    advertise_url: Option<BaseUrl>,
    /// Be reachable on your tailnet, with a trusted certificate, through `tailscale serve`
    #[arg(long, group = "route")]
    tailscale: bool,
    /// Be reachable from the WHOLE INTERNET, through `tailscale funnel`
    #[arg(long, group = "route")]
    funnel: bool,
}

impl AddressFlags {
    /// The config with the flags and variables applied. A flag replaces whichever route the file has.
    pub fn apply_to(&self, file: Config) -> Result<Config> {
        let host = if self.host.is_some() { self.host.clone() } else { variables::host()? };
        let port = if self.port.is_some() { self.port } else { variables::port()? };
        let config = Config { host: host.or(file.host), port: port.or(file.port), ..file };
        let tailscale = match self {
            Self { funnel: true, .. } => Mode::Funnel,
            Self { tailscale: true, .. } => Mode::Serve,
            Self { advertise_url: Some(_), .. } => Mode::Off,
            _ => return Ok(config),
        };
        Ok(Config { tailscale, advertise_url: self.advertise_url.clone(), ..config })
    }
}

/// An agent may set us up and start us, but not expose the daemon further than the user's `file` does.
pub fn refuse_widening_by_agent(command: &str, file: &Config, wanted: &Config) -> Result<()> {
    // Without a host we listen everywhere, so only a change of one can widen that.
    let moves_host = file.host.is_some() && wanted.host != file.host;
    let flag = match wanted.tailscale {
        Mode::Funnel if file.tailscale != Mode::Funnel => "--funnel",
        Mode::Serve if file.tailscale == Mode::Off => "--tailscale",
        _ if wanted.advertise_url.is_some() && wanted.advertise_url != file.advertise_url => "--advertise-url",
        _ if moves_host && !wanted.host.as_deref().is_some_and(addresses::is_loopback) => "--host",
        _ => return Ok(()),
    };
    guard::refuse_agent(&format!("{command} {flag}"))
}
