//! Answers a device's requests about its own Web Push subscription.

use anyhow::{Context, Result};

use super::Push;
use crate::config::Config;
use crate::host::thread;
use crate::push::{Message, web};
use crate::store::devices::Devices;
use crate::store::push::{Route, Target, Targets};
use crate::store::{Document, Folders};
use clv_core::relay::{DeviceId, LinkId, Notification, Subscription, Update};

const MOST_WAITING: usize = 16;

/// What a device can ask about its own Web Push subscription.
#[derive(Debug)]
pub enum PushRequest {
    Query,
    Subscribe(Subscription),
    Unsubscribe,
}

impl Push {
    pub fn answer_request(&'static self, link: LinkId, device: DeviceId, request: PushRequest) {
        if self.waiting_requests.get() == MOST_WAITING {
            return self.send_push_state(link, &device, Some("Too many requests at once.".into()));
        }
        self.waiting_requests.update(|count| count + 1);
        self.context.spawn(async move {
            let _turn = self.turn.lock().await;
            let (folders, config, id) = (self.context.folders.clone(), self.context.config.clone(), device.to_string());
            let outcome = thread::run(move || apply(&folders, &config, &id, request)).await;
            self.waiting_requests.update(|count| count - 1);
            self.reload();
            if let Ok(Some(added)) = &outcome {
                self.send_to(added, Message::Show(Notification::test()));
            }
            self.send_push_state(link, &device, outcome.err().map(|error| error.to_string()));
        });
    }

    fn send_push_state(&self, link: LinkId, device: &str, refusal: Option<String>) {
        let stored = self.stored.borrow();
        let key = stored.vapid_key.as_deref().and_then(|key| web::public_key(key).ok());
        let subscribed = stored.targets.iter().any(|target| target.belongs_to(device));
        self.connections.send(link, Update::PushState { key, subscribed, refusal });
    }
}

/// Gives the target, if it is a new one.
fn apply(folders: &Folders, config: &Config, device: &str, request: PushRequest) -> Result<Option<Target>> {
    let known = Targets::current(folders)?;
    let own = known.targets.iter().find(|target| target.belongs_to(device)).and_then(Target::subscription);
    let is_news = match &request {
        PushRequest::Query => false,
        PushRequest::Subscribe(subscription) => own.is_none_or(|(_, own)| own != subscription),
        PushRequest::Unsubscribe => own.is_some(),
    };
    if !is_news && known.vapid_key.is_some() {
        return Ok(None);
    }
    Targets::change(folders, |stored| {
        if stored.vapid_key.is_none() {
            stored.vapid_key = Some(web::generate_key()?);
        }
        stored.targets.retain(|target| !(is_news && target.belongs_to(device)));
        let (PushRequest::Subscribe(subscription), true) = (request, is_news) else { return Ok(None) };
        web::check(&subscription, config)?;
        let paired = Devices::load(folders)?.devices.into_iter().find(|it| it.token_sha256.as_str() == device);
        let paired = paired.context("Only a paired device can subscribe.")?;
        Ok(Some(stored.add(paired.name, Route::WebPush { device: paired.token_sha256, subscription })))
    })
}
