//! Messages, buzzes and photos: the conversation's part in this protocol. Prompts come from the relay instead.

use std::collections::HashMap;

use hyper::StatusCode;
use smol::future;

use crate::devices::channel::Channel;
use crate::devices::{Hub, Identity, admit};
use crate::net::http::{self, Reply, Request};
use crate::net::{Caller, Closed, MessageSocket};
use crate::store::devices::App;
use crate::store::photos;
use clv_core::conversation::outbox::ItemKind;
use clv_core::conversation::{Abilities, Heard, Say, TIME_FOR_PHOTO_BY_HAND, Ticket};
use clv_core::present::text;
use clv_core::protocol::{Feature, NotificationOrigin, ServerMessage};

const MOST_UNACKNOWLEDGED: usize = 256;
const LONGEST_EXCUSE: usize = 200;

pub struct Features<H: Hub> {
    /// `None` for a client that declared no feature.
    line: Option<Channel<H>>,
    unacknowledged: HashMap<String, Ticket>,
}

/// What a client can do, by the `features` of its `hello`.
pub fn abilities(features: &[Feature]) -> Abilities {
    Abilities {
        medium: None,
        is_lasting: true,
        takes_pushes: features.contains(&Feature::Notifications),
        has_display: features.contains(&Feature::Display),
        has_haptics: features.contains(&Feature::Haptics),
        has_camera: features.contains(&Feature::Camera),
        ..Abilities::BRIEF
    }
}

impl<H: Hub> Features<H> {
    pub fn open(hub: H, device: &Identity, abilities: Abilities) -> Self {
        let is_of_use =
            abilities.takes_pushes || abilities.has_display || abilities.has_haptics || abilities.has_camera;
        let line = is_of_use.then(|| Channel::open(hub, device)).inspect(|line| line.tell(Heard::Ready(abilities)));
        Self { line, unacknowledged: HashMap::new() }
    }

    /// `None` once the daemon stops, or the device has fallen too far behind.
    pub async fn next(&self) -> Option<Say> {
        if let Some(line) = &self.line { line.next().await } else { future::pending().await }
    }

    pub fn acknowledge(&mut self, id: &str) {
        let ticket = self.unacknowledged.remove(id);
        self.line.iter().zip(ticket).for_each(|(line, ticket)| line.tell(Heard::Delivered(ticket)));
    }

    pub fn refuse_photo(&self, request: String, message: Option<&str>) {
        let why = text::clipped(message.unwrap_or("The user declined."), LONGEST_EXCUSE);
        if let Some(line) = &self.line {
            line.tell(Heard::Photo { request: Some(request), photo: Err(why) });
        }
    }

    /// For the stock app, which acknowledges nothing, but answers pings.
    pub async fn written_to(&self, socket: &mut impl MessageSocket, say: &Say) -> Result<(), Closed> {
        let Some(line) = &self.line else { return Ok(()) };
        line.written_to(socket, say).await
    }

    pub fn take_pong(&self, mark: u64) {
        self.line.iter().for_each(|line| line.take_pong(mark));
    }

    pub fn encode(&mut self, say: &Say) -> Option<ServerMessage> {
        Some(match say {
            Say::Push { ticket, id, kind, utterance } => {
                // Tickets only grow, and the outbox holds far fewer, so the oldest is for an item that has gone.
                if self.unacknowledged.len() == MOST_UNACKNOWLEDGED {
                    let oldest = self.unacknowledged.values().min().copied();
                    self.unacknowledged.retain(|_, ticket| Some(*ticket) != oldest);
                }
                self.unacknowledged.insert(id.clone(), *ticket);
                let origin = if *kind == ItemKind::Reminder {
                    NotificationOrigin::Reminder
                } else {
                    NotificationOrigin::Message
                };
                ServerMessage::Notification { id: id.clone(), origin, text: utterance.text.clone() }
            }
            Say::Show { text, seconds } => ServerMessage::Display { text: text.clone(), seconds: *seconds },
            Say::Buzz { pattern } => ServerMessage::Haptic { pattern: pattern.clone() },
            Say::TakePhoto { request, .. } => {
                ServerMessage::CapturePhoto { request: request.clone(), seconds: TIME_FOR_PHOTO_BY_HAND.as_secs() }
            }
            _ => return None,
        })
    }
}

/// `POST /photo?request=ID`. It needs no open stream, which a phone may drop while its camera is in front.
pub async fn photo(request: &mut Request, hub: impl Hub, caller: &Caller) -> Result<Reply, StatusCode> {
    let token = http::bearer(request).ok_or(StatusCode::UNAUTHORIZED)?;
    let device = admit(token, &[App::Web, App::Client], &hub, caller).await.ok_or(StatusCode::UNAUTHORIZED)?;
    let id = http::parameter(request, "request").ok_or(StatusCode::BAD_REQUEST)?;
    let bytes = http::read_body(request, photos::LARGEST).await?;
    photos::kind(&bytes).ok_or(StatusCode::UNSUPPORTED_MEDIA_TYPE)?;
    let photo = hub.save_photo(bytes.into()).await;
    let status = if photo.is_ok() { StatusCode::ACCEPTED } else { StatusCode::INTERNAL_SERVER_ERROR };
    Channel::open(hub, &device).tell(Heard::Photo { request: Some(id), photo });
    Ok(Reply::status(status))
}
