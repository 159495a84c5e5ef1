//! Messages, buzzes and photos: the conversation's part in this protocol. Prompts come from the relay instead.

use hyper::StatusCode;

use crate::devices::channel::Channel;
use crate::devices::{AdmittedDevice, admit_bearer};
use crate::net::Caller;
use crate::net::http::{self, Reply, Request};
use crate::services::Services;
use crate::store::devices::App;
use crate::store::photos;
use clv_core::conversation::outbox::ItemKind;
use clv_core::conversation::{Abilities, Heard, Say, TIME_FOR_PHOTO_BY_HAND};
use clv_core::present::text;
use clv_core::protocol::{Feature, NotificationOrigin, ServerMessage};

const LONGEST_EXCUSE: usize = 200;

/// For the `features` of a client's `hello`. `None` if it has none.
pub fn open_channel(services: &'static Services, device: &AdmittedDevice, features: &[Feature]) -> Option<Channel> {
    if features.is_empty() {
        return None;
    }
    let channel = Channel::open(services, device);
    channel.tell(Heard::Ready(Abilities {
        medium: None,
        is_lasting: true,
        takes_pushes: features.contains(&Feature::Notifications),
        has_display: features.contains(&Feature::Display),
        has_haptics: features.contains(&Feature::Haptics),
        has_camera: features.contains(&Feature::Camera),
        ..Abilities::BRIEF
    }));
    Some(channel)
}

pub fn refuse_photo(channel: &Channel, request: String, message: Option<&str>) {
    let why = text::clipped(message.unwrap_or("The user declined."), LONGEST_EXCUSE);
    channel.tell(Heard::Photo { request: Some(request), photo: Err(why) });
}

pub fn encode(channel: &mut Channel, say: Say) -> Option<ServerMessage> {
    Some(match say {
        Say::Push { ticket, id, kind, utterance } => {
            channel.expect_acknowledgement(&id, ticket);
            let origin =
                if kind == ItemKind::Reminder { NotificationOrigin::Reminder } else { NotificationOrigin::Message };
            ServerMessage::Notification { id, origin, text: utterance.text }
        }
        Say::Show { text, seconds } => ServerMessage::Display { text, seconds },
        Say::Buzz { pattern } => ServerMessage::Haptic { pattern },
        Say::TakePhoto { request, .. } => {
            ServerMessage::CapturePhoto { request, seconds: TIME_FOR_PHOTO_BY_HAND.as_secs() }
        }
        _ => return None,
    })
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
