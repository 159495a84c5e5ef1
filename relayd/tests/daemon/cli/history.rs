//! `clv history`

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::common::{Device, PatientHook, Scene, eventually, payload};

fn history(scene: &Scene, length: usize) -> Vec<Value> {
    let read = || scene.home.json(&["history"]).as_array().cloned();
    eventually("the history", || read().filter(|records| records.len() == length))
}

#[test]
fn it_says_who_answered_what_and_is_private() {
    let mut scene = Scene::new();
    assert!(scene.home.run(&["history"]).starts_with("No prompt"));
    let hook = scene.claude.ask_to_run("rm \u{1b}[2J");
    scene.answer_next(hook, "deny");
    let hook = scene.claude.ask_to_run("make");
    scene.glasses.card();
    drop(hook);

    let records = history(&scene, 2);
    let brief = |record: &Value| json!([record["project"], record["summary"], record["outcome"], record["device"]]);
    assert_eq!(brief(&records[0]), json!(["app", "rm <U+001B>[2J", "denied", "glasses"]));
    assert_eq!(brief(&records[1]), json!(["app", "make", "elsewhere", null]));
    assert!(records[0]["waited_ms"].as_u64() >= Some(600), "the glasses' answers count only after that");
    assert!(scene.home.run(&["history"]).contains("denied on glasses"));
    assert_eq!(scene.home.json(&["history", "-n", "1"]), json!([records[1]]));
    assert_eq!(scene.home.data().join("history.jsonl").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn it_is_bounded_and_survives_a_torn_record() {
    let mut scene = Scene::new();
    let (older, newer) = (scene.home.data().join("history.1.jsonl"), scene.home.data().join("history.jsonl"));
    fs::write(&newer, "\n{\"version\":1,\"ti").unwrap();
    scene.assert_works();
    history(&scene, 1);

    fs::write(&older, "the oldest").unwrap();
    fs::write(&newer, fs::read_to_string(&newer).unwrap() + &"\n".repeat(512 << 10)).unwrap();
    scene.assert_works();
    history(&scene, 2);
    assert!(newer.metadata().unwrap().len() < 1000 && !fs::read_to_string(older).unwrap().contains("the oldest"));
}

#[test]
fn a_prompt_that_is_held_as_the_daemon_stops_is_left_to_the_terminal() {
    let mut scene = Scene::new();
    let _hook = scene.claude.ask_to_run("make");
    scene.glasses.card();
    scene.daemon.stop();
    let record = &history(&scene, 1)[0];
    assert_eq!(json!([record["summary"], record["outcome"]]), json!(["make", "terminal"]));
}

fn respond(client: &mut Device, mut answer: Value) {
    let prompt = client.card();
    answer["type"] = "permission_response".into();
    (answer["session"], answer["id"]) = (prompt["session"].clone(), prompt["id"].clone());
    client.send(answer);
}

#[test]
fn the_end_of_a_command_is_never_hidden() {
    let scene = Scene::new();
    let mut client = Device::client(&scene.home.pair("client", "client"));
    // The last is too large for any device to be shown.
    for (count, length) in [100, 5_000, 500_000].into_iter().zip(1..) {
        let command = format!("echo {}; rm -rf ~", "é ".repeat(count));
        let hook = PatientHook::ask_to_run(&scene.claude, &command);
        scene.home.wait_for_prompts(1);
        let open = scene.home.json(&["status"])["prompts"][0]["summary"].take();
        respond(&mut client, json!({"decision": "deny"}));
        assert_eq!(hook.behavior(), "deny");
        let record = history(&scene, length).pop().unwrap();
        let summary = record["summary"].as_str().unwrap();
        assert!(summary.starts_with("echo é") && summary.ends_with("; rm -rf ~") && open == summary, "{summary}");
        assert!(if count == 100 {
            summary == command
        } else {
            summary.contains("middle left out") && summary.len() < 5000
        });
    }
    assert_eq!(scene.home.run(&["history"]).matches("; rm -rf ~\n").count(), 3);
}

#[test]
fn it_gives_answers_and_calls_a_stop_a_stop_beside_older_records() {
    let scene = Scene::new();
    let old = json!({"version": 1, "time": "2026-01-01T00:00:00Z", "session": "s", "project": "app", "tool": "Bash",
        "summary": "ls", "outcome": "denied", "device": "glasses", "waited_ms": 1});
    fs::write(scene.home.data().join("history.jsonl"), old.to_string()).unwrap();
    let mut client = Device::client(&scene.home.pair("client", "client"));
    let hook = scene.claude.ask(payload("PermissionRequest.ask_user_question"));
    let answers = json!({"Which database?": "my own\u{1b}", "Which extras?": ["Auth", "Mail"]});
    respond(&mut client, json!({"decision": "allow", "answers": answers}));
    assert_eq!(hook.behavior(), "allow");
    let hook = scene.claude.ask_to_run("make");
    respond(&mut client, json!({"decision": "deny", "stop": true}));
    assert_eq!(hook.behavior(), "deny");

    let records = history(&scene, 3);
    assert_eq!(records[1]["answers"][0], json!({"question": "Which database?", "answer": "my own<U+001B>"}));
    assert_eq!(json!([records[2]["outcome"], records[2]["stopped"]]), json!(["denied", true]));
    let printed = scene.home.run(&["history"]);
    for words in ["denied on glasses", "Which extras? → Auth, Mail", "stopped on client"] {
        assert!(printed.contains(words), "{printed}");
    }

    scene.home.configure(&format!("private_folders = [{}]", json!(scene.home.path())));
    let hidden = scene.home.json(&["history"]).to_string();
    assert!(!hidden.contains("Which") && !hidden.contains("Auth"), "{hidden}");
}
