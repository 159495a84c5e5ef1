//! `GET /voice`

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::Either;
use serde_json::{Value, json};
use smol::{Timer, future};

use super::{LARGEST_MESSAGE, frames};
use crate::conversation::{Heard, Manner, Say, Ticket};
use crate::devices::line::Line;
use crate::devices::{Hub, Identity, photo};
use crate::net::http::{Reply, Request};
use crate::net::websocket::WebSocket;
use crate::net::{Caller, Channel, Closed, within};
use crate::present::text;

/// The one code that stops a client from retrying.
const UNAUTHORIZED: (u16, &str) = (4401, "unauthorized");
const REPLACED: (u16, &str) = (4000, "replaced");
const GOING_AWAY: (u16, &str) = (1001, "");
/// A client of version 0 never says hello.
const TIME_FOR_HELLO: Duration = Duration::from_secs(2);
/// A device that takes longer has stopped reading.
const TIME_TO_SEND: Duration = Duration::from_secs(20);
/// Proxies and phones drop a socket that stays silent.
const PING_INTERVAL: Duration = Duration::from_secs(30);
const MOST_UNACKNOWLEDGED: usize = 256;
const FEATURES: [&str; 4] = ["approval_buttons", "ack", "display", "haptic"];

const VERSION_0: Manner = Manner {
    is_lasting: true,
    // Its pushes are held meanwhile, which the protocol allows for 120 s.
    patience: Some(Duration::from_secs(115)),
    confuses_pushes: true,
    has_camera: true,
    ..Manner::BRIEF
};

pub async fn accept(request: &Request, hub: impl Hub, caller: &Caller) -> Reply {
    let Some(device) = super::identify(request, &hub, caller).await else {
        return Reply::websocket(1024, |socket| socket.close(None, UNAUTHORIZED.0, UNAUTHORIZED.1));
    };
    Reply::websocket(LARGEST_MESSAGE, async move |socket| {
        let line = Line::open(hub, &device);
        let mut client = Client { socket, line, device, version: None, unacknowledged: None, photos_owed: 0 };
        let ending = client.talk().await;
        let Client { socket, line, .. } = client;
        drop(line);
        if let Ok((code, reason)) = ending {
            socket.close(None, code, reason).await;
        }
    })
}

struct Client<H: Hub> {
    socket: WebSocket,
    line: Line<H>,
    device: Identity,
    version: Option<u8>,
    /// By the id of each push. `None` unless the client acknowledges them.
    unacknowledged: Option<HashMap<String, Ticket>>,
    photos_owed: usize,
}

impl<H: Hub> Client<H> {
    /// Gives the code and reason to close with.
    async fn talk(&mut self) -> Result<(u16, &'static str), Closed> {
        self.send(json!({"type": "welcome", "protocol_max": 1})).await?;
        let mut silence = Timer::after(TIME_FOR_HELLO);
        loop {
            let said = async { Either::Left(self.line.next().await) };
            let heard = async { Either::Right(Some(self.socket.text().await)) };
            let waited = async {
                (&mut silence).await;
                silence = Timer::after(PING_INTERVAL);
                Either::Right(None)
            };
            match future::or(said, future::or(heard, waited)).await {
                Either::Left(Some(Say::Revoked)) => return Ok(UNAUTHORIZED),
                Either::Left(Some(Say::Replaced)) => return Ok(REPLACED),
                Either::Left(None) => return Ok(GOING_AWAY),
                Either::Left(Some(say)) => self.say(say).await?,
                Either::Right(Some(text)) => {
                    self.hear(serde_json::from_str(&text?).unwrap_or_default()).await?;
                    future::yield_now().await;
                }
                Either::Right(None) if self.version.is_none() => self.assume_version_0(),
                Either::Right(None) => within(TIME_TO_SEND, self.socket.ping()).await.ok_or(Closed)??,
            }
        }
    }

    fn assume_version_0(&mut self) {
        if self.version.is_none() {
            self.version = Some(0);
            self.line.tell(Heard::Ready(VERSION_0));
        }
    }

    async fn hear(&mut self, frame: Value) -> Result<(), Closed> {
        let Some(kind) = frame["type"].as_str() else { return Ok(()) };
        if kind == "hello" && frame["protocol"].as_u64() != Some(0) {
            return self.greet(&frame["device"]["capabilities"]).await;
        }
        self.assume_version_0();
        let (is_version_1, request) = (self.version == Some(1), frame["request"].as_str().map(str::to_owned));
        match kind {
            "ping" => self.send(json!({"type": "pong"})).await?,
            "query" => {
                let turn = super::turn_of(&frame);
                if let Err(message) = super::ask(&frame, &turn, &self.line).await {
                    let error = json!({"type": "error", "message": message, "turn": turn});
                    // After an error, the Ray-Ban bridge would not listen again.
                    self.send(if is_version_1 { error } else { frames::plain_response(&message) }).await?;
                }
            }
            "new_session" => {
                self.line.tell(Heard::Reset);
                self.send(json!({"type": "session_reset"})).await?;
            }
            "photo" | "photo_error" if self.photos_owed == 0 || is_version_1 && request.is_none() => {}
            "photo" => {
                self.photos_owed -= 1;
                let photo = photo(frame["data"].as_str().unwrap_or_default(), &self.line.hub).await;
                self.line.tell(Heard::Photo { request, photo });
            }
            "photo_error" => {
                self.photos_owed -= 1;
                let why = text::clipped(frame["message"].as_str().unwrap_or("The device took no photo."), 200);
                self.line.tell(Heard::Photo { request, photo: Err(why) });
            }
            "interrupt" if is_version_1 => self.line.tell(Heard::Interrupt { turn: super::turn_of(&frame) }),
            "approval_response" if is_version_1 => self.line.tell(super::button(&frame)),
            "ack" => {
                let ticket =
                    self.unacknowledged.as_mut().zip(frame["id"].as_str()).and_then(|(open, id)| open.remove(id));
                ticket.into_iter().for_each(|ticket| self.line.tell(Heard::Delivered(ticket)));
            }
            _ => {}
        }
        Ok(())
    }

    async fn greet(&mut self, capabilities: &Value) -> Result<(), Closed> {
        self.version = Some(1);
        self.unacknowledged = (capabilities["ack"] == true).then(|| self.unacknowledged.take().unwrap_or_default());
        let server = json!({"plugin": "clairvoyant", "version": env!("CARGO_PKG_VERSION"), "features": FEATURES});
        self.send(
            json!({"type": "hello_ack", "protocol": 1, "user": "owner", "device": self.device.name, "server": server}),
        )
        .await?;
        self.line.tell(Heard::Ready(super::manner(capabilities, true)));
        Ok(())
    }

    async fn say(&mut self, say: Say) -> Result<(), Closed> {
        let Some(frame) = (if self.version == Some(1) { frames::version_1(&say) } else { frames::version_0(&say) })
        else {
            return Ok(());
        };
        self.send(frame).await?;
        self.photos_owed += usize::from(matches!(say, Say::TakePhoto { .. }));
        match (&say, &mut self.unacknowledged) {
            (Say::Push { ticket, id, .. }, Some(open)) if open.len() < MOST_UNACKNOWLEDGED => {
                _ = open.insert(id.clone(), *ticket)
            }
            (Say::Push { .. }, Some(_)) => {}
            _ => self.line.delivered(&say),
        }
        Ok(())
    }

    async fn send(&mut self, frame: Value) -> Result<(), Closed> {
        within(TIME_TO_SEND, self.socket.send(frame.to_string())).await.ok_or(Closed)?
    }
}
