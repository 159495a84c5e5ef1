//! Who may connect, and who is connected.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use smol::Timer;
use smol::channel::Receiver;

use super::Daemon;
use crate::conversation::{Heard, LineId, Listening, Say};
use crate::devices::link::{self, Cut, Outlet, Updates};
use crate::devices::{Hub, Identity};
use crate::host::clock::unix_time;
use crate::host::tailscale::Mode;
use crate::host::{recovery, thread};
use crate::net::base_url::BaseUrl;
use crate::net::throttle::Throttle;
use crate::net::{Caller, addresses};
use crate::present::spoken;
use crate::relay::{DeviceEvent, DeviceId, Event, LinkId, Update};
use crate::store::Document;
use crate::store::devices::{App, Devices, LastSeen, TokenHash};
use crate::voice::Voice;

const MOST_LINKS_PER_DEVICE: usize = 8;
/// Between saves, so that a device that flaps does not keep the disk busy.
const LAST_SEEN_PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Links {
    paired: HashMap<TokenHash, Identity>,
    guests: HashMap<TokenHash, Identity>,
    /// Revoked, but still on the disk.
    pub barred: Vec<TokenHash>,
    open: BTreeMap<LinkId, (Identity, Outlet)>,
    opened: u64,
    has_resumption: bool,
    /// Not yet saved.
    seen: BTreeMap<TokenHash, u64>,
    is_saving: bool,
}

impl Links {
    pub fn send(&self, link: LinkId, update: Update) {
        if let Some((_, outlet)) = self.open.get(&link) {
            outlet.send(update);
        }
    }

    fn holder_of(&self, token: &str) -> Option<Identity> {
        let hash = TokenHash::of(token);
        self.paired.get(&hash).or_else(|| self.guests.get(&hash)).cloned()
    }

    pub fn any_connected(&self) -> bool {
        !self.open.is_empty()
    }

    /// Whether a client has asked to go on where it was, since the last call.
    pub fn take_resumption(&mut self) -> bool {
        std::mem::take(&mut self.has_resumption)
    }

    pub fn connected(&self) -> Vec<String> {
        let mut names: Vec<_> = self.open.values().map(|(device, _)| device.name.clone()).collect();
        names.sort();
        names.dedup();
        names
    }
}

fn identity(hash: &TokenHash, name: &str, app: App, has_past: bool) -> (TokenHash, Identity) {
    (hash.clone(), Identity { id: hash.as_str().into(), name: name.to_owned(), app, has_past })
}

/// Omi calls whenever anybody near it speaks, which is nothing to keep a record of.
fn log_visit(device: &Identity, what: &str) {
    if device.app != App::Omi {
        log::info!("{} {what}", device.name);
    }
}

impl Daemon {
    pub(super) fn reload_devices(&'static self) -> Result<()> {
        self.reload_push_targets();
        let stored = Devices::load(&self.folders)?;
        let seen = LastSeen::load(&self.folders).inspect_err(|error| log::warn!("{error:#}")).unwrap_or_default().seen;
        let paired = stored
            .devices
            .iter()
            .map(|it| identity(&it.token_sha256, &it.name, it.app, seen.contains_key(&it.token_sha256)));
        self.links.borrow_mut().paired = paired.collect();
        self.enforce_pairings();
        self.open_port(&stored)
    }

    pub(super) fn bar(&'static self, token: TokenHash) {
        log::warn!("a device could not be revoked, and is cut off only until a restart; run `clv revoke` again");
        self.links.borrow_mut().barred.push(token);
        self.enforce_pairings();
        self.reload_push_targets();
    }

    /// `None` ends the guest's stay.
    pub(super) fn set_guest(&'static self, token: &str, app: Option<App>) {
        let hash = TokenHash::of(token);
        self.links.borrow_mut().guests.remove(&hash);
        self.links.borrow_mut().guests.extend(app.map(|app| identity(&hash, "clv try", app, false)));
        self.enforce_pairings();
    }

    fn enforce_pairings(&'static self) {
        let mut links = self.links.borrow_mut();
        let Links { paired, barred, .. } = &mut *links;
        paired.retain(|token, _| !barred.contains(token));
        let allowed: Vec<_> =
            links.paired.values().chain(links.guests.values()).map(|device| device.id.clone()).collect();
        for (_, outlet) in links.open.values().filter(|(device, _)| !allowed.contains(&device.id)) {
            outlet.cut(Cut::Revoked);
        }
        drop(links);
        self.end_talk_except(&allowed);
        self.feed(Event::Paired(allowed));
    }

    fn note_seen(&'static self, device: &Identity) {
        let links = &mut *self.links.borrow_mut();
        let Some((hash, _)) = links.paired.iter().find(|(_, paired)| paired.id == device.id) else { return };
        links.seen.insert(hash.clone(), unix_time());
        if !std::mem::replace(&mut links.is_saving, true) {
            self.spawn(self.keep_saving_last_seen());
        }
    }

