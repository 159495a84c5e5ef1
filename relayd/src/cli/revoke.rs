//! `clv revoke`: cuts a device off.

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;

use super::interface::Interface;
use super::output::{self, say, shell_word};
use super::{devices, running};
use crate::control::{Client, Request};
use crate::store::devices::{Device, Devices};
use crate::store::push::{Route, Targets};
use crate::store::revocations::{Revocation, Revocations};
use crate::store::{Document, Folders};
use clv_core::present::text::quoted;

/// Unpair a device for good, and cut it off at once if it is connected
///
/// If it was the last one, the port stays open until it has returned and learned of this, for 7 days at most.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv revoke glasses\n  clv revoke old-phone --no-wait")]
pub struct Args {
    /// The device's name, as `clv devices` lists it
    name: String,
    /// Do not keep the port open for it to return. This also works after an earlier revoke
    #[arg(long)]
    no_wait: bool,
}

#[derive(Serialize)]
pub struct Revoked {
    /// Spelled as it was stored.
    name: String,
    /// What the user has yet to know or do.
    notes: Vec<String>,
}

pub fn run(Args { name, no_wait }: Args, folders: &Folders) -> Result<()> {
    let Revoked { name, notes } = revoke(&name, no_wait, Interface::Terminal, folders)?;
    let printed = say(format_args!("Revoked {name}. Its token no longer works."));
    for note in notes {
        output::note(note);
    }
    printed
}

/// Takes every step that it can, whichever others fail.
pub fn revoke(name: &str, no_wait: bool, interface: Interface, folders: &Folders) -> Result<Revoked> {
    let _reload = Client::reload_on_drop(folders);
    let folders = &running::folders_of(running::status(folders).ok().flatten().as_ref(), folders);
    let (list, damage) = match Devices::load(folders) {
        Ok(list) => (list, None),
        Err(damage) => (Devices::last_good(folders), Some(damage)),
    };
    let named: Vec<&Device> = list.paired_and_awaited().filter(|device| device.is_called(name)).collect();
    if named.is_empty() && damage.is_none() {
        bail!("no device is called {}; `clv devices` lists them", quoted(name));
    }
    let by_token = named.iter().map(|device| Revocation::of_token(&device.token_sha256));
    // The damaged file may hold a token under that name which our copy lacks.
    let revocations: Revocations = by_token.chain(damage.is_some().then(|| Revocation::of_name(name))).collect();
    let name = named.first().map_or(name, |device| &device.name).to_owned();
    let shown = quoted(&name);

    // Tell the daemon before changing the list, whose lock may keep us waiting.
    let recorded = revocations.record(folders);
    let confirmed = Client::tell(folders, &Request::Revoke { revocations: revocations.clone() });
    let delisted = damage.map_or_else(|| delist(&name, &revocations, no_wait, folders), Err);
    let tidied = Targets::tidy(folders);

    if let (Err(unrecorded), Err(listed)) = (&recorded, &delisted) {
        let state = match confirmed {
            Ok(Some(_)) => "is cut off only UNTIL THE DAEMON IS STOPPED or the machine restarts",
            _ => "STILL HAS ACCESS",
        };
        bail!(
            "the revoke could be recorded nowhere, so {shown} {state}; mend either of these, and revoke it again:\n\
             {unrecorded:#}\n{listed:#}"
        );
    }
    confirmed.with_context(|| {
        format!("{shown} is revoked, but MAY STILL HAVE ACCESS until you restart the daemon, which did not confirm")
    })?;
    let mut notes = Vec::new();
    match delisted {
        Err(damage) if named.is_empty() => return Err(unknown_name(&name, &list, damage)),
        Err(error) => notes.push(format!("That holds whatever the list of devices says. But {error:#}")),
        Ok(()) => notes.extend(tidied.err().map(|error| format!("{error:#}"))),
    }
    notes.extend(advice(&name, interface, folders));
    Ok(Revoked { name, notes })
}

fn delist(name: &str, revocations: &Revocations, no_wait: bool, folders: &Folders) -> Result<()> {
    Devices::update(folders, |stored| {
        stored.apply(revocations);
        stored.awaited.retain(|awaited| !(no_wait && awaited.device.is_called(name)));
        Ok(())
    })
}

/// A typing mistake must not pass for a revoke.
fn unknown_name(name: &str, last_good: &Devices, damage: anyhow::Error) -> anyhow::Error {
    let known: Vec<_> = last_good.devices.iter().map(|device| device.name.as_str()).collect();
    let known = if known.is_empty() { String::new() } else { format!(" The last known are {}.", known.join(", ")) };
    anyhow!(
        "cannot tell whether a device is called {}. If one is, it is now revoked for good.{known}\n{damage:#}",
        quoted(name)
    )
}

fn advice(name: &str, interface: Interface, folders: &Folders) -> Vec<String> {
    let mut notes = Vec::new();
    let status = running::status(folders).ok().flatten();
    // A device that was connected confirms within moments, so this is worded for both.
    // The dashboard lists the awaited devices itself, for as long as they are.
    if interface == Interface::Terminal
        && let Some(awaited) = status.iter().flat_map(|it| &it.awaited).find(|it| it.device.is_called(name))
        && Devices::load(folders).is_ok_and(|list| list.devices.is_empty())
    {
        notes.push(format!(
            "The port admits nobody now. It closes once {name} has learned of this, at the latest {}.\n\
             `clv revoke {} --no-wait` closes it now.",
            devices::end_of_wait(awaited),
            shell_word(name)
        ));
    }
    // A topic has no list of subscribers, so we cannot take one off it.
    for target in Targets::current(folders).unwrap_or_default().targets {
        if let Route::Ntfy(topic) = target.route {
            let what = if topic.details { "your commands and project names" } else { "your alerts" };
            notes.push(format!(
                "If it subscribes to your ntfy topic, it still gets {what}. Then run\n\
                 `clv push remove {}`, and `clv push add` for a new topic.",
                target.name
            ));
        }
    }
    notes
}
