//! Paired devices, their tokens, and the address that they were given.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::revocations::Revocations;
pub use super::token_hash::TokenHash;
use super::{Document, Folders, device_name, document, lock};
use crate::host::base_url::BaseUrl;
use crate::host::clock::unix_time;

const LAST_GOOD: &str = "devices.last-good.json";
/// In seconds: how long the port stays open for a revoked device to return and learn of it.
const LONGEST_WAIT: u64 = 7 * 24 * 3600;

/// The app that a token was made for. It works on that app's routes and protocol only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum App {
    /// Any phone, or glasses with a browser; nothing to install
    Web,
    /// The Clairvoyant app for Rokid glasses
    Rokid,
    /// Even Realities G2 glasses, with our Even Hub app
    G2,
    /// Your own program, speaking protocol 2
    Client,
    /// A Hermes Glasses client: the Meta Ray-Ban bridge, an Apple Watch shortcut, a script
    Hermes,
    /// An Omi pendant; needs a public https address
    Omi,
    /// A Pebble watch, through your own build of Bobby
    Pebble,
    /// A xiaozhi voice box; needs `clv voice setup`
    Xiaozhi,
}

impl App {
    /// It cannot accept our certificate, so it may use plain text from a private address.
    pub fn lacks_tls(self) -> bool {
        match self {
            Self::Rokid | Self::G2 | Self::Hermes | Self::Pebble | Self::Xiaozhi => true,
            Self::Web | Self::Client | Self::Omi => false,
        }
    }
}

impl fmt::Display for App {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub app: App,
    pub token_sha256: TokenHash,
    /// The host in its pairing link.
    pub host: String,
    /// Whether `host` was this machine when it was paired.
    #[serde(default)]
    pub was_direct: bool,
    /// Whether the user gave `host`, so that a new token should keep it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_host_chosen: bool,
    /// The port in its link, if `host` runs `clv proxy`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy_port: Option<u16>,
    /// The address through a tunnel or reverse proxy. The Rokid app tries `host` first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub public: Option<BaseUrl>,
    /// Seconds since 1970.
    pub paired_at: u64,
}

impl Device {
    pub fn new(name: &str, app: App, token_sha256: TokenHash, host: &str) -> Self {
        let (name, host) = (name.to_owned(), host.to_owned());
        Self {
            name,
            app,
            token_sha256,
            host,
            was_direct: false,
            is_host_chosen: false,
            proxy_port: None,
            public: None,
            paired_at: unix_time(),
        }
    }

    pub fn is_called(&self, name: &str) -> bool {
        device_name::are_same(&self.name, name)
    }

    /// When it was revoked, if it was.
    pub fn revoked_at(&self, revocations: &Revocations) -> Option<u64> {
        let by_name = || revocations.latest_of_name(&self.name).filter(|&at| self.paired_at <= at);
        revocations.latest_of_token(self.token_sha256.as_str()).or_else(by_name)
    }

    pub fn dials_only_public(&self) -> bool {
        self.public.is_some() && self.app != App::Rokid
    }

    pub fn move_to(&mut self, url: BaseUrl) {
        (self.host, self.was_direct, self.proxy_port) = (url.host.clone(), false, None);
        (self.is_host_chosen, self.public) = (false, Some(url));
    }

    /// Where it finds us over TLS, and so where a browser keeps its token. `port` is the daemon's.
    pub fn base_url(&self, port: u16) -> BaseUrl {
        self.public.clone().unwrap_or_else(|| BaseUrl::https(&self.host, self.proxy_port.unwrap_or(port)))
    }
}

/// A device that has yet to learn that it is revoked, and so may still show a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Awaited {
    pub device: Device,
    /// Seconds since 1970.
    revoked_at: u64,
}

impl Awaited {
    /// When we give up on it, in seconds since 1970.
    pub fn until(&self) -> u64 {
        self.revoked_at.saturating_add(LONGEST_WAIT)
    }

