//! `POST /turn`, `GET /pending` and `POST /approval`, for clients that cannot hold a socket.

use std::time::Duration;

use hyper::{StatusCode, header};
use serde_json::{Value, json};

use super::{LARGEST_MESSAGE, frames};
use crate::conversation::outbox::Origin;
use crate::conversation::{Heard, Manner, Say};
use crate::devices::Hub;
use crate::devices::line::Line;
use crate::net::http::{self, Reply, Request, Response};
use crate::net::{Caller, within};
use crate::present::spoken::Utterance;

const TIME_FOR_TURN: Duration = Duration::from_secs(50);
const USUAL_WAIT: f64 = 25.0;
const LONGEST_WAIT: f64 = 55.0;
const PLAIN_TEXT: &str = "text/plain; charset=utf-8";

type Failure = (StatusCode, String);

pub async fn serve(request: &mut Request, hub: impl Hub, caller: &Caller) -> Reply {
    let Some(device) = super::identify(request, &hub, caller).await else {
        return Reply::Http(http::json(StatusCode::UNAUTHORIZED, &json!({"error": "unauthorized"})));
    };
    let line = Line::open(hub, &device);
    let served = match request.uri().path() {
        "/turn" => turn(request, &line).await,
        "/pending" => pending(request, &line).await,
        _ => approval(request, &line).await,
    };
    match served {
        Ok((response, said)) => Reply::then(response, move || said.iter().for_each(|say| line.delivered(say))),
        Err((status, error)) => Reply::Http(http::json(status, &json!({"error": error}))),
    }
}

async fn object(request: &mut Request) -> Result<Value, Failure> {
    let body = http::read_body(request, LARGEST_MESSAGE).await.map_err(|status| (status, status.to_string()))?;
    serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body))
        .ok()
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

fn is_prompt(say: &Say) -> bool {
    matches!(say, Say::Card { .. } | Say::Push { origin: Origin::Approval | Origin::Question, .. })
}

fn as_frames<'a>(says: impl Iterator<Item = &'a Say>) -> Value {
    says.filter_map(frames::version_1).collect()
}

/// Gives the response and all that it carries.
async fn turn(request: &mut Request, line: &Line<impl Hub>) -> Result<(Response, Vec<Say>), Failure> {
    let body = object(request).await?;
    if body["text"].as_str().is_none_or(|text| text.trim().is_empty()) && !body["audio"].is_object() {
        return Err((StatusCode::BAD_REQUEST, "give text or audio".into()));
    }
    let id = super::turn_of(&body);
    line.tell(Heard::Ready(Manner { takes_pushes: false, ..super::manner(&body["capabilities"], false) }));
    let refusal = super::ask(&body, &id, line).await.err();

    let mut said = Vec::new();
    if refusal.is_none() {
        within(TIME_FOR_TURN, line.collect_until(&mut said, |say| matches!(say, Say::Reply { .. }) || is_prompt(say)))
            .await;
    }
    // One thing is put to the wearer: a prompt beside a reply could go unread, and must not count as said.
    let position = said.iter().position(|say| matches!(say, Say::Reply { .. }));
    let position = position.or_else(|| said.iter().rposition(is_prompt));
    let mut said = Vec::from_iter(position.map(|position| said.swap_remove(position)));
    let (status, mut answer) = match (&refusal, said.first()) {
        (Some(text), _) | (None, Some(Say::Reply { utterance: Utterance { text, .. }, .. })) => {
            (StatusCode::OK, json!({"id": id, "status": "done", "text": text}))
        }
        (None, Some(_)) => {
            (StatusCode::OK, json!({"id": id, "status": "needs_answer", "prompts": as_frames(said.iter())}))
        }
        (None, None) => (StatusCode::ACCEPTED, json!({"id": id, "status": "pending"})),
    };
    if wants_plain_text(request) {
        return Ok((
            refusal.map_or_else(|| plain_text(status, &said), |it| http::respond(status, PLAIN_TEXT, it)),
            said,
        ));
    }
    // No push may come between a prompt and the yes that answers it.
    let mut pushes = Vec::new();
    if !said.iter().any(|say| say.utterance().is_some_and(|it| it.is_prompt)) {
        line.tell(Heard::Ready(super::manner(&body["capabilities"], false)));
        pushes.extend(
            std::iter::from_fn(|| line.try_next()).filter(|say| matches!(say, Say::Push { .. }) && !is_prompt(say)),
        );
    }
    answer["pushes"] = as_frames(pushes.iter());
    said.append(&mut pushes);
    Ok((http::json(status, &answer), said))
}

async fn pending(request: &Request, line: &Line<impl Hub>) -> Result<(Response, Vec<Say>), Failure> {
    let seconds = http::parameter(request, "wait")
        .map_or(Some(USUAL_WAIT), |wait| wait.parse().ok().filter(|it: &f64| !it.is_nan()));
    let seconds = seconds.ok_or((StatusCode::BAD_REQUEST, "wait is not a number".into()))?;
    line.tell(Heard::Ready(Manner::BRIEF));
    let mut said = Vec::new();
    within(
        Duration::from_secs_f64(seconds.clamp(0.0, LONGEST_WAIT)),
        line.collect_until(&mut said, |say| say.utterance().is_some()),
    )
    .await;
    said.retain(|say| say.utterance().is_some());
    let items = || http::json(StatusCode::OK, &json!({"items": as_frames(said.iter())}));
    Ok((if wants_plain_text(request) { plain_text(StatusCode::OK, &said) } else { items() }, said))
}

async fn approval(request: &mut Request, line: &Line<impl Hub>) -> Result<(Response, Vec<Say>), Failure> {
    let body = object(request).await?;
    line.tell(Heard::Ready(Manner { takes_pushes: false, ..Manner::BRIEF }));
    line.tell(super::button(&body));
    let result = std::iter::from_fn(|| line.try_next()).find(|say| matches!(say, Say::ButtonResult { .. }));
    let frame = result.as_ref().and_then(frames::version_1).ok_or((StatusCode::UNAUTHORIZED, "unauthorized".into()))?;
    Ok((http::json(StatusCode::OK, &frame), Vec::new()))
}
