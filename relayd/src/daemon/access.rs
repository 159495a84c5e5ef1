//! Who may connect: the list of devices, less every revoke, and nobody while that list cannot be read.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use jiff::Timestamp;
use smol::Task;

use super::upkeep::settled;
use super::{Daemon, stored};
use crate::devices::Identity;
use crate::host::watcher::Watcher;
use crate::host::{clock, descriptors, executable, recovery, thread};
use crate::net::Refusal;
use crate::store::devices::{App, Awaited, Devices, LastSeen, TokenHash};
use crate::store::revocations::Revocations;
use crate::store::{Document, Folders};
use clv_core::relay::DeviceId;

#[derive(Default)]
pub struct Access {
    /// In a lock-out, the last one that could be read.
    list: Devices,
    /// Why the list cannot be read.
    lock_out: Option<String>,
    paired: HashMap<DeviceId, Identity>,
    guests: HashMap<DeviceId, Identity>,
    /// Those that the data folder does not hold yet.
    unsaved: Revocations,
    has_unrecorded_revoke: bool,
    /// The tokens that have been used since the daemon started.
    visitors: HashSet<TokenHash>,
    /// The revoked tokens whose device has learned of it, or was never connected and so holds nothing.
    informed: HashSet<TokenHash>,
    watching: Option<Task<()>>,
    end_of_wait: Option<Task<()>>,
}

impl Access {
    pub fn identify(&self, device: &str) -> Result<&Identity, Refusal> {
        match self.paired.get(device).or_else(|| self.guests.get(device)) {
            Some(identity) => Ok(identity),
            None if self.list.was_revoked(device) => Err(Refusal::Revoked),
            None if self.lock_out.is_some() => Err(Refusal::LockedOut),
            None => Err(Refusal::Unknown),
        }
    }

    pub fn refusal_of(&self, device: &str) -> Option<Refusal> {
        self.identify(device).err()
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

    pub fn unsaved(&self) -> &Revocations {
        &self.unsaved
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

    /// Gives the tokens that the disk still counts as paired, though they are revoked.
    fn reload(&mut self, folders: &Folders) -> Vec<TokenHash> {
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
        barred.into_iter().map(|device| device.token_sha256).collect()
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

fn identity(token: &TokenHash, name: &str, app: App, has_past: bool) -> (DeviceId, Identity) {
    let id: DeviceId = token.as_str().into();
    (id.clone(), Identity { id, name: name.to_owned(), app, has_past })
}

impl Daemon {
    /// Fails only if a paired device's port cannot be opened, and all else is in force by then.
    pub(super) fn reload_devices(&'static self) -> Result<()> {
        let barred = self.links.borrow_mut().access.reload(&self.folders);
        self.links.borrow_mut().barred = barred;
        self.reload_push_targets();
        self.enforce_access();
        self.start_device_tasks();
        let access = &self.links.borrow().access;
        match self.open_port(&access.list) {
            // The port would only have served refusals, which is no reason for the daemon not to start.
            Err(error) if access.paired.is_empty() => log::warn!("{error:#}"),
            opened => opened?,
        }
        Ok(())
    }

    pub(super) fn revoke(&'static self, revocations: &Revocations) {
        self.links.borrow_mut().access.unsaved.add(revocations);
        descriptors::with_reserve(|| self.reload_devices_or_warn());
    }

    /// `None` ends the guest's stay.
    pub(super) fn set_guest(&'static self, token: &str, app: Option<App>) {
        let hash = TokenHash::of(token);
        self.links.borrow_mut().access.guests.remove(hash.as_str());
        self.links.borrow_mut().access.guests.extend(app.map(|app| identity(&hash, "clv try", app, false)));
        self.enforce_access();
    }

    pub(super) fn stop_waiting_for(&'static self, device: &str) {
        let mut links = self.links.borrow_mut();
        let Access { list, informed, .. } = &mut links.access;
        let Some(Awaited { device, .. }) = list.awaited.iter().find(|it| it.device.token_sha256.as_str() == device)
        else {
            return;
        };
        log::info!("{} has learned that it was revoked", device.name);
        informed.insert(device.token_sha256.clone());
        drop(links);
        self.reload_devices_or_warn();
    }

    fn reload_devices_or_warn(&'static self) {
        self.reload_devices().unwrap_or_else(|error| log::warn!("{error:#}"));
    }

    fn start_device_tasks(&'static self) {
        self.wake_device_saver.send();
        let access = &mut self.links.borrow_mut().access;
        if access.watching.is_none() && (access.list.port.is_some() || access.lock_out.is_some()) {
            access.watching = Some(self.executor.spawn(self.watch_devices()));
        }
        let first_end = access.list.awaited.iter().map(Awaited::until).min();
        let first_end = first_end.and_then(|seconds| Timestamp::from_second(seconds.try_into().ok()?).ok());
        access.end_of_wait = first_end.map(|time| {
            self.executor.spawn(async move {
                clock::reach(time).await;
                self.reload_devices_or_warn();
            })
        });
    }

    /// Follows an edit by hand, which no command tells us of.
    async fn watch_devices(&'static self) {
        let [revocations, _] = Revocations::folders(&self.folders);
        let paths = [Devices::path(&self.folders), Devices::last_good_path(&self.folders), revocations];
        let mut watcher = Watcher::with_permissions();
        loop {
            watcher.watch_only(paths.iter().flat_map(|path| executable::trail(path)).collect());
            self.reload_access_if_changed();
            watcher.next_change().await;
            settled(|| self.access_stamps()).await;
        }
    }

    /// Puts on the disk what only memory or the spare folder holds, and keeps our copy of the list up to date.
    pub(super) async fn keep_devices_saved(&'static self) {
        let save = async || {
            let (folders, unsaved, informed, is_locked_out) = {
                let access = &self.links.borrow().access;
                (self.folders.clone(), access.unsaved.clone(), access.informed.clone(), access.lock_out.is_some())
            };
            let saved = thread::run(move || {
                let recorded = save_revocations(&unsaved, &folders);
                let change = |list: &mut Devices| {
                    list.apply(&unsaved);
                    list.awaited.retain(|awaited| !informed.contains(&awaited.device.token_sha256));
                };
                recorded.and(if is_locked_out { Ok(()) } else { Devices::tidy(&folders, change) })
            });
            let saved = saved.await.inspect_err(|error| log::warn!("cannot save the devices yet: {error:#}"));
            self.reload_access_if_changed();
            saved.is_ok()
        };
        loop {
            self.wake_device_saver.wait().await;
            stored::retry(&save).await;
        }
    }
}

/// Fails until the usual place has them: the spare one is beside the sockets, which people delete.
fn save_revocations(unsaved: &Revocations, folders: &Folders) -> Result<()> {
    let [usual, spare] = Revocations::folders(folders);
    unsaved.write(&usual).inspect_err(|_| drop(unsaved.write(&spare)))
}
