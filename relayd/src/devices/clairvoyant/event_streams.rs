//! Protocol 2 over server-sent events. A stream opens by one POST, or for `EventSource` by a GET and a POST.

use std::rc::Rc;

use clv_core::protocol::{ClientMessage, Hello, ServerMessage, to_json};
use hyper::StatusCode;

use super::{LARGEST_HELLO, LARGEST_MESSAGE, RequestEncoder, admit_and_serve, apps_of, dismiss, hello, serve};
use crate::devices::routes::EVENT_SOURCE;
use crate::devices::{admit, refusals};
use crate::host::random::random_token;
use crate::net::event_stream::EventStreams;
use crate::net::http::{self, Reply, Request};
use crate::net::{Caller, MessageSocket, Text};
use crate::services::Services;
use crate::store::devices::TokenHash;

/// `POST /events`, with `hello` for its body.
pub async fn open_by_post(
    request: &mut Request,
    streams: &EventStreams,
    requests: RequestEncoder,
    services: &'static Services,
    caller: &Rc<Caller>,
) -> Result<Reply, StatusCode> {
    let body = http::read_body(request, LARGEST_HELLO).await?;
    let Ok(ClientMessage::Hello(hello)) = serde_json::from_slice(&body) else { return Err(StatusCode::BAD_REQUEST) };
    let hello = Hello { protocol: Some(2), ..hello };
    let admitted = admit(&hello.token, apps_of(&hello), services, caller).await;
    let secret = random_token();
    let (mut stream, response) = streams.open(TokenHash::of(&secret).as_str(), caller)?;
    let work = async move {
        let device = match admitted {
            Ok(device) => device,
            Err(why) => return dismiss(stream, why, false).await,
        };
        if stream.send(to_json(&ServerMessage::Stream { secret })).await.is_ok() {
            serve(stream, &device, hello, requests, services).await;
        }
    };
    Ok(Reply::Streaming(response, Box::pin(work)))
}

/// `GET /events/HASH`, with the hash of a secret that the client has made up. It says nothing until `hello` has come.
pub fn open_by_get(
    request: &Request,
    streams: &EventStreams,
    requests: RequestEncoder,
    services: &'static Services,
    caller: Rc<Caller>,
) -> Result<Reply, StatusCode> {
    let (mut stream, response) = streams.open(&request.uri().path()[EVENT_SOURCE.len()..], &caller)?;
    stream.announces_large = true;
    let work = async move {
        if let Ok(hello) = hello(&mut stream).await {
            admit_and_serve(stream, Hello { protocol: Some(2), ..hello }, requests, services, &caller).await;
        }
    };
    Ok(Reply::Streaming(response, Box::pin(work)))
}

/// `POST /hello`, with that secret for its bearer token. It may overtake the GET, which saves a round trip.
pub async fn post_hello(
    request: &mut Request,
    streams: &EventStreams,
    services: &'static Services,
    caller: &Caller,
) -> Result<Reply, StatusCode> {
    let secret = secret_of(request, caller)?;
    let text = read_text(request, LARGEST_HELLO).await?;
    let reply = streams.wait_for(&secret).await.ok_or(StatusCode::UNAUTHORIZED)?.post(text);
    // A stream that is refused in a lock-out just ends, so its client learns the reason here.
    if services.access.is_locked_out() { Ok(refusals::unavailable()) } else { Ok(Reply::status(reply)) }
}

/// `POST /send`, with a stream's secret for its bearer token.
pub async fn post_message(
    request: &mut Request,
    streams: &EventStreams,
    services: &'static Services,
    caller: &Caller,
) -> Result<Reply, StatusCode> {
    let Some(stream) = streams.find(&secret_of(request, caller)?).filter(|stream| stream.caller.is_admitted()) else {
        if services.access.is_locked_out() {
            return Ok(refusals::unavailable());
        }
        services.access.slow_down(caller).await;
        return Err(StatusCode::UNAUTHORIZED);
    };
    caller.admit();
    Ok(Reply::status(stream.post(read_text(request, LARGEST_MESSAGE).await?)))
}

fn secret_of(request: &Request, caller: &Caller) -> Result<String, StatusCode> {
    let secret = http::bearer(request).filter(|_| caller.may_send_token(false));
    secret.map(str::to_owned).ok_or(StatusCode::UNAUTHORIZED)
}

async fn read_text(request: &mut Request, largest: usize) -> Result<Text, StatusCode> {
    Text::try_from(http::read_body(request, largest).await?).map_err(|_| StatusCode::BAD_REQUEST)
}
