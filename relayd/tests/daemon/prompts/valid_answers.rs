//! Which answers count, with many sessions and devices.

use std::time::Instant;

use serde_json::{Value, json};

use crate::common::{Claude, Device, READING_TIME, Scene, eventually, words};

#[test]
fn allow_and_deny_reach_claude_code() {
    let mut scene = Scene::new();
    let denied = json!({"behavior": "deny", "message": "The user denied this from their device."});
    for (button, decision) in [("allow", json!({"behavior": "allow"})), ("deny", denied)] {
        let hook = scene.claude.ask_to_run("make");
        let card = scene.glasses.card();
        assert_eq!(scene.glasses.answer(&card, button)["type"], "permission_cancel");
        assert_eq!(hook.decision().unwrap(), decision);
    }
}

#[test]
fn an_answer_too_soon_is_ignored_and_the_card_comes_again() {
    // On a busy machine we may be too slow to answer too soon.
    let (mut scene, hook, card, again) = eventually("a quick enough answer", || {
        let (mut scene, asked) = (Scene::new(), Instant::now());
        let hook = scene.claude.ask_to_run("make");
        let card = scene.glasses.card();
        scene.glasses.press(&card, "allow");
        let again = scene.glasses.expect("permission_request");
        (asked.elapsed() < READING_TIME).then_some((scene, hook, card, again))
    });
    assert_eq!(again, card);
    scene.glasses.answer(&card, "deny");
    assert_eq!(hook.behavior(), "deny");
}

#[test]
fn an_answer_that_is_not_quite_for_this_card_decides_nothing() {
    let mut scene = Scene::new();
    let hook = scene.claude.ask_to_run("make");
    let card = scene.glasses.read_card();
    let allow = json!({"type": "permission_response", "session": "app", "id": card["id"], "decision": "allow"});
    for field in ["type", "session", "id", "decision"] {
        for wrong in [json!("1"), json!(""), json!(true), Value::Null] {
            let mut message = allow.clone();
            message[field] = wrong;
            scene.glasses.send(message);
        }
    }
    scene.glasses.socket.send("{not json".into()).unwrap();
    scene.glasses.socket.send(allow.to_string().into_bytes().into()).unwrap();
    scene.glasses.press(&card, "deny");
    assert_eq!(hook.behavior(), "deny");
}

#[test]
fn an_answer_from_before_a_restart_decides_nothing() {
    let mut scene = Scene::new();
    let first = scene.claude.ask_to_run("make");
    let old_card = scene.glasses.card();
    scene.daemon.stop();
    assert_eq!(first.behavior(), "pass");

    scene.daemon = scene.home.start();
    scene.reconnect();
    let second = scene.claude.ask_to_run("make");
    let card = scene.glasses.read_card();
    scene.glasses.press(&old_card, "allow");
    scene.glasses.press(&card, "deny");
    assert_eq!(second.behavior(), "deny");
}

#[test]
fn the_first_answer_wins_and_the_others_are_told() {
    let mut scene = Scene::new();
    let mut second = scene.second_device();
    let hook = scene.claude.ask_to_run("make");
    let card = second.card();
    assert_eq!(scene.glasses.read_card(), card);

    second.answer(&card, "deny");
    scene.glasses.press(&card, "allow");
    scene.glasses.expect_gone(&card);
    assert_eq!(hook.behavior(), "deny");
}

#[test]
fn identical_prompts_need_an_answer_each() {
    let mut scene = Scene::new();
    let first = scene.claude.call(None, "one", "make");
    let card = scene.glasses.card();
    let second = scene.claude.call(None, "two", "make");
    scene.home.wait_for_prompts(2);

    scene.glasses.answer(&card, "allow");
    assert_eq!(first.behavior(), "allow");
    let next = scene.glasses.read_card();
    scene.glasses.press(&card, "allow");
    scene.glasses.press(&next, "deny");
    assert_eq!(second.behavior(), "deny");
}

#[test]
fn many_sessions_share_one_card_at_a_time_oldest_first() {
    let mut scene = Scene::new();
    let mut onlooker = scene.second_device();
    let sessions = ["api", "web", "docs", "infra"].map(|name| Claude::new(&scene.home, name));
    let mut hooks = Vec::new();
    for claude in &sessions {
        hooks.push(claude.ask_to_run(&format!("make {}", claude.id)));
        scene.home.wait_for_prompts(hooks.len());
    }
    for ((claude, hook), decision) in sessions.iter().zip(hooks).zip(["allow", "deny", "deny", "allow"]) {
        let card = scene.glasses.card();
        assert_eq!((&card["session"], words(&card)), (&json!(claude.id), format!("Bash: make {}", claude.id)));
        scene.glasses.answer(&card, decision);
        assert_eq!(hook.behavior(), decision);
    }

    // A pong can overtake an update that is still queued.
    onlooker.until(|message| message["type"] == "permission_cancel" && message["session"] == "infra");
    onlooker.catch_up();
    let kinds = onlooker.received.iter().filter_map(|message| message["type"].as_str()?.strip_prefix("permission_"));
    assert_eq!(kinds.collect::<Vec<_>>(), ["request", "cancel"].repeat(4));
}

#[test]
fn a_prompt_waits_for_a_device_that_is_not_connected() {
    let mut scene = Scene::new();
    scene.disconnect();
    let hook = scene.claude.ask_to_run("make");
    scene.home.wait_for_prompts(1);
    scene.reconnect();
    // The app drops a card whose session it has not been told of.
    assert_eq!(scene.glasses.next().unwrap()["sessions"][0]["id"], "app");
    assert_eq!(scene.answer_next(hook, "allow"), "allow");
}

#[test]
fn a_card_that_was_settled_while_the_device_was_away_is_taken_down() {
    let mut scene = Scene::new();
    let hook = scene.claude.ask_to_run("make");
    let card = scene.glasses.card();
    scene.disconnect();
    drop(hook);
    scene.home.wait_for_prompts(0);
    scene.reconnect();
    scene.glasses.expect_gone(&card);
}

#[test]
fn an_answer_queued_ahead_of_hello_is_dropped_and_the_card_comes_again() {
    let mut scene = Scene::new();
    let hook = scene.claude.ask_to_run("make");
    let card = scene.glasses.read_card();
    scene.disconnect();

    scene.glasses = Device::dial(scene.pairing.port);
    scene.glasses.press(&card, "allow");
    assert_eq!(scene.glasses.hello(&scene.pairing.token)["type"], "ready");
    assert_eq!(scene.answer_next(hook, "deny"), "deny");
}
