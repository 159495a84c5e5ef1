//! The server behind `clv dashboard`: the page under `web/dashboard/`, and the calls that it makes.
//!
//! `tiny_http` has no time-outs or header limits, so this listens on loopback only.

mod access;

use std::io::{Cursor, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::thread;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde_json::{Value, json};
use tiny_http::{Header, Method, Request, Server};

use crate::host::random::random_token;
use crate::net::assets::Asset;
use crate::net::http::SECURITY_HEADERS;
use crate::store::devices::App;
use access::TabAccess;

const LARGEST_CALL: u64 = 4 << 10;

type Response = tiny_http::Response<Cursor<Vec<u8>>>;

/// What the page may ask for, as the body of `POST /call`.
#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
pub enum PageCall {
    Apps,
    Status,
    History,
    Doctor,
    Pair {
        name: Option<String>,
        app: Option<App>,
        host: Option<String>,
        replace: bool,
    },
    Revoke {
        name: String,
    },
    /// For a device that is revoked already, and has yet to learn of it.
    StopWaiting {
        name: String,
    },
}

pub struct Dashboard {
    server: Server,
    access: TabAccess,
    /// Lets one browser tab in. The secret is in the fragment, which browsers keep out of requests.
    pub link: String,
}

impl Dashboard {
    /// Port 0 takes a free one.
    pub fn listen(port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}; give another --port, or leave it out"))?;
        let (address, secret) = (listener.local_addr()?, random_token());
        Ok(Self {
            server: Server::from_listener(listener, None).map_err(|error| anyhow!(error))?,
            access: TabAccess::new(address.port(), &secret),
            link: format!("http://{address}/#secret={secret}"),
        })
    }

    /// Each request gets a thread, so that doctor's seconds hold nothing else up.
    pub fn serve(&self, perform: impl Fn(PageCall) -> Result<Value> + Sync) -> Result<()> {
        thread::scope(|scope| {
            loop {
                let (mut request, perform) = (self.server.recv().context("the dashboard stopped listening")?, &perform);
                scope.spawn(move || {
                    let response = self.route(&mut request, perform).unwrap_or_else(HttpError::into_response);
                    // The tab may have closed.
                    let _ = request.respond(response);
                });
            }
        })
    }

    fn route(&self, request: &mut Request, perform: impl Fn(PageCall) -> Result<Value>) -> Result<Response, HttpError> {
        self.access.check_site(request)?;
        match (request.method(), request.url()) {
            (Method::Post, "/session") => Ok(respond_in_json(200, &self.access.open_session(request)?.into())),
            (Method::Post, "/call") => {
                self.access.check_session(request)?;
                let call = serde_json::from_reader(request.as_reader().take(LARGEST_CALL)).map_err(|error| {
                    HttpError(400, format!("that is no call of up to {LARGEST_CALL} bytes: {error}"))
                })?;
                let result = perform(call).map_err(|error| HttpError(422, format!("{error:#}")))?;
                Ok(respond_in_json(200, &result))
            }
            (Method::Get | Method::Head, path) => {
                let asset = Asset::find_for_dashboard(path).ok_or(HttpError(404, "there is no such page".into()))?;
                Ok(respond(200, asset.content_type, asset.plain))
            }
            _ => Err(HttpError(405, "that method does nothing here".into())),
        }
    }
}

/// An HTTP status, and words for the user.
struct HttpError(u16, String);

impl HttpError {
    fn into_response(self) -> Response {
        respond_in_json(self.0, &json!({"error": self.1}))
    }
}

fn respond_in_json(status: u16, body: &Value) -> Response {
    respond(status, "application/json", body.to_string())
}

fn respond(status: u16, content_type: &'static str, body: impl Into<Vec<u8>>) -> Response {
    let headers = [("content-type", content_type), ("cache-control", "no-store")].into_iter().chain(SECURITY_HEADERS);
    let mut response = Response::from_data(body).with_status_code(status);
    for (name, value) in headers {
        response.add_header(Header::from_bytes(name, value).expect("our headers are ASCII"));
    }
    response
}
