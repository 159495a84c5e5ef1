//! Who may connect, kept in step with the disk.

mod admissions;

use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

pub use admissions::{Admissions, AdmittedDevice};
use anyhow::Result;
use clv_core::relay::{DeviceId, Event};
use jiff::Timestamp;
use smol::{Task, Timer, future};

use super::context::{Context, keep, settled};
use super::dispatcher::{Change, Dispatcher};
use super::port::Port;
use super::saver::Saver;
use crate::host::clock::{self, unix_time};
use crate::host::executable::{self, Stamp};
use crate::host::watcher::Watcher;
use crate::host::{addresses, descriptors, recovery, thread};
use crate::net::throttle::{self, Throttle};
use crate::net::{Caller, Claim, Refusal};
use crate::store::devices::{App, Awaited, Devices, LastSeen, TokenHash};
use crate::store::revocations::Revocations;
use crate::store::{Document, Folders};
use crate::tailscale::Mode;

/// Between saves, so that a device that flaps does not keep the disk busy.
const LAST_SEEN_PAUSE: Duration = Duration::from_secs(1);

/// Of the list of devices and the folders of revokes, and the list's mode and owner.
type Stamps = (Option<Stamp>, [Option<Stamp>; 2], Option<(u32, u32)>);

pub struct Access {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    port: &'static Port,
    admissions: RefCell<Admissions>,
    /// The files as they were when last put in force.
    stamps: Cell<Stamps>,
    throttle: RefCell<Throttle>,
    unsaved_visits: RefCell<BTreeMap<TokenHash, u64>>,
    list_saver: Saver,
    visit_saver: Saver,
    watching: RefCell<Option<Task<()>>>,
    end_of_wait: Cell<Option<Task<()>>>,
}

impl Access {
    pub fn new(context: &'static Context, dispatcher: &'static Dispatcher, port: &'static Port) -> &'static Self {
        let (admissions, stamps, throttle, unsaved_visits, list_saver, visit_saver, watching, end_of_wait) =
            Default::default();
        keep(Self {
            context,
            dispatcher,
            port,
            admissions,
            stamps,
            throttle,
            unsaved_visits,
            list_saver,
            visit_saver,
            watching,
            end_of_wait,
        })
    }

    pub fn admissions(&self) -> Ref<'_, Admissions> {
        self.admissions.borrow()
    }

    /// Why a device would be refused now.
    pub fn refusal_of(&self, device: &str) -> Option<Refusal> {
        self.admissions().identify(device).err()
    }

    pub fn is_locked_out(&self) -> bool {
        self.admissions().lock_out().is_some()
    }

    pub fn name_of(&self, device: &str) -> Option<String> {
        self.admissions().identify(device).ok().map(|identity| identity.name.clone())
    }

    /// At once for a good token. A caller that keeps sending bad ones is kept waiting. Sets [`Caller::claim`].
    pub async fn identify(&'static self, token: &str, caller: &Caller) -> Result<AdmittedDevice, Refusal> {
        recovery::shared(|| self.reload_if_changed());
        let token_hash: DeviceId = TokenHash::of(token).as_str().into();
        let found = self.admissions().identify(&token_hash).cloned();
        let found = found.map(|device| AdmittedDevice { is_on_tls: caller.is_encrypted(), ..device });
        caller.claim.replace(Some(Claim { token_hash, refusal: found.as_ref().err().copied() }));
        match &found {
            // Not only with a link: a xiaozhi box that has merely booted must also learn of a revoke.
            Ok(device) => self.note_visit(&device.id),
            // A lock-out answers a good token as it does a bad one, so there is nothing to guess.
            Err(Refusal::LockedOut) => {}
            Err(_) => self.slow_down(caller).await,
        }
        found
    }

    /// For a caller that has sent a bad secret.
    pub async fn slow_down(&self, Caller { address, .. }: &Caller) {
        let config = &self.context.config;
        let has_tunnel = config.advertise_url.is_some() || config.tailscale != Mode::Off;
        if !has_tunnel && (address.is_loopback() || addresses::is_private(*address)) {
            return;
        }
        let delay = self.throttle.borrow_mut().fail(*address, Instant::now());
        if delay == throttle::FIRST_DELAY {
            log::warn!("bad tokens keep coming from {address}, and are now answered slowly");
        }
        Timer::after(delay).await;
    }

    pub fn note_visit(&self, device: &str) {
        if let Some(token) = self.admissions.borrow_mut().note_visit(device) {
            self.unsaved_visits.borrow_mut().insert(token, unix_time());
            self.visit_saver.note_change();
        }
    }

    /// The device has learned that its token is dead, so the port need not stay open for it.
    pub fn note_informed(&'static self, device: &str) {
        let awaited = self.admissions().awaited().iter().find(|it| it.device.token_sha256.as_str() == device).cloned();
        if let Some(Awaited { device, .. }) = awaited {
            log::info!("{} has learned that it was revoked", device.name);
            self.admissions.borrow_mut().informed.insert(device.token_sha256);
            recovery::shared(|| self.reload_or_warn());
        }
    }

