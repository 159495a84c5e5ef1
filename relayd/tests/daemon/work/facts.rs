//! `session_facts`.

use serde_json::json;

use crate::common::{Live, bash_event, line};

#[test]
fn facts_come_on_each_change_and_on_joining() {
    let mut live = Live::new();
    live.claude.tell(json!({"hook_event_name": "UserPromptSubmit", "prompt": "Go", "permission_mode": "acceptEdits"}));
    let facts = live.client.expect("session_facts");
    assert!(facts["mode"] == "accept edits" && facts["turnBeganAt"].is_i64() && facts["model"].is_null(), "{facts}");

    let mut answer = line::text("Done.");
    answer["message"]["model"] = json!("opus");
    answer["message"]["usage"] =
        json!({"input_tokens": 10, "cache_creation_input_tokens": 40, "cache_read_input_tokens": 200});
    live.claude.append_line(answer);
    assert_eq!(live.client.expect("session_facts")["model"], "opus");
    let mut of_subagent = bash_event("PreToolUse", Some("helper"), "call", "ls");
    of_subagent["model"] = json!("haiku");
    live.claude.tell(of_subagent);
    live.claude.tell(json!({"hook_event_name": "Stop", "context_window": {"context_window_size": 1000}}));
    let idle =
        json!({"type": "session_facts", "session": "app", "model": "opus", "mode": "accept edits", "contextUsed": 25});
    assert_eq!(live.client.expect("session_facts"), idle);

    live.reconnect();
    assert_eq!(live.client.expect("session_facts"), idle);
    live.claude.start("compact");
    assert!(live.client.expect("session_facts")["contextUsed"].is_null());
}

#[test]
fn repeated_requests_are_retries_until_the_model_answers() {
    let mut live = Live::new();
    live.claude.submit("Go");
    live.client.expect("session_facts");
    let request = |source: &str| live.claude.append_line(json!({"type": "api-request", "querySource": source}));
    request("repl_main_thread");
    request("generate_session_title");
    for retries in 1..=2 {
        request("repl_main_thread");
        assert_eq!(live.client.expect("session_facts")["retries"], retries);
    }
    live.claude.append_line(line::text("At last"));
    assert!(live.client.expect("session_facts")["retries"].is_null());
}

#[test]
fn a_fact_of_another_shape_costs_no_prompt() {
    let mut live = Live::new();
    let mut request = bash_event("PermissionRequest", None, "", "make");
    (request["model"], request["context_window"]) = (json!({"id": "opus"}), json!(7));
    let _hook = live.claude.ask(request);
    assert_eq!(live.client.card()["subject"], "make");
    assert!(live.client.received.iter().all(|message| message["type"] != "session_facts"));
}
