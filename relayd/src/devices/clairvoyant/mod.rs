//! The Clairvoyant protocol at `/ws`: version 1 for the stock Rokid app, and its superset, version 2.
//! `docs/protocol.md` describes both.

mod full;
mod request;
mod stock;

use std::convert::Infallible;
use std::rc::Rc;

use futures_util::future::Either;
use serde::Deserialize;
use serde_json::{Value, json};
use smol::future;

use super::link::{Cut, Link};
use super::{Hub, Identity};
use crate::net::Caller;
use crate::net::http::Reply;
use crate::net::websocket::{Closed, WebSocket};
use crate::relay::{DeviceEvent, Update};
use crate::store::devices::App;

const LARGEST_MESSAGE: usize = 128 << 10;
const POLICY_VIOLATION: u16 = 1008;
const TRY_AGAIN_LATER: u16 = 1013;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Opening {
    Hello(Hello),
}

#[derive(Deserialize)]
struct Hello {
    #[serde(default)]
    token: String,
    protocol: Option<Value>,
    /// Of any shape: one that we cannot use only means that the client starts over.
    #[serde(default)]
    resume: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Choice {
    Allow,
    AllowAlways,
    Deny,
    Pass,
}

enum Protocol {
    Stock(stock::Stock),
    Full,
}

pub fn accept(hub: impl Hub, caller: Rc<Caller>) -> Reply {
    Reply::websocket(LARGEST_MESSAGE, move |socket| serve(socket, hub, caller))
}

async fn serve(mut socket: WebSocket, hub: impl Hub, caller: Rc<Caller>) {
    let Ok(hello) = hello(&mut socket).await else { return };
    let (device, protocol, joined) = match admit(hello, &hub, &caller) {
        Ok(admitted) => admitted,
        Err(refusal) => return socket.close(Some(refusal), POLICY_VIOLATION, "").await,
    };
    let link = Link::open(hub, &device);
    link.tell(joined);
    let talking = async {
        let Err(Closed) = talk(&mut socket, &link, &device, protocol).await;
        None
    };
    let cut = future::or(async { Some(link.cut().await) }, talking).await;
    drop(link);
    match cut {
        Some(Cut::Revoked) => {
            socket.close(Some(error("bad_token", "This device was revoked.")), POLICY_VIOLATION, "").await
        }
        Some(Cut::TooSlow | Cut::Replaced) => socket.close(None, TRY_AGAIN_LATER, "").await,
        None => {}
    }
}

/// An answer given while the app was dialling arrives first. We drop it; the card comes again.
async fn hello(socket: &mut WebSocket) -> Result<Hello, Closed> {
    loop {
        if let Ok(Opening::Hello(hello)) = serde_json::from_str(&socket.text().await?) {
            return Ok(hello);
        }
        future::yield_now().await;
    }
}

/// The error is a message for the caller.
fn admit(hello: Hello, hub: &impl Hub, caller: &Caller) -> Result<(Identity, Protocol, DeviceEvent), String> {
    let needs_tls = || error("tls_required", "Plain text is not accepted from this address.");
    // First, so that an outsider cannot even test a token.
    if !caller.may_send_token(true) {
        return Err(needs_tls());
    }
    let unknown = || error("bad_token", "This device is not paired. Run `clv pair` and scan the new code.");
    let identity = hub.identify(&hello.token).ok_or_else(unknown)?;
    if !caller.may_send_token(identity.app == App::Rokid) {
        return Err(needs_tls());
    }
    let device = identity.id.clone();
    let (protocol, joined) = match (hello.protocol.map_or(Some(1), |version| version.as_u64()), identity.app) {
        (Some(1), App::Rokid | App::Client) => {
            let joined = DeviceEvent::JoinedSmall { device, screen: stock::SCREEN, has_past: identity.has_past };
            (Protocol::Stock(stock::Stock::default()), joined)
        }
        (Some(2), App::Client) => {
            let resume_after = hello.resume["seq"].as_u64().filter(|_| hello.resume["run"] == hub.run_id());
            (Protocol::Full, DeviceEvent::JoinedFull { device, resume_after })
        }
        _ => return Err(error("wrong_protocol", "For protocol 2, use a token from `clv pair NAME --app client`.")),
    };
    caller.admit();
    Ok((identity, protocol, joined))
}

async fn talk(
    socket: &mut WebSocket,
    link: &Link<impl Hub>,
    device: &Identity,
    mut protocol: Protocol,
) -> Result<Infallible, Closed> {
    if matches!(protocol, Protocol::Stock(_)) {
        socket.send(json!({"type": "ready"}).to_string()).await?;
    }
    loop {
        // Input first: an answer must not wait behind a stream of text.
        let text = async { Either::Left(socket.text().await) };
        match future::or(text, async { Either::Right(link.next_update().await) }).await {
            Either::Left(text) => {
                match protocol.decode(&text?) {
                    Ok(event) => event.into_iter().for_each(|event| link.tell(event)),
                    Err(complaint) => socket.send(complaint).await?,
                }
                future::yield_now().await;
            }
            Either::Right(update) => {
                for message in protocol.encode(&update, &link.hub, device) {
                    socket.send(message).await?;
                }
            }
        }
    }
}

impl Protocol {
    /// The error is a message for the client.
    fn decode(&self, text: &str) -> Result<Option<DeviceEvent>, String> {
        match self {
            Self::Stock(_) => Ok(stock::decode(text)),
            Self::Full => full::decode(text),
        }
    }

    fn encode(&mut self, update: &Update, hub: &impl Hub, device: &Identity) -> Vec<String> {
        match self {
            Self::Stock(stock) => stock.encode(update).iter().map(Value::to_string).collect(),
            Self::Full => full::encode(update, hub, device).into_iter().collect(),
        }
    }
}

fn error(code: &str, message: &str) -> String {
    json!({"type": "error", "code": code, "message": message}).to_string()
}
