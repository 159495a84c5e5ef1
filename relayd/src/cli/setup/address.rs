//! A service has no flags and sees no variables, so the host and port go into the config file.

use std::fs;

use anyhow::{Context, Result, ensure};
use toml_edit::{DocumentMut, Item, Value};

use super::Setup;
use crate::cli::output::say;
use crate::store::config::Config;
use crate::store::devices::Devices;
use crate::store::{Document, Folders, atomic};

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
    for (key, value) in host.into_iter().chain(port) {
        let change = format!("{key} = {value} in {}", setup.folders.config_file().display());
        if !setup.dry_run {
            set(setup.folders, key, value)?;
        }
        setup.needs_restart = true;
        say(format_args!("{} {change}.", if setup.dry_run { "Would set" } else { "Set" }))?;
    }
    Ok(())
}

/// Comments stay, and so does a link to the file.
fn set(folders: &Folders, key: &str, mut value: Value) -> Result<()> {
    fs::create_dir_all(&folders.config).with_context(|| format!("cannot create {}", folders.config.display()))?;
    let path = folders.config_file().canonicalize().unwrap_or_else(|_| folders.config_file());
    let mut document: DocumentMut =
        if path.exists() { fs::read_to_string(&path)?.parse()? } else { DocumentMut::new() };
    let spelling = document.iter().map(|(name, _)| name).find(|name| name.eq_ignore_ascii_case(key));
    let spelling = spelling.unwrap_or(key).to_owned();
    if let Some(old) = document.get(&spelling).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    document[&spelling] = Item::Value(value);
    atomic::write(&path, document.to_string().as_bytes(), atomic::PRIVATE)
}
