//! The four tools. They reach the daemon only through [`OutboxClient`], which can neither pair nor answer a prompt.

use std::fs;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::agents;
use crate::control::outbox::{Draft, OutboxClient};
use crate::store::{Folders, photos};
use clv_core::conversation::DeviceAction;
use clv_core::present::message::{self, Author};

pub const CAPTURE_PHOTO: &str = "capture_photo";
const PATTERNS: [&str; 3] = ["tap", "double", "long"];
const SECONDS: RangeInclusive<u32> = 1..=600;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Call {
    ShowText { text: String, seconds: Option<u32> },
    Buzz { pattern: Option<String> },
    CapturePhoto(IgnoredAny),
    Remind { text: String, r#in: Option<String>, at: Option<String> },
}

fn author() -> Author {
    Author::Agent(agents::names().unspecified())
}

pub fn describe() -> Vec<Value> {
    let words = json!({"type": "string", "minLength": 1, "maxLength": author().longest_text(), "description": "Plain text, shown as one paragraph"});
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| {
        let schema =
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        json!({"name": name, "description": description, "inputSchema": schema, "annotations": {"destructiveHint": false}})
    };
    vec![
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
    ]
}

pub fn exists(name: &str) -> bool {
    describe().iter().any(|tool| tool["name"] == name)
}

/// Gives the content of the result.
pub fn call(name: &str, arguments: &Value, folders: &Folders) -> Result<Vec<Value>> {
    let call = if arguments.is_null() { json!({name: {}}) } else { json!({name: arguments}) };
    let outbox = OutboxClient::find(folders);
    let action = match Call::deserialize(call).context("the arguments are wrong")? {
        Call::ShowText { text, seconds } => {
            let (least, most) = SECONDS.into_inner();
            ensure!(seconds.is_none_or(|it| SECONDS.contains(&it)), "`seconds` must be from {least} to {most}");
            DeviceAction::Show { text: message::compose(&text, author()).map_err(|why| anyhow!(why))?, seconds }
        }
        Call::Buzz { pattern } => {
            let pattern = pattern.unwrap_or(PATTERNS[0].into());
            ensure!(PATTERNS.contains(&pattern.as_str()), "`pattern` must be one of {}", PATTERNS.join(", "));
            DeviceAction::Buzz { pattern }
        }
        Call::CapturePhoto(_) => return capture_photo(&outbox),
        Call::Remind { text: words, r#in: after, at } => {
            ensure!(after.is_none() || at.is_none(), "give `in` or `at`, not both");
            let (after, at) = (after.as_deref(), at.as_deref());
            let item = outbox.add(Draft { text: &words, author: author(), device: None, after, at })?;
            let outlook = outbox.outlook(&item);
            return Ok(vec![text(format!("{outlook} `clv notify --cancel {}` takes it back.", item.id))]);
        }
    };
    let (devices, _) = outbox.run_action(action)?;
    Ok(vec![text(format!("Sent to {devices}."))])
}

pub fn text(text: String) -> Value {
    json!({"type": "text", "text": text})
}

fn capture_photo(outbox: &OutboxClient) -> Result<Vec<Value>> {
    let (device, path) = outbox.run_action(DeviceAction::Photo)?;
    let path = path.context("no photo came")?;
    let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let kind = photos::kind(&bytes).context("the photo is damaged")?;
    Ok(vec![
        json!({"type": "image", "data": BASE64_STANDARD.encode(&bytes), "mimeType": format!("image/{kind}")}),
        text(format!("Taken by {device}, and kept for an hour as {}", path.display())),
    ])
}
