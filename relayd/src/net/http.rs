//! HTTP on one connection, up to its end or its upgrade to a WebSocket.

use std::cell::Cell;
use std::convert::Infallible;
use std::pin::Pin;
use std::rc::Rc;
use std::time::Duration;

use async_tungstenite::tungstenite::handshake::server::create_response;
use futures_util::future::LocalBoxFuture;
use http_body_util::{BodyExt, Empty, Full, LengthLimitError, Limited};
use hyper::StatusCode;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use smol::io::AsyncReadExt;
use smol::{Timer, channel, future};
use smol_hyper::rt::{FuturesIo, SmolTimer};

use super::websocket::{UNAUTHORIZED, WebSocket};
use super::{Caller, Stream, TIME_TO_CLOSE, TIME_TO_HANG_UP};
use crate::host::clock::within;
use crate::host::memory;

const LARGEST_HEAD: usize = 16 << 10;
/// Between the requests of a caller that has shown its token. Other callers are dropped much sooner.
const LONGEST_IDLE: Duration = Duration::from_secs(120);
const TIME_FOR_BODY: Duration = Duration::from_secs(60);

/// On every response: nothing from elsewhere runs in our pages, and no other site can frame or read them.
pub const SECURITY_HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub type Request = hyper::Request<Incoming>;
pub type Body = Pin<Box<dyn hyper::body::Body<Data = Bytes, Error = Infallible>>>;
pub type Response = hyper::Response<Body>;
type Work = LocalBoxFuture<'static, ()>;

pub trait Routes: Clone + 'static {
    fn route(&self, request: &mut Request, caller: &Rc<Caller>) -> impl Future<Output = Reply>;
}

pub enum Reply {
    Http(Response),
    Confirmed(Response, Box<dyn Fn(Progress)>),
    /// The work feeds the response's body. It and the connection end together.
    Streaming(Response, Work),
    WebSocket {
        largest_message: usize,
        talk: Box<dyn FnOnce(WebSocket) -> Work>,
    },
}

/// How far a response has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// The response was written, and the peer was not known to have gone.
    Written,
    /// The peer has hung up since, which a peer that is out of range cannot do.
    Received,
}

impl Reply {
    pub fn status(status: StatusCode) -> Self {
        Self::Http(plain(status))
    }

    /// `report` gets each step that the response makes, which may be none.
    pub fn then(mut response: Response, report: impl Fn(Progress) + 'static) -> Self {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        Self::Confirmed(response, Box::new(report))
    }

    /// Refuses a bad token by a WebSocket's close code, for a client that does not look at the HTTP status.
    pub fn unauthorized_websocket() -> Self {
        Self::websocket(1024, |socket| socket.part(UNAUTHORIZED))
    }

    pub fn websocket<Talk: Future<Output = ()> + 'static>(
        largest_message: usize,
        talk: impl FnOnce(WebSocket) -> Talk + 'static,
    ) -> Self {
        Self::WebSocket { largest_message, talk: Box::new(|socket| Box::pin(talk(socket))) }
    }
}

pub fn respond(status: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Response {
    respond_with(status, content_type, Box::pin(Full::new(body.into())))
}

pub fn respond_with(status: StatusCode, content_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    secured(response)
}

fn secured(mut response: Response) -> Response {
    let headers = [("cache-control", "no-store")].into_iter().chain(SECURITY_HEADERS);
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value))));
    response
}

pub fn json(status: StatusCode, body: &serde_json::Value) -> Response {
    respond(status, "application/json", body.to_string())
}

pub fn parameter(request: &Request, name: &str) -> Option<String> {
    form_urlencoded::parse(request.uri().query()?.as_bytes())
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into())
}

fn plain(status: StatusCode) -> Response {
    respond(status, "text/plain", format!("{status}\n"))
}

