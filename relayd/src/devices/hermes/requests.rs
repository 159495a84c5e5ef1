//! `POST /turn`, `GET /pending` and `POST /approval`, for clients that cannot hold a socket.

use std::time::{Duration, Instant};

use hyper::{StatusCode, header};
use serde_json::{Value, json};

use super::audio::{Playback, Spoken};
use super::{LARGEST_MESSAGE, frames};
use crate::devices::channel::Channel;
use crate::devices::routes::Route;
use crate::devices::{HttpFailure, exchange, without_nulls};
use crate::host::clock::within;
use crate::net::Caller;
use crate::net::http::{self, Progress, Reply, Request, Response};
use crate::services::Services;
use clv_core::conversation::{Abilities, Heard, Say};
use clv_core::present::spoken::Utterance;

const TIME_FOR_TURN: Duration = Duration::from_secs(50);
const USUAL_WAIT: f64 = 25.0;
const LONGEST_WAIT: f64 = 55.0;
const PLAIN_TEXT: &str = "text/plain; charset=utf-8";

/// What a response carries.
#[derive(Default)]
struct Carried {
    said: Vec<Say>,
    /// What has audio, and how long that is.
    played: Option<(Playback, Say, Duration)>,
}

pub async fn serve(route: Route, request: &mut Request, services: &'static Services, caller: &Caller) -> Reply {
    let Some(device) = super::identify(request, services, caller).await else {
        return Reply::Http(http::json(StatusCode::UNAUTHORIZED, &json!({"error": "unauthorized"})));
    };
    let channel = Channel::open(services, &device);
    let served = match route {
        Route::HermesTurn => turn(request, &channel).await,
        Route::HermesPending => pending(request, &channel).await,
        _ => approval(request, &channel).await,
    };
    match served {
        Ok((response, Carried { said, played })) => Reply::then(response, move |progress| match progress {
            Progress::Written => {
                channel.written_last(&said);
                if let Some((playback, say, length)) = &played {
                    playback.report(say, Instant::now() + *length, &channel);
                }
            }
            Progress::Received => channel.all_received(),
        }),
        Err((status, error)) => Reply::Http(http::json(status, &json!({"error": error}))),
    }
}

async fn object(request: &mut Request) -> Result<Value, HttpFailure> {
    let body = http::read_body(request, LARGEST_MESSAGE).await.map_err(|status| (status, status.to_string()))?;
    crate::json::parse(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body))
        .filter(Value::is_object)
        .ok_or((StatusCode::BAD_REQUEST, "the body is not a JSON object".into()))
}

/// As the Shortcuts app does, which can then speak the body as it is.
fn wants_plain_text(request: &Request) -> bool {
    let accepted = request.headers().get(header::ACCEPT).and_then(|it| it.to_str().ok());
    accepted.is_some_and(|accepted| accepted.trim_start().to_ascii_lowercase().starts_with("text/plain"))
}

fn plain_text(status: StatusCode, says: &[Say]) -> Response {
    let texts: Vec<_> = says.iter().filter_map(Say::utterance).map(|utterance| utterance.text.as_str()).collect();
    http::respond(status, PLAIN_TEXT, texts.join("\n\n"))
}

fn as_frames<'a>(says: impl Iterator<Item = &'a Say>) -> Value {
    says.filter_map(frames::version_1).collect()
}

