//! Which runs are listed, and under which id and name.

use serde_json::json;

use crate::common::{Claude, Live, each, payload};

#[test]
fn ids_and_names_outlast_a_neighbours_end_a_clear_a_pause_and_a_restart() {
    let mut live = Live::new();
    let mut others = [("second", "app 2"), ("third", "app 3")].map(|(id, title)| {
        let mut other = Claude::new(&live.home, "app");
        other.id = id.into();
        other.start("startup");
        live.client.until(|message| {
            message["sessions"].as_array().is_some_and(|all| all.iter().any(|it| it["title"] == title))
        });
        other
    });
    live.claude.process.kill().unwrap();
    live.client.until_listed("title", &["app 2", "app 3"]);
    others[1].switch("clear", "cleared", "");
    others.iter().for_each(|other| other.write_record(json!({})));

    let assert_unchanged = |live: &Live| {
        let sessions = live.home.json(&["status"])["sessions"].as_array().unwrap().clone();
        let mut listed: Vec<_> = sessions.iter().map(|it| format!("{} {}", it["id"], it["title"])).collect();
        listed.sort();
        assert_eq!(listed, [r#""second" "app 2""#, r#""third" "app 3""#]);
    };
    assert_unchanged(&live);
    live.home.run(&["pause"]);
    live.home.run(&["resume"]);
    assert_unchanged(&live);
    live.daemon.stop();
    live.daemon = live.home.start();
    assert_unchanged(&live);
}

#[test]
fn scripts_and_other_tools_stay_off_the_list_unless_they_ask_to_be_held() {
    let script = [("CLAUDE_CODE_SESSION_ATTENDED", "0"), ("CLAUDE_CODE_ENTRYPOINT", "sdk-ts")];
    let script_of_a_job = [script[0], script[1], ("CLAUDE_JOB_DIR", "/jobs/1")];
    let started_by_claude = [("CLAUDE_CODE_ENTRYPOINT", "cli")];
    let rows = [(&script[..], "other"), (&script_of_a_job, "other"), (&[], "other"), (&started_by_claude, "timestamp")];
    each(rows, |(variables, field)| {
        let mut live = Live::before_the_session();
        live.claude.variables = variables.iter().map(|(name, value)| (*name, value.to_string())).collect();
        let mut request = payload("PermissionRequest.bash_touch");
        request[field] = "2027-01-04T10:00:00Z".into();
        assert_eq!(live.claude.ask(request.clone()).behavior(), "pass");
        assert_eq!(live.home.json(&["status"])["sessions"], json!([]));

        live.claude.set("CLV_HOLD", "1");
        let _hook = live.claude.ask(request);
        live.client.card();
    });
}

#[test]
fn a_workflow_or_a_teammate_is_work_and_a_background_command_is_only_named() {
    let mut live = Live::new();
    for (kind, state) in [("workflow", "working"), ("teammate", "working"), ("shell", "idle")] {
        let task = json!({"id": "t1", "type": kind, "status": "running", "command": "npm run dev"});
        live.claude.tell(json!({"hook_event_name": "Stop", "background_tasks": [task]}));
        assert_eq!(live.home.json(&["status"])["sessions"][0]["state"], state);
    }
    live.client.until(|message| message["background"] == json!(["npm run dev"]));
    live.claude.submit("<task-notification>\n<task-id>t1</task-id>\n<status>completed</status>\n</task-notification>");
    live.client.until(|message| message["state"] == "working" && message["background"].is_null());
}
