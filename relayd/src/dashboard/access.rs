//! Who may use the dashboard: the one browser tab that opened its link.
//!
//! That tab trades the link's secret for a session token, which it sends as a header. A cookie would not do, because
//! browsers send it to every port of the host.

use std::sync::OnceLock;

use tiny_http::{Method, Request};

use super::HttpError;
use crate::host::random::random_token;
use crate::store::devices::TokenHash;

pub struct TabAccess {
    hosts: [String; 2],
    secret: TokenHash,
    session: OnceLock<TokenHash>,
}

impl TabAccess {
    pub fn new(port: u16, secret: &str) -> Self {
        let hosts = ["127.0.0.1", "localhost"].map(|name| format!("{name}:{port}"));
        Self { hosts, secret: TokenHash::of(secret), session: OnceLock::new() }
    }

    /// Host shows a site that has pointed its own name at loopback, and Origin one that calls us by ours.
    pub fn check_site(&self, request: &Request) -> Result<(), HttpError> {
        let Some(host) = header(request, "host").filter(|host| self.hosts.iter().any(|own| own == host)) else {
            return Err(HttpError(403, format!("the dashboard answers only as {}", self.hosts.join(" or "))));
        };
        let is_own = match header(request, "origin") {
            Some(origin) => origin.strip_prefix("http://") == Some(host),
            None => matches!(request.method(), Method::Get | Method::Head),
        };
        if is_own { Ok(()) } else { Err(HttpError(403, "only the dashboard's own page may ask that".into())) }
    }

    /// Succeeds once.
    pub fn open_session(&self, request: &Request) -> Result<String, HttpError> {
        if bearer(request).as_ref() != Some(&self.secret) {
            return Err(HttpError(401, "this link is incomplete, or from an earlier run".into()));
        }
        let token = random_token();
        match self.session.set(TokenHash::of(&token)) {
            Ok(()) => Ok(token),
            Err(_) => Err(HttpError(401, "this link works once, and it has been used".into())),
        }
    }

    pub fn check_session(&self, request: &Request) -> Result<(), HttpError> {
        match bearer(request) {
            Some(token) if self.session.get() == Some(&token) => Ok(()),
            _ => Err(HttpError(401, "this tab has not opened the dashboard's link".into())),
        }
    }
}

fn header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}

fn bearer(request: &Request) -> Option<TokenHash> {
    header(request, "authorization")?.strip_prefix("Bearer ").map(TokenHash::of)
}
