//! A service has no flags and sees no variables, so the host, port and route go into the config file.

use anyhow::Result;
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
    let stored = Devices::load(setup.folders)?;
    // `None` removes the key.
    let mut changes: Vec<(&str, Option<Value>)> = Vec::new();
    if wanted.host != file.host {
        changes.push(("host", wanted.host.as_ref().map(Value::from)));
    }
    if wanted.port != file.port {
        if let Some(asked @ 1..) = wanted.port {
            stored.check_port(asked, None)?;
        }
        changes.push(("port", wanted.port.map(|port| i64::from(port).into())));
    }
    if wanted.advertise_url != file.advertise_url {
        changes.push(("advertise_url", wanted.advertise_url.as_ref().map(|url| url.to_string().into())));
    }
    if wanted.tailscale != file.tailscale {
        changes.push(("tailscale", Some(wanted.tailscale.name().into())));
        if wanted.tailscale == Mode::Funnel {
            say(FUNNEL_IS_PUBLIC)?;
        }
    }
    for (key, value) in changes {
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
