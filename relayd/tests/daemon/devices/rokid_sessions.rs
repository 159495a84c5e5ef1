//! The session list and the tool calls, as the Rokid app gets them.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Claude, Device, Scene, payload};

fn titles(glasses: &mut Device) -> Vec<Value> {
    glasses.expect("session_list")["sessions"].as_array().unwrap().iter().map(|it| it["title"].clone()).collect()
}

#[test]
fn a_turn_arrives_in_the_apps_own_messages() {
    let mut scene = Scene::new();
    // A daemon that is behind tells only the latest state, so each is awaited.
    scene.claude.tell(payload("SessionStart.startup"));
    scene.glasses.until(|message| message["sessions"][0]["id"] == "app");
    scene.claude.tell(payload("UserPromptSubmit"));
    scene.glasses.expect("status");
    scene.claude.tell(payload("PreToolUse.Bash"));
    scene.claude.tell(payload("Stop"));
    scene.glasses.expect("status");
    scene.claude.tell(payload("SessionEnd.other"));
    scene.glasses.until(|message| message["sessions"] == json!([]));
    let mut expected = [
        json!({"type": "session_list", "sessions": []}),
        json!({"type": "session_list", "sessions": [{"id": "app", "title": "app", "state": "idle"}]}),
        json!({"type": "tool_use", "session": "app", "id": "line-1", "name": "You", "summary": "Change the greeting to goodbye"}),
        json!({"type": "status", "session": "app", "state": "running"}),
        json!({"type": "status", "session": "app", "state": "idle"}),
        json!({"type": "tool_use", "session": "app", "id": "toolu_mock0014", "name": "Bash", "summary": "rm -rf target"}),
        json!({"type": "tool_use", "session": "app", "id": "line-3", "name": "Failed", "summary": "Bash"}),
        json!({"type": "assistant_delta", "session": "app", "text": payload("Stop")["last_assistant_message"]}),
        json!({"type": "turn_done", "session": "app"}),
        json!({"type": "session_list", "sessions": []}),
    ];
    // A state is sent at once, so it may pass text that waits for the transcript.
    let mut received = scene.glasses.received.split_off(1);
    for messages in [&mut received[..], &mut expected] {
        messages.sort_by_key(|message| message["type"] == "status");
    }
    assert_eq!(received, expected);
}

#[test]
fn every_captured_event_passes_unless_it_is_a_prompt() {
    let mut scene = Scene::new();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/payloads")).unwrap() {
        let name = file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        if !name.starts_with("PermissionRequest") {
            assert_eq!(scene.claude.ask(payload(&name)).behavior(), "pass", "{name}");
        }
    }
    assert!(!scene.daemon.stop().contains("warning"));
}

#[test]
fn titles_are_distinct_and_safe_and_go_with_a_killed_process() {
    let mut scene = Scene::new();
    assert!(titles(&mut scene.glasses).is_empty());
    let mut twin = Claude::new(&scene.home, "twin");
    for claude in [&mut scene.claude, &mut twin] {
        claude.set("CLAUDE_PROJECT_DIR", "/src/a\u{1b}b");
        claude.tell(payload("SessionStart.startup"));
    }
    assert_eq!(titles(&mut scene.glasses), ["a<U+001B>b"]);
    assert_eq!(titles(&mut scene.glasses), ["a<U+001B>b", "a<U+001B>b 2"]);
    twin.process.kill().unwrap();
    assert_eq!(titles(&mut scene.glasses), ["a<U+001B>b"]);
}

#[test]
fn a_session_keeps_its_tab_through_clear() {
    let mut scene = Scene::new();
    scene.claude.tell(payload("SessionStart.startup"));
    scene.claude.tell(payload("SessionEnd.clear"));
    scene.claude.id = "cleared".into();
    scene.claude.tell(payload("SessionStart.clear"));
    let _hook = scene.claude.ask_to_run("make");
    assert_eq!(scene.glasses.card()["session"], "app");
    assert_eq!(scene.home.json(&["status"])["sessions"].as_array().unwrap().len(), 1);
}
