//! Who is connected. Nothing passes to or from a device once `access.rs` refuses it.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use smol::Timer;
use smol::channel::Receiver;

use super::Daemon;
use super::access::Access;
use crate::devices::link::{self, Cut, Outlet, Updates};
use crate::devices::{Hub, Identity};
use crate::host::addresses;
use crate::host::base_url::BaseUrl;
use crate::host::clock::unix_time;
use crate::host::{recovery, thread};
use crate::net::throttle::Throttle;
use crate::net::{Caller, Claim, Refusal};
use crate::store::devices::{App, LastSeen, TokenHash};
use crate::tailscale::Mode;
use crate::voice::Voice;
use clv_core::conversation::{ChannelId, Heard, Listening, Say};
use clv_core::present::spoken;
use clv_core::relay::{DeviceEvent, DeviceId, Event, LinkId, Update};

const MOST_LINKS_PER_DEVICE: usize = 8;
/// Between saves, so that a device that flaps does not keep the disk busy.
const LAST_SEEN_PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Links {
    pub access: Access,
    /// Revoked, though nothing on the disk says so.
    pub barred: Vec<TokenHash>,
    open: BTreeMap<LinkId, (Identity, Outlet)>,
    /// The open lines of the conversation, each with a handle to close it by.
    lines: HashMap<ChannelId, (DeviceId, Receiver<Say>)>,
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

    fn refusal_on(&self, line: ChannelId) -> Option<Refusal> {
        self.lines.get(&line).and_then(|(device, _)| self.access.refusal_of(device))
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

/// Omi calls whenever anybody near it speaks, which is nothing to keep a record of.
fn log_visit(device: &Identity, what: &str) {
    if device.app != App::Omi {
        log::info!("{} {what}", device.name);
    }
}

impl Daemon {
    /// Cuts off every device that is refused now, and tells the relay who is left.
    pub(super) fn enforce_access(&'static self) {
        let links = self.links.borrow();
        for (device, outlet) in links.open.values() {
            if let Some(refusal) = links.access.refusal_of(&device.id) {
                outlet.cut(Cut::Refused(refusal));
            }
        }
        // A line that just ends is one that its device dials again.
        for (device, says) in links.lines.values() {
            if links.access.refusal_of(device) == Some(Refusal::LockedOut) {
                says.close();
            }
        }
        let (admitted, not_revoked) = (links.access.admitted(), links.access.not_revoked());
        drop(links);
        self.end_talk_except(&not_revoked);
        self.feed(Event::Paired(admitted));
    }

    fn note_seen(&'static self, device: &Identity) {
        let links = &mut *self.links.borrow_mut();
        let Some(hash) = links.access.note_visit(&device.id) else { return };
        links.seen.insert(hash, unix_time());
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
        self.links.borrow().access.identify(device).ok().map(|identity| identity.name.clone())
    }

    async fn identify(&self, token: &str, caller: &Caller) -> Result<Identity, Refusal> {
        recovery::shared(|| self.reload_access_if_changed());
        let token_hash: DeviceId = TokenHash::of(token).as_str().into();
        let found = self.links.borrow().access.identify(&token_hash).cloned();
        let refusal = found.as_ref().err().copied();
        caller.claim.replace(Some(Claim { token_hash, refusal }));
        if let Ok(device) = &found {
            // Not only with a link: a xiaozhi box that has merely booted must also learn of a revoke.
            recovery::shared(|| self.note_seen(device));
        }
        // A lock-out answers a good token as it does a bad one, so there is nothing to guess.
        if refusal.is_some_and(|refusal| refusal != Refusal::LockedOut) {
            self.slow_down(caller).await;
        }
        found
    }

    fn refusal_of(&self, device: &DeviceId) -> Option<Refusal> {
        self.links.borrow().access.refusal_of(device)
    }

    fn is_locked_out(&self) -> bool {
        self.links.borrow().access.lock_out().is_some()
    }

    fn note_informed(&self, device: &DeviceId) {
        recovery::shared(|| self.stop_waiting_for(device));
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

    fn open_line(&self, device: &Identity) -> (ChannelId, Receiver<Say>) {
        recovery::shared(|| {
            let (line, says) = self.add_line(device);
            self.links.borrow_mut().lines.insert(line, (device.id.clone(), says.clone()));
            // A caller may take a minute between showing its token and using it.
            if self.refusal_of(&device.id).is_some() {
                self.enforce_access();
            }
            (line, says)
        })
    }

    fn hear(&self, line: ChannelId, heard: Option<Heard>) {
        recovery::shared(|| {
            if heard.is_none() {
                self.links.borrow_mut().lines.remove(&line);
            }
            if self.links.borrow().refusal_on(line).is_none() {
                self.hear_on(line, heard);
            }
        });
    }

    fn at_its_turn(&self, line: ChannelId, say: Say) -> Option<Say> {
        let refusal = self.links.borrow().refusal_on(line);
        match refusal {
            None => recovery::shared(|| self.update_say(line, say)),
            Some(Refusal::LockedOut) => None,
            Some(Refusal::Unknown | Refusal::Revoked) => Some(Say::Revoked),
        }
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
        self.wake_files.send();
        let links = &mut *self.links.borrow_mut();
        let its_own = links.open.values().rev().filter(|(other, _)| other.id == device.id);
        its_own.skip(MOST_LINKS_PER_DEVICE - 1).for_each(|(_, outlet)| outlet.cut(Cut::Replaced));
        links.opened += 1;
        let (id, (outlet, updates)) = (LinkId(links.opened), link::queue());
        if let Some(refusal) = links.access.refusal_of(&device.id) {
            outlet.cut(Cut::Refused(refusal));
        }
        links.open.insert(id, (device.clone(), outlet));
        (id, updates)
    }

    fn hear_from(&'static self, link: LinkId, event: DeviceEvent) {
        self.links.borrow_mut().has_resumption |=
            matches!(event, DeviceEvent::JoinedScrolling { resume_after: Some(_), .. });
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
