//! The Clairvoyant protocol: version 1 for the unmodified Rokid app, and its superset, version 2. Both run over
//! `/ws`, and version 2 also over server-sent events. `docs/protocol.md` describes them.

pub mod attachments;
pub mod event_streams;
pub mod features;
mod replies;
mod request;
pub mod v1;
mod v2;
pub mod voice;

use std::rc::Rc;

use smol::future;

pub use self::request::RequestEncoder;
use super::channel::Channel;
use super::link::{Cut, Link};
use super::{AdmittedDevice, NotAdmitted, admit};
use crate::net::http::Reply;
use crate::net::websocket::{LOCKED_OUT, POLICY_VIOLATION, TRY_AGAIN_LATER};
use crate::net::{Caller, Closed, Incoming, MessageSocket, Refusal};
use crate::services::Services;
use crate::store::devices::App;
use clv_core::conversation::Say;
use clv_core::protocol::{ClientMessage, ErrorCode, Hello, ServerMessage, if_true, to_json};
use clv_core::relay::{DeviceEvent, Update};

const LARGEST_MESSAGE: usize = 128 << 10;
const LARGEST_HELLO: usize = 4 << 10;

enum Protocol {
    V1(v1::V1),
    V2(RequestEncoder),
}

async fn dismiss(socket: impl MessageSocket, why: NotAdmitted, is_v1: bool) {
    let mut last_words = Vec::new();
    if is_v1 && matches!(why, NotAdmitted::Refused(_)) {
        // The app keeps its text and its card behind any error. Only an empty list takes them off its screen.
        last_words.push(to_json(&ServerMessage::SessionList { sessions: Vec::new() }));
    }
    let (code, message) = match why {
        NotAdmitted::NeedsTls => (ErrorCode::TlsRequired, "Plain text is not accepted from this address."),
        NotAdmitted::WrongApp => {
            (ErrorCode::WrongProtocol, "This token is for another app. Pair again with the right --app.")
        }
        NotAdmitted::Refused(Refusal::Unknown) => {
            (ErrorCode::BadToken, "This device is not paired. Run `clv pair` and scan the new code.")
        }
        NotAdmitted::Refused(Refusal::Revoked) => (ErrorCode::BadToken, "This device was revoked."),
        // With no `error`, as clients give their token up on most of those.
        NotAdmitted::Refused(Refusal::LockedOut) => return socket.close(last_words, LOCKED_OUT).await,
    };
    let revoked = if_true(!is_v1 && why == NotAdmitted::Refused(Refusal::Revoked));
    last_words.push(to_json(&ServerMessage::Error { code, message: message.into(), revoked }));
    socket.close(last_words, POLICY_VIOLATION).await;
}

enum ConnectionEvent {
    Heard(Result<Incoming, Closed>),
    Update(Update),
    Said(Option<Say>),
    Replied(String),
}

pub fn accept(requests: RequestEncoder, services: &'static Services, caller: Rc<Caller>) -> Reply {
    Reply::websocket(LARGEST_MESSAGE, async move |mut socket| {
        if let Ok(hello) = hello(&mut socket).await {
            admit_and_serve(socket, hello, requests, services, &caller).await;
        }
    })
}

async fn admit_and_serve(
    socket: impl MessageSocket,
    hello: Hello,
    requests: RequestEncoder,
    services: &'static Services,
    caller: &Caller,
) {
    match admit(&hello.token, apps_of(&hello), services, caller).await {
        Ok(device) => serve(socket, &device, hello, requests, services).await,
        Err(why) => dismiss(socket, why, hello.version() == 1).await,
    }
}

