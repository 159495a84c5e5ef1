//! Questions and plans, on both protocols.

use serde_json::{Value, json};

use super::client_answers::respond;
use crate::common::{Live, Scene, each, payload, words};

fn answered(answers: Value) -> Value {
    let mut input = payload("PermissionRequest.ask_user_question")["tool_input"].take();
    input["answers"] = answers;
    json!({"behavior": "allow", "updatedInput": input})
}

fn approved() -> Value {
    json!({"behavior": "allow", "updatedInput": payload("PermissionRequest.exit_plan_mode")["tool_input"]})
}

#[test]
fn a_client_answers_with_labels_lists_or_free_text() {
    let mut live = Live::new();
    for (given, expected) in [
        (
            json!({"Which database?": "SQLite", "Which extras?": ["Auth", "Mail"]}),
            json!({"Which database?": "SQLite", "Which extras?": "Auth, Mail"}),
        ),
        (json!({"Which database?": "duckdb, please"}), json!({"Which database?": "duckdb, please"})),
    ] {
        let hook = live.claude.ask(payload("PermissionRequest.ask_user_question"));
        let prompt = live.client.card();
        assert_eq!(prompt["questions"], prompt["input"]["questions"]);
        respond(&mut live.client, &prompt, json!({"decision": "allow", "answers": given}));
        assert_eq!(hook.decision(), Some(answered(expected)));
    }
}

#[test]
fn the_glasses_offer_options_in_turn_and_past_the_last_is_the_terminal() {
    let picks = [("Postgres", "deny"), ("SQLite", "allow"), ("Auth", "allow"), ("Search", "deny"), ("Mail", "allow")];
    let answers = answered(json!({"Which database?": "SQLite", "Which extras?": "Auth, Mail"}));
    each([(&picks[..], Some(answers)), (&[("Postgres", "deny"), ("SQLite", "deny")], None)], |(presses, decision)| {
        let mut scene = Scene::new();
        let hook = scene.claude.ask(payload("PermissionRequest.ask_user_question"));
        let mut card = scene.glasses.card();
        for (option, button) in presses {
            assert!(words(&card).contains(&format!("> {option}")), "{card}");
            card = scene.glasses.answer(&card, button);
        }
        assert_eq!(hook.decision(), decision);
    });
}

#[test]
fn a_client_approves_a_plan_chooses_the_mode_or_sends_it_back() {
    let mut live = Live::new();
    let mut with_mode = approved();
    with_mode["updatedPermissions"] = json!([{"type": "setMode", "mode": "acceptEdits", "destination": "session"}]);
    for (answer, decision) in [
        (json!({"decision": "allow"}), approved()),
        (json!({"decision": "allow", "mode": "acceptEdits"}), with_mode),
        (json!({"decision": "deny", "message": "Test first"}), json!({"behavior": "deny", "message": "Test first"})),
    ] {
        let hook = live.claude.ask(payload("PermissionRequest.exit_plan_mode"));
        let prompt = live.client.card();
        assert_eq!(prompt["plan"], "# Plan\n\n1. Add the flag\n2. Test it\n");
        respond(&mut live.client, &prompt, answer);
        assert_eq!(hook.decision(), Some(decision));
    }
}

#[test]
fn the_glasses_approve_a_plan_that_they_have_shown() {
    let mut scene = Scene::new();
    let hook = scene.claude.ask(payload("PermissionRequest.exit_plan_mode"));
    let card = scene.glasses.card();
    assert!(words(&card).contains("1. Add the flag") && words(&card).contains("2. Test it"), "{card}");
    scene.glasses.answer(&card, "allow");
    assert_eq!(hook.decision(), Some(approved()));
}
