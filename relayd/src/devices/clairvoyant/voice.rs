//! `POST /transcribe` and `POST /speak`. Neither decides or sends anything: the client shows the words first.

use std::time::Instant;

use clv_core::relay::Relay;
use hyper::header::{self, HeaderValue};
use hyper::{Method, StatusCode};
use serde::Deserialize;
use serde_json::json;

use crate::devices::routes::Route;
use crate::devices::{HttpFailure, admit_bearer, open_to_all};
use crate::net::Caller;
use crate::net::http::{self, Reply, Request, Response};
use crate::services::Services;
use crate::store::devices::App;
use crate::voice::{Fault, Input, LARGEST_RECORDING, Output, Voice};
use clv_core::present::spoken;
use clv_core::protocol::{VoiceFeature, non_empty};

const MAY_TRANSCRIBE: &[App] = &[App::Web, App::Client, App::G2];
const MAY_SPEAK: &[App] = &[App::Web, App::Client];
/// In characters: about two minutes.
const LONGEST_READING: usize = 2000;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum SpeakRequest {
    Text(String),
    Prompt(String),
}

/// For `ready`.
pub fn features(voice: &Voice) -> Option<Vec<VoiceFeature>> {
    let all = [voice.can_listen().then_some(VoiceFeature::Listen), voice.can_speak().then_some(VoiceFeature::Speak)];
    non_empty(all.into_iter().flatten().collect())
}

/// Open to any origin, as `/ws` is: the token is all that counts, and no browser adds it unasked.
pub async fn serve(route: Route, request: &mut Request, services: &'static Services, caller: &Caller) -> Reply {
    let served = match *request.method() {
        Method::OPTIONS => Ok(http::respond(StatusCode::NO_CONTENT, "text/plain", "")),
        _ => answer(route == Route::Speak, request, services, caller).await,
    };
    let mut response = served.unwrap_or_else(|(status, error)| http::json(status, &json!({"error": error})));
    let allowed = HeaderValue::from_static("authorization, content-type");
    response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_HEADERS, allowed);
    open_to_all(response)
}

async fn answer(
    is_to_speak: bool,
    request: &mut Request,
    services: &'static Services,
    caller: &Caller,
) -> Result<Response, HttpFailure> {
    let apps = if is_to_speak { MAY_SPEAK } else { MAY_TRANSCRIBE };
    let admitted = admit_bearer(request, apps, services, caller).await;
    admitted.map_err(|why| (why.into(), "This device is not paired.".to_owned()))?;
    if is_to_speak { speak(request, services).await } else { transcribe(request, &services.voice).await }
}

async fn transcribe(request: &mut Request, voice: &Voice) -> Result<Response, HttpFailure> {
    let mime = request.headers().get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let kind = Input::of(mime.unwrap_or_default(), None).map_err(failure)?;
    let audio = http::read_body(request, LARGEST_RECORDING).await.map_err(|status| match status {
        StatusCode::PAYLOAD_TOO_LARGE => failure(Fault::TooLong),
        _ => (status, "The recording did not arrive whole.".into()),
    })?;
    let speech = voice.listen(audio.into(), kind, Instant::now()).await.map_err(failure)?;
    Ok(http::json(StatusCode::OK, &json!({"text": speech.map(|speech| speech.text).unwrap_or_default()})))
}

async fn speak(request: &mut Request, services: &'static Services) -> Result<Response, HttpFailure> {
    let body = http::read_body(request, super::LARGEST_MESSAGE).await.map_err(|it| (it, it.to_string()))?;
    let words = match serde_json::from_slice(&body) {
        Ok(SpeakRequest::Text(markdown)) => spoken::reply(&markdown, LONGEST_READING),
        Ok(SpeakRequest::Prompt(id)) => prompt_aloud(&services.dispatcher.relay(), &id)
            .ok_or((StatusCode::NOT_FOUND, "That is no longer open.".into()))?,
        Err(_) => return Err((StatusCode::BAD_REQUEST, "Give either text or prompt.".into())),
    };
    if words.is_empty() {
        return Err((StatusCode::BAD_REQUEST, "There is nothing to read.".into()));
    }
    let clip = services.voice.speak(&words, Output::Mp3).await.map_err(failure)?;
    Ok(http::respond(StatusCode::OK, Output::Mp3.mime(), clip.bytes))
}

fn failure(fault: Fault) -> HttpFailure {
    let status = match fault {
        Fault::NotSetUp => StatusCode::NOT_IMPLEMENTED,
        Fault::TooLong => StatusCode::PAYLOAD_TOO_LARGE,
        Fault::Unreadable => StatusCode::UNSUPPORTED_MEDIA_TYPE,
        Fault::Failed(_) => StatusCode::INTERNAL_SERVER_ERROR,
    };
    (status, fault.to_string())
}

/// An open prompt, as a voice reads it to someone who also has it on a screen.
fn prompt_aloud(relay: &Relay, id: &str) -> Option<String> {
    let (prompt, _) = relay.prompts().find(|(prompt, _)| *prompt.id == *id)?;
    Some(spoken::beside_screen(prompt.request(Some(&prompt.asked_by(&relay.sessions())))))
}