    pub fn revoke(&'static self, revocations: &Revocations) {
        self.admissions.borrow_mut().unsaved.add(revocations);
        self.reload_or_warn();
    }

    /// A guest is never written to disk. `None` ends its stay.
    pub fn set_guest(&self, token: &str, app: Option<App>) {
        let hash = TokenHash::of(token);
        self.admissions.borrow_mut().guests.remove(hash.as_str());
        self.admissions.borrow_mut().guests.extend(app.map(|app| admissions::identity(&hash, "clv try", app, false)));
        self.enforce();
    }

    /// Has every device cut off that is refused now, and tells the relay who is left.
    pub fn enforce(&self) {
        self.dispatcher.announce(Change::Access);
        let admitted = self.admissions().admitted();
        self.dispatcher.feed(Event::Paired(admitted));
    }

    /// Fails only if a paired device's port cannot be opened, and all else is in force by then.
    pub fn reload(&'static self) -> Result<()> {
        let stamps = self.read_stamps();
        descriptors::with_reserve(|| {
            self.admissions.borrow_mut().reload(&self.context.folders);
            self.enforce();
            self.list_saver.note_change();
            self.start_watching();
            match self.port.apply(&self.admissions().list) {
                // The port would only have served refusals, which is no reason for the daemon not to start.
                Err(error) if self.admissions().paired.is_empty() => log::warn!("{error:#}"),
                opened => opened?,
            }
            self.stamps.set(stamps);
            Ok(())
        })
    }

    pub fn reload_if_changed(&'static self) {
        // What kept the list from being read may have left no trace in it, such as a mount that was gone.
        if self.stamps.get() != self.read_stamps()
            || self.is_locked_out() && Devices::load(&self.context.folders).is_ok()
        {
            self.reload_or_warn();
        }
    }

    fn reload_or_warn(&'static self) {
        self.reload().unwrap_or_else(|error| log::warn!("{error:#}"));
    }

    fn read_stamps(&self) -> Stamps {
        let list = Devices::path(&self.context.folders);
        let revocations = Revocations::folders(&self.context.folders).map(|folder| Stamp::of(&folder));
        (Stamp::of(&list), revocations, list.metadata().ok().map(|file| (file.mode(), file.uid())))
    }

    fn start_watching(&'static self) {
        let executor = &self.context.executor;
        if self.admissions().list.port.is_some() || self.is_locked_out() {
            self.watching.borrow_mut().get_or_insert_with(|| executor.spawn(self.watch_list()));
        }
        let first_end = self.admissions().awaited().iter().map(Awaited::until).min();
        let first_end = first_end.and_then(|seconds| Timestamp::from_second(seconds.try_into().ok()?).ok());
        self.end_of_wait.set(first_end.map(|time| {
            executor.spawn(async move {
                clock::reach(time).await;
                self.reload_or_warn();
            })
        }));
    }

    /// Follows an edit by hand, which no command tells us of.
    async fn watch_list(&'static self) {
        let folders = &self.context.folders;
        let [revocations, _] = Revocations::folders(folders);
        let paths = [Devices::path(folders), Devices::last_good_path(folders), revocations];
        let mut watcher = Watcher::with_permissions();
        loop {
            watcher.watch_only(paths.iter().flat_map(|path| executable::trail(path)).collect());
            self.reload_if_changed();
            watcher.next_change().await;
            settled(|| self.read_stamps()).await;
        }
    }

    pub async fn keep_saved(&'static self) {
        let save_visits = async || {
            let (folders, visits) = (self.context.folders.clone(), self.unsaved_visits.take());
            thread::run(move || LastSeen::record(&folders, visits)).await;
            Timer::after(LAST_SEEN_PAUSE).await;
            Ok(())
        };
        let list = self.list_saver.run("the devices", async || self.save_list().await);
        future::zip(list, self.visit_saver.run("the visits", save_visits)).await;
    }

    /// For the daemon's end. Says whether every revoke is on the disk.
    pub fn save_now(&self) -> bool {
        LastSeen::record(&self.context.folders, self.unsaved_visits.take());
        self.admissions().unsaved.record(&self.context.folders).is_ok()
    }

    /// Puts on the disk what only memory or the spare folder holds, and keeps our copy of the list up to date.
    async fn save_list(&'static self) -> Result<()> {
        let (folders, is_locked_out) = (self.context.folders.clone(), self.is_locked_out());
        let (unsaved, informed) = (self.admissions().unsaved.clone(), self.admissions().informed.clone());
        let saved = thread::run(move || {
            let recorded = save_revocations(&unsaved, &folders);
            let change = |list: &mut Devices| {
                list.apply(&unsaved);
                list.awaited.retain(|awaited| !informed.contains(&awaited.device.token_sha256));
            };
            recorded.and(if is_locked_out { Ok(()) } else { Devices::tidy(&folders, change) })
        })
        .await;
        self.reload_if_changed();
        saved
    }
}

/// Fails until the usual place has them: the spare one is beside the sockets, which people delete.
fn save_revocations(unsaved: &Revocations, folders: &Folders) -> Result<()> {
    let [usual, spare] = Revocations::folders(folders);
    unsaved.write(&usual).inspect_err(|_| drop(unsaved.write(&spare)))
}
