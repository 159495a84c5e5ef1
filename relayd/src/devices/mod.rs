//! One adapter per wire protocol. An adapter translates, and decides nothing.

mod admission;
pub mod channel;
mod clairvoyant;
mod exchange;
mod hermes;
pub mod link;
mod moving;
mod omi;
mod pebble;
mod refusals;
#[cfg(test)]
mod tests;
mod xiaozhi;

use std::path::PathBuf;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::{Method, StatusCode};
use serde_json::{Value, json};
use smol::channel::Receiver;

use crate::host::base_url::BaseUrl;
use crate::net::assets::Asset;
use crate::net::event_stream::EventStreams;
use crate::net::http::{self, Reply, Request, Routes, redirect_to_tls};
use crate::net::{Caller, Refusal};
use crate::store::devices::App;
use crate::voice::Voice;
use admission::{NotAdmitted, admit, admit_bearer};
use clv_core::conversation::{ChannelId, Heard, Listening, Say};
use clv_core::relay::{DeviceEvent, DeviceId, LinkId};
use link::Updates;
use refusals::RefusalReplies;
pub use xiaozhi::ota_url as xiaozhi_ota_url;

/// A device whose token was good.
#[derive(Clone, Debug)]
pub struct Identity {
    pub id: DeviceId,
    pub name: String,
    pub app: App,
    /// It has been connected to an earlier run of the daemon.
    pub has_past: bool,
}

/// What an adapter needs of the daemon.
pub trait Hub: Clone + 'static {
    /// Random, and new with each start, as the numbers of entries are.
    fn run_id(&self) -> &str;
    /// At once for a good token. A caller that keeps sending bad ones is kept waiting. It sets [`Caller::claim`].
    fn identify(&self, token: &str, caller: &Caller) -> impl Future<Output = Result<Identity, Refusal>>;
    /// Why a device would be refused now.
    fn refusal_of(&self, device: &DeviceId) -> Option<Refusal>;
    fn is_locked_out(&self) -> bool;
    /// The device has learned that its token is dead, so the port need not stay open for it.
    fn note_informed(&self, device: &DeviceId);
    /// What [`Hub::identify`] does on a bad token, for any other bad secret.
    fn slow_down(&self, caller: &Caller) -> impl Future<Output = ()>;
    /// Where a browser that is at `current` had better be.
    fn better_address(&self, device: &Identity, current: BaseUrl) -> impl Future<Output = Option<BaseUrl>>;
    /// Through a tunnel or a proxy.
    fn public_url(&self) -> Option<BaseUrl>;
    fn name_of(&self, device: &DeviceId) -> Option<String>;
    /// The relay learns of the link with its [`DeviceEvent::Joined`].
    fn open_link(&self, device: &Identity) -> (LinkId, Updates);
    fn tell(&self, link: LinkId, event: DeviceEvent);
    fn listening(&self) -> &Listening;
    fn open_line(&self, device: &Identity) -> (ChannelId, Receiver<Say>);
    /// `None` closes the channel.
    fn hear(&self, channel: ChannelId, heard: Option<Heard>);
    /// What is left of something that was queued for a channel.
    fn at_its_turn(&self, channel: ChannelId, say: Say) -> Option<Say>;
    /// The error is for the wearer.
    fn save_photo(&self, bytes: Vec<u8>) -> impl Future<Output = Result<PathBuf, String>>;
    fn voice(&self) -> &Voice;
    /// An open prompt, as a voice reads it to someone who also has it on a screen.
    fn prompt_aloud(&self, id: &str) -> Option<String>;
}

#[derive(Clone)]
pub struct Router<H> {
    hub: H,
    streams: EventStreams,
    requests: clairvoyant::RequestEncoder,
    refusals: RefusalReplies,
    boots: xiaozhi::Boots,
}

impl<H> Router<H> {
    pub fn new(hub: H) -> Self {
        Self {
            hub,
            streams: EventStreams::default(),
            requests: Default::default(),
            refusals: RefusalReplies::default(),
            boots: xiaozhi::Boots::default(),
        }
    }
}

