//! `GET /voice`

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use futures_util::future::LocalBoxFuture;
use futures_util::stream::{FuturesOrdered, StreamExt};
use serde_json::{Value, json};
use smol::{Timer, future};

use super::audio::{Playback, Spoken};
use super::turns::Turns;
use super::{LARGEST_MESSAGE, frames};
use crate::devices::channel::Channel;
use crate::devices::{AdmittedDevice, photo};
use crate::net::http::{Reply, Request};
use crate::net::websocket::{GOING_AWAY, REPLACED, UNAUTHORIZED, WebSocket};
use crate::net::{Caller, Closed, Goodbye, Incoming, MessageSocket};
use crate::services::Services;
use clv_core::conversation::{Abilities, Heard, Say};
use clv_core::present::spoken::{Medium, SpokenBy};
use clv_core::present::text;

/// A client of version 0 never says hello.
const TIME_FOR_HELLO: Duration = Duration::from_secs(2);
/// Proxies and phones drop a socket that stays silent.
const PING_INTERVAL: Duration = Duration::from_secs(30);
/// More than the outbox holds. Past this many, a text goes without its audio.
const MOST_UNSPOKEN: usize = 64;
const FEATURES: [&str; 4] = ["approval_buttons", "ack", "display", "haptic"];

/// The Ray-Ban bridge cuts its lens here, and in its silent mode speaks nothing.
const LENS_CHARS: usize = 300;

pub const VERSION_0: Abilities = Abilities {
    medium: Some(Medium { voice: Some(SpokenBy::Device), ..Medium::screen(LENS_CHARS) }),
    is_lasting: true,
    // The device's pushes are held meanwhile, which the protocol allows for 120 s.
    patience: Some(Duration::from_secs(115)),
    confuses_pushes: true,
    interrupts_itself: true,
    has_camera: true,
    ..Abilities::BRIEF
};

pub async fn accept(request: &Request, services: &'static Services, caller: &Caller) -> Reply {
    let Some(device) = super::identify(request, services, caller).await else {
        return Reply::unauthorized_websocket();
    };
    Reply::websocket(LARGEST_MESSAGE, async move |socket| {
        let channel = Channel::open(services, &device);
        let mut client = HermesSocket {
            socket,
            channel,
            device,
            version: None,
            acknowledges: false,
            photos_owed: 0,
            turns: Turns::default(),
            audio: Audio::default(),
        };
        let ending = client.talk().await;
        drop((client.channel, client.audio));
        if let Ok(goodbye) = ending {
            client.socket.part(goodbye).await;
        }
    })
}

struct HermesSocket {
    socket: WebSocket,
    channel: Channel,
    device: AdmittedDevice,
    version: Option<u8>,
    acknowledges: bool,
    photos_owed: usize,
    turns: Turns,
    audio: Audio,
}

/// Voice takes seconds, so it runs beside the socket.
#[derive(Default)]
struct Audio {
    playback: Option<Playback>,
    /// The turns whose reply is not to be spoken.
    muted: VecDeque<String>,
    /// When the client will have played all that it was sent.
    played_by: Option<Instant>,
    /// At most one.
    recognising: FuturesOrdered<LocalBoxFuture<'static, HermesEvent>>,
    synthesising: FuturesOrdered<LocalBoxFuture<'static, HermesEvent>>,
}

enum HermesEvent {
    Said(Option<Say>),
    Heard(Result<Incoming, Closed>),
    Recognised(String, Result<Heard, String>),
    Synthesised(Say, Option<Spoken>),
    Silence,
}

async fn next(jobs: &mut FuturesOrdered<LocalBoxFuture<'static, HermesEvent>>) -> HermesEvent {
    if let Some(done) = jobs.next().await { done } else { future::pending().await }
}

