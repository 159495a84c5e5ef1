//! The list of devices, less every revoke, and nobody while that list cannot be read.

use std::collections::{HashMap, HashSet};

use clv_core::relay::DeviceId;

use crate::host::recovery;
use crate::net::Refusal;
use crate::store::devices::{App, Awaited, Devices, LastSeen, TokenHash};
use crate::store::revocations::Revocations;
use crate::store::{Document, Folders};

/// A device whose token was good.
#[derive(Clone, Debug)]
pub struct AdmittedDevice {
    pub id: DeviceId,
    pub name: String,
    pub app: App,
    /// It has been connected to an earlier run of the daemon.
    pub has_past: bool,
    /// Of the connection on which it has shown its token.
    pub is_on_tls: bool,
}

#[derive(Default)]
pub struct Admissions {
    /// In a lock-out, the last one that could be read.
    pub(super) list: Devices,
    /// Why the list cannot be read.
    lock_out: Option<String>,
    pub(super) paired: HashMap<DeviceId, AdmittedDevice>,
    pub(super) guests: HashMap<DeviceId, AdmittedDevice>,
    /// Those that the data folder does not hold yet.
    pub(super) unsaved: Revocations,
    has_unrecorded_revoke: bool,
    /// The tokens that have been used since the daemon started.
    visitors: HashSet<TokenHash>,
    /// The revoked tokens whose device has learned of it, or was never connected and so holds nothing.
    pub(super) informed: HashSet<TokenHash>,
    /// Revoked, though nothing on the disk says so.
    pub barred: Vec<TokenHash>,
}

impl Admissions {
    pub fn identify(&self, device: &str) -> Result<&AdmittedDevice, Refusal> {
        match self.paired.get(device).or_else(|| self.guests.get(device)) {
            Some(identity) => Ok(identity),
            None if self.list.was_revoked(device) => Err(Refusal::Revoked),
            None if self.lock_out.is_some() => Err(Refusal::LockedOut),
            None => Err(Refusal::Unknown),
        }
    }

    pub fn admitted(&self) -> Vec<DeviceId> {
        self.paired.keys().chain(self.guests.keys()).cloned().collect()
    }

    /// Those that are admitted, or locked out.
    pub fn not_revoked(&self) -> Vec<DeviceId> {
        let listed = self.list.devices.iter().map(|device| device.token_sha256.as_str().into());
        listed.chain(self.guests.keys().cloned()).collect()
    }

    pub fn lock_out(&self) -> Option<&str> {
        self.lock_out.as_deref()
    }

    pub fn awaited(&self) -> &[Awaited] {
        &self.list.awaited
    }

    pub fn has_unrecorded_revoke(&self) -> bool {
        self.has_unrecorded_revoke
    }

    /// Gives the token of a device that is on the list, so not a guest's.
    pub fn note_visit(&mut self, device: &str) -> Option<TokenHash> {
        let token = self.list.with_hash(device)?.token_sha256.clone();
        self.visitors.insert(token.clone());
        // A `clv pair --replace` that fails gives the old token back.
        self.informed.remove(&token);
        Some(token)
    }

    pub(super) fn reload(&mut self, folders: &Folders) {
        let [in_usual_place, in_spare_place] =
            Revocations::folders(folders).map(|folder| Revocations::read(&folder).unwrap_or_default());
        self.unsaved.add(&serde_json::from_str(&recovery::handed_over()).unwrap_or_default());
        self.unsaved.add(&in_spare_place);
        self.unsaved = self.unsaved.without(&in_usual_place);
        recovery::hand_over(serde_json::to_string(&self.unsaved).unwrap_or_default());

        self.read_list(folders);
        self.list.apply(&in_usual_place);
        let barred = self.list.apply(&self.unsaved);
        let may_be_listed = self.lock_out.is_some() || !barred.is_empty();
        self.has_unrecorded_revoke = may_be_listed && !self.unsaved.without(&in_spare_place).is_empty();

        let last_seen = LastSeen::load(folders).inspect_err(|error| log::warn!("{error:#}")).ok();
        let has_past = |token: &TokenHash| last_seen.as_ref().is_none_or(|file| file.seen.contains_key(token));
        let awaited = self.list.awaited.iter().map(|awaited| &awaited.device.token_sha256);
        self.informed.extend(awaited.filter(|token| !has_past(token) && !self.visitors.contains(token)).cloned());
        self.list.awaited.retain(|awaited| !self.informed.contains(&awaited.device.token_sha256));

        let admitted = self.list.devices.iter().filter(|_| self.lock_out.is_none());
        self.paired =
            admitted.map(|it| identity(&it.token_sha256, &it.name, it.app, has_past(&it.token_sha256))).collect();
        self.barred = barred.into_iter().map(|device| device.token_sha256).collect();
    }

    fn read_list(&mut self, folders: &Folders) {
        match Devices::load(folders) {
            Ok(list) => {
                self.list = list;
                if self.lock_out.take().is_some() {
                    log::info!("the list of devices can be read again, which ends the lock-out");
                }
            }
            Err(error) => {
                // For the port, so that devices are told to wait and do not meet a dead one.
                if self.list.port.is_none() {
                    self.list = Devices::last_good(folders);
                }
                let cause = format!("{error:#}");
                if self.lock_out.as_ref() != Some(&cause) {
                    log::warn!("every device is locked out: {cause}");
                }
                self.lock_out = Some(cause);
            }
        }
    }
}

pub(super) fn identity(token: &TokenHash, name: &str, app: App, has_past: bool) -> (DeviceId, AdmittedDevice) {
    let id: DeviceId = token.as_str().into();
    (id.clone(), AdmittedDevice { id, name: name.to_owned(), app, has_past, is_on_tls: false })
}
