//! Sessions in the background, whose first hook may find their record half written.

use std::fs;

use serde_json::json;

use crate::common::{Claude, Home, Live};

/// A job whose record is empty, as it is in the middle of a rewrite.
fn job(home: &Home, id: &str, parent: Option<&str>) -> Claude {
    let (mut job, folder) = (Claude::new(home, id), home.path().join(".claude/jobs").join(id));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("state.json"), json!({"movedFromSessionId": parent}).to_string()).unwrap();
    fs::write(home.path().join(format!(".claude/sessions/{}.json", job.process.id())), "").unwrap();
    job.set("CLAUDE_JOB_DIR", folder.to_str().unwrap());
    job
}

#[test]
fn a_move_lists_no_second_session_though_no_record_can_be_read() {
    let mut live = Live::new();
    live.claude.write_record(json!({"parkedJobId": "moved"}));
    let (spare, moved) = (job(&live.home, "spare", None), job(&live.home, "moved", Some("app")));
    spare.start("startup");
    moved.start("fork");
    let _hook = moved.ask_to_run("date");
    assert_eq!(live.client.card()["session"], "app");
    for sessions in live.client.received.iter().filter_map(|message| message["sessions"].as_array()) {
        assert!(sessions.iter().all(|session| session["id"] == "app"), "{sessions:?}");
    }

    let _hook = spare.ask_to_run("date");
    assert_eq!(live.client.card()["session"], "spare");
}
