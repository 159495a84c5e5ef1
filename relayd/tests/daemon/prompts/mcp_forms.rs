//! An MCP server's form, on a device.

use serde_json::{Value, json};

use crate::common::{Hook, Live, Scene, each, payload, words};

fn ask(live: &Live, properties: Value) -> Hook {
    let mut form = payload("Elicitation");
    form["requested_schema"] = json!({"type": "object", "properties": properties, "required": ["name"]});
    live.claude.ask(form)
}

fn answer(live: &mut Live, card: &Value, values: Value) -> Value {
    let (kind, id) = ("permission_response", &card["id"]);
    live.client.send(json!({"type": kind, "session": "app", "id": id, "decision": "allow", "values": values}));
    live.client.expect("permission_result")
}

#[test]
fn only_values_that_fit_the_schema_reach_the_server() {
    let mut live = Live::new();
    let hook = ask(
        &live,
        json!({
            "name": {"type": "string", "title": "Your name", "minLength": 2},
            "day": {"type": "string", "format": "date"},
            "seats": {"type": "integer", "minimum": 1, "maximum": 9, "default": 2},
            "notify": {"type": "boolean"},
            "env": {"type": "string", "oneOf": [{"const": "pro\u{202e}d", "title": "Production"}]},
            "tags": {"type": "array", "maxItems": 1, "items": {"type": "string", "enum": ["a", "b"]}},
        }),
    );
    let card = live.client.card();
    assert_eq!((&card["kind"], &card["description"]), (&json!("form"), &json!("demo asks: Which environment?")));
    let types: Vec<_> = card["fields"].as_array().unwrap().iter().map(|field| &field["type"]).collect();
    assert_eq!(types, ["text", "text", "number", "switch", "choice", "choices"]);

    for (values, complaint) in [
        (json!({}), "\"Your name\" needs a value."),
        (json!({"name": "é"}), "\"Your name\" needs at least 2 characters."),
        (json!({"name": "Al", "day": "2027-02-30"}), "\"day\" must be a date, such as 2027-01-31."),
        (json!({"name": "Al", "seats": 1.5}), "\"seats\" must be a whole number."),
        (json!({"name": "Al", "seats": 10}), "\"seats\" takes at most 9."),
        (json!({"name": "Al", "notify": "yes"}), "\"notify\" must be true or false."),
        (json!({"name": "Al", "env": "Production"}), "\"env\" must be one of its options."),
        (json!({"name": "Al", "tags": ["a", "b"]}), "\"tags\" takes at most 1 of its options."),
        (json!({"name": "Al", "admin": true}), "The form has no field \"admin\"."),
    ] {
        assert_eq!(answer(&mut live, &card, values)["message"], complaint);
    }
    let mut values = json!({"name": "Al", "day": "2027-02-28", "seats": 3, "notify": false, "tags": ["b"]});
    values["env"] = card["fields"][4]["options"][0]["value"].clone();
    assert_eq!(answer(&mut live, &card, values.clone())["ok"], true);
    values["env"] = "pro\u{202e}d".into();
    assert_eq!(hook.decision(), Some(json!({"action": "accept", "content": values})));
}

#[test]
fn a_form_that_we_cannot_draw_or_check_needs_the_terminal() {
    each([json!({"type": "object"}), json!({"type": "string", "pattern": "^a"})], |property| {
        let mut live = Live::new();
        assert_eq!(ask(&live, json!({"name": property})).decision(), None);
        let status = live.client.until(|message| message["state"] == "needs_terminal");
        assert_eq!(status["notice"], "demo asks: Which environment?");
    });
}

#[test]
fn glasses_hide_no_form_from_the_terminal() {
    let mut scene = Scene::new();
    assert_eq!(scene.claude.ask(payload("Elicitation")).decision(), None);
    assert_eq!(words(&scene.glasses.card()), "Claude needs the terminal Form demo asks: Which environment?");
}
