//! The last word on each reply, for every adapter: what a locked-out or revoked device gets in its place.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use hyper::StatusCode;
use serde_json::json;

use super::routes::Route;
use super::{admit, open_to_all};
use crate::net::http::{self, Progress, Reply, Request};
use crate::net::websocket::{LOCKED_OUT, POLICY_VIOLATION, TRY_AGAIN_LATER, UNAUTHORIZED};
use crate::net::{Caller, Claim, MessageSocket, Refusal};
use crate::services::Services;
use crate::store::devices::App;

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
        route: Route,
        reply: Reply,
        request: &mut Request,
        services: &'static Services,
        caller: &Rc<Caller>,
    ) -> Reply {
        let claim = caller.claim.borrow().clone();
        // A WebSocket may show its token later.
        let Some(Claim { token_hash, refusal }) = claim else { return note_confirmed_close(reply, services, caller) };
        let is_ota = route == Route::XiaozhiOta;
        // These apps have no way to confirm that they have heard.
        let cannot_confirm = matches!(
            route,
            Route::XiaozhiOta | Route::HermesTurn | Route::HermesPending | Route::HermesApproval | Route::Wiped
        );
        match (refusal, refusal.or_else(|| services.access.refusal_of(&token_hash)), reply) {
            (_, Some(Refusal::LockedOut), _) if !is_ota => self.lock_out(route, request).await,
            (None, Some(_), Reply::Http(_) | Reply::Confirmed(..)) if !is_ota => {
                open_to_all(http::json(StatusCode::UNAUTHORIZED, &json!({"error": "unauthorized"})))
            }
            (Some(Refusal::Revoked), _, Reply::Http(response)) if cannot_confirm => {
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
    async fn lock_out(&self, route: Route, request: &mut Request) -> Reply {
        match route {
            Route::HermesSocket | Route::XiaozhiSocket => {
                Reply::websocket(LARGEST_IGNORED, |socket| socket.part(LOCKED_OUT))
            }
            // Bobby shows a frame that begins with w as a warning, and takes d for the end.
            Route::PebbleQuery => {
                let frames = [format!("w{WHY_LOCKED_OUT}"), "d".into()];
                Reply::websocket(LARGEST_IGNORED, |socket| socket.close(frames, TRY_AGAIN_LATER))
            }
            // Omi would send the words again later, and switches a webhook off after 100 calls that fail.
            Route::Omi => {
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

/// A packed G2 app calls from another origin, and must be able to read this.
pub fn unavailable() -> Reply {
    open_to_all(http::json(StatusCode::SERVICE_UNAVAILABLE, &json!({"error": WHY_LOCKED_OUT, "code": "locked_out"})))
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
    let caller = Rc::clone(caller);
    Reply::websocket(largest_message, async move |socket| {
        talk(socket).await;
        let was_refused =
            caller.confirmed_close.get().is_some_and(|code| [POLICY_VIOLATION.0, UNAUTHORIZED.0].contains(&code));
        if let Some(claim) = caller.claim.take().filter(|_| was_refused) {
            services.access.note_informed(&claim.token_hash);
        }
    })
}