async fn turn(request: &mut Request, channel: &Channel) -> Result<(Response, Carried), HttpFailure> {
    let (arrived, is_plain) = (Instant::now(), wants_plain_text(request));
    let body = object(request).await?;
    if body["text"].as_str().is_none_or(|text| text.trim().is_empty()) && !body["audio"].is_object() {
        return Err((StatusCode::BAD_REQUEST, "give text or audio".into()));
    }
    let (id, capabilities) = (super::turn_of(&body), &body["capabilities"]);
    let playback =
        Playback::wanted(capabilities, &channel.services.voice).filter(|_| !is_plain && body["speak"] != false);
    let abilities = super::abilities(capabilities, false, playback);
    let heard = match super::heard(&body, &id, arrived, channel.services).await {
        Ok(heard) => heard,
        Err(refusal) => {
            channel.tell(Heard::Aside);
            let answer =
                http::json(StatusCode::OK, &json!({"id": id, "status": "done", "text": refusal, "pushes": []}));
            let response = if is_plain { http::respond(StatusCode::OK, PLAIN_TEXT, refusal) } else { answer };
            return Ok((response, Carried::default()));
        }
    };
    let transcript = super::transcript(&heard);
    channel.tell(Heard::Ready(Abilities { takes_pushes: false, ..abilities }));
    channel.tell(heard);

    let mut said = Vec::new();
    within(TIME_FOR_TURN.saturating_sub(arrived.elapsed()), channel.collect_until(&mut said, exchange::is_lead)).await;
    let mut pushes = exchange::compose(channel, Abilities { takes_pushes: !is_plain, ..abilities }, said, usize::MAX);
    let lead = pushes.first().is_some_and(exchange::is_lead).then(|| pushes.remove(0));
    let (status, mut answer) = match &lead {
        Some(Say::Reply { utterance: Utterance { text, .. }, .. }) => {
            (StatusCode::OK, json!({"id": id, "status": "done", "text": text}))
        }
        Some(_) => (StatusCode::OK, json!({"id": id, "status": "needs_answer", "prompts": as_frames(lead.iter())})),
        None => (StatusCode::ACCEPTED, json!({"id": id, "status": "pending"})),
    };
    if is_plain {
        return Ok((plain_text(status, lead.as_slice()), Carried { said: Vec::from_iter(lead), played: None }));
    }
    let mut carried = Carried { said: pushes, played: None };
    (answer["transcript"], answer["pushes"]) = (transcript.into(), as_frames(carried.said.iter()));
    if let (Some(lead), Some(playback)) = (&lead, playback)
        && let Some(Spoken { fields, length }) = playback.speak(lead, channel.services).await
    {
        answer["audio"] = fields;
        carried.played = Some((playback, lead.clone(), length));
    }
    if let Some(lead) = lead.filter(|lead| !playback.is_some_and(|playback| playback.carries(lead))) {
        carried.said.insert(0, lead);
    }
    Ok((http::json(status, &without_nulls(answer)), carried))
}

async fn pending(request: &Request, channel: &Channel) -> Result<(Response, Carried), HttpFailure> {
    let seconds = http::parameter(request, "wait")
        .map_or(Some(USUAL_WAIT), |wait| wait.parse().ok().filter(|it: &f64| !it.is_nan()));
    let seconds = seconds.ok_or((StatusCode::BAD_REQUEST, "wait is not a number".into()))?;
    channel.tell(Heard::Ready(Abilities::BRIEF));
    let mut said = Vec::new();
    let wait = Duration::from_secs_f64(seconds.clamp(0.0, LONGEST_WAIT));
    within(wait, channel.collect_until(&mut said, |say| say.utterance().is_some())).await;
    said.retain(|say| say.utterance().is_some());
    let items = || http::json(StatusCode::OK, &json!({"items": as_frames(said.iter())}));
    let response = if wants_plain_text(request) { plain_text(StatusCode::OK, &said) } else { items() };
    Ok((response, Carried { said, played: None }))
}

async fn approval(request: &mut Request, channel: &Channel) -> Result<(Response, Carried), HttpFailure> {
    let body = object(request).await?;
    channel.tell(Heard::Ready(Abilities { takes_pushes: false, ..Abilities::BRIEF }));
    channel.tell(super::button(&body));
    let result = channel.ready().find(|say| matches!(say, Say::ButtonResult { .. }));
    let frame = result.as_ref().and_then(frames::version_1).ok_or((StatusCode::UNAUTHORIZED, "unauthorized".into()))?;
    Ok((http::json(StatusCode::OK, &frame), Carried::default()))
}
