//! `clv pause` and `clv resume`.

use serde_json::json;

use crate::common::{Device, Scene};

#[test]
fn a_pause_passes_every_prompt_outlasts_a_restart_and_ends_with_resume() {
    let mut scene = Scene::new();
    let open = scene.claude.ask_to_run("make");
    scene.glasses.card();
    assert!(scene.home.run(&["pause"]).contains("until `clv resume`"));
    assert_eq!(open.behavior(), "pass");
    scene.glasses.until(|message| message["sessions"] == json!([]));

    scene.daemon.kill();
    scene.daemon = scene.home.start();
    scene.reconnect();
    assert_eq!(scene.claude.ask_to_run("make").behavior(), "pass");
    assert!(scene.home.run(&["status"]).contains("Paused"));

    assert_eq!(scene.home.run(&["resume"]), "Resumed.\n");
    scene.assert_works();
    assert_eq!(scene.home.run(&["resume"]), "It was not paused.\n");
}

#[test]
fn a_timed_pause_is_announced_and_ends_by_itself() {
    let mut scene = Scene::new();
    scene.claude.set_status("idle");
    let pairing = scene.home.pair("phone", "client");
    let mut phone = Device::dial(pairing.port);
    phone.send(json!({"type": "hello", "protocol": 2, "token": pairing.token}));
    phone.expect("ready");
    scene.home.run(&["pause", "1h"]);
    assert_eq!(phone.expect("daemon_state")["paused"], true);
    scene.home.run(&["pause", "200ms"]);
    assert_eq!(phone.expect("daemon_state")["paused"], false);
    assert_eq!(phone.expect("session_list")["sessions"][0]["id"], "app");
    scene.assert_works();
    assert!(scene.home.fail(&["pause", "10"]).contains("such as 45m"));
}
