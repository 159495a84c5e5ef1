//! `get_call`.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Live, line, story_of};

/// Its pieces, first to last.
fn whole_output(live: &mut Live, call: &str) -> Vec<String> {
    let (mut pieces, mut before) = (Vec::new(), Value::Null);
    loop {
        let mut reply = live.client.request(json!({"type": "get_call", "call": call, "before": before}));
        pieces.insert(0, reply["output"]["text"].as_str().unwrap().to_owned());
        before = reply["output"]["before"].take();
        if before.is_null() {
            return pieces;
        }
    }
}

#[test]
fn a_command_has_its_input_output_and_exit_status_only_when_asked() {
    let mut live = Live::new();
    live.claude.append_line(line::call("test", "Bash", json!({"command": "make\nmake test", "description": "Check"})));
    let running = live.client.get_call("test");
    assert_eq!([&running["call"]["subject"], &running["call"]["reason"]], ["make\nmake test", "Check"]);
    assert!(running["outcome"].is_null() && running["output"].is_null());

    let mut result = line::result("test", "Exit code 2\n3 failed", true);
    result["toolUseResult"] = json!("Error: Exit code 2\n3 failed");
    live.claude.append_line(result);
    live.claude.record_call("ls", "Bash", json!({"command": "ls"}), json!(""), json!({"stdout": "a", "stderr": "b"}));
    live.story();
    assert!(!json!(live.client.received).to_string().contains("3 failed"));

    let outline = |reply: Value| json!([reply["outcome"], reply["exitStatus"], reply["output"]["text"]]);
    assert_eq!(outline(live.client.get_call("test")), json!(["failed", 2, "3 failed"]));
    assert_eq!(outline(live.client.get_call("ls")), json!(["done", 0, "a\nb"]));
    for unknown in ["other", "", "Bash", "../app"] {
        assert!(live.client.get_call(unknown)["message"].as_str().unwrap().contains("no such call"));
    }
    assert!(!live.daemon.stop().contains("3 failed"));
}

#[test]
fn colours_become_styles_in_utf_16_units() {
    let mut live = Live::new();
    let output = "😀\x1b[1;31mno\x1b[22m\nred\x1b[0m \x1b[38;5;46;44mok\x1b[m \x1b[38;2;250;200;0;4mhm";
    live.claude.record_command("call", "test", output);
    let styles = json!([
        {"from": 2, "to": 4, "names": ["red", "bold"]},
        {"from": 5, "to": 8, "names": ["red"]},
        {"from": 9, "to": 11, "names": ["green", "on-blue"]},
        {"from": 12, "to": 14, "names": ["yellow", "underline"]},
    ]);
    assert_eq!(live.client.get_call("call")["output"], json!({"text": "😀no\nred ok hm", "styles": styles}));
}

#[test]
fn long_output_opens_at_its_end_and_loads_back_to_its_start() {
    let mut live = Live::new();
    let lines: String = (0..9000).map(|number| format!("line {number} é\n")).collect();
    for (id, output) in [("lines", lines), ("one-line", "界é".repeat(30_000))] {
        live.claude.record_command(id, "make", &output);
        let pieces = whole_output(&mut live, id);
        assert!(pieces.len() > 2 && pieces.iter().all(|piece| piece.len() <= 48 << 10));
        assert!(pieces.concat() == output);
    }
    let beyond = live.client.request(json!({"type": "get_call", "call": "lines", "before": u64::MAX}));
    assert!(beyond["message"].as_str().unwrap().contains("no place in this call's output"));
}

#[test]
fn a_line_too_long_for_the_live_reader_is_read() {
    let mut live = Live::new();
    live.claude.record_command("call", "make", &format!("{}3 failed", "a line of a long build log\n".repeat(45_000)));
    assert!(live.client.get_call("call")["output"]["text"].as_str().unwrap().ends_with("log\n3 failed"));
}

