//! The last word on each reply, for every adapter: what a locked-out or revoked device gets in its place.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use hyper::StatusCode;
use hyper::header::{self, HeaderValue};
use serde_json::{Value, json};

use super::{admit, xiaozhi};
use crate::net::http::{self, Progress, Reply, Request, Response};
use crate::net::websocket::{LOCKED_OUT, POLICY_VIOLATION, UNAUTHORIZED};
use crate::net::{Caller, Claim, MessageSocket, Refusal};
use crate::services::Services;
use crate::store::devices::App;

pub const WIPED: &str = "/wiped";
/// The message names no path, as the caller may be anyone.
const WHY_LOCKED_OUT: &str = "Clairvoyant cannot read its list of devices. Run clv doctor on your computer.";
const LARGEST_IGNORED: usize = 64 << 10;
/// Omi calls whenever anybody speaks, and each message rings the phone.
const BETWEEN_OMI_NOTICES: Duration = Duration::from_secs(3600);

#[derive(Clone, Default)]
pub struct RefusalReplies {
    last_omi_notice: Rc<Cell<Option<Instant>>>,
}

impl RefusalReplies {
    /// `reply`, unless the caller is locked out, or has lost its access while it was being served.
    pub async fn review(
        &self,
        reply: Reply,
        request: &mut Request,
        services: &'static Services,
        caller: &Rc<Caller>,
    ) -> Reply {
        let claim = caller.claim.borrow().clone();
        // A WebSocket may show its token later.
        let Some(Claim { token_hash, refusal }) = claim else { return note_confirmed_close(reply, services, caller) };
        let path = request.uri().path();
        let is_ota = path.starts_with(xiaozhi::OTA);
        match (refusal, refusal.or_else(|| services.access.refusal_of(&token_hash)), reply) {
            (_, Some(Refusal::LockedOut), _) if !is_ota => self.lock_out(request).await,
            (None, Some(_), Reply::Http(_) | Reply::Confirmed(..)) if !is_ota => {
                Reply::Http(open_to_all(StatusCode::UNAUTHORIZED, &json!({"error": "unauthorized"})))
            }
            // These apps have no way to confirm that they have heard.
            (Some(Refusal::Revoked), _, Reply::Http(response))
                if is_ota || matches!(path, "/turn" | "/pending" | "/approval" | WIPED) =>
            {
                Reply::then(response, move |progress| {
                    if progress == Progress::Written {
                        services.access.note_informed(&token_hash);
                    }
                })
            }
            (.., reply) => note_confirmed_close(reply, services, caller),
        }
    }

    /// What makes each app keep its token, and call again.
    async fn lock_out(&self, request: &mut Request) -> Reply {
        match request.uri().path() {
            "/voice" | "/xiaozhi" => Reply::websocket(LARGEST_IGNORED, |socket| socket.part(LOCKED_OUT)),
            // Bobby shows a frame that begins with w as a warning, and takes d for the end.
            path if path.starts_with("/bobby/") && path.trim_end_matches('/').ends_with("/query") => {
                let frames = [format!("w{WHY_LOCKED_OUT}"), "d".into()];
                Reply::websocket(LARGEST_IGNORED, |socket| socket.close(frames, LOCKED_OUT.0, ""))
            }
            // Omi would send the words again later, and switches a webhook off after 100 calls that fail.
            path if path.starts_with("/omi/") => {
                // Closing with the body unread would reset the connection.
                let _ = http::read_body(request, LARGEST_IGNORED).await;
                let mut body = json!({});
                if self.last_omi_notice.get().is_none_or(|last| last.elapsed() >= BETWEEN_OMI_NOTICES) {
                    self.last_omi_notice.set(Some(Instant::now()));
                    body["message"] = WHY_LOCKED_OUT.into();
                }
                Reply::Http(http::json(StatusCode::OK, &body))
            }
            _ => unavailable(),
        }
    }
}

pub fn unavailable() -> Reply {
    Reply::Http(open_to_all(StatusCode::SERVICE_UNAVAILABLE, &json!({"error": WHY_LOCKED_OUT, "code": "locked_out"})))
}

/// A packed G2 app calls from another origin, and could not read the response without this header.
fn open_to_all(status: StatusCode, body: &Value) -> Response {
    let mut response = http::json(status, body);
    response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    response
}

/// `POST /wiped`, with the revoked token of a client that has dropped all that it held.
///
/// A stream of events cannot confirm its end as a WebSocket does, and a page needs the port until it has loaded.
pub async fn wiped(request: &Request, services: &'static Services, caller: &Caller) -> Result<Reply, StatusCode> {
    let token = http::bearer(request).ok_or(StatusCode::UNAUTHORIZED)?;
    match admit(token, &[App::Web, App::Client], services, caller).await {
        Ok(_) => Err(StatusCode::CONFLICT),
        Err(_) => Ok(Reply::Http(http::respond(StatusCode::NO_CONTENT, "text/plain", ""))),
    }
}

/// A socket that seems open may lead nowhere, so only its answer to our close shows that a device has been told.
fn note_confirmed_close(reply: Reply, services: &'static Services, caller: &Rc<Caller>) -> Reply {
    let Reply::WebSocket { largest_message, talk } = reply else { return reply };
    let (services, caller) = (services, Rc::clone(caller));
    Reply::websocket(largest_message, async move |socket| {
        talk(socket).await;
        let was_refused =
            caller.confirmed_close.get().is_some_and(|code| [POLICY_VIOLATION, UNAUTHORIZED.0].contains(&code));
        if let Some(claim) = caller.claim.take().filter(|_| was_refused) {
            services.access.note_informed(&claim.token_hash);
        }
    })
}