/// The token of `Authorization: Bearer`.
pub fn bearer(request: &Request) -> Option<&str> {
    let (scheme, token) = request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

pub async fn read_body(request: &mut Request, largest: usize) -> Result<Bytes, StatusCode> {
    if hyper::body::Body::size_hint(request.body()).lower() > largest as u64 {
        return Err(StatusCode::PAYLOAD_TOO_LARGE);
    }
    let mut body = Limited::new(request.body_mut(), largest);
    // Each piece is freed at once. Kept until the end, the pieces would leave megabytes of holes in the heap.
    let mut bytes = Vec::new();
    let joined = async {
        while let Some(frame) = body.frame().await {
            match frame {
                Ok(frame) => bytes.extend_from_slice(frame.data_ref().map_or(&[], |piece| piece)),
                Err(error) if error.is::<LengthLimitError>() => return Err(StatusCode::PAYLOAD_TOO_LARGE),
                Err(_) => return Err(StatusCode::BAD_REQUEST),
            }
        }
        Ok(())
    };
    let outcome = within(TIME_FOR_BODY, joined).await.unwrap_or(Err(StatusCode::REQUEST_TIMEOUT));
    if bytes.len() > memory::LARGE {
        // The request outlives its route, and so all that the body is parsed into.
        request.extensions_mut().insert(memory::ReturnOnDrop);
    }
    outcome.map(|()| bytes.into())
}

/// The same address over TLS. A browser carries its fragment along.
pub fn redirect_to_tls(request: &Request) -> Response {
    let location = || {
        let host = request.headers().get(header::HOST)?.as_bytes();
        let uri =
            hyper::Uri::builder().scheme("https").authority(host).path_and_query(request.uri().path()).build().ok()?;
        HeaderValue::try_from(uri.to_string()).ok()
    };
    let Some(location) = location() else { return plain(StatusCode::BAD_REQUEST) };
    let mut response = plain(StatusCode::TEMPORARY_REDIRECT);
    response.headers_mut().insert(header::LOCATION, location);
    response
}

pub(super) async fn serve(stream: Box<dyn Stream>, caller: Rc<Caller>, routes: impl Routes) {
    let (upgrade, (give_work, take_work)) = (Cell::new(None), channel::bounded(1));
    let confirm = Cell::new(None);
    let service = service_fn(|mut request: Request| {
        let confirm = &confirm;
        let (routes, caller, upgrade, give_work) = (&routes, &caller, &upgrade, &give_work);
        async move {
            Ok::<_, Infallible>(match routes.route(&mut request, caller).await {
                Reply::Http(response) => response,
                Reply::Confirmed(response, report) => {
                    confirm.set(Some(report));
                    response
                }
                Reply::Streaming(mut response, work) => {
                    response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
                    let _ = give_work.try_send(work);
                    response
                }
                Reply::WebSocket { largest_message, talk } => {
                    let request = request.map(drop);
                    let Ok(response) = create_response(&request) else { return Ok(plain(StatusCode::BAD_REQUEST)) };
                    upgrade.set(Some((hyper::upgrade::on(request), largest_message, talk)));
                    secured(response.map(|()| Box::pin(Empty::new()) as Body))
                }
            })
        }
    });
    let mut server = http1::Builder::new();
    server.max_buf_size(LARGEST_HEAD).timer(SmolTimer::new()).header_read_timeout(LONGEST_IDLE);
    let mut connection = Box::new(server.serve_connection(FuturesIo::new(stream), service).with_upgrades());
    let serving = async { connection.as_mut().await.is_ok() };
    // Beside the connection and not inside its body, which is not polled while the peer stalls.
    let working = async {
        if let Ok(work) = take_work.recv().await {
            work.await;
        }
        Timer::after(TIME_TO_CLOSE).await;
        false
    };

    if !future::or(serving, working).await {
        return;
    }
    if let Some(report) = confirm.take() {
        report(Progress::Written);
        if let Some(parts) = connection.into_parts()
            && within(TIME_TO_HANG_UP, parts.io.into_inner().read(&mut [0])).await.is_some()
        {
            report(Progress::Received);
        }
        return;
    }
    drop(connection);
    if let Some((upgraded, largest_message, talk)) = upgrade.take()
        && let Ok(Ok(parts)) = upgraded.await.map(|upgraded| upgraded.downcast::<FuturesIo<Box<dyn Stream>>>())
    {
        let (stream, unread) = (parts.io.into_inner(), parts.read_buf.to_vec());
        drop(parts.read_buf);
        talk(WebSocket::over(stream, unread, largest_message, Rc::clone(&caller)).await).await;
    }
}