#[test]
fn output_in_a_file_is_read_only_where_claude_code_keeps_such_files() {
    let mut live = Live::new();
    let folder = live.claude.transcript().with_extension("").join("tool-results");
    let (own, other, link) = (folder.join("own.txt"), live.home.path().join("other.txt"), folder.join("link.txt"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(&own, "All of it").unwrap();
    fs::write(&other, "Another file").unwrap();
    std::os::unix::fs::symlink(&other, &link).unwrap();
    for (id, path, expected) in [("own", own, "All of it"), ("other", other, "All"), ("link", link, "All")] {
        let words = format!("<persisted-output>\nOutput too large. Full output saved to: {}\n\nAll", path.display());
        live.claude.record_call(id, "Bash", json!({"command": "make"}), json!(words), json!({"stdout": "All"}));
        let reply = live.client.get_call(id);
        assert_eq!(reply["output"]["text"], expected);
        assert_eq!(reply["remark"].is_null(), id == "own");
    }
}

#[test]
fn an_edit_has_its_diff_and_a_read_its_image() {
    let mut live = Live::new();
    let hunk = json!({"oldStart": 7, "oldLines": 2, "newStart": 7, "newLines": 2, "lines": [" a", "-b", "+c\u{202e}"]});
    let edit = json!({"file_path": "/shop/cart.py", "old_string": "b", "new_string": "c"});
    live.claude.record_call("edit", "Edit", edit, json!("Updated"), json!({"structuredPatch": [hunk]}));
    assert_eq!(live.client.get_call("edit")["diff"], "@@ -7,2 +7,2 @@\n a\n-b\n+c<U+202E>\n");

    let write = json!({"file_path": "/shop/new", "content": "a\n"});
    live.claude.record_call("write", "Write", write, json!("Created"), json!({"type": "create", "content": "a\n"}));
    let reply = live.client.get_call("write");
    assert_eq!(json!([reply["diff"], reply["call"]["flags"]]), json!(["@@ -0,0 +1,1 @@\n+a\n", []]));

    for (id, kind) in [("png", "image/png"), ("svg", "image/svg+xml")] {
        let image = json!([{"type": "image", "source": {"type": "base64", "media_type": kind, "data": "AAAA"}}]);
        live.claude.record_call(id, "Read", json!({"file_path": "/shop/logo"}), image, json!({"type": "image"}));
    }
    assert_eq!(live.client.get_call("png")["image"], json!({"mediaType": "image/png", "data": "AAAA"}));
    let refused = live.client.get_call("svg");
    assert!(refused["image"].is_null() && refused["remark"].is_string());
}

#[test]
fn a_subagent_has_its_task_its_calls_and_in_the_end_its_report() {
    let mut live = Live::new();
    let (task, launched) = (json!({"prompt": "Count the tests"}), json!({"isAsync": true, "agentId": "a1"}));
    live.claude.record_call("agent", "Agent", task, json!([{"type": "text", "text": "Launched"}]), launched);
    let mut lines = vec![line::text("Looking."), line::call("inner", "Bash", json!({"command": "ls tests"}))];
    live.claude.record_subagent("a1", "agent", &lines);
    let running = live.client.get_call("agent");
    assert_eq!(running["call"]["input"]["prompt"], "Count the tests");
    assert!(running["outcome"].is_null() && running["output"].is_null());

    lines.extend([line::result("inner", "one two", false), line::text("Two tests.")]);
    live.claude.record_subagent("a1", "agent", &lines);
    let done = live.client.get_call("agent");
    assert_eq!(story_of(done["events"].as_array().unwrap()), ["Looking.", "Bash(ls tests)", "[done]", "Two tests."]);
    assert_eq!([&done["outcome"], &done["output"]["text"]], ["done", "Two tests."]);
    assert_eq!(live.client.get_call("inner")["output"]["text"], "one two");
}

#[test]
fn secrets_are_masked_before_anything_is_cut() {
    let mut live = Live::new();
    let key = format!("-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----\n", "SECRET\n".repeat(500));
    let one_line = format!("{} ", "sk-ant-SECRET".repeat(4)).repeat(5000);
    let output = format!("sk-\x1b[31mant-\x1b[0mSECRET\n{one_line}\n{key}{}", "after the key..\n".repeat(1950));
    live.claude.record_command("call", "curl -H 'x-api-key: sk-ant-SECRET'", &output);
    assert!(whole_output(&mut live, "call").concat().starts_with("sk-ant-[masked]\nsk-ant-[masked] "));

    let write = json!({"file_path": "/shop/.env", "content": "KEY=sk-ant-SECRET"});
    let report = json!({"type": "create", "content": write["content"]});
    live.claude.record_call("write", "Write", write, json!("Created"), report);
    assert_eq!(live.client.get_call("write")["diff"], "@@ -0,0 +1,1 @@\n+KEY=sk-ant-[masked]\n");
    live.story();
    assert!(!json!(live.client.received).to_string().contains("SECRET"));
}

#[test]
fn a_summary_is_masked_and_a_prompt_stays_exact() {
    let mut live = Live::new();
    let (command, summary) = ("KEY=sk-ant-SECRET make", "KEY=sk-ant-[masked] make");
    live.claude.tell(crate::common::bash_event("PreToolUse", Some("helper"), "inner", command));
    assert_eq!(live.client.expect("tool_use")["summary"], summary);
    live.claude.record_command("call", command, "Built");
    assert_eq!(live.client.expect("tool_use")["summary"], summary);
    live.claude.write_messages(0..20);
    live.client.until(|message| message["text"] == "Message 19");
    live.reconnect();
    assert_eq!(live.client.get_history(&json!(null))["events"][0]["summary"], summary);

    let _hook = live.claude.call(None, "asks", command);
    assert_eq!(live.client.expect("permission_request")["subject"], command);
}
