//! `GET /xiaozhi`. A box either listens or speaks; [`Speakerbox::step`] keeps reading it through both.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use smol::{Timer, future};

use super::LARGEST_MESSAGE;
use super::framing::Framing;
use super::microphone::Microphone;
use crate::agents;
use crate::devices::admit;
use crate::devices::channel::Channel;
use crate::host::clock::within;
use crate::host::random::random_token;
use crate::net::http::{self, Reply, Request};
use crate::net::websocket::{GOING_AWAY, NORMAL, REPLACED, UNAUTHORIZED, WebSocket};
use crate::net::{Caller, Closed, Goodbye, Incoming, MessageSocket};
use crate::services::Services;
use crate::store::devices::App;
use crate::voice::{Fault, opus};
use clv_core::conversation::{Abilities, Heard, Say};
use clv_core::present::spoken::Medium;

const BAD_HELLO: Goodbye = (4400, "bad hello");
const TOO_MUCH: Goodbye = (1009, "");
const TIME_FOR_HELLO: Duration = Duration::from_secs(10);
/// A box that has dialled, or stopped us, in order to be spoken to says so at once.
const TIME_TO_BEGIN: Duration = Duration::from_millis(500);
/// The firmware gives up on a channel after 120 s, and a prompt can be answered for 60.
const LONGEST_IDLE: Duration = Duration::from_secs(70);
const MOST_QUEUED: usize = 256;

pub const ABILITIES: Abilities = Abilities {
    medium: Some(Medium::OUR_VOICE),
    is_lasting: true,
    // A box cannot listen while it waits for a reply.
    patience: Some(Duration::from_secs(60)),
    has_display: true,
    has_open_microphone: true,
    ..Abilities::BRIEF
};

pub(super) struct Speakerbox {
    pub socket: WebSocket,
    pub channel: Channel,
    pub framing: Framing,
    pub microphone: Microphone,
    /// Between `tts start` and `tts stop`, which is when it plays what we send.
    pub is_speaking: bool,
    /// A query of its has had no reply yet.
    pub is_waiting: bool,
    pub queue: VecDeque<Say>,
    pub last_activity: Instant,
    was_stopped: bool,
    session_id: String,
}

/// Why the talk ends. `None` if the box has gone.
pub(super) struct End(Option<Goodbye>);

impl From<Closed> for End {
    fn from(_: Closed) -> Self {
        Self(None)
    }
}

enum SpeakerboxEvent<T> {
    Heard(Result<Incoming, Closed>),
    Said(Option<Say>),
    Done(T),
    Idle,
}

pub async fn accept(request: &Request, services: &'static Services, caller: &Caller) -> Reply {
    let Ok(device) = admit(http::bearer(request).unwrap_or_default(), &[App::Xiaozhi], services, caller).await else {
        return Reply::unauthorized_websocket();
    };
    let version = request.headers().get("protocol-version").and_then(|it| it.to_str().ok()?.parse().ok());
    Reply::websocket(LARGEST_MESSAGE, async move |mut socket| {
        let hello = within(TIME_FOR_HELLO, socket.text()).await.and_then(|it| serde_json::from_str(&it.ok()?).ok());
        let Some(hello) = hello.filter(is_hello) else { return socket.part(BAD_HELLO).await };
        let mut speakerbox = Speakerbox {
            socket,
            channel: Channel::open(services, &device),
            framing: Framing::of(version.or(hello["version"].as_u64()).unwrap_or(1)),
            microphone: Microphone::default(),
            is_speaking: false,
            is_waiting: false,
            queue: VecDeque::new(),
            last_activity: Instant::now(),
            was_stopped: false,
            session_id: random_token(),
        };
        let Err(End(goodbye)) = speakerbox.talk().await;
        drop(speakerbox.channel);
        if let Some(goodbye) = goodbye {
            speakerbox.socket.part(goodbye).await;
        }
    })
}

fn is_hello(frame: &Value) -> bool {
    frame["type"] == "hello" && frame["audio_params"]["format"].as_str().is_none_or(|format| format == "opus")
}

impl Speakerbox {
    async fn talk(&mut self) -> Result<Infallible, End> {
        let milliseconds = opus::PACKET_LENGTH.as_millis() as u64;
        let audio = json!({"format": "opus", "sample_rate": opus::RATE, "channels": 1, "frame_duration": milliseconds});
        self.send(json!({"type": "hello", "transport": "websocket", "audio_params": audio})).await?;
        if !(self.channel.services.voice.can_listen() && self.channel.services.voice.can_speak()) {
            return Err(self.give_up(&Fault::NotSetUp).await);
        }
        self.let_it_begin().await?;
        self.channel.tell(Heard::Ready(ABILITIES));
        loop {
            if std::mem::take(&mut self.was_stopped) {
                self.let_it_begin().await?;
            }
            while let Some(say) = self.channel.try_next() {
                self.take_in(say).await?;
            }
            if self.is_speaking && self.queue.is_empty() && !self.is_waiting {
                self.stop_speaking().await?;
            }
            let is_silent = self.queue.is_empty() && !self.is_speaking;
            if let Some(capture) = self.microphone.waiting.take_if(|capture| capture.is_held || is_silent) {
                self.listen(capture).await?;
            } else if let Some(say) = self.queue.pop_front() {
                self.play(say).await?;
            } else {
                self.step(future::pending::<()>()).await?;
            }
        }
    }

