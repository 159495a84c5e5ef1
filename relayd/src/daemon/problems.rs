//! Watches for what keeps prompts from reaching the user, and tells them once.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use smol::{Timer, future};

use super::Daemon;
use crate::agents;
use crate::host::thread;
use crate::host::watcher::Watcher;
use crate::push::Message;
use crate::store::Document;
use crate::store::devices::{App, Devices};
use clv_core::conversation::outbox::{Item, ItemKind};
use clv_core::relay::{Event, Notification, Problem, ProblemKind};

/// An editor may delete a file before it writes it anew, and `clv uninstall-hook` changes two.
const TIME_TO_SETTLE: Duration = Duration::from_secs(1);

/// On disk, so that a restart rings nothing again.
#[derive(Default, Serialize, Deserialize)]
struct Announced {
    kinds: Vec<ProblemKind>,
}

impl Document for Announced {
    const FILE: &str = "problems.json";
    const VERSION: u32 = 1;
}

impl Daemon {
    pub(super) async fn watch_for_problems(&'static self) {
        let mut announced = Announced::load(&self.folders).unwrap_or_default().kinds;
        let mut watcher = Watcher::of_few_files();
        loop {
            watcher.watch_only(
                agents::ALL.iter().flat_map(|agent| agent.installer.registration_files(&self.folders)).collect(),
            );
            let folders = self.folders.clone();
            let mut problems: Vec<_> =
                thread::run(move || agents::ALL.iter().flat_map(|agent| agent.installer.problems(&folders)).collect())
                    .await;
            if self.gate.borrow().privacy.damage().is_some() {
                let message =
                    "Only new conversations are shown, as the record of private ones is damaged. Run `clv doctor`.";
                problems.push(Problem { kind: ProblemKind::PrivacyRecordDamaged, message: message.into() });
            }
            self.feed(Event::Problems(problems));
            self.wake_problems.clear();
            self.announce_problems(&mut announced);

            let settings_change = async {
                watcher.next_change().await;
                true
            };
            let other_change = async {
                self.wake_problems.wait().await;
                false
            };
            if future::or(settings_change, other_change).await {
                Timer::after(TIME_TO_SETTLE).await;
                self.with_claude(|claude| claude.restart_hook_checks());
            }
        }
    }

    /// Pages show problems by themselves. Other devices get a message, which is withdrawn if the problem goes first.
    fn announce_problems(&'static self, announced: &mut Vec<ProblemKind>) {
        let mut kinds: Vec<_> = self.relay.borrow().problems().iter().map(|problem| problem.kind).collect();
        kinds.sort();
        kinds.dedup();
        if kinds == *announced {
            return;
        }
        let mut devices = Devices::load(&self.folders).unwrap_or_default().devices;
        devices.retain(|device| !matches!(device.app, App::Web | App::G2 | App::Client));
        let item_id = |kind: ProblemKind, device: &str| format!("{kind:?}-{device}");
        for &gone in announced.iter().filter(|kind| !kinds.contains(kind)) {
            devices.iter().for_each(|device| self.change_outbox(item_id(gone, &device.name), None));
        }
        for &kind in kinds.iter().filter(|kind| !announced.contains(kind)) {
            log::warn!("{}", kind.gist());
            self.push_to_all(&Message::Show(Notification::problem(kind)));
            for device in &devices {
                let item = Item {
                    id: item_id(kind, &device.name),
                    device: Some(device.name.clone()),
                    kind: ItemKind::Message,
                    text: kind.gist().into(),
                    due: Timestamp::now(),
                    source: None,
                };
                self.change_outbox(item.id.clone(), Some(item));
            }
        }
        self.offer_outbox();
        announced.clone_from(&kinds);
        Announced { kinds }.save(&self.folders).unwrap_or_else(|error| log::warn!("{error:#}"));
    }
}