async fn serve(
    mut socket: impl MessageSocket,
    device: &AdmittedDevice,
    hello: Hello,
    requests: RequestEncoder,
    services: &'static Services,
) {
    let (link, is_v1) = (Link::open(services, device), hello.version() == 1);
    let (protocol, assumed_features) = if is_v1 {
        let has_past = device.has_past;
        link.tell(DeviceEvent::JoinedPaged { device: device.id.clone(), screen: v1::PAGED_DEVICE, has_past });
        (Protocol::V1(v1::V1::default()), &v1::FEATURES[..])
    } else {
        let resume_after = hello.resume.filter(|it| it.run == services.context.run_id).map(|it| it.seq);
        link.tell(DeviceEvent::JoinedScrolling { device: device.id.clone(), resume_after });
        if matches!(device.app, App::Web | App::Client) {
            link.tell(DeviceEvent::DrawsForms);
        }
        (Protocol::V2(requests), &[][..])
    };
    let talking = async {
        let channel = features::open_channel(services, device, hello.features.as_deref().unwrap_or(assumed_features));
        talk(&mut socket, &link, channel, protocol).await.ok()
    };
    let cut = future::or(async { Some(link.updates.cut().await) }, talking).await;
    drop(link);
    match cut {
        Some(Cut::Refused(refusal)) => dismiss(socket, NotAdmitted::Refused(refusal), is_v1).await,
        Some(Cut::TooSlow | Cut::Replaced) => socket.close(None, TRY_AGAIN_LATER).await,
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

fn apps_of(hello: &Hello) -> &'static [App] {
    match hello.version() {
        1 => &[App::Rokid, App::Client],
        2 => &[App::Client, App::Web, App::G2],
        _ => &[],
    }
}

async fn talk(
    socket: &mut impl MessageSocket,
    link: &Link,
    mut channel: Option<Channel>,
    mut protocol: Protocol,
) -> Result<Cut, Closed> {
    if matches!(protocol, Protocol::V1(_)) {
        socket.send(to_json(&clv_core::protocol::v1::ServerMessage::Ready)).await?;
    }
    let mut replies = replies::Replies::default();
    loop {
        let replied = async { ConnectionEvent::Replied(replies.next().await) };
        let heard = async { ConnectionEvent::Heard(socket.next().await) };
        let update = async { ConnectionEvent::Update(link.updates.next().await) };
        let said = async {
            let Some(channel) = &channel else { return future::pending().await };
            ConnectionEvent::Said(channel.next().await)
        };
        // Input first: an answer must not wait behind a stream of text.
        let event = future::or(future::or(heard, update), future::or(said, replied)).await;
        match (event, &mut protocol) {
            (ConnectionEvent::Replied(reply), _) => socket.send(reply).await?,
            (ConnectionEvent::Heard(incoming), protocol) => {
                match (incoming?, protocol, channel.as_mut()) {
                    (Incoming::Text(text), Protocol::V1(_), _) => v1::hear(&text, link),
                    (Incoming::Text(text), Protocol::V2(_), channel) => {
                        send_all(socket, v2::hear(&text, link, channel, &mut replies)).await?
                    }
                    (Incoming::Pong(mark), _, Some(channel)) => channel.take_pong(mark),
                    _ => {}
                }
                future::yield_now().await;
            }
            (ConnectionEvent::Said(None), _) => return Ok(Cut::TooSlow),
            (ConnectionEvent::Said(Some(say)), Protocol::V1(v1)) => {
                send_all(socket, v1.show(&say)).await?;
                // The Rokid app acknowledges nothing, but answers pings.
                if let Some(channel) = &channel {
                    channel.written_to(socket, &say).await?;
                }
            }
            (ConnectionEvent::Said(Some(say)), Protocol::V2(_)) => {
                send_all(socket, channel.as_mut().and_then(|channel| features::encode(channel, say))).await?;
            }
            (ConnectionEvent::Update(update), Protocol::V1(v1)) => send_all(socket, v1.encode(&update)).await?,
            (ConnectionEvent::Update(Update::Opened { prompt, at }), Protocol::V2(requests)) => {
                requests.send(socket, &prompt, at).await?
            }
            (ConnectionEvent::Update(update), Protocol::V2(_)) => send_all(socket, v2::encode(update, link)).await?,
        }
    }
}

async fn send_all(
    socket: &mut impl MessageSocket,
    messages: impl IntoIterator<Item: serde::Serialize>,
) -> Result<(), Closed> {
    for message in messages {
        socket.send(to_json(&message)).await?;
    }
    Ok(())
}
