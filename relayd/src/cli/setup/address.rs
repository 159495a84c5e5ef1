//! A service has no flags and sees no variables, so the host, port and route go into the config file.

use anyhow::{Result, ensure};
use toml_edit::Value;

use super::Setup;
use crate::cli::address_flags::FUNNEL_IS_PUBLIC;
use crate::cli::output::say;
use crate::config::Config;
use crate::store::Document;
use crate::store::devices::Devices;
use crate::tailscale::Mode;

pub fn save(setup: &mut Setup) -> Result<()> {
    let (file, wanted) = (Config::load(setup.folders)?, &setup.config);
    let host = wanted.host.as_ref().filter(|_| wanted.host != file.host).map(|host| ("host", Value::from(host)));
    let port = wanted.port.filter(|_| wanted.port != file.port).map(|port| ("port", Value::from(i64::from(port))));
    let stored = Devices::load(setup.folders)?;
    if let (Some(_), Some(asked @ 1..), Some(held)) = (&port, wanted.port, stored.port) {
        ensure!(
            asked == held || stored.devices.is_empty(),
            "the paired devices dial port {held}, not {asked}; use --port {held}, or revoke them first"
        );
    }
    let url = (wanted.advertise_url != file.advertise_url)
        .then(|| ("advertise_url", wanted.advertise_url.as_ref().map(|url| url.to_string().into())));
    let mode = (wanted.tailscale != file.tailscale).then(|| ("tailscale", Some(wanted.tailscale.name().into())));
    if mode.is_some() && wanted.tailscale == Mode::Funnel {
        say(FUNNEL_IS_PUBLIC)?;
    }
    let plain = host.into_iter().chain(port).map(|(key, value)| (key, Some(value)));
    for (key, value) in plain.chain(url).chain(mode) {
        let file = setup.folders.config_file();
        let (plan, done, change) = match &value {
            Some(value) => ("Would set", "Set", format!("{key} = {value} in {}", file.display())),
            None => ("Would remove", "Removed", format!("{key} from {}", file.display())),
        };
        if !setup.dry_run {
            Config::set(setup.folders, key, value)?;
        }
        setup.needs_restart = true;
        say(format_args!("{} {change}.", if setup.dry_run { plan } else { done }))?;
    }
    Ok(())
}
