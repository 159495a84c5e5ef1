//! Paired devices, their tokens, and the address that they were given.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, bail, ensure};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use super::{Document, Folders};
use crate::host::clock::unix_time;
use crate::host::random::random_token;
use crate::net::base_url::BaseUrl;

const LONGEST_NAME: usize = 40;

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
        matches!(self, Self::Rokid | Self::G2 | Self::Hermes | Self::Pebble | Self::Xiaozhi)
    }
}

impl fmt::Display for App {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Comparing hashes leaks nothing useful through timing, as a caller cannot choose one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TokenHash(String);

impl TokenHash {
    pub fn of(token: &str) -> Self {
        Self(hex::encode(digest(&SHA256, token.as_bytes())))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub app: App,
    pub token_sha256: TokenHash,
    /// The host in its pairing link.
    pub host: String,
    /// Whether `host` was this machine when it was paired.
    #[serde(default)]
    pub was_direct: bool,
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
            proxy_port: None,
            public: None,
            paired_at: unix_time(),
        }
    }

    pub fn dials_only_public(&self) -> bool {
        self.public.is_some() && self.app != App::Rokid
    }

    pub fn move_to(&mut self, url: BaseUrl) {
        (self.host, self.was_direct, self.proxy_port) = (url.host.clone(), false, None);
        self.public = Some(url);
    }

    /// Where it finds us over TLS, and so where a browser keeps its token. `port` is the daemon's.
    pub fn base_url(&self, port: u16) -> BaseUrl {
        self.public.clone().unwrap_or_else(|| BaseUrl::https(&self.host, self.proxy_port.unwrap_or(port)))
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Devices {
    /// The port in every pairing link. It never moves by itself while a device holds it.
    pub port: Option<u16>,
    pub devices: Vec<Device>,
}

impl Document for Devices {
    const FILE: &str = "devices.json";
    const VERSION: u32 = 1;
}

impl Devices {
    /// Adds a device and returns its token, which is stored only as a hash.
    pub fn pair(&mut self, name: &str, app: App, host: &str, replace: bool) -> Result<String> {
        let is_plain = |c: char| c.is_alphanumeric() || " -_.'’".contains(c);
        ensure!(
            (1..=LONGEST_NAME).contains(&name.chars().count()) && name.chars().all(is_plain) && name == name.trim(),
            "{name:?} is no device name; use up to {LONGEST_NAME} letters, digits, spaces and - _ . '"
        );
        if let Some(index) = self.position(name) {
            ensure!(replace, "{name:?} is already paired; add --replace to give it a new token, or pick another name");
            self.devices.remove(index);
        }
        let token = random_token();
        self.devices.push(Device::new(name, app, TokenHash::of(&token), host));
        Ok(token)
    }

    pub fn revoke(&mut self, name: &str) -> Result<Device> {
        match self.position(name) {
            Some(index) => Ok(self.devices.remove(index)),
            None => bail!("no device is called {name:?}; `clv devices` lists them"),
        }
    }

    pub fn with_hash(&mut self, hash: &str) -> Option<&mut Device> {
        self.devices.iter_mut().find(|device| device.token_sha256.as_str() == hash)
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.devices.iter().position(|device| device.name.to_lowercase() == name.to_lowercase())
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
    const VERSION: u32 = 1;
}

impl LastSeen {
    /// A failure is only logged: no device is turned away for it.
    pub fn record(folders: &Folders, news: BTreeMap<TokenHash, u64>) {
        let merge = |file: &mut Self| {
            let paired = Devices::load(folders)?.devices;
            file.seen.extend(news.clone());
            file.seen.retain(|hash, _| paired.iter().any(|device| device.token_sha256 == *hash));
            Ok(())
        };
        if !news.is_empty()
            && let Err(error) = Self::update(folders, merge)
        {
            log::warn!("{error:#}");
        }
    }
}
