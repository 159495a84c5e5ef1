//! Watches for what keeps prompts from reaching the user, and tells them once.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use smol::{Timer, future};

use super::context::{Context, Wakeup, keep};
use super::dispatcher::{Change, Dispatcher};
use super::outbox::OutboxKeeper;
use super::privacy::PrivacyJudge;
use super::push::Push;
use super::sessions::Sessions;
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
}

pub struct ProblemWatch {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    privacy: &'static PrivacyJudge,
    push: &'static Push,
    outbox: &'static OutboxKeeper,
    sessions: &'static Sessions,
    pub reconsider: Wakeup,
}

impl ProblemWatch {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        privacy: &'static PrivacyJudge,
        push: &'static Push,
        outbox: &'static OutboxKeeper,
        sessions: &'static Sessions,
    ) -> &'static Self {
        keep(Self { context, dispatcher, privacy, push, outbox, sessions, reconsider: Wakeup::default() })
    }

    pub async fn run(&self) {
        let mut announced = Announced::load(&self.context.folders).unwrap_or_default().kinds;
        let mut watcher = Watcher::of_few_files();
        loop {
            let installers = || agents::ALL.iter().map(|agent| agent.installer);
            let (folders, same) = (self.context.folders.clone(), self.context.folders.clone());
            watcher.watch_only(
                thread::run(move || installers().flat_map(|it| it.registration_files(&folders)).collect()).await,
            );
            let mut problems: Vec<_> =
                thread::run(move || installers().flat_map(|it| it.problems(&same)).collect()).await;
            if self.privacy.damage().is_some() {
                let message =
                    "Only new conversations are shown, as the record of private ones is damaged. Run `clv doctor`.";
                problems.push(Problem { kind: ProblemKind::PrivacyRecordDamaged, message: message.into() });
            }
            self.dispatcher.feed(Event::Problems(problems));
            self.reconsider.clear();
            self.announce(&mut announced).await;

            let settings_change = async {
                watcher.next_change().await;
                true
            };
            let other_change = async {
                self.reconsider.wait().await;
                false
            };
            if future::or(settings_change, other_change).await {
                Timer::after(TIME_TO_SETTLE).await;
                self.sessions.tell_agents(&agents::Input::SettingsChanged);
            }
        }
    }

    /// Pages show problems by themselves. Other devices get a message, which is withdrawn if the problem goes first.
    async fn announce(&self, announced: &mut Vec<ProblemKind>) {
        let mut kinds: Vec<_> = self.dispatcher.relay().problems().iter().map(|problem| problem.kind).collect();
        kinds.sort();
        kinds.dedup();
        if kinds == *announced {
            return;
        }
        let mut devices = Devices::load(&self.context.folders).unwrap_or_default().devices;
        devices.retain(|device| !matches!(device.app, App::Web | App::G2 | App::Client));
        let item_id = |kind: ProblemKind, device: &str| format!("{kind:?}-{device}");
        for &gone in announced.iter().filter(|kind| !kinds.contains(kind)) {
            for device in &devices {
                self.outbox.remove(item_id(gone, &device.name));
            }
        }
        for &kind in kinds.iter().filter(|kind| !announced.contains(kind)) {
            log::warn!("{}", kind.gist());
            self.push.send_to_all(&Message::Show(Notification::problem(kind)));
            for device in &devices {
                let item = Item {
                    id: item_id(kind, &device.name),
                    device: Some(device.name.clone()),
                    kind: ItemKind::Message,
                    text: kind.gist().into(),
                    due: Timestamp::now(),
                    source: None,
                };
                self.outbox.add(item);
            }
        }
        self.dispatcher.announce(Change::Outbox);
        announced.clone_from(&kinds);
        let folders = self.context.folders.clone();
        thread::run(move || Announced { kinds }.save(&folders)).await.unwrap_or_else(|error| log::warn!("{error:#}"));
    }
}
