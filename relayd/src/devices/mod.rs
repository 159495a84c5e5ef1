//! One adapter per wire protocol. An adapter translates, and decides nothing.

mod admission;
pub mod channel;
mod clairvoyant;
mod exchange;
mod hermes;
pub mod link;
mod new_address;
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

use crate::net::Caller;
use crate::net::assets::Asset;
use crate::net::event_stream::EventStreams;
use crate::net::http::{self, Reply, Request, Routes, redirect_to_tls};
use crate::services::Services;
pub use crate::services::access::AdmittedDevice;
use admission::{NotAdmitted, admit, admit_bearer};
use refusals::RefusalReplies;
pub use xiaozhi::ota_url as xiaozhi_ota_url;

#[derive(Clone)]
pub struct Router {
    services: &'static Services,
    streams: EventStreams,
    requests: clairvoyant::RequestEncoder,
    refusals: RefusalReplies,
    boots: xiaozhi::Boots,
}

impl Router {
    pub fn new(services: &'static Services) -> Self {
        Self {
            services,
            streams: EventStreams::default(),
            requests: Default::default(),
            refusals: RefusalReplies::default(),
            boots: xiaozhi::Boots::default(),
        }
    }
}

impl Routes for Router {
    async fn route(&self, request: &mut Request, caller: &Rc<Caller>) -> Reply {
        caller.claim.take();
        let reply = match (request.method(), request.uri().path()) {
            (&Method::GET, "/ws") => Ok(clairvoyant::accept(self.requests.clone(), self.services, caller.clone())),
            (&Method::POST, "/events") => {
                clairvoyant::stream(request, &self.streams, self.requests.clone(), self.services, caller).await
            }
            (&Method::POST, "/send") => clairvoyant::post(request, &self.streams, self.services, caller).await,
            (&Method::POST, "/photo") => clairvoyant::features::photo(request, self.services, caller).await,
            (&Method::POST | &Method::OPTIONS, "/transcribe" | "/speak") => {
                Ok(clairvoyant::voice::serve(request, self.services, caller).await)
            }
            (&Method::POST, refusals::WIPED) => refusals::wiped(request, self.services, caller).await,
            (&Method::POST, "/address") => new_address::offer(request, self.services, caller).await,
            (&Method::GET, path) if path.starts_with(new_address::PROOF) => Ok(new_address::prove(path)),
            (&Method::GET, "/voice") => Ok(hermes::socket::accept(request, self.services, caller).await),
            (&Method::POST, "/turn" | "/approval") | (&Method::GET, "/pending") => {
                Ok(hermes::requests::serve(request, self.services, caller).await)
            }
            (&Method::POST, path) if path.starts_with("/omi/") => omi::serve(request, self.services, caller).await,
            (&Method::GET, path) if path.starts_with("/bobby/") => pebble::serve(request, self.services, caller).await,
            (&Method::GET, "/xiaozhi") => Ok(xiaozhi::accept(request, self.services, caller).await),
            (&Method::POST, path) if path.starts_with(xiaozhi::OTA) => {
                xiaozhi::ota(request, &self.boots, self.services, caller).await
            }
            (&Method::GET, "/health") => Ok(Reply::Http(http::json(StatusCode::OK, &json!({"ok": true})))),
            (&Method::GET | &Method::HEAD, path) if !path.starts_with("/dashboard/") => page(request, caller),
            _ => Err(StatusCode::NOT_FOUND),
        };
        self.refusals.review(reply.unwrap_or_else(Reply::status), request, self.services, caller).await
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

async fn photo(base64: &str, services: &'static Services) -> Result<PathBuf, String> {
    services.photos.save(from_base64(base64).ok_or("The photo is not base64.")?).await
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
