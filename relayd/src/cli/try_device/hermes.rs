//! Glasses that speak the Hermes protocol. A typed line stands for speech, and all that they get is printed.

use std::path::Path;
use std::{fs, io, thread};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::Either;
use serde_json::{Value, json};
use smol::{channel, future};

use super::connection::Connection;
use super::{Answer, Args, auto};
use crate::cli::output::{BAD, BOLD, CAUTION, DIM, note, say};
use crate::store::devices::App;
use crate::store::{Folders, photos};
use clv_core::present::text;

#[derive(Default)]
struct Glasses {
    /// What the camera sees. Without it there is no camera.
    photo: Option<Vec<u8>>,
    auto: Option<Answer>,
    once: bool,
    asked: usize,
    answered: usize,
    is_done: bool,
}

/// Until the input has ended and each query has its reply, or `--once` is met.
pub async fn run(Args { auto, once, session, photo, .. }: Args, folders: &Folders) -> Result<()> {
    ensure!(session.is_none(), "the Hermes protocol names no sessions; leave --session out, or use --app client");
    let photo = photo.as_deref().map(read_photo).transpose()?;
    let capabilities =
        json!({"buttons": true, "ack": true, "display": true, "haptics": true, "camera": photo.is_some()});
    let hello = json!({"type": "hello", "protocol": 1, "device": {"name": "clv try", "capabilities": capabilities}});
    let (mut connection, _) = Connection::open(App::Hermes, folders).await?;
    connection.send_all([hello]).await?;

    let mut glasses = Glasses { photo, auto, once, ..Glasses::default() };
    let (speaker, speech) = channel::bounded(1);
    let mut is_listening = auto.is_none();
    if is_listening {
        thread::spawn(move || io::stdin().lines().map_while(Result::ok).try_for_each(|it| speaker.send_blocking(it)));
    }
    while !glasses.is_done && (is_listening || auto.is_some() || glasses.answered < glasses.asked) {
        let spoken = async { Either::Right(if is_listening { speech.recv().await } else { future::pending().await }) };
        match future::or(async { Either::Left(connection.receive().await) }, spoken).await {
            Either::Left(frame) => connection.send_all(glasses.hear(&frame?)?).await?,
            Either::Right(Ok(words)) => connection.send_all(glasses.speak(words.trim())).await?,
            Either::Right(Err(_)) => is_listening = false,
        }
    }
    Ok(())
}

impl Glasses {
    fn speak(&mut self, words: &str) -> Option<Value> {
        let (kind, text) = match words {
            "" => return None,
            "/new" => return Some(json!({"type": "new_session"})),
            "/stop" => ("interrupt", None),
            _ => ("query", Some(words)),
        };
        self.asked += 1;
        Some(json!({"type": kind, "id": format!("q{}", self.asked), "text": text}))
    }

    /// Prints a frame, and gives what the glasses would send back.
    fn hear(&mut self, frame: &Value) -> Result<Option<Value>> {
        let field = |name: &str| frame[name].as_str().unwrap_or_default();
        // Further lines are indented, so that none can pass for a frame of its own.
        let print = |style: anstyle::Style, label: &str, words: &str| {
            say(format_args!("{style}[{}]{style:#} {}", text::line(label), text::prose(words).replace('\n', "\n    ")))
        };
        match field("type") {
            "hello_ack" if self.auto.is_some() => note("Connected. Waiting for a prompt."),
            "hello_ack" => note("Connected. Type what you would say, such as \"status\" or \"yes\". Ctrl-D quits."),
            "response" | "error" => {
                self.answered += usize::from(frame["turn"].is_string());
                if field("type") == "error" {
                    print(BAD, "error", field("message"))
                } else {
                    print(BOLD, "reply", field("text"))
                }?;
            }
            "status" if frame["detail"].is_string() => print(DIM, "working", field("detail"))?,
            "session_reset" => print(DIM, "reset", "The next query goes to the most recently active session.")?,
            "display" => print(BOLD, "display", field("text"))?,
            "haptic" => print(BOLD, "buzz", field("pattern"))?,
            "push" => {
                print(BOLD, if field("origin") == "cron" { "reminder" } else { field("origin") }, field("text"))?;
                return Ok(Some(json!({"type": "ack", "id": frame["id"]})));
            }
            "capture_photo" => {
                print(CAUTION, "camera", "Click.")?;
                let data = self.photo.as_ref().map(|photo| BASE64_STANDARD.encode(photo));
                return Ok(Some(json!({"type": "photo", "request": frame["request"], "data": data})));
            }
            "approval_request" => {
                print(CAUTION, "prompt", field("text"))?;
                let Some(answer) = self.auto else { return Ok(None) };
                let choice = if answer == Answer::Allow { "once" } else { "deny" };
                let is_offered = frame["choices"].as_array().is_some_and(|all| all.contains(&choice.into()));
                ensure!(is_offered, auto::TOO_LONG);
                return Ok(Some(json!({"type": "approval_response", "id": frame["id"], "choice": choice})));
            }
            "approval_result" | "approval_closed" => {
                let outcome = match (frame["message"].as_str(), field("choice")) {
                    (Some(message), _) => message,
                    (None, "") => "It ended elsewhere.",
                    (None, "deny") => "Denied.",
                    (None, _) => "Allowed.",
                };
                print(DIM, "closed", outcome)?;
                self.is_done = self.once && frame["choice"].is_string();
            }
            _ => {}
        }
        Ok(None)
    }
}

fn read_photo(path: &Path) -> Result<Vec<u8>> {
    let (name, unreadable) = (path.display(), || format!("cannot read {}", path.display()));
    let file = fs::metadata(path).with_context(unreadable)?;
    // In base64 it must still fit in a frame.
    let largest = photos::LARGEST - (1 << 20);
    ensure!(
        file.is_file() && file.len() <= largest as u64,
        "{name} is not a file of up to {} MiB; name a smaller photo",
        largest >> 20
    );
    let bytes = fs::read(path).with_context(unreadable)?;
    ensure!(photos::kind(&bytes).is_some(), "{name} is not JPEG, PNG or WebP; convert it to one of those");
    Ok(bytes)
}