    async fn keep_saving_last_seen(&self) {
        while !self.links.borrow().seen.is_empty() {
            let (folders, seen) = (self.folders.clone(), std::mem::take(&mut self.links.borrow_mut().seen));
            // Off the thread: syncing a file can take longer than a prompt's whole trip.
            thread::run(move || LastSeen::record(&folders, seen)).await;
            Timer::after(LAST_SEEN_PAUSE).await;
        }
        self.links.borrow_mut().is_saving = false;
    }

    pub(super) fn save_last_seen(&'static self) {
        let connected: Vec<_> = self.links.borrow().open.values().map(|(device, _)| device.clone()).collect();
        connected.iter().for_each(|device| self.note_seen(device));
        LastSeen::record(&self.folders, std::mem::take(&mut self.links.borrow_mut().seen));
    }
}

impl Hub for &'static Daemon {
    fn run_id(&self) -> &str {
        &self.run_id
    }

    fn name_of(&self, device: &DeviceId) -> Option<String> {
        let links = self.links.borrow();
        links.paired.values().chain(links.guests.values()).find(|it| it.id == *device).map(|it| it.name.clone())
    }

    async fn identify(&self, token: &str, caller: &Caller) -> Option<Identity> {
        recovery::shared(|| self.reload_access_if_changed());
        let found = self.links.borrow().holder_of(token);
        if found.is_none() {
            self.slow_down(caller).await;
        }
        found
    }

    async fn slow_down(&self, Caller { address, .. }: &Caller) {
        let has_tunnel = self.config.advertise_url.is_some() || self.config.tailscale != Mode::Off;
        if !has_tunnel && (address.is_loopback() || addresses::is_private(*address)) {
            return;
        }
        let delay = self.throttle.borrow_mut().fail(*address, Instant::now());
        if Throttle::has_just_begun(delay) {
            log::warn!("bad tokens keep coming from {address}, and are now answered slowly");
        }
        Timer::after(delay).await;
    }

    async fn better_address(&self, device: &Identity, current: BaseUrl) -> Option<BaseUrl> {
        self.address_to_offer(device, current).await
    }

    fn listening(&self) -> &Listening {
        &self.config.omi
    }

    fn public_url(&self) -> Option<BaseUrl> {
        self.ways().public
    }

    fn open_line(&self, device: &Identity) -> (LineId, Receiver<Say>) {
        recovery::shared(|| self.add_line(device))
    }

    fn hear(&self, line: LineId, heard: Option<Heard>) {
        recovery::shared(|| self.hear_on(line, heard));
    }

    fn at_its_turn(&self, line: LineId, say: Say) -> Option<Say> {
        recovery::shared(|| self.update_say(line, say))
    }

    async fn save_photo(&self, bytes: Vec<u8>) -> Result<PathBuf, String> {
        self.store_photo(bytes).await
    }

    fn voice(&self) -> &Voice {
        &self.voice
    }

    fn prompt_aloud(&self, id: &str) -> Option<String> {
        let relay = self.relay.borrow();
        let (prompt, _) = relay.prompts().find(|(prompt, _)| *prompt.id == *id)?;
        Some(spoken::beside_screen(prompt.request(Some(&prompt.asked_by(&relay.sessions())))))
    }

    fn open_link(&self, device: &Identity) -> (LinkId, Updates) {
        recovery::shared(|| self.add_link(device))
    }

    fn tell(&self, link: LinkId, event: DeviceEvent) {
        recovery::shared(|| self.hear_from(link, event));
    }
}

impl Daemon {
    fn add_link(&'static self, device: &Identity) -> (LinkId, Updates) {
        log_visit(device, "connected");
        self.note_seen(device);
        self.wake_files.send();
        let links = &mut *self.links.borrow_mut();
        let its_own = links.open.values().rev().filter(|(other, _)| other.id == device.id);
        its_own.skip(MOST_LINKS_PER_DEVICE - 1).for_each(|(_, outlet)| outlet.cut(Cut::Replaced));
        links.opened += 1;
        let (id, (outlet, updates)) = (LinkId(links.opened), link::queue());
        links.open.insert(id, (device.clone(), outlet));
        (id, updates)
    }

    fn hear_from(&'static self, link: LinkId, event: DeviceEvent) {
        self.links.borrow_mut().has_resumption |=
            matches!(event, DeviceEvent::JoinedFull { resume_after: Some(_), .. });
        if matches!(event, DeviceEvent::Left) {
            let left = self.links.borrow_mut().open.remove(&link);
            if let Some((device, _)) = left {
                log_visit(&device, "disconnected");
                self.note_seen(&device);
                self.wake_files.send();
            }
        }
        self.feed(Event::Device(link, event));
    }
}
