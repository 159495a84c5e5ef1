//! OpenAI's audio API, which other servers also offer.

use std::fs;

use serde_json::{Value, json};
use ureq::typestate::WithBody;
use ureq::unversioned::multipart::{Form, Part};
use ureq::{Agent, AsSendBody, RequestBuilder};

use super::{Fault, PATIENCE};
use crate::config::voice::Endpoint;
use crate::host::thread;
use crate::net::outbound;

const LARGEST_TRANSCRIPT: u64 = 64 << 10;
const LARGEST_SPEECH: u64 = 32 << 20;
const USUAL_VOICE: &str = "alloy";

pub async fn transcribe(server: &Endpoint, language: &str, wav: Vec<u8>) -> Result<String, Fault> {
    let (server, language) = (server.clone(), language.to_owned());
    thread::run(move || {
        let file = Part::bytes(&wav).file_name("speech.wav").mime_str("audio/wav").map_err(failed)?;
        let form = Form::new().text("model", &server.model).part("file", file);
        let form = if language == "auto" { form } else { form.text("language", &language) };
        let answer = send(post(&server, "transcriptions")?, form, LARGEST_TRANSCRIPT)?;
        let answer: Value = serde_json::from_slice(&answer).unwrap_or_default();
        answer["text"].as_str().map(str::to_owned).ok_or(Fault::Failed("the endpoint's answer has no text".into()))
    })
    .await
}

pub async fn speak(server: &Endpoint, words: String) -> Result<Vec<u8>, Fault> {
    let server = server.clone();
    thread::run(move || {
        let voice = server.voice.as_deref().unwrap_or(USUAL_VOICE);
        let body = json!({"model": server.model, "voice": voice, "input": words, "response_format": "wav"});
        send(post(&server, "speech")?.content_type("application/json"), body.to_string(), LARGEST_SPEECH)
    })
    .await
}

fn post(server: &Endpoint, route: &str) -> Result<RequestBuilder<WithBody>, Fault> {
    let request = Agent::new_with_config(outbound::config(PATIENCE)).post(format!("{}audio/{route}", server.url));
    let Some(file) = &server.key_file else { return Ok(request) };
    let key = fs::read_to_string(file).map_err(|it| Fault::Failed(format!("cannot read {}: {it}", file.display())))?;
    let key = key.trim_start_matches('\u{feff}').trim();
    if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Fault::Failed(format!("{} must hold the key and nothing else", file.display())));
    }
    Ok(request.header("authorization", format!("Bearer {key}")))
}

/// A refusal's own words are left out, as they may quote the key.
fn send(request: RequestBuilder<WithBody>, body: impl AsSendBody, largest: u64) -> Result<Vec<u8>, Fault> {
    let mut response = request.send(body).map_err(failed)?;
    if !response.status().is_success() {
        return Err(Fault::Failed(format!("the endpoint answered {}", response.status())));
    }
    response.body_mut().with_config().limit(largest).read_to_vec().map_err(failed)
}

fn failed(error: ureq::Error) -> Fault {
    Fault::Failed(format!("the endpoint failed: {}", outbound::explain(error, PATIENCE)))
}