impl<H: Hub> Routes for Router<H> {
    async fn route(&self, request: &mut Request, caller: &Rc<Caller>) -> Reply {
        caller.claim.take();
        let reply = match (request.method(), request.uri().path()) {
            (&Method::GET, "/ws") => Ok(clairvoyant::accept(self.requests.clone(), self.hub.clone(), caller.clone())),
            (&Method::POST, "/events") => {
                clairvoyant::stream(request, &self.streams, self.requests.clone(), self.hub.clone(), caller).await
            }
            (&Method::POST, "/send") => clairvoyant::post(request, &self.streams, &self.hub, caller).await,
            (&Method::POST, "/photo") => clairvoyant::features::photo(request, self.hub.clone(), caller).await,
            (&Method::POST | &Method::OPTIONS, "/transcribe" | "/speak") => {
                Ok(clairvoyant::voice::serve(request, &self.hub, caller).await)
            }
            (&Method::POST, refusals::WIPED) => refusals::wiped(request, &self.hub, caller).await,
            (&Method::POST, "/address") => moving::offer(request, &self.hub, caller).await,
            (&Method::GET, path) if path.starts_with(moving::PROOF) => Ok(moving::prove(path)),
            (&Method::GET, "/voice") => Ok(hermes::socket::accept(request, self.hub.clone(), caller).await),
            (&Method::POST, "/turn" | "/approval") | (&Method::GET, "/pending") => {
                Ok(hermes::requests::serve(request, self.hub.clone(), caller).await)
            }
            (&Method::POST, path) if path.starts_with("/omi/") => omi::serve(request, self.hub.clone(), caller).await,
            (&Method::GET, path) if path.starts_with("/bobby/") => {
                pebble::serve(request, self.hub.clone(), caller).await
            }
            (&Method::GET, "/xiaozhi") => Ok(xiaozhi::accept(request, self.hub.clone(), caller).await),
            (&Method::POST, path) if path.starts_with(xiaozhi::OTA) => {
                xiaozhi::ota(request, &self.boots, &self.hub, caller).await
            }
            (&Method::GET, "/health") => Ok(Reply::Http(http::json(StatusCode::OK, &json!({"ok": true})))),
            (&Method::GET | &Method::HEAD, path) if !path.starts_with("/dashboard/") => page(request, caller),
            _ => Err(StatusCode::NOT_FOUND),
        };
        self.refusals.review(reply.unwrap_or_else(Reply::status), request, &self.hub, caller).await
    }
}

/// A status, and a message for the caller.
type HttpFailure = (StatusCode, String);

/// An app's files. Sent in plain text, they could be changed on the way to give its token away.
fn page(request: &Request, caller: &Caller) -> Result<Reply, StatusCode> {
    let asset = Asset::find(request.uri().path()).ok_or(StatusCode::NOT_FOUND)?;
    let may_load = caller.may_send_token(asset.is_for_g2());
    Ok(Reply::Http(if may_load { asset.respond_to(request) } else { redirect_to_tls(request) }))
}

/// Of a path such as `/omi/TOKEN/transcript`, for an app that can send its token in no other way. Never log the path.
fn token_and_route(request: &Request) -> Result<(&str, &str), StatusCode> {
    let after_app = request.uri().path().trim_matches('/').split_once('/');
    after_app.and_then(|(_, rest)| rest.split_once('/')).ok_or(StatusCode::NOT_FOUND)
}

async fn photo(base64: &str, hub: &impl Hub) -> Result<PathBuf, String> {
    hub.save_photo(from_base64(base64).ok_or("The photo is not base64.")?).await
}

fn from_base64(text: &str) -> Option<Vec<u8>> {
    // Shortcuts and `base64` break lines unless told not to.
    BASE64_STANDARD.decode(text.split_ascii_whitespace().collect::<String>()).ok()
}

/// An absent field is left out, as some JSON libraries read `null` as text.
fn without_nulls(mut message: Value) -> Value {
    if let Value::Object(fields) = &mut message {
        fields.retain(|_, value| !value.is_null());
    }
    message
}
