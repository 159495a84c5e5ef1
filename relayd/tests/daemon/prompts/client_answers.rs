//! Prompts and their answers on protocol 2.

use serde_json::{Value, json};

use crate::common::{Device, Live, PatientHook, payload};

/// Sends a `permission_response` with these fields, and returns the `permission_result`.
#[track_caller]
pub fn respond(client: &mut Device, prompt: &Value, mut fields: Value) -> Value {
    fields["type"] = "permission_response".into();
    for name in ["session", "id"] {
        fields.as_object_mut().unwrap().entry(name).or_insert(prompt[name].clone());
    }
    client.send(fields);
    client.expect("permission_result")
}

#[test]
fn every_open_prompt_is_sent_at_once_and_whole_also_to_a_newcomer() {
    let mut live = Live::new();
    let command = "echo long; ".repeat(1000);
    let _run = live.claude.ask_to_run(&command);
    let run = live.client.card();
    assert_eq!(run["subject"], command);
    let _edit = live.claude.ask(payload("PermissionRequest.edit"));
    let edit = live.client.card();
    assert_eq!((&edit["kind"], &edit["input"]["new_string"]), (&json!("edit"), &json!("goodbye")));
    assert_eq!(edit["diff"].as_str().unwrap().lines().collect::<Vec<_>>(), ["-hello", "+goodbye"]);
    assert_eq!((&edit["canAlwaysAllow"], edit["always"].as_array().unwrap().len()), (&json!(true), 1));

    live.reconnect();
    assert_eq!(live.client.received[0]["prompts"], json!([run["id"], edit["id"]]));
    assert_eq!([&live.client.card()["input"], &live.client.card()["input"]], [&run["input"], &edit["input"]]);
}

#[test]
fn each_decision_reaches_claude_code() {
    let mut live = Live::new();
    let request = payload("PermissionRequest.bash_prefix_rule");
    let rules = &request["permission_suggestions"];
    let reason = "The user denied this from their device.";
    for (answer, decision) in [
        (json!({"decision": "allow"}), json!({"behavior": "allow"})),
        (json!({"decision": "allow_always"}), json!({"behavior": "allow", "updatedPermissions": rules})),
        (json!({"decision": "deny", "message": "Use staging"}), json!({"behavior": "deny", "message": "Use staging"})),
        (json!({"decision": "deny", "stop": true}), json!({"behavior": "deny", "message": reason, "interrupt": true})),
        (json!({"decision": "pass"}), Value::Null),
    ] {
        let hook = live.claude.ask(request.clone());
        let prompt = live.client.card();
        assert_eq!(respond(&mut live.client, &prompt, answer)["ok"], true);
        assert_eq!(json!(hook.decision()), decision);
    }
    assert_eq!(live.home.json(&["status"])["sessions"][0]["state"], "needs_terminal");
}

#[test]
fn a_bad_answer_is_refused_with_its_reason_and_decides_nothing() {
    let mut live = Live::new();
    let answers = |answers| json!({"decision": "allow", "answers": answers});
    for (case, answer, reason) in [
        ("bash_ask_rule", json!({"decision": "allow_always"}), "does not offer"),
        ("bash_ask_rule", json!({"decision": "allow", "id": "other"}), "no longer open"),
        ("bash_ask_rule", json!({"decision": "allow", "session": "other"}), "no longer open"),
        ("ask_user_question", json!({"decision": "allow"}), "needs `answers`"),
        ("ask_user_question", answers(json!({"Which database?": " "})), "needs `answers`"),
        ("ask_user_question", answers(json!({"Which colour?": "Red"})), "not asked"),
        ("ask_user_question", answers(json!({"Which database?": ["Postgres", "SQLite"]})), "one answer"),
        ("exit_plan_mode", json!({"decision": "allow", "mode": "bypassPermissions"}), "not among this plan's `modes`"),
    ] {
        let hook = live.claude.ask(payload(&format!("PermissionRequest.{case}")));
        let prompt = live.client.card();
        let result = respond(&mut live.client, &prompt, answer);
        assert!(result["ok"] == false && result["message"].as_str().unwrap().contains(reason), "{result}");
        live.client.press(&prompt, "yes");
        assert_eq!(live.client.expect("error")["code"], "bad_message");
        respond(&mut live.client, &prompt, json!({"decision": "deny"}));
        assert_eq!(hook.behavior(), "deny");
    }
}

#[test]
fn a_prompt_past_8_mib_can_only_be_denied() {
    let mut live = Live::new();
    let hook = PatientHook::ask_to_run(&live.claude, &"x".repeat(8 << 20));
    let prompt = live.client.card();
    assert!(prompt["truncated"] == true && prompt.to_string().len() < 1000);
    assert_eq!(respond(&mut live.client, &prompt, json!({"decision": "allow"}))["ok"], false);
    respond(&mut live.client, &prompt, json!({"decision": "deny"}));
    assert_eq!(hook.behavior(), "deny");
}
