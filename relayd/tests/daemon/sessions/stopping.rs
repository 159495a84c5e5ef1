//! The latch of a stop, as the real hook meets it. `tests/claude/test_stopping.py` has what Claude Code makes of it.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::{Claude, Device, Inbox, Live, payload};

fn stopped() -> Live {
    let mut live = Live::new();
    live.claude.submit("Go");
    live.client.until(|it| it["state"] == "working");
    assert!(live.home.run(&["stop"]).starts_with("Stopping app."));
    live.client.until(|it| it["stop"] == "stopping");
    live
}

fn next_call(claude: &Claude) -> Value {
    claude.reply_to(payload("PreToolUse.Bash"))["hookSpecificOutput"]["permissionDecision"].take()
}

fn flags(live: &Live) -> usize {
    let files = fs::read_dir(live.home.hook_socket().parent().unwrap()).unwrap();
    files.filter(|file| file.as_ref().unwrap().file_name().to_string_lossy().contains(".ask.")).count()
}

#[test]
fn a_stop_answers_every_hook_of_its_session_until_the_next_message() {
    let mut live = stopped();
    assert_eq!(next_call(&Claude::new(&live.home, "other")), Value::Null);
    assert_eq!(live.claude.reply_to(payload("PreToolUse.Bash.subagent"))["continue"], false);
    assert_eq!(live.claude.reply_to(payload("PostToolBatch.subagent"))["continue"], false);
    assert_eq!(live.claude.reply_to(payload("UserPromptSubmit.task_notification"))["decision"], "block");
    assert_eq!(live.claude.ask_to_run("date").decision().unwrap()["interrupt"], true);
    assert_eq!(next_call(&live.claude), "deny");
    live.client.until(|it| it["stop"] == "stopped");

    assert_eq!(live.claude.reply_to(payload("UserPromptSubmit")), Value::Null);
    assert_eq!((flags(&live), next_call(&live.claude)), (0, Value::Null));
    assert_eq!(live.home.json(&["history"])[0]["outcome"], "stopped_turn");
}

#[test]
fn a_prompt_that_the_agent_has_scheduled_does_not_undo_a_stop() {
    let live = stopped();
    let mut schedule = payload("PreToolUse.Bash");
    schedule["tool_name"] = "CronCreate".into();
    schedule["tool_input"] = json!({"cron": "* * * * *", "prompt": "Try again", "recurring": true});
    live.claude.reply_to(schedule);
    let fired = json!({"hook_event_name": "UserPromptSubmit", "prompt": "Try again"});
    assert_eq!(live.claude.reply_to(fired)["decision"], "block");
    assert_eq!(next_call(&live.claude), "deny");
}

#[test]
fn what_clv_send_has_queued_does_not_undo_a_stop() {
    let mut live = Live::before_the_session();
    let inbox = Inbox::of(&mut live.claude);
    live.start_session();
    let sending = live.home.clv(&["send", "Then deploy"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    live.claude.append_line(json!({"type": "queue-operation", "operation": "enqueue", "content": inbox.take()}));
    assert!(sending.unwrap().wait().unwrap().success());
    // It waits behind a panel for a while, which is a step that nobody hears of.
    for fields in [json!({"status": "waiting", "waitingFor": "dialog open"}), json!({"status": "busy"})] {
        let state = if fields["status"] == "busy" { "working" } else { "needs_terminal" };
        live.claude.write_record(fields);
        live.client.until(|it| it["state"] == state);
    }
    live.home.run(&["stop"]);
    let taken = json!({"hook_event_name": "UserPromptSubmit", "prompt": "Then deploy"});
    assert_eq!(live.claude.reply_to(taken)["decision"], "block");
    assert_eq!(next_call(&live.claude), "deny");
}

#[test]
fn a_frozen_or_dead_daemon_leaves_nothing_stopped() {
    let mut live = stopped();
    live.daemon.freeze();
    assert_eq!(next_call(&live.claude), Value::Null);
    live.daemon.kill();
    assert_eq!((flags(&live), next_call(&live.claude)), (1, Value::Null));
    live.daemon = live.home.start();
    assert_eq!((flags(&live), next_call(&live.claude)), (0, Value::Null));
}

#[test]
fn any_device_may_stop_and_that_denies_the_open_prompts() {
    let live = Live::new();
    let mut glasses = Device::client(&live.home.pair("specs", "g2"));
    let hook = live.claude.ask_to_run("date");
    let session = glasses.expect("permission_request")["session"].take();
    for (kind, session, is_ok) in
        [("stop_turn", &json!("none"), false), ("stop_turn", &session, true), ("ask_me", &session, false)]
    {
        glasses.send(json!({"type": kind, "id": "r", "session": session, "call": "c"}));
        assert_eq!(glasses.expect("reply")["ok"], is_ok, "{kind} {session}");
    }
    assert_eq!(hook.decision().unwrap()["interrupt"], true);
}
