//! Follow-ups, against a stand-in for a session's inbox.

use std::fs;

use serde_json::json;

use crate::common::{Device, Inbox, Live, each};

fn with_inbox() -> (Live, Inbox) {
    let mut live = Live::before_the_session();
    let inbox = Inbox::of(&mut live.claude);
    live.start_session();
    (live, inbox)
}

fn send(client: &mut Device, text: &str) {
    client.send(json!({"type": "send_prompt", "session": "app", "id": "m1", "text": text}));
}

#[track_caller]
fn assert_receipt(client: &mut Device, status: &str, words: &str) {
    let receipt = client.expect("send_result");
    assert!(
        receipt["id"] == "m1" && receipt["status"] == status && receipt["ok"] == (status == "delivered"),
        "{receipt}"
    );
    assert!(receipt["message"].as_str().unwrap().contains(words), "{receipt}");
}

#[test]
fn an_idle_session_confirms_by_its_hook_and_a_busy_one_in_its_transcript() {
    let (mut live, inbox) = with_inbox();
    let text = "Say \"hi\"\nin 中文";
    send(&mut live.client, text);
    assert_eq!(inbox.take(), text);
    assert!(live.client.catch_up().is_empty());
    live.claude.submit(text);
    assert_receipt(&mut live.client, "delivered", "has it");

    send(&mut live.client, "And then stop");
    live.claude.append_line(json!({"type": "queue-operation", "operation": "enqueue", "content": inbox.take()}));
    assert_receipt(&mut live.client, "delivered", "has it");
}

#[test]
fn a_message_is_dropped_with_its_session() {
    let (mut live, inbox) = with_inbox();
    send(&mut live.client, "Go on");
    live.claude.append_line(json!({"type": "queue-operation", "operation": "enqueue", "content": inbox.take()}));
    assert_eq!(live.client.expect("send_status")["state"], "queued");
    live.claude.process.kill().unwrap();
    assert_eq!(live.client.expect("send_status")["state"], "dropped");
}

#[test]
fn a_repeat_differs_from_the_message_before_it_so_that_it_is_not_dropped() {
    let (mut live, inbox) = with_inbox();
    for expected in ["continue", "continue ", "continue"] {
        send(&mut live.client, "continue");
        assert_eq!(inbox.take(), expected);
        live.claude.submit(expected);
        assert_receipt(&mut live.client, "delivered", "has it");
    }
    assert_eq!(live.story(), ["> continue"; 3]);
}

#[test]
fn a_held_message_says_what_holds_it() {
    let (mut live, inbox) = with_inbox();
    for (cause, words) in
        [("Your setting is \"hold\"", "crossSessionInbound"), ("this session bypasses prompts", "bypasses")]
    {
        send(&mut live.client, "Go on");
        let (pid, text) = (live.daemon.process.id(), inbox.take());
        let notice = format!("Held peer message — from a session [verified pid {pid}]; preview: «{text}». {cause}");
        live.claude.append_line(json!({"type": "system", "subtype": "informational", "content": notice}));
        assert_receipt(&mut live.client, "held", words);
    }
}

#[test]
fn silence_is_a_refusal_where_the_settings_say_so_and_else_unconfirmed() {
    each(
        [("refuse", "refused", "crossSessionInbound"), ("accept", "unconfirmed", "may still")],
        |(setting, status, words)| {
            let (mut live, inbox) = with_inbox();
            fs::create_dir_all(live.home.path().join(".claude")).unwrap();
            let settings = json!({"crossSessionInbound": setting}).to_string();
            fs::write(live.home.path().join(".claude/settings.json"), settings).unwrap();
            send(&mut live.client, "Go on");
            inbox.take();
            live.claude.submit("Something else");
            assert_receipt(&mut live.client, status, words);
        },
    );
}

#[test]
fn a_message_that_cannot_be_sent_says_why() {
    let mut live = Live::new();
    let mut assert_fails = |text: &str, words| {
        send(&mut live.client, text);
        assert_receipt(&mut live.client, "failed", words);
    };
    assert_fails("Go on", "opened no inbox");
    drop(Inbox::of(&mut live.claude));
    live.claude.start("startup");
    live.home.json(&["status"]);
    assert_fails(" \n", "empty");
    assert_fails(&"x".repeat(101 << 10), "100 KiB");
    assert_fails("Go on", "Cannot reach");
    live.claude.tell(json!({"hook_event_name": "SessionEnd", "reason": "other"}));
    live.home.json(&["status"]);
    assert_fails("Go on", "has ended");
}

#[test]
fn a_receipt_waits_for_its_sender_and_goes_to_nobody_else() {
    let (mut live, inbox) = with_inbox();
    let mut other = Device::client(&live.home.pair("other", "client"));
    send(&mut live.client, "Go on");
    let text = inbox.take();
    live.disconnect();
    live.claude.submit(&text);
    other.hear_out(&live.claude);
    assert!(live.resume());
    assert_receipt(&mut live.client, "delivered", "has it");
    other.hear_out(&live.claude);
    assert!(other.received.iter().all(|message| message["type"] != "send_result"));
}
