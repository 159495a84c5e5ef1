//! Where notifications go. Topics, tokens and endpoints are secrets, so nothing here is `Debug`.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::devices::{Devices, TokenHash};
use super::{Document, Folders};
use crate::host::random::random_token;
use clv_core::relay::{AlertRoutes, Pushing, Subscription};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Targets {
    /// Signs every Web Push message, and binds the subscriptions: PKCS #8, in hex.
    pub vapid_key: Option<String>,
    /// The latest for each push service, by its origin.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub vapid_tokens: BTreeMap<String, VapidToken>,
    pub targets: Vec<Target>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct VapidToken {
    pub header: String,
    /// In Unix time.
    pub signed_at: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Target {
    pub id: String,
    /// For Web Push, the device's name.
    pub name: String,
    pub route: Route,
    pub health: Health,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Ntfy(Ntfy),
    WebPush { device: TokenHash, subscription: Subscription },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Ntfy {
    /// With no slash at its end.
    pub server: String,
    pub topic: String,
    pub token: Option<String>,
    /// The user lets the server read commands and project names.
    pub details: bool,
    #[serde(default)]
    pub for_iphone: bool,
}

/// How the last notification fared.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Untested,
    Working,
    /// Why, in words that hold no secret.
    Failing(String),
}

impl Document for Targets {
    const FILE: &str = "push.json";
}

impl Targets {
    /// Without the subscriptions of devices that are no longer paired, or that are locked out.
    pub fn current(folders: &Folders) -> Result<Self> {
        let mut stored = Self::load(folders)?;
        stored.keep_only_for(&Devices::load(folders).unwrap_or_default());
        Ok(stored)
    }

    /// As [`Document::update`]. It erases the subscriptions of unpaired devices, and keeps those of locked-out ones.
    pub fn change<T>(folders: &Folders, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        Self::update(folders, |stored| {
            if let Ok(list) = Devices::load(folders) {
                stored.keep_only_for(&list);
            }
            change(stored)
        })
    }

    /// Erases the subscriptions of devices that are no longer paired.
    pub fn tidy(folders: &Folders) -> Result<()> {
        if Self::path(folders).exists() { Self::change(folders, |_| Ok(())) } else { Ok(()) }
    }

    pub fn add(&mut self, name: String, route: Route) -> Target {
        let target = Target { id: random_token(), name, route, health: Health::Untested };
        self.targets.push(target.clone());
        target
    }

    pub fn find(&self, id: &str) -> Option<&Target> {
        self.targets.iter().find(|target| target.id == id)
    }

    pub fn pushing(&self) -> Pushing {
        match &self.targets[..] {
            [] => Pushing::Off,
            targets if targets.iter().any(|target| target.health == Health::Working) => Pushing::Working,
            _ => Pushing::Doubtful,
        }
    }

    pub fn working_routes(&self) -> AlertRoutes {
        let mut routes = AlertRoutes::default();
        for target in self.targets.iter().filter(|target| target.health == Health::Working) {
            match target.subscription() {
                Some((device, _)) => routes.browsers.push(device.as_str().into()),
                None => routes.has_ntfy = true,
            }
        }
        routes
    }

    fn keep_only_for(&mut self, list: &Devices) {
        let is_paired = |hash: &TokenHash| list.devices.iter().any(|device| device.token_sha256 == *hash);
        self.targets.retain(|target| target.subscription().is_none_or(|(device, _)| is_paired(device)));
    }
}

impl Target {
    pub fn subscription(&self) -> Option<(&TokenHash, &Subscription)> {
        match &self.route {
            Route::WebPush { device, subscription } => Some((device, subscription)),
            Route::Ntfy(_) => None,
        }
    }

    pub fn belongs_to(&self, device: &str) -> bool {
        self.subscription().is_some_and(|(owner, _)| owner.as_str() == device)
    }
}
