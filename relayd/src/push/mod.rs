//! Carries a notification to a push service. All of it blocks, so the daemon calls it off its own thread.

mod client;
pub mod ntfy;
mod vapid;
pub mod web;

use std::time::Duration;

use anyhow::Result;
use hyper::Uri;

use crate::config::Config;
use crate::host::base_url::BaseUrl;
use crate::store::devices::{App, Devices};
use crate::store::push::{Health, Route, Target, Targets};
use crate::store::{Document, Folders};
use client::AllowedAddresses;
pub use client::{Failure, Remedy};
use clv_core::relay::{Kind, Notification};

/// After this, a notification is no longer worth delivering.
pub const LIFE: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub enum Message {
    Show(Notification),
    /// Takes back the notification that something waits.
    Clear,
}

impl Message {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Show(notification) => notification.kind,
            Self::Clear => Kind::Waiting,
        }
    }
}

/// What sending needs to know of this machine.
pub struct PushSender {
    pub folders: Folders,
    pub config: Config,
}

impl PushSender {
    /// Sends one message, and notes in the store how the target fared.
    pub fn deliver(&self, target: &Target, message: &Message) -> Result<(), Failure> {
        let outcome = self.send(target, message);
        // A failed clear says nothing of health: a server that is too old to clear still rings.
        if matches!(message, Message::Show(_))
            && let Err(error) = record(&self.folders, target, &outcome)
        {
            log::warn!("{error}");
        }
        outcome
    }

    pub fn send(&self, target: &Target, message: &Message) -> Result<(), Failure> {
        let to_ntfy = |request| client::run(request, AllowedAddresses::Any).map_err(ntfy::explain);
        match (&target.route, message) {
            (Route::Ntfy(topic), Message::Show(notification)) => {
                let link = self.app_address().map(|app| format!("{app}{}", fragment(notification, is_opaque)));
                to_ntfy(ntfy::publish(topic, notification, link)?)
            }
            // The iPhone's ntfy app clears nothing, and lists the request as a blank message.
            (Route::Ntfy(topic), Message::Clear) if topic.for_iphone => Ok(()),
            (Route::Ntfy(topic), Message::Clear) => to_ntfy(ntfy::clear(topic)?),
            (Route::WebPush { subscription, .. }, Message::Show(notification)) => {
                let request =
                    web::request(subscription, &vapid::authorization(&self.folders, subscription)?, notification)?;
                client::run(request, AllowedAddresses::of_devices(&self.config))
            }
            // Browsers punish a message that shows nothing. The app closes the notification when it next runs.
            (Route::WebPush { .. }, Message::Clear) => Ok(()),
        }
    }

    /// Where the browser that was paired last has the app, and so its token.
    fn app_address(&self) -> Option<BaseUrl> {
        let stored = Devices::load(&self.folders).ok()?;
        let browser = stored.devices.iter().rfind(|device| device.app == App::Web)?;
        Some(browser.base_url(stored.port?))
    }
}

fn record(folders: &Folders, target: &Target, outcome: &Result<(), Failure>) -> Result<()> {
    let health = outcome.as_ref().map_or_else(|failure| Health::Failing(failure.to_string()), |()| Health::Working);
    let is_gone = outcome.as_ref().is_err_and(|failure| failure.remedy == Remedy::Forget);
    if health == target.health && !is_gone {
        return Ok(());
    }
    Targets::change(folders, |stored| {
        if is_gone {
            stored.targets.retain(|it| it.id != target.id);
        } else if let Some(stored) = stored.targets.iter_mut().find(|it| it.id == target.id) {
            stored.health = health;
        }
        Ok(())
    })
}

/// The place in the app that a notification opens, by an id that `may_tell` accepts.
fn fragment(Notification { prompt, session, .. }: &Notification, may_tell: fn(&str) -> bool) -> String {
    let place = |name, id: &Option<String>| {
        let id = id.as_deref().filter(|id| may_tell(id))?;
        Some(format!("#{name}={}", form_urlencoded::byte_serialize(id.as_bytes()).collect::<String>()))
    };
    place("prompt", prompt).or_else(|| place("session", session)).unwrap_or_default()
}

/// Whether a third party may read this id. The id of another machine's session names that machine.
fn is_opaque(id: &str) -> bool {
    id.len() <= 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// The name under which a service replaces a notification with the next. Of a length that is valid base64.
fn tag(kind: Kind) -> &'static str {
    match kind {
        Kind::Waiting => "clv-wait",
        Kind::Ended => "clv-done",
        Kind::Message => "clv-note",
        Kind::Problem => "clv-problem",
        Kind::Test => "clv-test",
    }
}

/// The service's host, which is all of a target that is no secret.
pub fn host(target: &Target) -> String {
    let url = match &target.route {
        Route::Ntfy(topic) => &topic.server,
        Route::WebPush { subscription, .. } => &subscription.endpoint,
    };
    url.parse::<Uri>().ok().and_then(|url| url.host().map(str::to_owned)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_machines_session_is_opened_only_by_an_encrypted_message() {
        let about = |session: &str| Notification { session: Some(session.into()), ..Notification::test() };
        assert_eq!(fragment(&about("4f-2a"), is_opaque), "#session=4f-2a");
        assert_eq!(fragment(&about("build/a&token=b"), is_opaque), "");
        assert_eq!(fragment(&about("build/a&token=b"), |_| true), "#session=build%2Fa%26token%3Db");
    }
}