    pub async fn give_up(&mut self, fault: &Fault) -> End {
        self.complain(fault).await.err().unwrap_or(End(Some(NORMAL)))
    }

    /// Speaking sooner would end a recording that we have yet to hear of.
    async fn let_it_begin(&mut self) -> Result<(), End> {
        let begun_by = Instant::now() + TIME_TO_BEGIN;
        while !self.microphone.is_on() && self.step(Timer::at(begun_by)).await?.is_none() {}
        Ok(())
    }

    /// Deals with one thing from the box or the conversation, or else gives the outcome of `work`.
    pub async fn step<T>(&mut self, work: impl Future<Output = T>) -> Result<Option<T>, End> {
        let said = async { SpeakerboxEvent::Said(self.channel.next().await) };
        let done = async { SpeakerboxEvent::Done(work.await) };
        let heard = async { SpeakerboxEvent::Heard(self.socket.next().await) };
        let idle = async {
            Timer::at(self.last_activity + LONGEST_IDLE).await;
            SpeakerboxEvent::Idle
        };
        match future::or(future::or(said, done), future::or(idle, heard)).await {
            SpeakerboxEvent::Done(outcome) => return Ok(Some(outcome)),
            SpeakerboxEvent::Said(say) => self.take_in(say.ok_or(End(Some(GOING_AWAY)))?).await?,
            SpeakerboxEvent::Heard(frame) => self.hear(frame?).await?,
            // Nothing but closing the socket turns a box's microphone off.
            SpeakerboxEvent::Idle if self.microphone.is_on() && !self.is_speaking => return Err(End(Some(NORMAL))),
            SpeakerboxEvent::Idle => self.send(json!({"type": "llm", "emotion": "neutral"})).await?,
        }
        future::yield_now().await;
        Ok(None)
    }

    async fn take_in(&mut self, say: Say) -> Result<(), End> {
        match say {
            Say::Revoked => return Err(End(Some(UNAUTHORIZED))),
            Say::Replaced => return Err(End(Some(REPLACED))),
            _ if self.queue.len() == MOST_QUEUED => return Err(End(Some(GOING_AWAY))),
            Say::Reply { .. } | Say::Push { .. } => {
                // A prompt has to be answered before any reply can come.
                self.is_waiting &= !matches!(say, Say::Reply { .. }) && !say.is_prompt();
                self.queue.push_back(say);
            }
            Say::Idle => self.is_waiting = false,
            Say::Show { text, .. } => self.alert(agents::names().unspecified(), &text, "neutral").await?,
            _ => {}
        }
        Ok(())
    }

    async fn hear(&mut self, frame: Incoming) -> Result<(), End> {
        let frame: Value = match frame {
            Incoming::Text(text) => serde_json::from_str(&text).unwrap_or_default(),
            Incoming::Pong(mark) => {
                self.channel.take_pong(mark);
                return Ok(());
            }
            Incoming::Binary(frame) => {
                let is_taken = self.framing.unwrap(&frame).is_none_or(|packet| self.microphone.add(packet));
                return if is_taken { Ok(()) } else { Err(End(Some(TOO_MUCH))) };
            }
        };
        match (frame["type"].as_str(), frame["state"].as_str()) {
            (Some("listen"), Some("start")) => {
                self.last_activity = Instant::now();
                self.microphone.start(frame["mode"].as_str().unwrap_or_default());
                if self.microphone.is_held() {
                    self.stop_speaking().await?;
                }
            }
            (Some("listen"), Some("stop")) => self.microphone.stop(),
            (Some("abort"), _) => {
                self.was_stopped = true;
                self.stop_speaking().await?;
            }
            _ => {}
        }
        Ok(())
    }

    pub async fn alert(&mut self, status: &str, message: &str, emotion: &str) -> Result<(), Closed> {
        self.send(json!({"type": "alert", "status": status, "message": message, "emotion": emotion})).await
    }

    pub async fn send(&mut self, mut frame: Value) -> Result<(), Closed> {
        self.last_activity = Instant::now();
        frame["session_id"] = self.session_id.as_str().into();
        self.socket.send_json(&frame).await
    }
}
