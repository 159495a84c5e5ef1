//! `GET /bobby/TOKEN/query` and `/quota`: the service of Bobby, Pebble's assistant. One socket carries one question.

use std::time::Duration;

use hyper::StatusCode;
use serde_json::json;
use smol::{Timer, future};

use super::channel::Channel;
use super::routes::{self, Route};
use super::{admit, exchange};
use crate::host::clock::within;
use crate::net::http::{self, Reply, Request};
use crate::net::websocket::{NORMAL, POLICY_VIOLATION, WebSocket};
use crate::net::{Caller, Closed, MessageSocket};
use crate::services::Services;
use crate::store::devices::App;
use clv_core::conversation::{Abilities, Heard};
use clv_core::present::spoken::{Font, Medium, Room};

/// The watch sends nothing but the outcome of actions, and we ask for none.
const LARGEST_MESSAGE: usize = 1024;
/// Each frame must fit the watch's inbox of 1024 bytes, and several may be on their way.
const LARGEST_FRAME: usize = 300;
/// The gap that Bobby's own service leaves.
const BETWEEN_FRAMES: Duration = Duration::from_millis(40);
const TIME_TO_SEND: Duration = Duration::from_secs(20);
/// The watch scrolls, but has little memory.
const LONGEST_ANSWER: usize = 1500;
/// The phone takes this out of a frame, and draws what it names.
const WIDGET: &str = "<<!!WIDGET";
const UNPAIRED: &str = "wThis watch is not paired. Run clv pair with --app pebble.";
pub const ABILITIES: Abilities = Abilities {
    // The phone drops a frame that fails to reach the watch, and tells nobody. So a prompt is one frame.
    medium: Some(Medium {
        screen: Some(Room::Bytes(LARGEST_FRAME)),
        font: Font::Latin,
        markup: Some(WIDGET),
        ..Medium::screen(0)
    }),
    patience: Some(Duration::from_secs(45)),
    ..Abilities::BRIEF
};

pub async fn serve(
    route: Route,
    request: &Request,
    services: &'static Services,
    caller: &Caller,
) -> Result<Reply, StatusCode> {
    let (token, _) = routes::split_at_token(request);
    let device = admit(token, &[App::Pebble], services, caller).await;
    if route == Route::PebbleQuota {
        // Without a subscription, the app would ask the wearer to buy one.
        let quota = json!({"used": 0, "remaining": 1_000_000, "hasSubscription": true});
        return Ok(device.map(|_| Reply::Http(http::json(StatusCode::OK, &quota)))?);
    }
    let words = http::parameter(request, "prompt").unwrap_or_default().trim().to_owned();
    Ok(Reply::websocket(LARGEST_MESSAGE, async move |mut socket| {
        // The watch shows any reason for closing as an error, so these have none.
        let (warning, goodbye) = match device {
            Err(_) => (UNPAIRED, POLICY_VIOLATION),
            Ok(_) if words.is_empty() => ("wI heard nothing.", NORMAL),
            Ok(device) => {
                let channel = Channel::open(services, &device);
                if answer(&mut socket, &channel, words).await.is_ok() && socket.part_and_confirm(NORMAL).await {
                    channel.all_received();
                }
                return;
            }
        };
        if finish(&mut socket, [warning.into()]).await.is_ok() {
            socket.part(goodbye).await;
        }
    }))
}

async fn answer(socket: &mut WebSocket, channel: &Channel, text: String) -> Result<(), Closed> {
    socket.send("fThinking…".into()).await?;
    channel.tell(Heard::Ready(Abilities { takes_pushes: false, ..ABILITIES }));
    channel.tell(Heard::Query { turn: String::new(), text, photo: None, began: None });
    let mut said = Vec::new();
    let answered = async {
        channel.collect_until(&mut said, exchange::is_lead).await;
        Ok(())
    };
    let hung_up = async {
        loop {
            socket.text().await?;
            future::yield_now().await;
        }
    };
    future::or(answered, hung_up).await?;

    let said = exchange::compose(channel, ABILITIES, said, LONGEST_ANSWER);
    let texts: Vec<_> = said.iter().filter_map(exchange::text).collect();
    if texts.is_empty() {
        return finish(socket, ["wClairvoyant has stopped, or this watch was revoked.".into()]).await;
    }
    finish(socket, frames(&texts.join("\n\n"))).await?;
    channel.written_last(&said);
    Ok(())
}

async fn finish(socket: &mut WebSocket, frames: impl IntoIterator<Item = String>) -> Result<(), Closed> {
    let send = async {
        for (index, frame) in frames.into_iter().enumerate() {
            if index > 0 {
                Timer::after(BETWEEN_FRAMES).await;
            }
            socket.send(frame).await?;
        }
        socket.send("d".into()).await
    };
    within(TIME_TO_SEND, send).await.ok_or(Closed)?
}

/// The phone looks for widgets in each frame alone, so one that is cut in two reaches the watch as the text that it is.
pub fn frames(mut text: &str) -> Vec<String> {
    let mut frames = Vec::new();
    while !text.is_empty() {
        let most = text.floor_char_boundary(LARGEST_FRAME);
        let (frame, rest) = text.split_at(text[..most].find(WIDGET).map_or(most, |start| start + 2));
        frames.push(format!("c{frame}"));
        text = rest;
    }
    frames
}
