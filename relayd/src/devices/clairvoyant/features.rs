//! Messages, buzzes and photos: the conversation's part in this protocol. Prompts come from the relay instead.

use hyper::StatusCode;
use smol::future;

use crate::devices::channel::Channel;
use crate::devices::{AdmittedDevice, admit_bearer};
use crate::net::http::{self, Reply, Request};
use crate::net::{Caller, Closed, MessageSocket};
use crate::services::Services;
use crate::store::devices::App;
use crate::store::photos;
use clv_core::conversation::outbox::ItemKind;
use clv_core::conversation::{Abilities, Heard, Say, TIME_FOR_PHOTO_BY_HAND};
use clv_core::present::text;
use clv_core::protocol::{Feature, NotificationOrigin, ServerMessage};

const LONGEST_EXCUSE: usize = 200;

pub struct Features {
    /// `None` for a client that declared no feature.
    channel: Option<Channel>,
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

impl Features {
    pub fn open(services: &'static Services, device: &AdmittedDevice, abilities: Abilities) -> Self {
        let is_of_use =
            abilities.takes_pushes || abilities.has_display || abilities.has_haptics || abilities.has_camera;
        let channel = is_of_use.then(|| Channel::open(services, device));
        if let Some(channel) = &channel {
            channel.tell(Heard::Ready(abilities));
        }
        Self { channel }
    }

    /// `None` once the daemon stops, or the device has fallen too far behind.
    pub async fn next(&self) -> Option<Say> {
        if let Some(channel) = &self.channel { channel.next().await } else { future::pending().await }
    }

    pub fn acknowledge(&mut self, id: &str) {
        if let Some(channel) = &mut self.channel {
            channel.acknowledge(id);
        }
    }

    pub fn refuse_photo(&self, request: String, message: Option<&str>) {
        let why = text::clipped(message.unwrap_or("The user declined."), LONGEST_EXCUSE);
        if let Some(channel) = &self.channel {
            channel.tell(Heard::Photo { request: Some(request), photo: Err(why) });
        }
    }

    /// For the Rokid app, which acknowledges nothing, but answers pings.
    pub async fn written_to(&self, socket: &mut impl MessageSocket, say: &Say) -> Result<(), Closed> {
        let Some(channel) = &self.channel else { return Ok(()) };
        channel.written_to(socket, say).await
    }

    pub fn take_pong(&self, mark: u64) {
        if let Some(channel) = &self.channel {
            channel.take_pong(mark);
        }
    }

    pub fn encode(&mut self, say: &Say) -> Option<ServerMessage> {
        Some(match say {
            Say::Push { ticket, id, kind, utterance } => {
                self.channel.as_mut()?.expect_acknowledgement(id, *ticket);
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
pub async fn photo(request: &mut Request, services: &'static Services, caller: &Caller) -> Result<Reply, StatusCode> {
    let device = admit_bearer(request, &[App::Web, App::Client], services, caller).await?;
    let id = http::parameter(request, "request").ok_or(StatusCode::BAD_REQUEST)?;
    let bytes = http::read_body(request, photos::LARGEST).await?;
    photos::kind(&bytes).ok_or(StatusCode::UNSUPPORTED_MEDIA_TYPE)?;
    let photo = services.photos.save(bytes.into()).await;
    let status = if photo.is_ok() { StatusCode::ACCEPTED } else { StatusCode::INTERNAL_SERVER_ERROR };
    Channel::open(services, &device).tell(Heard::Photo { request: Some(id), photo });
    Ok(Reply::status(status))
}
