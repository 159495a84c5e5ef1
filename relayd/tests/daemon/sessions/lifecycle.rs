//! A session's title and state, and its life through /clear, /resume, /branch, compaction and restarts.

use std::fs;

use serde_json::json;

use crate::common::{Claude, Device, Live, each, line, payload};

#[test]
fn a_title_is_the_users_else_claudes_else_folder_and_branch() {
    let mut live = Live::before_the_session();
    fs::create_dir(live.claude.project.join(".git")).unwrap();
    fs::write(live.claude.project.join(".git/HEAD"), "ref: refs/heads/fix/login\n").unwrap();
    live.claude.start("startup");
    live.client.until_listed("title", &["app (fix/login)"]);
    live.claude.append_line(json!({"type": "ai-title", "aiTitle": "Fix the login"}));
    live.client.until_listed("title", &["Fix the login"]);
    live.claude.append_line(json!({"type": "custom-title", "customTitle": "Mine"}));
    live.claude.append_line(json!({"type": "ai-title", "aiTitle": "Another"}));
    live.story();
    assert_eq!(live.home.json(&["status"])["sessions"][0]["title"], "Mine");
    live.claude.switch("clear", "next", "");
    live.client.until_listed("title", &["app (fix/login)"]);
}

#[test]
fn the_state_follows_turns_prompts_and_background_agents() {
    let mut live = Live::new();
    live.claude.submit("Build it");
    assert_eq!(live.client.next_state(), "working");
    let hook = live.claude.ask_to_run("make");
    assert_eq!(live.client.next_state(), "waiting");
    drop(hook);
    assert_eq!(live.client.next_state(), "working");
    live.claude.tell(payload("Stop.background_tasks"));
    assert_eq!(live.home.json(&["status"])["sessions"][0]["state"], "working");
    live.claude.tell(payload("Stop"));
    assert_eq!(live.client.next_state(), "idle");
}

#[test]
fn a_panel_needs_the_terminal_and_puts_no_card_on_glasses() {
    let mut live = Live::new();
    let mut glasses = Device::glasses(&live.home.pair("glasses", "rokid"));
    live.claude.write_record(json!({"status": "waiting", "waitingFor": "dialog open"}));
    assert_eq!(live.client.next_state(), "needs_terminal");
    live.claude.set_status("idle");
    assert_eq!(live.client.next_state(), "idle");
    assert!(glasses.catch_up().iter().all(|message| message["type"] != "permission_request"));
}

#[test]
fn a_form_or_a_sandbox_prompt_needs_the_terminal_until_it_is_answered() {
    each([Some("Notification.elicitation_dialog"), Some("Notification.permission_prompt"), None], |notification| {
        let mut live = Live::new();
        live.claude.set_status("waiting");
        assert_eq!(live.client.next_state(), "working");
        notification.into_iter().for_each(|name| live.claude.tell(payload(name)));
        assert_eq!(live.client.next_state(), "needs_terminal");
        live.claude.set_status("busy");
        assert_eq!(live.client.next_state(), "working");
    });
}

#[test]
fn a_session_goes_on_through_clear_resume_branch_and_compaction() {
    let mut live = Live::new();
    live.claude.turn("One", "1");
    live.claude.switch("clear", "cleared", "");
    live.claude.turn("Two", "2");
    live.claude.switch("resume", "older", format!("{}\n", line::text("Long ago")));
    live.story();
    live.claude.switch("fork", "branch", fs::read(live.claude.transcript()).unwrap());
    live.claude.turn("Three", "3");
    live.claude.start("compact");
    live.claude.append_line(line::system("compact_boundary"));
    live.claude.append_line(line::stamped(json!({"type": "user", "message": {"content": "A summary"}})));
    let expected = "> One|1|[turn]|[cleared]|> Two|2|[turn]|[resumed]|Long ago|[forked]|> Three|3|[turn]|[compacted]";
    assert_eq!(live.story().join("|"), expected);
    assert!(live.client.received.iter().all(|message| message["session"].as_str().is_none_or(|id| id == "app")));
}

#[test]
fn a_branch_made_while_no_device_listened_repeats_nothing() {
    let mut live = Live::new();
    live.disconnect();
    let mut expected = vec!["[forked]".to_owned()];
    for number in 0..9 {
        live.claude.turn(&format!("Ask {number}"), &format!("Reply {number}"));
        expected.extend([format!("> Ask {number}"), format!("Reply {number}"), "[turn]".into()]);
    }
    live.claude.switch("fork", "branch", fs::read(live.claude.transcript()).unwrap());
    live.reconnect();
    assert_eq!(live.story(), expected);
}

#[test]
fn a_killed_session_leaves_with_its_prompt_and_a_late_hook_does_not_bring_it_back() {
    let mut live = Live::new();
    let hook = live.claude.ask_to_run("make");
    live.client.card();
    live.claude.process.kill().unwrap();
    live.claude.process.wait().unwrap();
    assert_eq!(live.client.expect("permission_cancel")["outcome"], "elsewhere");
    live.client.until_listed("id", &[]);
    assert_eq!(hook.behavior(), "pass");
    live.claude.stream("m", 0, "Last words", true);
    live.claude.start("clear");
    assert_eq!(live.claude.ask_to_run("make").behavior(), "pass");
    assert_eq!(live.home.json(&["status"])["sessions"], json!([]));
}

#[test]
fn a_conversation_resumed_in_a_new_process_is_a_new_session() {
    let mut live = Live::new();
    live.claude = Claude::new(&live.home, "app");
    live.client.until_listed("id", &[]);
    live.claude.start("resume");
    live.client.until_listed("id", &["app-2"]);
}

#[test]
fn a_restarted_daemon_finds_running_sessions_and_no_others() {
    let mut live = Live::new();
    live.daemon.kill();
    live.claude.write_record(json!({"status": "busy", "name": "Release", "nameSource": "user"}));
    let texts = live.claude.write_messages(0..3);
    Claude::new(&live.home, "dead").write_record(json!({}));
    let stranger = Claude::new(&live.home, "stranger");
    if cfg!(target_os = "linux") {
        // Its id has gone to another process.
        stranger.write_record(json!({"procStart": "1"}));
    }
    fs::write(live.home.path().join(".claude/sessions/7.json"), "{\"pid\":").unwrap();

    live.daemon = live.home.start();
    live.reconnect();
    let listed = json!([{"id": "app", "title": "Release", "project": "app", "state": "working", "canSend": false}]);
    assert_eq!(live.client.expect("session_list")["sessions"], listed);
    assert_eq!(live.story(), texts);
    live.claude.process.kill().unwrap();
    live.client.until_listed("id", &[]);
}
