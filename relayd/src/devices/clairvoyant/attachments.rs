//! A picture that goes with a follow-up. It is stored like any photo, and the follow-up ends with its path.

use clv_core::relay::{Delivery, Entry, Event, SessionEvent};
use hyper::StatusCode;
use serde_json::json;

use crate::devices::admit_bearer;
use crate::devices::link::Link;
use crate::net::Caller;
use crate::net::http::{self, Reply, Request};
use crate::services::Services;
use crate::store::devices::App;
use crate::store::photos;

/// `POST /attachment`
pub async fn upload(request: &mut Request, services: &'static Services, caller: &Caller) -> Result<Reply, StatusCode> {
    admit_bearer(request, &[App::Web, App::Client], services, caller).await?;
    let bytes = http::read_body(request, photos::LARGEST).await?;
    Ok(Reply::Http(match services.photos.save(bytes.into()).await {
        Ok(path) => http::json(StatusCode::OK, &json!({"attachment": path.file_name().and_then(|it| it.to_str())})),
        Err(why) => http::json(StatusCode::UNPROCESSABLE_ENTITY, &json!({"error": why})),
    }))
}

/// The follow-up's text with its picture. `None` if there is no such picture, which its sender has then been told.
pub fn attach(link: &Link, session: &str, id: &str, text: String, attachment: Option<String>) -> Option<String> {
    let Some(name) = attachment else { return Some(text) };
    let path = photos::folder(&link.services.context.folders).join(&name);
    if !name.contains('/') && path.is_file() {
        return Some(format!("{}\n\nThis picture goes with it:\n{}", text.trim_end(), path.display()));
    }
    let receipt = Delivery::Failed.because("Its picture is no longer stored. Attach it again.");
    let entry = Entry::Receipt { device: link.device.id.clone(), id: id.into(), receipt };
    link.services.dispatcher.feed(Event::Session(session.into(), SessionEvent::Entry(entry)));
    None
}
