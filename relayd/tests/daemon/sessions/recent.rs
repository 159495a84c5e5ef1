//! A session that has ended stays in `recent_list` for a day.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Claude, Device, Live, eventually, payload};

/// With one session that has answered, and then ended.
fn after_an_end() -> (Live, Value) {
    let mut live = Live::new();
    live.claude.turn("Fix it", "Fixed sk-ant-SECRET. Shall I commit?");
    live.client.expect("turn_done");
    live.claude.tell(payload("SessionEnd.prompt_input_exit"));
    let recent = live.client.expect("recent_list")["sessions"].take();
    assert_eq!(live.client.expect("session_list")["sessions"], json!([]));
    (live, recent)
}

fn restart(live: &mut Live, meanwhile: impl FnOnce(&Live)) {
    live.daemon.stop();
    meanwhile(live);
    live.daemon = live.home.start();
    live.client = Device::client(&live.pairing);
}

#[test]
fn it_outlasts_a_pause_and_a_restart_until_it_is_resumed() {
    let (mut live, recent) = after_an_end();
    assert_eq!(recent[0]["lastAnswer"], "Fixed sk-ant-[masked]. Shall I commit?");

    live.home.run(&["pause"]);
    assert_eq!(live.client.expect("recent_list")["sessions"], json!([]));
    live.home.run(&["resume"]);
    assert_eq!(live.client.expect("recent_list")["sessions"], recent);
    restart(&mut live, |_| {});
    assert_eq!(live.client.expect("recent_list")["sessions"], recent);

    Claude::new(&live.home, recent[0]["id"].as_str().unwrap()).start("resume");
    assert_eq!(live.client.expect("recent_list")["sessions"], json!([]));
}

#[test]
fn it_is_erased_after_a_day_and_when_its_folder_becomes_private() {
    let grow_old = |live: &Live| {
        let file = live.home.data().join("recent.json");
        let mut stored: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        let ended_at = &mut stored["sessions"][0]["listed"]["endedAt"];
        *ended_at = (ended_at.as_i64().unwrap() - 24 * 3600 * 1000).into();
        fs::write(file, stored.to_string()).unwrap();
    };
    let turn_private =
        |live: &Live| drop(live.home.configure(&format!("private_folders = [{:?}]", live.claude.project)));
    for change in [grow_old, turn_private] {
        let (mut live, _) = after_an_end();
        restart(&mut live, change);
        let file = live.home.data().join("recent.json");
        eventually("the session to be erased", || {
            (!fs::read_to_string(&file).unwrap().contains("commit")).then_some(())
        });
        live.client.catch_up();
        assert!(!json!(live.client.received).to_string().contains("commit"));
    }
}
