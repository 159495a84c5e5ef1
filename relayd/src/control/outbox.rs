//! The way to the wearer for `clv notify` and `clv mcp`. The outbox needs no running daemon.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{Client, Request};
use crate::agents;
use crate::host::random::random_token;
use crate::host::when;
use crate::privacy::{Privacy, Verdict};
use crate::store::device_name;
use crate::store::devices::Devices;
use crate::store::outbox::Outbox;
use crate::store::{Document, Folders};
use clv_core::conversation::DeviceAction;
use clv_core::conversation::outbox::{self, Item, ItemKind};
use clv_core::present::message::{self, Author};
use clv_core::present::text::quoted;
use clv_core::relay::Source;

const MOST_REMINDERS: usize = 100;
const FURTHEST: SignedDuration = SignedDuration::from_hours(366 * 24);
const ID_LENGTH: usize = 8;

pub struct OutboxClient {
    /// The running daemon's: an editor's or a script's variables may name others.
    folders: Folders,
    /// `None` unless a daemon answers.
    connected: Option<Vec<String>>,
}

/// With neither `after` nor `at`, it is due now.
pub struct Draft<'a> {
    pub text: &'a str,
    pub author: Author,
    pub device: Option<&'a str>,
    pub after: Option<&'a str>,
    pub at: Option<&'a str>,
}

impl OutboxClient {
    pub fn find(folders: &Folders) -> Self {
        let Ok(Some(status)) = Client::tell(folders, &Request::Status) else {
            return Self { folders: folders.clone(), connected: None };
        };
        let (data, config) = (status.data, status.config_file.with_file_name(""));
        Self { folders: Folders { data, config, ..folders.clone() }, connected: Some(status.connected) }
    }

    pub fn add(&self, Draft { text, author, device, after, at }: Draft) -> Result<Item> {
        let source = (author != Author::User).then(|| self.admit_agent()).transpose()?;
        let (text, now) = (message::compose(text, author).map_err(|why| anyhow!(why))?, Timestamp::now());
        let (kind, due) = match (after, at) {
            (Some(span), _) => (ItemKind::Reminder, when::after(span, now)?),
            (None, Some(time)) => (ItemKind::Reminder, when::at(time, now, &TimeZone::system())?),
            (None, None) => (ItemKind::Message, now),
        };
        ensure!(now.duration_until(due) <= FURTHEST, "that is more than a year away; name an earlier time");
        let item =
            Item { id: random_token()[..ID_LENGTH].into(), device: self.addressee(device)?, kind, text, due, source };
        self.change(|items| {
            ensure!(
                due <= now || items.iter().filter(|item| item.due > now).count() < MOST_REMINDERS,
                "{MOST_REMINDERS} reminders are set already; cancel one with `clv notify --cancel ID`"
            );
            items.push(item.clone());
            Ok(item)
        })
    }

    pub fn cancel(&self, id: &str) -> Result<Item> {
        self.change(|items| {
            let found = items.extract_if(.., |item| item.id.eq_ignore_ascii_case(id.trim())).next();
            found.with_context(|| {
                format!("nothing waits under the id {}; `clv notify --list` shows what does", quoted(id))
            })
        })
    }

    /// The soonest first.
    pub fn waiting(&self) -> Result<Vec<Item>> {
        let mut items = Outbox::load(&self.folders)?.items;
        outbox::prune(&mut items, Timestamp::now());
        Ok(items)
    }

    /// What will become of an item that has just been added.
    pub fn outlook(&self, item: &Item) -> String {
        let id = &item.id;
        let plan = match &self.connected {
            _ if item.kind == ItemKind::Reminder => {
                format!("Reminder {id} is set for {}.", when::local_time(item.due))
            }
            Some(names) if names.iter().any(|name| item.is_for(name)) => format!("Message {id} is on its way."),
            _ => format!(
                "Message {id} waits up to 24 hours for {} to connect.",
                item.device.as_deref().unwrap_or("a device")
            ),
        };
        let caveat = " The daemon does not answer, and nothing is delivered until it does; see `clv status`.";
        plan + if self.connected.is_none() { caveat } else { "" }
    }

    /// Gives the names of the devices that did it, and the photo if it was for one.
    pub fn run_action(&self, action: DeviceAction) -> Result<(String, Option<PathBuf>)> {
        self.admit_agent()?;
        let done = Client::connect_to_running(&self.folders)?.ask(&Request::DeviceAction { action })?;
        // A pause may have begun while we waited for a photo.
        self.admit_agent().map(|_| done)
    }

    /// Gives the session that calls.
    fn admit_agent(&self) -> Result<Source> {
        let source = agents::caller(&self.folders);
        match Privacy::as_stored(&self.folders)?.verdict_blocking(&source) {
            Verdict::Public => Ok(source),
            Verdict::Paused => bail!("the user has paused Clairvoyant, so no session reaches their devices"),
            Verdict::Private => {
                bail!("this session is in one of the user's private folders, so it does not reach their devices")
            }
        }
    }

    /// `wanted`, as that device spells its name.
    fn addressee(&self, wanted: Option<&str>) -> Result<Option<String>> {
        let paired = Devices::load(&self.folders)?.devices.into_iter().map(|device| device.name);
        let mut names = paired.chain(self.connected.iter().flatten().cloned()).peekable();
        ensure!(names.peek().is_some(), "no device is paired; `clv pair` adds one");
        let find = |wanted: &str| {
            let found = names.find(|name| device_name::are_same(name, wanted.trim()));
            found.with_context(|| format!("no device is called {}; `clv devices` lists them", quoted(wanted)))
        };
        wanted.map(find).transpose()
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Item>) -> Result<Item>) -> Result<Item> {
        let _reload = Client::reload_on_drop(&self.folders);
        let changed = Outbox::update(&self.folders, |stored| {
            let changed = change(&mut stored.items)?;
            outbox::prune(&mut stored.items, Timestamp::now());
            Ok(changed)
        })?;
        // It is safely stored, so a frozen daemon is no failure: it finds the request when it thaws.
        let _ = Client::tell(&self.folders, &Request::ReloadOutbox);
        Ok(changed)
    }
}
