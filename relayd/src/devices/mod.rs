//! One adapter per wire protocol. An adapter translates, and decides nothing.

mod admission;
mod channel;
mod clairvoyant;
mod exchange;
mod hermes;
mod link;
mod new_address;
mod omi;
mod pairing_cookie;
mod pebble;
mod refusals;
mod routes;
#[cfg(test)]
mod tests;
mod xiaozhi;

use std::path::PathBuf;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::StatusCode;
use hyper::header::{ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue};
use serde_json::{Value, json};

use crate::net::Caller;
use crate::net::assets::Asset;
use crate::net::event_stream::EventStreams;
use crate::net::http::{self, Reply, Request, Response, Routes, redirect_to_tls};
use crate::services::Services;
pub use crate::services::access::AdmittedDevice;
use admission::{NotAdmitted, admit, admit_bearer};
use clairvoyant::event_streams;
use refusals::RefusalReplies;
use routes::Route;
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
        let Self { services, streams, requests, refusals, boots } = self;
        let Some(route) = Route::of(request) else { return Reply::status(StatusCode::NOT_FOUND) };
        let reply = match route {
            Route::Socket => Ok(clairvoyant::accept(requests.clone(), services, caller.clone())),
            Route::Events => event_streams::open_by_post(request, streams, requests.clone(), services, caller).await,
            Route::EventSource => {
                event_streams::open_by_get(request, streams, requests.clone(), services, caller.clone())
            }
            Route::Hello => event_streams::post_hello(request, streams, services, caller).await,
            Route::Send => event_streams::post_message(request, streams, services, caller).await,
            Route::Cookie => pairing_cookie::serve(request, services, caller).await,
            Route::Photo => clairvoyant::features::photo(request, services, caller).await,
            Route::Attachment => clairvoyant::attachments::upload(request, services, caller).await,
            Route::Transcribe | Route::Speak => Ok(clairvoyant::voice::serve(route, request, services, caller).await),
            Route::Wiped => refusals::wiped(request, services, caller).await,
            Route::NewAddress => new_address::offer(request, services, caller).await,
            Route::Proof => Ok(new_address::prove(request.uri().path())),
            Route::HermesSocket => Ok(hermes::socket::accept(request, services, caller).await),
            Route::HermesTurn | Route::HermesPending | Route::HermesApproval => {
                Ok(hermes::requests::serve(route, request, services, caller).await)
            }
            Route::Omi => omi::serve(request, services, caller).await,
            Route::PebbleQuery | Route::PebbleQuota => pebble::serve(route, request, services, caller).await,
            Route::XiaozhiSocket => Ok(xiaozhi::accept(request, services, caller).await),
            Route::XiaozhiOta => xiaozhi::ota(request, boots, services, caller).await,
            Route::Health => Ok(Reply::Http(http::json(StatusCode::OK, &json!({"ok": true})))),
            Route::Page => page(request, caller),
        };
        refusals.review(route, reply.unwrap_or_else(Reply::status), request, services, caller).await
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

/// For a response that a page from any origin may read.
fn open_to_all(mut response: Response) -> Reply {
    response.headers_mut().insert(ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    Reply::Http(response)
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
