//! The Clairvoyant protocol: version 1 for the unmodified Rokid app, and its superset, version 2. Both run over
//! `/ws`, and version 2 also over `/events` and `/send`. `docs/protocol.md` describes them.

pub mod features;
mod request;
pub mod v1;
mod v2;
pub mod voice;

use std::rc::Rc;

use smol::future;

use self::features::Features;
pub use self::request::RequestEncoder;
use super::link::{Cut, Link};
use super::{AdmittedDevice, NotAdmitted, admit, refusals};
use crate::net::event_stream::EventStreams;
use crate::net::http::{self, Reply, Request};
use crate::net::websocket::{LOCKED_OUT, POLICY_VIOLATION, TRY_AGAIN_LATER};
use crate::net::{Caller, Closed, Incoming, MessageSocket, Refusal, Text};
use crate::services::Services;
use crate::store::devices::App;
use clv_core::conversation::{Abilities, Say};
use clv_core::protocol::{ClientMessage, ErrorCode, Hello, ServerMessage, to_json};
use clv_core::relay::{DeviceEvent, Update};
use hyper::StatusCode;

const LARGEST_MESSAGE: usize = 128 << 10;
const LARGEST_HELLO: usize = 4 << 10;

enum Protocol {
    V1(v1::V1),
    V2(RequestEncoder),
}

type Greeted = Result<(AdmittedDevice, Protocol, DeviceEvent, Abilities), Dismissal>;

/// How a connection is refused or ended.
struct Dismissal {
    last_words: Vec<String>,
    code: u16,
    reason: &'static str,
}

impl Dismissal {
    fn error(code: ErrorCode, message: &str) -> Self {
        let error = ServerMessage::Error { code, message: message.into() };
        Self { last_words: vec![to_json(&error)], code: POLICY_VIOLATION, reason: "" }
    }

    fn of(why: NotAdmitted, is_v1: bool) -> Self {
        let refusal = match why {
            NotAdmitted::NeedsTls => {
                return Self::error(ErrorCode::TlsRequired, "Plain text is not accepted from this address.");
            }
            NotAdmitted::WrongApp => {
                let message = "This token is for another app. Pair again with the right --app.";
                return Self::error(ErrorCode::WrongProtocol, message);
            }
            NotAdmitted::Refused(refusal) => refusal,
        };
        let mut dismissal = match refusal {
            Refusal::Unknown => {
                Self::error(ErrorCode::BadToken, "This device is not paired. Run `clv pair` and scan the new code.")
            }
            Refusal::Revoked => Self::error(ErrorCode::BadToken, "This device was revoked."),
            // With no `error`, as clients give their token up on most of those.
            Refusal::LockedOut => Self { last_words: Vec::new(), code: LOCKED_OUT.0, reason: LOCKED_OUT.1 },
        };
        if is_v1 {
            // The app keeps its text and its card behind any error. Only an empty list takes them off its screen.
            dismissal.last_words.insert(0, to_json(&ServerMessage::SessionList { sessions: Vec::new() }));
        }
        dismissal
    }

    async fn send(self, socket: impl MessageSocket) {
        socket.close(self.last_words, self.code, self.reason).await;
    }
}

enum ConnectionEvent {
    Heard(Result<Incoming, Closed>),
    Update(Update),
    Said(Option<Say>),
}

pub fn accept(requests: RequestEncoder, services: &'static Services, caller: Rc<Caller>) -> Reply {
    Reply::websocket(LARGEST_MESSAGE, async move |mut socket| {
        if let Ok(hello) = hello(&mut socket).await {
            serve(socket, greet(hello, requests, services, &caller).await, services).await;
        }
    })
}

/// `POST /events`, with `hello` for its body.
pub async fn stream(
    request: &mut Request,
    streams: &EventStreams,
    requests: RequestEncoder,
    services: &'static Services,
    caller: &Caller,
) -> Result<Reply, StatusCode> {
    let body = http::read_body(request, LARGEST_HELLO).await?;
    let Ok(ClientMessage::Hello(hello)) = serde_json::from_slice(&body) else { return Err(StatusCode::BAD_REQUEST) };
    let admitted = greet(Hello { protocol: Some(2), ..hello }, requests, services, caller).await;
    let (mut stream, response) = streams.open();
    let work = async move {
        let opening = to_json(&ServerMessage::Stream { secret: stream.secret.clone() });
        if admitted.is_err() || stream.send(opening).await.is_ok() {
            serve(stream, admitted, services).await;
        }
    };
    Ok(Reply::Streaming(response, Box::pin(work)))
}

/// `POST /send`, with a stream's secret for its bearer token.
pub async fn post(
    request: &mut Request,
    streams: &EventStreams,
    services: &'static Services,
    caller: &Caller,
) -> Result<Reply, StatusCode> {
    let secret = http::bearer(request).filter(|_| caller.may_send_token(false));
    let Some(stream) = streams.find(secret.ok_or(StatusCode::UNAUTHORIZED)?) else {
        if services.access.is_locked_out() {
            return Ok(refusals::unavailable());
        }
        services.access.slow_down(caller).await;
        return Err(StatusCode::UNAUTHORIZED);
    };
    caller.admit();
    let text = Text::try_from(http::read_body(request, LARGEST_MESSAGE).await?).map_err(|_| StatusCode::BAD_REQUEST)?;
    stream
        .try_send(text)
        .map_err(|it| if it.is_full() { StatusCode::TOO_MANY_REQUESTS } else { StatusCode::UNAUTHORIZED })?;
    Ok(Reply::status(StatusCode::ACCEPTED))
}

