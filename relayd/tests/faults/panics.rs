//! A panic in a connection, in the midst of a change to shared state, and in a task that the daemon needs.

use std::fs;

use crate::common::{Home, Scene};
use crate::support::*;

fn scene() -> Scene {
    let home = Home::new();
    scene_with(home.clone(), |daemon| _ = daemon.env("CLV_PANICS", home.path()))
}

fn ask_for_panic(scene: &Scene, place: &str) {
    fs::write(scene.home.path().join(place), "").unwrap();
}

#[test]
#[ignore = "endurance"]
fn one_in_a_connection_ends_only_that_connection() {
    let mut scene = scene();
    let mut second = scene.second_device();
    let (held, card) = (scene.claude.ask_to_run("make"), second.read_card());
    ask_for_panic(&scene, "connection");
    second.press(&card, "allow");
    assert_cut_off(&mut second);
    assert_reported(&mut scene, "one request has panicked at relayd/src/devices/link.rs");
    assert!(scene.daemon.has_logged("second disconnected"));
    assert_eq!(scene.answer_next(held, "deny"), "deny");
    assert!(!scene.daemon.has_logged("afresh"));
}

#[test]
#[ignore = "endurance"]
fn one_amid_a_decision_passes_what_was_held_and_starts_afresh() {
    let mut scene = scene();
    let (held, card) = (scene.claude.ask_to_run("make"), scene.glasses.read_card());
    ask_for_panic(&scene, "relay");
    scene.glasses.press(&card, "allow");
    assert_eq!(held.behavior(), "pass");
    scene.daemon.wait_for_log("is ready");
    assert_reported(&mut scene, "clv has panicked at relayd/src/services/dispatcher.rs");

    scene.reconnect();
    let hook = scene.claude.ask_to_run("make");
    scene.home.wait_for_prompts(1);
    scene.glasses.press(&card, "allow");
    assert_eq!(scene.answer_next(hook, "deny"), "deny");
}

#[test]
#[ignore = "endurance"]
fn a_task_that_dies_is_noticed_each_time() {
    let mut scene = scene();
    for _ in 0..2 {
        ask_for_panic(&scene, "task");
        // A device that leaves wakes the task that follows files, unless something else has.
        let _ = scene.glasses.socket.close(None);
        scene.daemon.wait_for_log("starting afresh");
        scene.daemon.wait_for_log("is ready");
        assert_reported(&mut scene, "clv has panicked at relayd/src/services/sessions/files.rs");
        scene.reconnect();
        scene.assert_works();
    }
    assert!(!scene.daemon.stop().contains("a test asked for this"));
}
