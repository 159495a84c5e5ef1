//! The four tools. They reach the daemon only through [`OutboxClient`], which can neither pair nor answer a prompt.

use std::fs;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::agents;
use crate::control::outbox::{Draft, OutboxClient};
use crate::store::{Folders, photos};
use clv_core::conversation::DeviceAction;
use clv_core::present::message::{self, Author};

pub const CAPTURE_PHOTO: &str = "capture_photo";
const PATTERNS: [&str; 3] = ["tap", "double", "long"];
const SECONDS: RangeInclusive<u32> = 1..=600;

type Content = Vec<Value>;

fn author() -> Author {
    Author::Agent(agents::names().unspecified())
}

pub fn describe() -> Value {
    let words = json!({"type": "string", "minLength": 1, "maxLength": author().longest_text(), "description": "Plain text, shown as one paragraph"});
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| {
        let schema =
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        json!({"name": name, "description": description, "inputSchema": schema, "annotations": {"destructiveHint": false}})
    };
    json!([
        tool(
            "show_text",
            "Show a short text on the user's glasses or phone now. It fails at once if none is connected. \
             The user cannot reply to it, so ask no questions this way.",
            json!({
                "text": words,
                "seconds": {"type": "integer", "minimum": SECONDS.start(), "maximum": SECONDS.end(), "description": "How long it stays"},
            }),
            &["text"],
        ),
        tool(
            "buzz",
            "Make the user's device vibrate now. It fails at once if no connected device can.",
            json!({"pattern": {"type": "string", "enum": PATTERNS, "default": PATTERNS[0]}}),
            &[],
        ),
        tool(
            CAPTURE_PHOTO,
            "Get a photo of what is in front of the user. Glasses tell their wearer and take it; a phone asks the user \
             to take it, which can last 90 seconds, and they may decline. Use it only when they want you to see something.",
            json!({}),
            &[],
        ),
        tool(
            "remind",
            "Send the user's devices a message later, even after this session has ended. With neither `in` nor `at` \
             it is due now. Once due, it waits up to 24 hours for a device to connect.",
            json!({
                "text": words,
                "in": {"type": "string", "description": "How long from now, such as 10m or 1h30m"},
                "at": {"type": "string", "description": "The user's local time, such as 9:00 or 2030-12-24 18:00"},
            }),
            &["text"],
        ),
    ])
}

/// `None` if there is no such tool.
pub fn call(name: &str, arguments: &Value, folders: &Folders) -> Option<Result<Content>> {
    let tool = match name {
        "show_text" => show_text,
        "buzz" => buzz,
        CAPTURE_PHOTO => capture_photo,
        "remind" => remind,
        _ => return None,
    };
    Some(tool(arguments, &OutboxClient::find(folders)))
}

pub fn text(text: String) -> Value {
    json!({"type": "text", "text": text})
}

fn show_text(arguments: &Value, post: &OutboxClient) -> Result<Content> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Arguments {
        text: String,
        seconds: Option<u32>,
    }
    let Arguments { text: words, seconds } = parse(arguments)?;
    ensure!(
        seconds.is_none_or(|it| SECONDS.contains(&it)),
        "`seconds` must be from {} to {}",
        SECONDS.start(),
        SECONDS.end()
    );
    let signed = message::compose(&words, author()).map_err(|why| anyhow!(why))?;
    let (devices, _) = post.run_action(DeviceAction::Show { text: signed, seconds })?;
    Ok(vec![text(format!("Sent to {devices}."))])
}

fn buzz(arguments: &Value, post: &OutboxClient) -> Result<Content> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Arguments {
        pattern: Option<String>,
    }
    let pattern = parse::<Arguments>(arguments)?.pattern.unwrap_or(PATTERNS[0].into());
    ensure!(PATTERNS.contains(&pattern.as_str()), "`pattern` must be one of {}", PATTERNS.join(", "));
    let (devices, _) = post.run_action(DeviceAction::Buzz { pattern })?;
    Ok(vec![text(format!("Sent to {devices}."))])
}

fn capture_photo(_: &Value, post: &OutboxClient) -> Result<Content> {
    let (device, path) = post.run_action(DeviceAction::Photo)?;
    let path = path.context("no photo came")?;
    let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let kind = photos::kind(&bytes).context("the photo is damaged")?;
    Ok(vec![
        json!({"type": "image", "data": BASE64_STANDARD.encode(&bytes), "mimeType": format!("image/{kind}")}),
        text(format!("Taken by {device}, and kept for an hour as {}", path.display())),
    ])
}

fn remind(arguments: &Value, post: &OutboxClient) -> Result<Content> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Arguments {
        text: String,
        r#in: Option<String>,
        at: Option<String>,
    }
    let Arguments { text: words, r#in: after, at } = parse(arguments)?;
    ensure!(after.is_none() || at.is_none(), "give `in` or `at`, not both");
    let (after, at) = (after.as_deref(), at.as_deref());
    let item = post.add(Draft { text: &words, author: author(), device: None, after, at })?;
    Ok(vec![text(format!("{} `clv notify --cancel {}` takes it back.", post.outlook(&item), item.id))])
}

fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T> {
    let none = json!({});
    T::deserialize(if arguments.is_null() { &none } else { arguments }).context("the arguments are wrong")
}
