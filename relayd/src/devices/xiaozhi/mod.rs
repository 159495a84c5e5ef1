//! xiaozhi voice boxes: a request at boot that tells them where to connect, and a WebSocket of Opus.

mod ears;
mod framing;
mod mouth;
mod socket;

use hyper::{StatusCode, header};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::{Hub, admit};
use crate::net::Caller;
use crate::net::base_url::BaseUrl;
use crate::net::http::{self, Reply, Request};
use crate::store::devices::App;
pub use socket::accept;

pub const OTA: &str = "/xiaozhi/ota/";
const LARGEST_MESSAGE: usize = 64 << 10;

/// `POST /xiaozhi/ota/TOKEN`, where the firmware looks for updates and for its server.
pub async fn ota(request: &mut Request, hub: &impl Hub, caller: &Caller) -> Result<Reply, StatusCode> {
    let token = request.uri().path()[OTA.len()..].trim_end_matches('/').to_owned();
    admit(&token, &[App::Xiaozhi], hub, caller).await.ok_or(StatusCode::UNAUTHORIZED)?;
    let body = serde_json::from_slice(&http::read_body(request, LARGEST_MESSAGE).await?);
    let system = body.ok().filter(Value::is_object).ok_or(StatusCode::BAD_REQUEST)?;
    let dialled = dialled(request, hub.public_url(), caller).ok_or(StatusCode::BAD_REQUEST)?;
    let now = Timestamp::now();
    let minutes_ahead = TimeZone::system().to_offset(now).seconds() / 60;
    let answer = json!({
        "websocket": {"url": dialled.websocket("xiaozhi"), "token": token, "version": 1},
        "server_time": {"timestamp": now.as_millisecond(), "timezone_offset": minutes_ahead},
        // Its own, as any higher one would start an upgrade.
        "firmware": {"version": system["application"]["version"].as_str().unwrap_or("0"), "url": ""},
    });
    Ok(Reply::Http(http::json(StatusCode::OK, &answer)))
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
