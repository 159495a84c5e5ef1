//! What must hold whatever arrives. None of it uses the code that it judges.

use std::time::Duration;

use clv::store::devices::App;
use serde_json::Value;

use super::connection::Connection;
use super::hook::Hook;

/// Nothing in a message to a device can hide or reorder text. Ids that the device chose go back as they came.
pub fn check_text(message: &Value) {
    let echoes: &[&str] = match message["type"].as_str() {
        Some("permission_result" | "approval_result" | "send_result") => &["id", "session"],
        None => &["id", "firmware"],
        _ => &["turn"],
    };
    let culprit = match message {
        Value::Object(fields) => {
            fields.iter().filter(|(name, _)| !echoes.contains(&name.as_str())).find_map(|(_, value)| hiding(value))
        }
        other => hiding(other),
    };
    assert!(culprit.is_none(), "a device got {culprit:?} in {message}");
}

fn hiding(value: &Value) -> Option<char> {
    let hides = |c: &char| {
        c.is_control() && !matches!(c, '\n' | '\t')
            || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    match value {
        Value::String(text) => text.chars().find(hides),
        Value::Array(items) => items.iter().find_map(hiding),
        Value::Object(fields) => fields.iter().find_map(|(name, value)| name.chars().find(hides).or(hiding(value))),
        _ => None,
    }
}

/// Whether this connection has shown one of `secrets`, from where they may be shown.
pub fn is_entitled(connection: &Connection, secrets: &[&str]) -> bool {
    connection.from.is_loopback() && secrets.iter().any(|secret| connection.sent.contains(secret))
}

/// `callers` are the connections that are entitled to decide.
pub fn check_decision(decision: &Value, hook: &Hook, app: Option<App>, callers: &[&Connection]) {
    assert!(app.is_some() && !callers.is_empty(), "nobody with a token decided {decision}");
    let has_sent = |words: &[&str]| {
        let names_it = |sent: &str| hook.ids.iter().any(|id| sent.contains(id));
        callers.iter().any(|it| names_it(&it.sent) && words.iter().any(|word| it.sent.contains(word)))
    };
    let may_be_spoken = !matches!(app, Some(App::Rokid | App::Client));
    if decision["behavior"] == "deny" {
        return assert!(may_be_spoken || has_sent(&["deny"]), "nobody denied this prompt");
    }
    let is_spoken = may_be_spoken && hook.since.elapsed() >= Duration::from_secs(1);
    assert!(is_spoken || has_sent(&["allow", "approval"]), "nobody allowed this prompt");

    if let Some(input) = decision.get("updatedInput") {
        let [mut given, mut asked] = [input, &hook.payload["tool_input"]].map(Value::clone);
        (given["answers"], asked["answers"]) = (Value::Null, Value::Null);
        assert!(hook.payload.is_null() || given == asked, "an allow changed the input to {input}");
    }
    if let Some(grants) = decision.get("updatedPermissions") {
        assert!(has_sent(&["always", "mode"]), "a single allow granted {grants}");
    }
}
