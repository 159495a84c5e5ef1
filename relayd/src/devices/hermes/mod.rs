//! The Hermes Glasses protocol: a WebSocket at `/voice`, versions 0 and 1, and a route of plain HTTP.

mod audio;
mod frames;
pub mod requests;
pub mod socket;
mod turns;

use std::time::{Duration, Instant};

use serde_json::Value;

use self::audio::Playback;
use super::AdmittedDevice;
use crate::host::random::random_token;
use crate::net::Caller;
use crate::net::http::{self, Request};
use crate::services::Services;
use crate::store::devices::App;
use clv_core::conversation::{Abilities, Heard};
use clv_core::present::accidental_input::Timing;
use clv_core::present::spoken::{Medium, SpokenBy};

const LARGEST_MESSAGE: usize = 8 << 20;
/// The protocol's own Python client gives up on a query after 180 s.
const PATIENCE: Duration = Duration::from_secs(170);
/// The Even G2's app cuts a card off here, whatever size it declares.
const CARD_CHARS: usize = 160;
/// A smaller `display_chars` is the width of a line, and not of the screen.
const SMALLEST_SCREEN: usize = 100;
/// No voice says a word in less.
const FAST_WORD: Duration = Duration::from_millis(250);

async fn identify(request: &Request, services: &'static Services, caller: &Caller) -> Option<AdmittedDevice> {
    let token = http::bearer(request).map(str::to_owned).or_else(|| http::parameter(request, "token"))?;
    super::admit(&token, &[App::Hermes], services, caller).await.ok()
}

fn screen(capabilities: &Value) -> Option<usize> {
    capabilities["display_chars"].as_u64().map(|it| it.min(4000) as usize).filter(|&chars| chars >= SMALLEST_SCREEN)
}

/// What a client of version 1 declares. A flag counts only as a literal `true`.
pub fn abilities(capabilities: &Value, is_lasting: bool, playback: Option<Playback>) -> Abilities {
    let (has, screen) = (|name: &str| capabilities[name] == true, screen(capabilities));
    let medium = playback.and_then(Playback::medium).unwrap_or(match screen {
        Some(chars) => Medium::screen(chars),
        None if has("display") => Medium::screen(Abilities::BRIEF.longest_reply),
        None if has("buttons") => Medium {
            voice: has("speaker").then_some(SpokenBy::Device),
            ..Medium::screen(Abilities::BRIEF.longest_reply)
        },
        None => Medium { hears_itself: has("speaker") && has("mic"), ..Medium::ITS_VOICE },
    });
    let is_only_heard = medium.voice == Some(SpokenBy::Device) && has("speaker");
    Abilities {
        medium: Some(medium),
        timing: Timing { per_word: if is_only_heard { FAST_WORD } else { Duration::ZERO }, ..Timing::SPEECH },
        is_lasting,
        longest_reply: screen.unwrap_or(Abilities::BRIEF.longest_reply),
        patience: Some(PATIENCE),
        has_buttons: has("buttons"),
        longest_card: screen.map(|_| CARD_CHARS),
        // As on the Even G2, where the tap that picks a choice is also the one to talk.
        preselects_first: has("mic") && screen.is_some(),
        has_camera: is_lasting && has("camera"),
        has_display: is_lasting && has("display"),
        has_haptics: is_lasting && has("haptics"),
        ..Abilities::BRIEF
    }
}

fn turn_of(frame: &Value) -> String {
    frame["id"].as_str().filter(|id| (1..=256).contains(&id.len())).map_or_else(random_token, str::to_owned)
}

fn typed(query: &Value) -> Option<&str> {
    Some(without_context(query["text"].as_str()?).trim()).filter(|text| !text.is_empty())
}

fn is_recorded(query: &Value) -> bool {
    typed(query).is_none() && query["audio"].is_object()
}

/// The error is for the wearer.
async fn heard(query: &Value, turn: &str, arrived: Instant, services: &'static Services) -> Result<Heard, String> {
    let (text, began) = if is_recorded(query) {
        audio::listen(&query["audio"], arrived, &services.voice)
            .await
            .map(|speech| (speech.marked(), Some(speech.began)))?
    } else {
        (typed(query).ok_or("The query is empty.")?.to_owned(), None)
    };
    let photo = match query["image"]["data"].as_str() {
        Some(data) => Some(super::photo(data, services).await?),
        None => None,
    };
    Ok(Heard::Query { turn: turn.to_owned(), text, photo, began })
}

fn transcript(heard: &Heard) -> Option<String> {
    if let Heard::Query { text, began: Some(_), .. } = heard { Some(text.clone()) } else { None }
}

/// The Ray-Ban bridge puts the time and the wearer's location before their words.
fn without_context(text: &str) -> &str {
    text.strip_prefix("[Context:").and_then(|rest| rest.split_once("]\n\n")).map_or(text, |(_, words)| words)
}

fn button(frame: &Value) -> Heard {
    let [prompt, choice] = ["id", "choice"].map(|name| frame[name].as_str().unwrap_or_default().to_owned());
    Heard::Button { prompt, choice }
}
