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

const TIME_FOR_TURN: Duration = Duration::from_secs(50);
const USUAL_WAIT: f64 = 25.0;
const LONGEST_WAIT: f64 = 55.0;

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
    serde_json::from_slice(&body)
        .ok()
        .filter(Value::is_object)
        .ok_or((StatusCode::BAD_REQUEST, "the body is not a JSON object".into()))
}

fn is_prompt(say: &Say) -> bool {
    matches!(say, Say::Card { .. } | Say::Push { origin: Origin::Approval | Origin::Question, .. })
}

fn as_frames<'a>(says: impl Iterator<Item = &'a Say>) -> Value {
    says.filter_map(frames::version_1).collect()
}

/// Gives the response and all that it carries.
async fn turn(request: &mut Request, line: &Line<impl Hub>) -> Result<(Response, Vec<Say>), Failure> {
    let accepted = request.headers().get(header::ACCEPT).and_then(|it| it.to_str().ok());
    let is_plain = accepted.is_some_and(|accepted| accepted.trim_start().starts_with("text/plain"));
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
    if !is_plain {
        // Only now, so that no push comes between a prompt and the yes that answers it.
        line.tell(Heard::Ready(super::manner(&body["capabilities"], false)));
        said.splice(..0, std::iter::from_fn(|| line.try_next()));
    }
    let reply = said
        .iter()
        .find_map(|say| if let Say::Reply { utterance, .. } = say { Some(utterance.text.clone()) } else { None });
    let reply = refusal.or(reply);
    // A prompt beside a reply could go unread, and must not count as said.
    said.retain(|say| say.utterance().is_some() && (reply.is_none() || !is_prompt(say)));

    let (prompts, pushes) = (
        said.iter().filter(|say| is_prompt(say)),
        said.iter().filter(|say| matches!(say, Say::Push { .. }) && !is_prompt(say)),
    );
    let asked: Vec<_> = prompts.clone().filter_map(Say::utterance).map(|utterance| utterance.text.as_str()).collect();
    let (status, text, mut answer) = match &reply {
        Some(text) => (StatusCode::OK, text.clone(), json!({"id": id, "status": "done", "text": text})),
        None if asked.is_empty() => (StatusCode::ACCEPTED, String::new(), json!({"id": id, "status": "pending"})),
        None => (
            StatusCode::OK,
            asked.join("\n\n"),
            json!({"id": id, "status": "needs_answer", "prompts": as_frames(prompts)}),
        ),
    };
    answer["pushes"] = as_frames(pushes);
    Ok((
        if is_plain { http::respond(status, "text/plain; charset=utf-8", text) } else { http::json(status, &answer) },
        said,
    ))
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
    Ok((http::json(StatusCode::OK, &json!({"items": as_frames(said.iter())})), said))
}

async fn approval(request: &mut Request, line: &Line<impl Hub>) -> Result<(Response, Vec<Say>), Failure> {
    let body = object(request).await?;
    line.tell(Heard::Ready(Manner { takes_pushes: false, ..Manner::BRIEF }));
    line.tell(super::button(&body));
    let result = std::iter::from_fn(|| line.try_next()).find(|say| matches!(say, Say::ButtonResult { .. }));
    let frame = result.as_ref().and_then(frames::version_1).ok_or((StatusCode::UNAUTHORIZED, "unauthorized".into()))?;
    Ok((http::json(StatusCode::OK, &frame), Vec::new()))
}
