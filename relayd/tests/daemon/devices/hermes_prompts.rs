//! Prompts on `/voice`, by button and by speech.

use serde_json::json;

use crate::common::{Hermes, Talk, each, payload};

const DATE: &str = "app wants to run: date\nAllow or deny?";

#[test]
fn a_button_is_bound_to_its_request_and_to_the_choices_offered() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({"buttons": true}));
    let mut other = Hermes::version_1(&talk.home.pair("other", "hermes"), json!({"buttons": true}));
    let mut hook = talk.claude.ask_for("Bash", json!({"command": "git push", "description": "Publish"}));
    let card = client.expect("approval_request");
    let id = &card["id"];
    let expected = json!({
        "type": "approval_request",
        "id": id,
        "text": "app wants to run: git push",
        "command": "git push",
        "description": "Publish",
        "choices": ["once", "deny"],
    });
    assert_eq!(card, expected);
    for (id, choice) in [(&json!("other"), "once"), (id, "always"), (id, "session"), (id, "")] {
        assert_eq!(client.press(id, choice)["ok"], false);
    }
    assert!(hook.is_waiting());

    let result = json!({"type": "approval_result", "id": id, "ok": true, "choice": "once", "message": "Allowed."});
    assert_eq!(client.press(id, "once"), result);
    assert_eq!(hook.decision(), Some(json!({"behavior": "allow"})));
    assert_eq!(other.expect("approval_closed"), json!({"type": "approval_closed", "id": id, "choice": "once"}));
    assert_eq!(other.press(id, "deny")["ok"], false);
    client.catch_up();
    assert!(client.received.iter().all(|frame| frame["type"] != "approval_closed"));
}

#[test]
fn always_is_offered_with_its_rule_in_view() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({"buttons": true}));
    let hook = talk.claude.ask(payload("PermissionRequest.bash_prefix_rule"));
    let card = client.expect("approval_request");
    assert_eq!(card["text"], "app wants to run: git commit -m wip\nAlways: Bash(git commit *)");
    assert_eq!(client.press(&card["id"], "always")["ok"], true);
    assert_eq!(hook.decision().unwrap()["updatedPermissions"][0]["rules"][0]["ruleContent"], "git commit *");
}

#[test]
fn a_rule_that_does_not_fit_follows_on_a_card_of_its_own() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({"buttons": true, "display_chars": 400}));
    let mut request = payload("PermissionRequest.bash_prefix_rule");
    request["tool_input"]["command"] = format!("git commit -m {}", "x".repeat(120)).into();
    let mut hook = talk.claude.ask(request);
    let card = client.expect("approval_request");
    assert!(!card["text"].to_string().contains("Always"));
    assert_eq!(client.press(&card["id"], "always")["ok"], false);
    let confirmation = client.expect("approval_request");
    assert_eq!(confirmation["text"], "Always allow Bash(git commit *)?");

    assert_eq!(client.press(&card["id"], "always")["ok"], false, "a double press confirms nothing");
    assert!(hook.is_waiting());
    assert_eq!(client.press(&confirmation["id"], "always")["ok"], true);
    assert_eq!(hook.decision().unwrap()["updatedPermissions"][0]["rules"][0]["ruleContent"], "git commit *");
}

#[test]
fn the_even_g2_has_deny_preselected_and_allows_only_what_its_card_holds() {
    let talk = Talk::new();
    let g2 = json!({"display": true, "display_chars": 400, "buttons": true, "mic": true});
    let mut client = Hermes::version_1(&talk.pairing, g2);
    for (length, choices) in [(142, json!(["deny", "once"])), (143, json!(["deny"]))] {
        let hook = talk.claude.ask_to_run(&"x".repeat(length));
        let card = client.expect("approval_request");
        assert_eq!(card["choices"], choices);
        drop(hook);
        assert_eq!(client.expect("approval_closed"), json!({"type": "approval_closed", "id": card["id"]}));
    }
}

