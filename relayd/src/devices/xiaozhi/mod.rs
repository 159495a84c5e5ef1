//! xiaozhi voice boxes: a request at boot that tells them where to connect, and a WebSocket of Opus.

mod framing;
mod listening;
mod microphone;
pub mod socket;
mod speaker;

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use hyper::{StatusCode, header};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::NotAdmitted::{NeedsTls, Refused, WrongApp};
use super::admit;
use super::routes::XIAOZHI_OTA;
use crate::host::base_url::BaseUrl;
use crate::net::http::{self, Reply, Request};
use crate::net::{Caller, Refusal};
use crate::services::Services;
use crate::store::devices::App;
use clv_core::relay::DeviceId;
pub use socket::accept;

const LARGEST_MESSAGE: usize = 64 << 10;
/// After a failed check, the box shows this many bytes of its OTA URL on its screen.
const SHOWN_OF_URL: usize = 115;

/// The URL to give a box. Dashes push the token past what its screen shows.
pub fn ota_url(base: &BaseUrl, token: &str) -> String {
    let start = format!("{base}{}", XIAOZHI_OTA.trim_start_matches('/'));
    format!("{start:-<SHOWN_OF_URL$}/{token}")
}

/// The boxes that are half-way through their boot: they have erased their MQTT server, and will ask again.
#[derive(Clone, Default)]
pub struct Boots(Rc<RefCell<HashSet<DeviceId>>>);

impl Boots {
    /// True for every other check of a box.
    fn is_first_check(&self, device: DeviceId) -> bool {
        let half_way = &mut *self.0.borrow_mut();
        !half_way.remove(&device) && half_way.insert(device)
    }
}

/// `POST /xiaozhi/ota/…/TOKEN`, where the firmware looks for updates and for its server.
///
/// After ten failed checks a box sends its microphone to the MQTT server that it has stored, which may be its
/// maker's. So we erase that setting, and fail no check of a box that is ours or may be.
pub async fn ota(
    request: &mut Request,
    boots: &Boots,
    services: &'static Services,
    caller: &Caller,
) -> Result<Reply, StatusCode> {
    let path = request.uri().path()[XIAOZHI_OTA.len()..].trim_end_matches('/');
    let is_activation = path.ends_with("/activate");
    let token = path.trim_end_matches("/activate").rsplit('/').next().unwrap_or_default().to_owned();
    let admitted = admit(&token, &[App::Xiaozhi], services, caller).await;
    if matches!(admitted, Err(NeedsTls | WrongApp | Refused(Refusal::Unknown))) {
        return Err(StatusCode::UNAUTHORIZED);
    }
    let body = serde_json::from_slice(&http::read_body(request, LARGEST_MESSAGE).await?);
    let system = body.ok().filter(Value::is_object).ok_or(StatusCode::BAD_REQUEST)?;
    let dialled = dialled(request, services.address.current().public, caller).ok_or(StatusCode::BAD_REQUEST)?;
    let can_activate = request.headers().contains_key("activation-version");
    let no_mqtt = json!({"endpoint": ""});
    let answer = match admitted {
        _ if is_activation => json!({}),
        Err(Refused(Refusal::Revoked)) => json!({"mqtt": no_mqtt, "websocket": {"url": "", "token": ""}}),
        // A box that is given `mqtt` uses nothing else, but after a challenge it checks again.
        Ok(device) if can_activate && boots.is_first_check(device.id.clone()) => {
            json!({"mqtt": no_mqtt, "activation": {"challenge": "clairvoyant"}})
        }
        // Also in a lock-out. The token is the caller's own, and is checked when it opens the socket.
        _ => settings(&dialled, &token, &system),
    };
    Ok(Reply::Http(http::json(StatusCode::OK, &answer)))
}

fn settings(dialled: &BaseUrl, token: &str, system: &Value) -> Value {
    let now = Timestamp::now();
    let minutes_ahead = TimeZone::system().to_offset(now).seconds() / 60;
    json!({
        "websocket": {"url": dialled.websocket("xiaozhi"), "token": token, "version": 1},
        "server_time": {"timestamp": now.as_millisecond(), "timezone_offset": minutes_ahead},
        // The box's own version, as a higher one would start an upgrade.
        "firmware": {"version": system["application"]["version"].as_str().unwrap_or("0"), "url": ""},
    })
}

/// The address at which the box has reached us.
fn dialled(request: &Request, public: Option<BaseUrl>, caller: &Caller) -> Option<BaseUrl> {
    let host: hyper::http::uri::Authority = request.headers().get(header::HOST)?.as_bytes().try_into().ok()?;
    let name = host.host().trim_matches(['[', ']']);
    let is_proxied = request.headers().get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let tls = is_proxied || caller.is_encrypted();
    let port = host.port_u16().unwrap_or(if tls { 443 } else { 80 });
    // A proxy may strip a path, or put its own target in the header.
    let public = public.filter(|public| caller.address.is_loopback() || public.host.eq_ignore_ascii_case(name));
    Some(public.unwrap_or(BaseUrl { tls, ..BaseUrl::https(name, port) }))
}