    /// Setting the clock back must not keep the port open for years.
    fn is_overdue(&self) -> bool {
        unix_time().abs_diff(self.revoked_at) >= LONGEST_WAIT
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Devices {
    /// The port in every pairing link. It never moves by itself while a device holds it.
    pub port: Option<u16>,
    pub devices: Vec<Device>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub awaited: Vec<Awaited>,
    /// The revocations that have been applied to `devices`.
    #[serde(skip)]
    revocations: Revocations,
}

impl Document for Devices {
    const FILE: &str = "devices.json";
    const REMEDY: &str = "repair it, or copy devices.last-good.json over it; to start afresh, delete both";

    /// Never gives a revoked device as paired, whatever the file says.
    fn load(folders: &Folders) -> Result<Self> {
        let path = Self::path(folders);
        let Some(mut list) = document::read::<Self>(&path)? else {
            // An editor may be half-way through saving it, and an empty list would make every device drop its token.
            let is_missed = !Self::last_good(folders).devices.is_empty();
            if is_missed && path.exists() {
                return Self::load(folders);
            }
            ensure!(!is_missed, "{} is missing; {}", path.display(), Self::REMEDY);
            return Ok(Self { revocations: Revocations::load(folders)?, ..Self::default() });
        };
        list.apply(&Revocations::load(folders)?);
        Ok(list)
    }

    fn save(&self, folders: &Folders) -> Result<()> {
        document::write(self, &Self::path(folders))?;
        // The list itself is saved, so failing to save the copy is no failure.
        let _ = document::write(self, &Self::last_good_path(folders));
        Revocations::make_room(folders);
        Ok(())
    }
}

impl Devices {
    /// Our copy of the list as it last was, or an empty one. It supplies names and the port, and admits nobody.
    pub fn last_good(folders: &Folders) -> Self {
        let mut list: Self = document::read(&Self::last_good_path(folders)).ok().flatten().unwrap_or_default();
        list.apply(&Revocations::load(folders).unwrap_or_default());
        list
    }

    pub fn last_good_path(folders: &Folders) -> PathBuf {
        folders.data.join(LAST_GOOD)
    }

    /// Applies `change`, and writes only those of the file and our copy that then say something else.
    ///
    /// The user may have the file open in an editor, and a fresh install is to get no file at all.
    pub fn tidy(folders: &Folders, change: impl Fn(&mut Self)) -> Result<()> {
        let find_outdated = || {
            let mut wanted = Self::load(folders)?;
            change(&mut wanted);
            let mut files = vec![Self::path(folders), Self::last_good_path(folders)];
            files.retain(|file| !wanted.is_stored_in(file));
            anyhow::Ok((wanted, files))
        };
        if find_outdated()?.1.is_empty() {
            return Ok(());
        }
        let _lock = lock::take(&folders.data)?;
        let (wanted, files) = find_outdated()?;
        Revocations::make_room(folders);
        files.iter().try_for_each(|file| document::write(&wanted, file))
    }

    fn is_stored_in(&self, file: &Path) -> bool {
        let stored = document::read::<Self>(file).map(Option::unwrap_or_default);
        stored.is_ok_and(|it| it.port == self.port && it.devices == self.devices && it.awaited == self.awaited)
    }

    /// Takes the devices that `revocations` cover off the list, and returns them.
    pub fn apply(&mut self, revocations: &Revocations) -> Vec<Device> {
        self.revocations.add(revocations);
        let revoked: Vec<_> = self.devices.extract_if(.., |device| device.revoked_at(revocations).is_some()).collect();
        for device in &revoked {
            self.wait_for(device, device.revoked_at(revocations).unwrap_or_default());
        }
        self.awaited.retain(|awaited| !awaited.is_overdue());
        revoked
    }

    fn wait_for(&mut self, device: &Device, revoked_at: u64) {
        // Omi's cloud keeps nothing on a screen, and takes a closed port as it takes a refusal.
        if device.app != App::Omi {
            self.awaited.push(Awaited { device: device.clone(), revoked_at });
        }
    }

    pub fn was_revoked(&self, hash: &str) -> bool {
        self.revocations.latest_of_token(hash).is_some()
            || self.awaited.iter().any(|it| it.device.token_sha256.as_str() == hash)
    }

    /// All that may dial the port.
    pub fn paired_and_awaited(&self) -> impl Iterator<Item = &Device> {
        self.devices.iter().chain(self.awaited.iter().map(|awaited| &awaited.device))
    }

    /// Fails if a device other than the one called `except` dials another port than `asked`.
    pub fn check_port(&self, asked: u16, except: Option<&str>) -> Result<()> {
        let is_held = self.devices.iter().any(|device| except.is_none_or(|name| !device.is_called(name)));
        let held = self.port.filter(|_| is_held).unwrap_or(asked);
        ensure!(
            asked == held,
            "the paired devices dial port {held}, not {asked}; use --port {held}, or revoke them first"
        );
        Ok(())
    }

    pub fn called(&self, name: &str) -> Option<&Device> {
        self.devices.iter().find(|device| device.is_called(name))
    }

    /// Puts `device` in the place of those with its name, and returns them.
    pub fn add(&mut self, mut device: Device) -> Vec<Device> {
        let replaced: Vec<_> = self.devices.extract_if(.., |old| old.is_called(&device.name)).collect();
        for old in replaced.iter().filter(|old| old.token_sha256 != device.token_sha256) {
            self.wait_for(old, unix_time());
        }
        // An earlier revoke of the name must not cover it: not within the same second, nor after the clock went back.
        if let Some(revoked_at) = self.revocations.latest_of_name(&device.name) {
            device.paired_at = device.paired_at.max(revoked_at.saturating_add(1));
        }
        self.devices.push(device);
        replaced
    }

    pub fn with_hash(&mut self, hash: &str) -> Option<&mut Device> {
        self.devices.iter_mut().find(|device| device.token_sha256.as_str() == hash)
    }
}

/// When each token was last connected, in seconds since 1970.
///
/// A file of its own, so that a connection never rewrites the list of who may connect.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LastSeen {
    pub seen: BTreeMap<TokenHash, u64>,
}

impl Document for LastSeen {
    const FILE: &str = "last-seen.json";
}

impl LastSeen {
    /// A failure is only logged: no device is turned away for it.
    pub fn record(folders: &Folders, news: BTreeMap<TokenHash, u64>) {
        let merge = |file: &mut Self| {
            file.seen.extend(news.clone());
            if let Ok(list) = Devices::load(folders) {
                file.seen.retain(|hash, _| list.paired_and_awaited().any(|device| device.token_sha256 == *hash));
            }
            Ok(())
        };
        if !news.is_empty()
            && let Err(error) = Self::update(folders, merge)
        {
            log::warn!("{error:#}");
        }
    }
}
