//! `POST /omi/TOKEN/transcript`: Omi's real-time transcript webhook. Our response becomes a notification.

use std::time::Duration;

use hyper::StatusCode;
use serde::Deserialize;
use serde_json::json;

use super::channel::Channel;
use super::{admit, exchange, routes};
use crate::net::Caller;
use crate::net::http::{self, Progress, Reply, Request};
use crate::services::Services;
use crate::store::devices::App;
use clv_core::conversation::{Abilities, Heard, Say, TranscriptPiece};
use clv_core::present::spoken::Medium;

const LARGEST_BODY: usize = 64 << 10;
/// About what a phone shows of a notification before it is opened.
const IN_VIEW: usize = 170;
const LONGEST_MESSAGE: usize = 1000;
/// Omi drops a message that is shorter.
const SHORTEST_MESSAGE: usize = 6;
pub const ABILITIES: Abilities =
    Abilities { medium: Some(Medium::screen(IN_VIEW)), takes_pushes: false, ..Abilities::BRIEF };

/// Omi's documentation has the first, and its servers send the second.
#[derive(Deserialize)]
#[serde(untagged)]
enum Transcript {
    Bare(Vec<Segment>),
    Wrapped { segments: Vec<Segment> },
}

#[derive(Deserialize)]
struct Segment {
    text: String,
    is_user: Option<bool>,
    start: f64,
    end: f64,
}

impl From<Segment> for TranscriptPiece {
    fn from(Segment { text, is_user, start, end }: Segment) -> Self {
        let [start, end] = [start, end].map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default());
        Self { text, is_wearer: is_user == Some(true), start, end }
    }
}

pub async fn serve(request: &mut Request, services: &'static Services, caller: &Caller) -> Result<Reply, StatusCode> {
    let (token, _) = routes::split_at_token(request);
    let device = admit(token, &[App::Omi], services, caller).await?;
    // The parser's error would quote what was said.
    let (Transcript::Bare(segments) | Transcript::Wrapped { segments }) =
        serde_json::from_slice(&http::read_body(request, LARGEST_BODY).await?).map_err(|_| StatusCode::BAD_REQUEST)?;

    let channel = Channel::open(services, &device);
    channel.tell(Heard::Ready(ABILITIES));
    let pieces = segments.into_iter().map(TranscriptPiece::from).collect();
    channel.tell(Heard::Overheard(pieces, services.context.config.omi.clone()));
    let mut said: Vec<_> = channel.ready().collect();
    let receipt = said.iter().find_map(|say| if let Say::Show { text, .. } = say { Some(text.clone()) } else { None });
    said = exchange::compose(&channel, ABILITIES, said, LONGEST_MESSAGE);
    let message = said.iter().filter_map(exchange::text).reduce(|all, next| format!("{all}\n\n{next}")).or(receipt);
    let body = message.map_or(json!({}), |message| json!({"message": format!("{message:SHORTEST_MESSAGE$}")}));
    Ok(Reply::then(http::json(StatusCode::OK, &body), move |progress| match progress {
        Progress::Written => channel.written_last(&said),
        Progress::Received => channel.all_received(),
    }))
}
