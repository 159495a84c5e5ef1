//! `clv history`

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::common::{Scene, eventually};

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