impl HermesSocket {
    async fn talk(&mut self) -> Result<Goodbye, Closed> {
        self.socket.send_json(&json!({"type": "welcome", "protocol_max": 1})).await?;
        let mut silence = Timer::after(TIME_FOR_HELLO);
        loop {
            let said = async { HermesEvent::Said(self.channel.next().await) };
            let voiced = future::or(next(&mut self.audio.recognising), next(&mut self.audio.synthesising));
            let heard = async { HermesEvent::Heard(self.socket.next().await) };
            let waited = async {
                (&mut silence).await;
                silence = Timer::after(PING_INTERVAL);
                HermesEvent::Silence
            };
            match future::or(future::or(said, voiced), future::or(heard, waited)).await {
                HermesEvent::Said(Some(Say::Revoked)) => return Ok(UNAUTHORIZED),
                HermesEvent::Said(Some(Say::Replaced)) => return Ok(REPLACED),
                HermesEvent::Said(None) => return Ok(GOING_AWAY),
                HermesEvent::Said(Some(say)) => self.say(say).await?,
                HermesEvent::Heard(incoming) => {
                    match incoming? {
                        Incoming::Text(text) => {
                            self.hear(crate::json::parse(text.as_bytes()).unwrap_or_default()).await?
                        }
                        Incoming::Pong(mark) => self.channel.take_pong(mark),
                        Incoming::Binary(_) => {}
                    }
                    future::yield_now().await;
                }
                HermesEvent::Recognised(turn, heard) => self.ask(&turn, heard).await?,
                HermesEvent::Synthesised(say, spoken) => self.play(&say, spoken).await?,
                HermesEvent::Silence if self.version.is_none() => self.assume_version_0(),
                HermesEvent::Silence => self.socket.keep_alive().await?,
            }
        }
    }

    fn assume_version_0(&mut self) {
        if self.version.is_none() {
            self.version = Some(0);
            self.channel.tell(Heard::Ready(VERSION_0));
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
            "ping" => self.socket.send_json(&json!({"type": "pong"})).await?,
            "query" => self.take_query(frame).await?,
            "new_session" => {
                self.channel.tell(Heard::Reset);
                self.socket.send_json(&json!({"type": "session_reset"})).await?;
            }
            "photo" | "photo_error" if self.photos_owed == 0 || is_version_1 && request.is_none() => {}
            "photo" => {
                self.photos_owed -= 1;
                let photo = photo(frame["data"].as_str().unwrap_or_default(), self.channel.services).await;
                self.channel.tell(Heard::Photo { request, photo });
            }
            "photo_error" => {
                self.photos_owed -= 1;
                let why = text::clipped(frame["message"].as_str().unwrap_or("The device took no photo."), 200);
                self.channel.tell(Heard::Photo { request, photo: Err(why) });
            }
            "interrupt" if is_version_1 => self.channel.tell(Heard::Interrupt { turn: super::turn_of(&frame) }),
            "approval_response" if is_version_1 => self.channel.tell(super::button(&frame)),
            "ack" => self.channel.acknowledge(frame["id"].as_str().unwrap_or_default()),
            _ => {}
        }
        Ok(())
    }

    async fn take_query(&mut self, query: Value) -> Result<(), Closed> {
        let (turn, arrived, services) = (super::turn_of(&query), Instant::now(), self.channel.services);
        // This query would overtake the recording, which may be a "no".
        if !self.audio.recognising.is_empty() {
            return self.refuse(&turn, "I am still listening to your last recording.").await;
        }
        if query["speak"] == false && self.audio.playback.is_some() {
            self.audio.muted.truncate(MOST_UNSPOKEN);
            self.audio.muted.push_front(turn.clone());
        }
        if !super::is_recorded(&query) {
            return self.ask(&turn, super::heard(&query, &turn, arrived, services).await).await;
        }
        self.audio.recognising.push_back(Box::pin(async move {
            let heard = super::heard(&query, &turn, arrived, services).await;
            HermesEvent::Recognised(turn, heard)
        }));
        Ok(())
    }