#[test]
fn a_whole_yes_or_no_decides_on_both_versions() {
    let rows = [(0, "[Context: noon]\n\nYes.", "Allowed.", "allow"), (1, "Hey Hermes, don't!", "Denied.", "deny")];
    each(rows, |(version, words, reply, behavior)| {
        let talk = Talk::new();
        let hook = talk.claude.ask_to_run("date");
        let mut client =
            if version == 0 { Hermes::version_0(&talk.pairing) } else { Hermes::version_1(&talk.pairing, json!({})) };
        let asked = client.until(|frame| frame["text"] == DATE);
        assert!(if version == 0 { asked["type"] == "response" } else { asked["origin"] == "approval" }, "{asked}");
        assert_eq!(client.answer(words), reply);
        assert_eq!(hook.behavior(), behavior);
    });
}

#[test]
fn other_words_go_to_the_session_and_the_prompt_is_put_again() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({}));
    let mut hook = talk.claude.ask_to_run("date");
    client.expect("push");
    assert_eq!(client.answer("always"), format!("Speech allows only once. {DATE}"));
    for words in ["don't allow it", "yesterday", "yes 不要"] {
        client.query(words);
        assert_eq!(talk.inbox.take(), words);
        talk.claude.submit(words);
        assert_eq!(client.text_of("push"), DATE);
    }
    assert_eq!(client.say("status"), DATE);
    assert!(hook.is_waiting());
}

#[test]
fn a_yes_counts_only_if_the_prompt_was_the_last_thing_said() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({}));
    let mut hook = talk.claude.ask_to_run("date");
    client.expect("push");
    client.say("sessions");
    assert_eq!(client.answer("yes"), format!("Nothing was decided. {DATE}"));
    assert!(hook.is_waiting());
    assert_eq!(client.answer("yes"), "Allowed.");
    assert_eq!(hook.decision(), Some(json!({"behavior": "allow"})));
}

#[test]
fn a_yes_for_a_prompt_that_has_closed_goes_nowhere() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({}));
    let hook = talk.claude.ask_to_run("date");
    client.expect("push");
    drop(hook);
    talk.home.wait_for_prompts(0);
    assert_eq!(client.say("yes"), "That is no longer open.");
    assert!(Hermes::version_1(&talk.pairing, json!({})).catch_up().is_empty());
}

#[test]
fn a_clipped_command_can_only_be_denied() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({"buttons": true}));
    let command = format!("echo {}; rm -rf build", "x".repeat(2000));
    let hook = talk.claude.ask_to_run(&command);
    let card = client.expect("approval_request");
    assert!(card["command"] == command && card["choices"] == json!(["deny"]), "{card}");
    assert_eq!(client.press(&card["id"], "once")["ok"], false);
    assert!(client.answer("/approve").starts_with("Too long to allow here"));
    assert_eq!(client.answer("no"), "Denied.");
    assert_eq!(hook.behavior(), "deny");
}

#[test]
fn questions_are_answered_in_turn_by_name_or_number() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({"buttons": true}));
    let hook = talk.claude.ask(payload("PermissionRequest.ask_user_question"));
    let asked = client.until(|frame| frame["origin"] == "clarify");
    assert_eq!(asked["text"], "app asks: Which database? 1: Postgres. 2: SQLite. Which one?");
    assert!(client.answer("the second one").starts_with("app asks: Which extras?"));
    assert_eq!(client.answer("Auth and 3"), "Answered.");
    let answers = json!({"Which database?": "SQLite", "Which extras?": "Auth, Mail"});
    assert_eq!(hook.decision().unwrap()["updatedInput"]["answers"], answers);
}

#[test]
fn prompts_come_one_at_a_time_with_their_project() {
    let talk = Talk::new();
    let (shop, _inbox) = Talk::session(&talk.home, "shop");
    let mut client = Hermes::version_1(&talk.pairing, json!({"buttons": true}));
    let mut first = talk.claude.ask_to_run("date");
    let card = client.expect("approval_request");
    let second = shop.ask_to_run("make");
    talk.home.wait_for_prompts(2);
    assert!(client.catch_up().is_empty());

    client.query("skip");
    assert_eq!(client.expect("approval_closed")["id"], card["id"]);
    assert_eq!(client.text_of("approval_request"), "shop wants to run: make");
    assert_eq!(client.answer("yes"), "Allowed.");
    assert_eq!(second.behavior(), "allow");
    assert!(client.say("yes").contains("repeat"));
    assert_eq!(client.say("repeat"), DATE);
    assert!(first.is_waiting());
}
