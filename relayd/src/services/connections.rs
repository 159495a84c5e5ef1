//! Who is connected to the relay. Nothing passes to or from a device once `access` refuses it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use clv_core::relay::{DeviceEvent, DeviceId, Event, LinkId, Update};

use super::access::{Access, AdmittedDevice};
use super::context::keep;
use super::dispatcher::{Change, Dispatcher};
use super::update_queue::{Cut, Outlet};
use crate::store::devices::App;

const MOST_LINKS_PER_DEVICE: usize = 8;

pub struct Connections {
    dispatcher: &'static Dispatcher,
    access: &'static Access,
    /// A link without an outlet is the conversation's, which takes its updates directly.
    open: RefCell<BTreeMap<LinkId, (AdmittedDevice, Option<Outlet>)>>,
    last_id: Cell<u64>,
}

impl Connections {
    pub fn new(dispatcher: &'static Dispatcher, access: &'static Access) -> &'static Self {
        keep(Self { dispatcher, access, open: RefCell::default(), last_id: Cell::default() })
    }

    pub fn any(&self) -> bool {
        !self.open.borrow().is_empty()
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.open.borrow().values().map(|(device, _)| device.name.clone()).collect();
        names.sort();
        names.dedup();
        names
    }

    /// The relay learns of the link with the event that joins it.
    pub fn open(&self, device: &AdmittedDevice, outlet: Option<Outlet>) -> LinkId {
        log_visit(device, "connected");
        let open = &mut *self.open.borrow_mut();
        let its_own = open.values().rev().filter(|(other, _)| other.id == device.id);
        for outlet in its_own.filter_map(|(_, outlet)| outlet.as_ref()).skip(MOST_LINKS_PER_DEVICE - 1) {
            outlet.cut(Cut::Replaced);
        }
        if let Some((outlet, refusal)) = outlet.as_ref().zip(self.access.refusal_of(&device.id)) {
            outlet.cut(Cut::Refused(refusal));
        }
        self.last_id.update(|id| id + 1);
        open.insert(LinkId(self.last_id.get()), (device.clone(), outlet));
        LinkId(self.last_id.get())
    }

    pub fn tell(&self, link: LinkId, event: DeviceEvent) {
        match event {
            DeviceEvent::JoinedScrolling { resume_after, .. } => {
                self.dispatcher.announce(Change::Connections { wants_all: resume_after.is_some() });
            }
            DeviceEvent::JoinedPaged { .. } => self.dispatcher.announce(Change::Connections { wants_all: false }),
            DeviceEvent::Left => {
                let Some((device, _)) = self.open.borrow_mut().remove(&link) else { return };
                log_visit(&device, "disconnected");
                self.access.note_visit(&device.id);
                self.dispatcher.announce(Change::Connections { wants_all: false });
            }
            _ => {}
        }
        self.dispatcher.feed(Event::Device(link, event));
    }

    /// Gives the update back, with its device, if the link is the conversation's.
    pub fn send(&self, link: LinkId, update: Update) -> Option<(DeviceId, Update)> {
        match self.open.borrow().get(&link)? {
            (_, Some(outlet)) => outlet.send(update),
            (device, None) => return Some((device.id.clone(), update)),
        }
        None
    }

    pub fn cut_refused(&self) {
        for (device, outlet) in self.open.borrow().values() {
            if let Some((outlet, refusal)) = outlet.as_ref().zip(self.access.refusal_of(&device.id)) {
                outlet.cut(Cut::Refused(refusal));
            }
        }
    }

    /// For the daemon's end.
    pub fn note_visits(&self) {
        for (device, _) in self.open.borrow().values() {
            self.access.note_visit(&device.id);
        }
    }
}

/// Omi calls whenever anybody near it speaks, which is nothing to keep a record of.
fn log_visit(device: &AdmittedDevice, what: &str) {
    if device.app != App::Omi {
        log::info!("{} {what}", device.name);
    }
}
