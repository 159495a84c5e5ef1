//! The Clairvoyant protocol at `/ws`, which the Rokid glasses app speaks.

mod stock;

use std::convert::Infallible;
use std::rc::Rc;

use futures_util::future::Either;
use serde::Deserialize;
use serde_json::json;
use smol::future;

use super::Hub;
use super::link::{Cut, Link};
use crate::net::Caller;
use crate::net::http::Reply;
use crate::net::websocket::{Closed, WebSocket};
use crate::relay::DeviceEvent;

const LARGEST_MESSAGE: usize = 128 << 10;
const POLICY_VIOLATION: u16 = 1008;
const TRY_AGAIN_LATER: u16 = 1013;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Opening {
    Hello {
        #[serde(default)]
        token: String,
    },
}

pub fn accept(hub: impl Hub, caller: Rc<Caller>) -> Reply {
    Reply::websocket(LARGEST_MESSAGE, move |socket| serve(socket, hub, caller))
}

async fn serve(mut socket: WebSocket, hub: impl Hub, caller: Rc<Caller>) {
    let Ok(Opening::Hello { token }) = hello(&mut socket).await else { return };
    // Checked first, so that an outsider cannot even test a token.
    if !caller.may_send_token(true) {
        return refuse(socket, "tls_required", "Plain text is accepted from private networks only.").await;
    }
    let Some(device) = hub.identify(&token) else {
        return refuse(socket, "bad_token", "This device is not paired. Run `clv pair` and scan the new code.").await;
    };
    caller.admit();

    let link = Link::open(hub, &device);
    link.tell(DeviceEvent::Joined { device: device.id, screen: stock::SCREEN });
    let talking = async {
        let Err(Closed) = talk(&mut socket, &link).await;
        None
    };
    let cut = future::or(async { Some(link.cut().await) }, talking).await;
    drop(link);
    match cut {
        Some(Cut::Revoked) => refuse(socket, "bad_token", "This device was revoked.").await,
        Some(Cut::TooSlow | Cut::Replaced) => socket.close(None, TRY_AGAIN_LATER, "").await,
        None => {}
    }
}

/// An answer given while the app was dialling arrives first. We drop it; the card comes again.
async fn hello(socket: &mut WebSocket) -> Result<Opening, Closed> {
    loop {
        if let Ok(hello) = serde_json::from_str(&socket.text().await?) {
            return Ok(hello);
        }
        future::yield_now().await;
    }
}

async fn talk(socket: &mut WebSocket, link: &Link<impl Hub>) -> Result<Infallible, Closed> {
    socket.send(json!({"type": "ready"}).to_string()).await?;
    loop {
        let update = async { Either::Left(link.next_update().await) };
        match future::or(update, async { Either::Right(socket.text().await) }).await {
            Either::Left(update) => socket.send(stock::encode(&update).to_string()).await?,
            Either::Right(text) => {
                stock::decode(&text?).into_iter().for_each(|event| link.tell(event));
                future::yield_now().await;
            }
        }
    }
}

async fn refuse(socket: WebSocket, code: &str, message: &str) {
    let error = json!({"type": "error", "code": code, "message": message});
    socket.close(Some(error.to_string()), POLICY_VIOLATION, "").await;
}