async fn serve(mut socket: impl MessageSocket, admitted: Greeted, services: &'static Services) {
    let (device, protocol, joined, abilities) = match admitted {
        Ok(admitted) => admitted,
        Err(dismissal) => return dismissal.send(socket).await,
    };
    let is_v1 = matches!(protocol, Protocol::V1(_));
    let link = Link::open(services, &device);
    link.tell(joined);
    if !is_v1 && matches!(device.app, App::Web | App::Client) {
        link.tell(DeviceEvent::DrawsForms);
    }
    let talking = async {
        let features = Features::open(link.services, &device, abilities);
        talk(&mut socket, &link, features, &device, protocol).await.ok()
    };
    let cut = future::or(async { Some(link.cut().await) }, talking).await;
    drop(link);
    match cut {
        Some(Cut::Refused(refusal)) => Dismissal::of(NotAdmitted::Refused(refusal), is_v1).send(socket).await,
        Some(Cut::TooSlow | Cut::Replaced) => socket.close(None, TRY_AGAIN_LATER, "").await,
        None => {}
    }
}

/// An answer given while the app was dialling arrives first. We drop it; the card comes again.
async fn hello(socket: &mut impl MessageSocket) -> Result<Hello, Closed> {
    loop {
        let text = Some(socket.text().await?).filter(|text| text.len() <= LARGEST_HELLO).ok_or(Closed)?;
        if let Ok(ClientMessage::Hello(hello)) = serde_json::from_str(&text) {
            return Ok(hello);
        }
        future::yield_now().await;
    }
}

async fn greet(hello: Hello, requests: RequestEncoder, services: &'static Services, caller: &Caller) -> Greeted {
    let is_v1 = hello.version() == 1;
    let apps: &[App] = match hello.version() {
        1 => &[App::Rokid, App::Client],
        2 => &[App::Client, App::Web, App::G2],
        _ => &[],
    };
    let identity = admit(&hello.token, apps, services, caller).await.map_err(|why| Dismissal::of(why, is_v1))?;
    let device = identity.id.clone();
    let (protocol, joined) = if is_v1 {
        let joined = DeviceEvent::JoinedPaged { device, screen: v1::PAGED_DEVICE, has_past: identity.has_past };
        (Protocol::V1(v1::V1::default()), joined)
    } else {
        let resume_after =
            hello.resume.filter(|resume| resume.run == services.context.run_id.as_str()).map(|resume| resume.seq);
        (Protocol::V2(requests), DeviceEvent::JoinedScrolling { device, resume_after })
    };
    let assumed = if is_v1 { &v1::FEATURES[..] } else { &[] };
    Ok((identity, protocol, joined, features::abilities(hello.features.as_deref().unwrap_or(assumed))))
}

async fn talk(
    socket: &mut impl MessageSocket,
    link: &Link,
    mut features: Features,
    device: &AdmittedDevice,
    mut protocol: Protocol,
) -> Result<Cut, Closed> {
    if matches!(protocol, Protocol::V1(_)) {
        socket.send(to_json(&clv_core::protocol::v1::ServerMessage::Ready)).await?;
    }
    loop {
        // Input first: an answer must not wait behind a stream of text.
        let heard = async { ConnectionEvent::Heard(socket.next().await) };
        let update = async { ConnectionEvent::Update(link.next_update().await) };
        match future::or(heard, future::or(update, async { ConnectionEvent::Said(features.next().await) })).await {
            ConnectionEvent::Heard(incoming) => {
                match incoming? {
                    Incoming::Text(text) => match protocol.decode(&text, &mut features, link) {
                        Ok(Some(event)) => link.tell(event),
                        Ok(None) => {}
                        Err(reply) => socket.send(reply).await?,
                    },
                    Incoming::Pong(mark) => features.take_pong(mark),
                    Incoming::Binary(_) => {}
                }
                future::yield_now().await;
            }
            ConnectionEvent::Said(None) => return Ok(Cut::TooSlow),
            ConnectionEvent::Said(Some(say)) => match &mut protocol {
                Protocol::V1(v1) => {
                    for message in v1.show(&say) {
                        socket.send(to_json(&message)).await?;
                    }
                    features.written_to(socket, &say).await?;
                }
                Protocol::V2(_) => {
                    if let Some(message) = features.encode(&say) {
                        socket.send(to_json(&message)).await?;
                    }
                }
            },
            ConnectionEvent::Update(update) => match (&mut protocol, update) {
                (Protocol::V1(v1), update) => {
                    for message in v1.encode(&update) {
                        socket.send(to_json(&message)).await?;
                    }
                }
                (Protocol::V2(requests), Update::Opened { prompt, at }) => requests.send(socket, &prompt, at).await?,
                (Protocol::V2(_), update) => {
                    if let Some(message) = v2::encode(update, link.services, device) {
                        socket.send(to_json(&message)).await?;
                    }
                }
            },
        }
    }
}

impl Protocol {
    /// The error is a reply that needs no relay.
    fn decode(&self, text: &str, features: &mut Features, link: &Link) -> Result<Option<DeviceEvent>, String> {
        match self {
            Self::V1(_) => Ok(v1::decode(text)),
            Self::V2(_) => v2::decode(text, features, link),
        }
    }
}
