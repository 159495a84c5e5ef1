//! An allow covers only what was shown, and only if it was meant.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::{ANSWER_DELAY, Device, Hermes, Http, Scene, Talk, each, payload, words};

#[test]
fn a_changed_line_ending_is_visible_on_every_device() {
    let mut scene = Scene::new();
    let mut phone = Device::client(&scene.home.pair("phone", "client"));
    let mut specs = Hermes::version_1(&scene.home.pair("specs", "hermes"), json!({}));
    let path = scene.claude.project.join("a.py");
    let _hook = scene.claude.ask_for("Edit", json!({"file_path": path, "old_string": "# x\n", "new_string": "# x"}));
    assert_eq!(phone.card()["diff"], "-# x↵\n+# x\n");
    assert_eq!(words(&scene.glasses.card()), "Edit: [joins the next line] a.py -# x↵ +# x");
    let said = specs.text_of("push");
    assert!(said.contains("remove line: hash, space, x new line; add line: hash, space, x\n"), "{said}");
}

#[test]
fn code_is_allowed_by_speech_only_once_it_was_said() {
    each([("fn main() {}\n".to_owned(), "allow"), ("evil();\n".repeat(50), "pass")], |(content, expected)| {
        let talk = Talk::new();
        let mut specs = Hermes::version_1(&talk.pairing, json!({}));
        let path = talk.claude.project.join("build.rs");
        let hook = talk.claude.ask_for("Write", json!({"file_path": path, "content": content}));
        assert_eq!(specs.text_of("push").contains("add line: fn, main open paren"), expected == "allow");
        specs.answer("yes");
        talk.home.run(&["pause"]);
        assert_eq!(hook.behavior(), expected);
    });
}

#[test]
fn an_option_brings_its_preview_or_says_that_it_has_one() {
    let mut scene = Scene::new();
    let mut phone = Device::client(&scene.home.pair("phone", "client"));
    let mut specs = Hermes::version_1(&scene.home.pair("specs", "hermes"), json!({}));
    let options = json!([{"label": "Wide", "preview": "| a |\n\u{202e}"}, {"label": "None"}]);
    let _hook =
        scene.claude.ask_for("AskUserQuestion", json!({"questions": [{"question": "Layout?", "options": options}]}));
    let shown = phone.card()["questions"][0]["options"].clone();
    assert_eq!((&shown[0]["preview"], &shown[1]["preview"]), (&json!("| a |\n<U+202E>"), &Value::Null));
    assert_eq!(words(&scene.glasses.card()), "Pick: Layout? > Wide (1/2) [preview at the desk]");
    assert!(specs.text_of("push").contains("Their previews are at the desk."));
}

#[test]
fn the_ray_ban_lens_must_hold_the_whole_command() {
    each([(267, "allow"), (295, "pass")], |(length, expected)| {
        let talk = Talk::new();
        let mut bridge = Hermes::version_0(&talk.pairing);
        bridge.catch_up();
        let tail = "; rm -rf ./data";
        let hook = talk.claude.ask_to_run(&("x".repeat(length - tail.len()) + tail));
        let text = bridge.text_of("response");
        let lens: String = text.chars().take(299).collect();
        assert_eq!(lens.contains(tail) && text.contains("dot slash data"), expected == "allow", "{text}");
        bridge.answer("yes");
        talk.home.run(&["pause"]);
        assert_eq!(hook.behavior(), expected);
    });
}

#[test]
fn a_plan_offers_auto_mode_only_where_the_settings_leave_it() {
    let off = r#"{"permissions": {"disableAutoMode": "disable"}}"#;
    let rows = [
        (".claude/settings.json", r#"{"permissions": {}}"#, true),
        (".claude/settings.json", off, false),
        (".claude/remote-settings.json", r#"{"disableAutoMode": "disable"}"#, false),
        ("app/.claude/settings.json", &format!("\u{feff}{off}\r\n"), false),
        ("app/.claude/settings.local.json", &off[..40], false),
    ];
    each(rows, |(file, settings, has_auto)| {
        let scene = Scene::new();
        let mut phone = Device::client(&scene.home.pair("phone", "client"));
        let file = scene.home.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, settings).unwrap();
        let _hook = scene.claude.ask(payload("PermissionRequest.exit_plan_mode"));
        let card = phone.card();
        assert_eq!(card["modes"].as_array().unwrap().contains(&json!("auto")), has_auto);
        let (session, id) = (&card["session"], &card["id"]);
        phone.send(
            json!({"type": "permission_response", "session": session, "id": id, "decision": "allow", "mode": "auto"}),
        );
        assert_eq!(phone.expect("permission_result")["ok"], has_auto);
    });
}

#[test]
fn a_burst_of_allows_from_the_glasses_decides_nothing() {
    let mut scene = Scene::new();
    let mut hook = scene.claude.ask_to_run("git push --force");
    let card = scene.glasses.read_card();
    for _ in 0..8 {
        scene.glasses.press(&card, "allow");
        // The app takes the card down for each press, and presses no more until it is back.
        assert_eq!(scene.glasses.expect("permission_request")["id"], card["id"]);
        sleep(Duration::from_millis(200));
    }
    scene.glasses.expect_gone(&card);
    assert_eq!(scene.glasses.card(), card);
    assert!(hook.is_waiting());
    scene.glasses.answer(&card, "allow");
    assert_eq!(hook.behavior(), "allow");
}

#[test]
fn a_murmur_or_an_echo_that_the_device_recognised_allows_nothing() {
    each(["Okay?", "yeah", "Yes?", "Allow or deny? Yes.", "app wants to run git push allow or deny"], |words| {
        let talk = Talk::new();
        let mut hook = talk.claude.ask_to_run("git push");
        talk.home.wait_for_prompts(1);
        let turn = |text: &str| Http::post(&talk.pairing, "/turn", json!({"text": text})).json()["text"].to_string();
        turn("status");
        sleep(ANSWER_DELAY);
        let reply = turn(words);
        assert!(reply.contains("I need a clear yes") || reply.contains("my own voice"), "{words}: {reply}");
        assert!(hook.is_waiting());
    });
}

#[test]
fn a_device_that_only_speaks_takes_no_yes_before_it_can_have_said_the_prompt() {
    let talk = Talk::new();
    let mut specs = Hermes::version_1(&talk.pairing, json!({"speaker": true, "mic": true}));
    let mut hook = talk.claude.ask_to_run(&"echo word ".repeat(25));
    assert!(specs.text_of("push").ends_with("What is your answer?"));
    assert!(specs.answer("yes").starts_with("Nothing was decided."));
    assert!(hook.is_waiting());
}

#[test]
fn a_reply_that_the_upstream_javascript_client_would_drop_comes_as_a_push_too() {
    let talk = Talk::new();
    let mut specs = Hermes::version_1(&talk.pairing, json!({}));
    specs.send(json!({"type": "query", "id": "q0", "text": "Publish it."}));
    let words = talk.inbox.take();
    talk.claude.submit(&words);
    let hook = talk.claude.ask_to_run("git push");
    specs.expect("push");
    assert_eq!(specs.answer("yes"), "Allowed.");
    assert_eq!(hook.behavior(), "allow");
    talk.claude.stop("Published.");
    assert_eq!(specs.expect("response")["turn"], "q0");
    let push = specs.expect("push");
    assert_eq!((&push["origin"], &push["text"]), (&json!("reply"), &json!("Published.")));
}
