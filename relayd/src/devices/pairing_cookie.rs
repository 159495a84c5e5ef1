//! A spare copy of a browser's token, in a cookie. Safari deletes what a script has stored after a week without a
//! visit, but keeps a cookie that a server has set.
//!
//! The cookie admits nobody: the page only gets its token back from it. It has no `Path`, so a browser sends it to
//! `/pairing/` alone, under whatever prefix a reverse proxy adds.

use hyper::header::{self, HeaderValue};
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};

use super::admit_bearer;
use crate::net::Caller;
use crate::net::http::{self, Reply, Request};
use crate::services::Services;
use crate::store::devices::App;

/// The longest that browsers allow. Each visit renews it.
const LIFE_SECONDS: u32 = 400 * 24 * 3600;

/// PUT stores the bearer token, POST gives it back, and DELETE forgets it.
pub async fn serve(request: &Request, services: &'static Services, caller: &Caller) -> Result<Reply, StatusCode> {
    if !caller.may_send_token(false) {
        return Err(StatusCode::UNAUTHORIZED);
    }
    let name = cookie_name(request);
    let (token, seconds) = match *request.method() {
        Method::PUT => {
            admit_bearer(request, &[App::Web, App::Client], services, caller).await?;
            (http::bearer(request).unwrap_or_default(), LIFE_SECONDS)
        }
        Method::DELETE => ("", 0),
        _ => return Ok(Reply::Http(http::respond(StatusCode::OK, "text/plain", stored_token(request, &name)))),
    };
    let cookie = format!("{name}={token}; Max-Age={seconds}; Secure; HttpOnly; SameSite=Strict");
    let mut response = http::respond(StatusCode::OK, "text/plain", "");
    response.headers_mut().insert(header::SET_COOKIE, HeaderValue::try_from(cookie).or(Err(StatusCode::BAD_REQUEST))?);
    Ok(Reply::Http(response))
}

/// A host's ports share their cookies, and two daemons may run on one host.
fn cookie_name(request: &Request) -> String {
    let host = request.headers().get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    format!("clv-{}", host.and_then(|host| host.port_u16()).unwrap_or(443))
}

fn stored_token(request: &Request, name: &str) -> String {
    // The cookies of the host's other servers come along, and need not be ASCII.
    let cookies = String::from_utf8_lossy(request.headers().get(header::COOKIE).map_or(&[], HeaderValue::as_bytes));
    let token = cookies.split(';').find_map(|cookie| cookie.trim().strip_prefix(name)?.strip_prefix('='));
    token.unwrap_or_default().to_owned()
}
