//! Rings the phone, once, for a message or reminder that no device has taken.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use smol::future;

use super::Daemon;
use crate::host::clock;
use crate::push::Message;
use crate::store::Document;
use crate::store::devices::{App, Devices};
use crate::store::push::Route;
use clv_core::conversation::outbox::{Item, ItemKind};
use clv_core::relay::Notification;

/// For a connected device to take it first. A phone may be connected from inside a pocket.
const GRACE: SignedDuration = SignedDuration::from_secs(10);

/// On disk, so that a restart rings nothing again.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Rung {
    ids: Vec<String>,
}

impl Document for Rung {
    const FILE: &str = "outbox-rung.json";
    const VERSION: u32 = 1;
}

impl Daemon {
    pub(super) async fn keep_ringing(&'static self) {
        let mut rung = Rung::load(&self.folders).inspect_err(|error| log::warn!("{error:#}")).unwrap_or_default();
        loop {
            let next = self.ring_what_is_due(&mut rung);
            let due = async { if let Some(time) = next { clock::reach(time).await } else { future::pending().await } };
            future::or(due, self.wake_ringer.wait()).await;
        }
    }

    /// Says when to look again.
    fn ring_what_is_due(&'static self, rung: &mut Rung) -> Option<Timestamp> {
        let (items, now) = (self.releasable_items(), Timestamp::now());
        let grace = if self.links.borrow().any_connected() { GRACE } else { SignedDuration::ZERO };
        let unrung = items.iter().filter(|item| item.kind != ItemKind::Reply && !rung.ids.contains(&item.id));
        let (due, later): (Vec<_>, Vec<_>) = unrung.partition(|item| now.duration_since(item.due) >= grace);
        if !due.is_empty() && !self.pushes.borrow().stored.targets.is_empty() {
            rung.ids.retain(|id| items.iter().any(|item| item.id == *id));
            rung.ids.extend(due.iter().map(|item| item.id.clone()));
            // It rings even so: twice is better than never.
            if let Err(error) = Rung::update(&self.folders, |stored| Ok(std::mem::replace(stored, rung.clone()))) {
                log::warn!("{error:#}");
            }
            due.into_iter().for_each(|item| self.ring_for(item));
        }
        later.first().and_then(|item| if item.due > now { Some(item.due) } else { item.due.checked_add(grace).ok() })
    }

    fn ring_for(&'static self, item: &Item) {
        let (devices, targets) =
            (Devices::load(&self.folders).unwrap_or_default().devices, self.pushes.borrow().stored.targets.clone());
        let is_for_a_phone =
            item.device.is_none() || devices.iter().any(|it| it.app == App::Web && item.is_for(&it.name));
        for target in targets {
            let text = match target.route {
                // Web Push is encrypted, and an ntfy server reads all that it carries.
                Route::WebPush { .. } if item.is_for(&target.name) => Some(&*item.text),
                Route::Ntfy(_) if is_for_a_phone => None,
                _ => continue,
            };
            self.push_to(&target, Message::Show(Notification::message(item.kind == ItemKind::Reminder, text)));
        }
    }
}
