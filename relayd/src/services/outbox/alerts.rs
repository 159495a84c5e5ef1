//! Rings the phone, once, for a message or reminder that no device has taken.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use smol::future;

use super::OutboxKeeper;
use crate::host::{clock, thread};
use crate::push::Message;
use crate::services::connections::Connections;
use crate::services::push::Push;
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
}

impl OutboxKeeper {
    pub async fn ring_for_untaken(&'static self, connections: &Connections, push: &'static Push) {
        let folders = &self.context.folders;
        let mut rung = Rung::load(folders).inspect_err(|error| log::warn!("{error:#}")).unwrap_or_default();
        loop {
            let (items, now) = (self.releasable_items(), Timestamp::now());
            let grace = if connections.any() { GRACE } else { SignedDuration::ZERO };
            let unrung = items.iter().filter(|item| item.kind != ItemKind::Reply && !rung.ids.contains(&item.id));
            let (due, later): (Vec<_>, Vec<_>) = unrung.partition(|item| now.duration_since(item.due) >= grace);
            if !due.is_empty() && !push.targets().is_empty() {
                rung.ids.retain(|id| items.iter().any(|item| item.id == *id));
                for item in due {
                    rung.ids.push(item.id.clone());
                    self.ring_for(item, push);
                }
                let (folders, rung) = (folders.clone(), rung.clone());
                thread::run(move || rung.save(&folders)).await.unwrap_or_else(|error| log::warn!("{error:#}"));
            }
            let next = later.first().map(|item| if item.due > now { item.due } else { item.due + grace });
            let due = async { if let Some(time) = next { clock::reach(time).await } else { future::pending().await } };
            future::or(due, self.reconsider.wait()).await;
        }
    }

    fn ring_for(&self, item: &Item, push: &'static Push) {
        let devices = Devices::load(&self.context.folders).unwrap_or_default().devices;
        let is_for_a_phone =
            item.device.is_none() || devices.iter().any(|it| it.app == App::Web && item.is_for(&it.name));
        for target in push.targets() {
            let text = match target.route {
                // Web Push is encrypted, and an ntfy server reads all that it carries.
                Route::WebPush { .. } if item.is_for(&target.name) => Some(&*item.text),
                Route::Ntfy(_) if is_for_a_phone => None,
                _ => continue,
            };
            push.send_to(&target, Message::Show(Notification::message(item.kind == ItemKind::Reminder, text)));
        }
    }
}
