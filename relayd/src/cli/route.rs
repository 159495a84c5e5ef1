//! The flags that open a way in from other networks, for `clv start` and `clv setup`.

use crate::host::tailscale::Mode;
use crate::net::base_url::BaseUrl;
use crate::store::config::Config;

pub const FUNNEL_IS_PUBLIC: &str = "\
Funnel opens the device port to the whole internet. Only a device's token keeps
others out, and a token can run commands as you.";

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Route {
    /// The address of a reverse proxy or tunnel that leads here, for pairing links
    #[arg(long, value_name = "URL")]
    advertise_url: Option<BaseUrl>,
    /// Be reachable on your tailnet, with a trusted certificate, through `tailscale serve`
    #[arg(long)]
    tailscale: bool,
    /// Be reachable from the WHOLE INTERNET, through `tailscale funnel`
    #[arg(long)]
    funnel: bool,
}

impl Route {
    /// A flag replaces whichever route the config has.
    pub fn over(&self, config: Config) -> Config {
        let tailscale = match self {
            Self { funnel: true, .. } => Mode::Funnel,
            Self { tailscale: true, .. } => Mode::Serve,
            Self { advertise_url: Some(_), .. } => Mode::Off,
            _ => return config,
        };
        Config { tailscale, advertise_url: self.advertise_url.clone(), ..config }
    }
}