    async fn ask(&mut self, turn: &str, heard: Result<Heard, String>) -> Result<(), Closed> {
        let heard = match heard {
            Ok(heard) => heard,
            Err(message) => return self.refuse(turn, &message).await,
        };
        let transcript = super::transcript(&heard);
        self.turns.open(turn);
        self.channel.tell(heard);
        let Some(text) = transcript else { return Ok(()) };
        self.socket.send_json(&json!({"type": "transcript", "turn": turn, "text": text})).await
    }

    async fn refuse(&mut self, turn: &str, message: &str) -> Result<(), Closed> {
        self.channel.tell(Heard::Aside);
        // After an error, the Ray-Ban bridge would not listen again.
        if self.version != Some(1) {
            return self.socket.send_json(&frames::plain_response(message)).await;
        }
        self.audio.muted.retain(|muted| muted != turn);
        self.socket.send_json(&json!({"type": "error", "message": message, "turn": turn})).await
    }

    async fn greet(&mut self, capabilities: &Value) -> Result<(), Closed> {
        self.version = Some(1);
        self.acknowledges = capabilities["ack"] == true;
        let voice = &self.channel.services.voice;
        self.audio.playback = Playback::wanted(capabilities, voice);
        let audio = [voice.can_listen().then_some("audio_in"), voice.can_speak().then_some("audio_out")];
        let features: Vec<_> = audio.into_iter().flatten().chain(FEATURES).collect();
        let server = json!({"plugin": "clairvoyant", "version": env!("CARGO_PKG_VERSION"), "features": features});
        self.socket.send_json(&json!({"type": "hello_ack", "protocol": 1, "user": "owner", "device": self.device.name, "server": server}),
        )
        .await?;
        self.channel.tell(Heard::Ready(super::abilities(capabilities, true, self.audio.playback)));
        Ok(())
    }

    async fn say(&mut self, say: Say) -> Result<(), Closed> {
        let Some(frame) = (if self.version == Some(1) { frames::version_1(&say) } else { frames::version_0(&say) })
        else {
            return Ok(());
        };
        self.socket.send_json(&frame).await?;
        if let Some(copy) = self.turns.push_if_dropped(&say).filter(|_| self.version == Some(1)) {
            self.socket.send_json(&copy).await?;
        }
        self.photos_owed += usize::from(matches!(say, Say::TakePhoto { .. }));
        let playback = self.playback_of(&say);
        match &say {
            _ if playback.is_some_and(|playback| playback.carries(&say)) => {}
            Say::Push { ticket, id, .. } if self.acknowledges => self.channel.expect_acknowledgement(id, *ticket),
            _ => self.channel.written_to(&mut self.socket, &say).await?,
        }
        if let Some(playback) = playback.filter(|_| self.audio.synthesising.len() < MOST_UNSPOKEN) {
            let services = self.channel.services;
            self.audio.synthesising.push_back(Box::pin(async move {
                let spoken = playback.speak(&say, services).await;
                HermesEvent::Synthesised(say, spoken)
            }));
        }
        Ok(())
    }

    fn playback_of(&mut self, say: &Say) -> Option<Playback> {
        if let Say::Reply { turn, .. } = say
            && let Some(position) = self.audio.muted.iter().position(|muted| muted == turn)
        {
            self.audio.muted.remove(position);
            return None;
        }
        say.utterance().and(self.audio.playback)
    }

    async fn play(&mut self, say: &Say, spoken: Option<Spoken>) -> Result<(), Closed> {
        let Some(Spoken { mut fields, length }) = spoken.filter(|_| self.channel.is_current(say)) else {
            return Ok(());
        };
        (fields["type"], fields["ref"]) = ("audio".into(), frames::reference(say).into());
        self.socket.send_json(&fields).await?;
        let ends = self.audio.played_by.unwrap_or_else(Instant::now).max(Instant::now()) + length;
        self.audio.played_by = Some(ends);
        if let Some(playback) = self.audio.playback {
            playback.report(say, ends, &self.channel);
        }
        Ok(())
    }
}
