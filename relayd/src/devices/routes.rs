//! The paths of the device port.

use hyper::Method;

use crate::net::http::Request;

pub const EVENT_SOURCE: &str = "/events/";
pub const PROOF: &str = "/proof/";
pub const XIAOZHI_OTA: &str = "/xiaozhi/ota/";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Socket,
    Events,
    EventSource,
    Hello,
    Send,
    Photo,
    Attachment,
    Transcribe,
    Speak,
    Wiped,
    Cookie,
    NewAddress,
    Proof,
    HermesSocket,
    HermesTurn,
    HermesPending,
    HermesApproval,
    Omi,
    PebbleQuery,
    PebbleQuota,
    XiaozhiSocket,
    XiaozhiOta,
    Health,
    Page,
}

impl Route {
    pub fn of(request: &Request) -> Option<Self> {
        let (_, after_token) = split_at_token(request);
        Some(match (request.method(), request.uri().path()) {
            (&Method::GET, "/ws") => Self::Socket,
            (&Method::POST, "/events") => Self::Events,
            (&Method::GET, path) if path.starts_with(EVENT_SOURCE) => Self::EventSource,
            (&Method::POST, "/hello") => Self::Hello,
            (&Method::POST, "/send") => Self::Send,
            (&Method::POST, "/attachment") => Self::Attachment,
            (&Method::POST, "/photo") => Self::Photo,
            (&Method::POST | &Method::OPTIONS, "/transcribe") => Self::Transcribe,
            (&Method::POST | &Method::OPTIONS, "/speak") => Self::Speak,
            (&Method::POST, "/wiped") => Self::Wiped,
            (&Method::PUT | &Method::POST | &Method::DELETE, "/pairing/cookie") => Self::Cookie,
            (&Method::POST, "/address") => Self::NewAddress,
            (&Method::GET, path) if path.starts_with(PROOF) => Self::Proof,
            (&Method::GET, "/voice") => Self::HermesSocket,
            (&Method::POST, "/turn") => Self::HermesTurn,
            (&Method::GET, "/pending") => Self::HermesPending,
            (&Method::POST, "/approval") => Self::HermesApproval,
            (&Method::POST, path) if path.starts_with("/omi/") && after_token == "transcript" => Self::Omi,
            (&Method::GET, path) if path.starts_with("/bobby/") && after_token == "query" => Self::PebbleQuery,
            (&Method::GET, path) if path.starts_with("/bobby/") && after_token == "quota" => Self::PebbleQuota,
            (&Method::GET, "/xiaozhi") => Self::XiaozhiSocket,
            (&Method::POST, path) if path.starts_with(XIAOZHI_OTA) => Self::XiaozhiOta,
            (&Method::GET, "/health") => Self::Health,
            (&Method::GET | &Method::HEAD, _) => Self::Page,
            _ => return None,
        })
    }
}

/// The token of a path such as `/omi/TOKEN/transcript`, and the rest. Such an app can send its token in no other way.
/// Never log the path.
pub fn split_at_token(request: &Request) -> (&str, &str) {
    let after_app = request.uri().path().trim_matches('/').split_once('/');
    after_app.and_then(|(_, rest)| rest.split_once('/')).unwrap_or_default()
}
