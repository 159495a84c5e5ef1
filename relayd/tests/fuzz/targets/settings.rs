//! Adding our hook to any text means just that, and removing it restores every byte.

use clv::agents::claude::settings::edit::{self, Hidden};
use serde_json::{Value, json};

const EVENTS: [&str; 2] = ["PermissionRequest", "Stop"];

pub fn check(original: &str) {
    let entry = json!({"type": "command", "command": "/opt/clv-hook", "args": []});
    let (wanted, mut hidden) = (EVENTS.map(|event| (event, entry.clone())), Hidden::default());
    let Ok(added) = edit::add(original, &wanted, &mut hidden) else {
        return assert!(!has_room(&meaning(original)), "good settings were refused");
    };
    assert_eq!(edit::inspect(&added.text).unwrap().hooks.len(), EVENTS.len());
    assert_eq!(edit::add(&added.text, &wanted, &mut hidden).unwrap().text, added.text);
    let removed = edit::remove(&added.text, &hidden).unwrap();
    assert!(edit::inspect(&removed).unwrap().hooks.is_empty());

    let (mut expected, mut found) = (meaning(original), meaning(&added.text));
    if added.node_relay_entries == 0 && edit::remove(original, &Hidden::default()).unwrap() == original {
        assert_eq!(removed, original);
        if has_room(&expected) {
            for event in EVENTS {
                let mut groups = expected["hooks"][event].as_array().cloned().unwrap_or_default();
                groups.push(json!({"hooks": [entry]}));
                expected["hooks"][event] = groups.into();
            }
        }
    } else if expected.is_object() {
        (expected["hooks"], found["hooks"]) = (Value::Null, Value::Null);
    }
    // serde_json has no value for a lone surrogate or a huge number, though they are JSON.
    assert!(expected.is_null() || found == expected, "{found} is not {expected}");
}

fn meaning(text: &str) -> Value {
    super::json(edit::or_no_settings(text).as_bytes())
}

fn has_room(settings: &Value) -> bool {
    let takes_events =
        |hooks: &Value| hooks.is_object() && EVENTS.iter().all(|event| hooks.get(event).is_none_or(Value::is_array));
    settings.is_object() && settings.get("hooks").is_none_or(takes_events)
}
