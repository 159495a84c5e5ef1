//! What a session says and does reaches a device once and in order, from hooks, the transcript or both.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Device, Live, bash_event, each, line};

fn from_each_source(check: impl Fn(&dyn Fn(Value), &dyn Fn(Value)) + Sync, expected: &[&str]) {
    each([(true, true), (true, false), (false, true)], |(has_hooks, has_transcript)| {
        let mut live = Live::before_the_session();
        if has_transcript {
            live.claude.append("");
        }
        live.start_session();
        let hook = |event| {
            if has_hooks {
                live.claude.tell(event)
            }
        };
        let write = |line| {
            if has_transcript {
                live.claude.append_line(line)
            }
        };
        check(&hook, &write);
        assert_eq!(live.story(), expected);
        assert!(!json!(live.client.received).to_string().contains("SECRET"));
    });
}

#[test]
fn text_streams_before_its_message_ends_and_is_not_repeated() {
    let mut live = Live::new();
    live.claude.stream("m", 0, "One\n", false);
    assert_eq!(live.client.expect("assistant_delta")["text"], "One\n");
    live.claude.stream("m", 2, "Three", true);
    live.claude.stream("m", 1, "Two\n", false);
    live.claude.append_line(line::text("One\nTwo\nThree"));
    assert_eq!(live.story(), ["One\nTwo\nThree"]);
}

#[test]
fn the_transcript_makes_up_for_a_lost_delta_and_may_come_first() {
    let mut live = Live::new();
    live.claude.stream("a", 0, "One\n", false);
    live.claude.stream("a", 2, "Three", true);
    live.claude.append_line(line::text("One\nTwo\nThree"));
    live.claude.append_line(line::text("Four"));
    live.client.until(|message| message["text"] == "Four");
    live.claude.stream("b", 0, "Four", true);
    assert_eq!(live.story(), ["One\nTwo\nThree", "Four"]);
}

#[test]
fn the_same_words_in_two_turns_are_told_twice() {
    let mut live = Live::new();
    (0..2).for_each(|_| live.claude.turn("continue", "Done."));
    assert_eq!(live.story(), ["> continue", "Done.", "[turn]"].repeat(2));
}

#[test]
fn calls_end_with_their_outcome_and_without_thinking_or_output() {
    let play = |hook: &dyn Fn(Value), write: &dyn Fn(Value)| {
        write(line::assistant(json!({"type": "thinking", "thinking": "SECRET"})));
        for (id, end) in [("ok", Some("PostToolUse")), ("bad", Some("PostToolUseFailure")), ("no", None)] {
            hook(bash_event("PreToolUse", None, id, id));
            write(line::call(id, "Bash", json!({"command": id})));
            let mut event = bash_event(end.unwrap_or("PostToolBatch"), None, id, id);
            (event["tool_response"], event["error"]) = (json!({"stdout": "SECRET"}), json!("SECRET"));
            hook(event);
            let mut result = line::result(id, "SECRET", id != "ok");
            result["toolDenialKind"] = json!(end.is_none().then_some("user-rejected"));
            write(result);
        }
    };
    from_each_source(play, &["Bash(ok)", "[done]", "Bash(bad)", "[failed]", "Bash(no)", "[denied]"]);
}

#[test]
fn a_rate_limit_is_an_error_and_not_text() {
    let play = |hook: &dyn Fn(Value), write: &dyn Fn(Value)| {
        hook(json!({"hook_event_name": "StopFailure", "error": "rate_limit", "last_assistant_message": "Slow down"}));
        let mut error = line::text("Slow down");
        (error["isApiErrorMessage"], error["error"]) = (json!(true), json!("rate_limit"));
        write(error);
        write(line::turn_end());
    };
    from_each_source(play, &["[rate_limit: Slow down]", "[turn]"]);
}

#[test]
fn text_cut_short_by_esc_comes_before_the_end_of_its_turn() {
    let mut live = Live::new();
    live.claude.stream("m", 0, "One\n", false);
    live.claude.event("Interrupt");
    let notice = line::stamped(json!({"type": "user", "message": {"content": "[Request interrupted by user]"}}));
    live.claude.append(format!("{}\n{notice}\n", line::text("One\nTw")));
    assert_eq!(live.story(), ["One\nTw", "[turn interrupted]"]);
}

#[test]
fn a_written_to_do_list_arrives_from_either_source() {
    let input = json!({"todos": [{"content": "Push", "status": "in_progress", "activeForm": "Pushing"}]});
    each([true, false], |by_hook| {
        let mut live = Live::new();
        if by_hook {
            let event = json!({"hook_event_name": "PreToolUse", "tool_name": "TodoWrite", "tool_use_id": "t", "tool_input": input});
            live.claude.tell(event);
        } else {
            live.claude.append_line(line::call("t", "TodoWrite", input.clone()));
        }
        assert_eq!(live.client.expect("todo_list")["items"], json!([{"text": "Push", "state": "in_progress"}]));
    });
}

#[test]
fn writing_a_to_do_list_is_no_call_in_the_story() {
    let mut live = Live::new();
    live.claude.append_line(line::call("t", "TodoWrite", json!({"todos": []})));
    live.claude.append_line(line::result("t", "Written", false));
    live.claude.append_line(line::call("b", "Bash", json!({"command": "ls"})));
    assert_eq!(live.client.expect("tool_use")["name"], "Bash");
}

#[test]
fn tasks_are_a_to_do_list_in_their_own_order_and_a_newcomer_gets_it() {
    let mut live = Live::new();
    let folder = live.home.path().join(".claude/tasks/app");
    fs::create_dir_all(&folder).unwrap();
    for (id, subject, status) in [(10, "Push", "pending"), (9, "Test", "completed")] {
        fs::write(folder.join(format!("{id}.json")), json!({"subject": subject, "status": status}).to_string())
            .unwrap();
    }
    live.claude.append_line(line::call("t", "TaskUpdate", json!({"taskId": "9", "status": "completed"})));
    live.claude.append_line(line::result("t", "Updated", false));
    let items = json!([{"text": "Test", "state": "completed"}, {"text": "Push", "state": "pending"}]);
    assert_eq!(live.client.expect("todo_list")["items"], items);

    live.claude.write_messages(0..30);
    live.story();
    let mut glasses = Device::glasses(&live.home.pair("glasses", "rokid"));
    assert_eq!(glasses.until(|message| message["name"] == "To do")["summary"], "1/2 Push");
}

#[test]
fn a_subagents_call_and_prompt_carry_its_name() {
    let mut live = Live::new();
    let event = |name| {
        let mut event = bash_event(name, Some("a1"), "c", "make");
        event["agent_type"] = "builder".into();
        event
    };
    live.claude.tell(event("PreToolUse"));
    assert_eq!(live.client.expect("tool_use")["agent"], "builder");
    let _hook = live.claude.ask(event("PermissionRequest"));
    assert_eq!(live.client.card()["agent"], "builder");
}

#[test]
fn nothing_in_the_story_can_restyle_a_screen() {
    let mut live = Live::new();
    live.claude.turn("a\u{1b}[2J", "b\u{202e}");
    assert_eq!(live.story(), ["> a<U+001B>[2J", "b<U+202E>", "[turn]"]);
}

#[test]
fn a_device_that_joins_in_the_middle_of_a_long_reply_gets_its_beginning() {
    let mut live = Live::new();
    live.disconnect();
    live.claude.write_messages(0..30);
    let lines: Vec<_> = (0..20).map(|number| format!("{number}: {}\n", "word ".repeat(1000))).collect();
    for (index, line) in (0..).zip(&lines) {
        live.claude.stream("long", index, line, false);
    }
    live.reconnect();
    assert_eq!(live.story().iter().find(|line| line.starts_with("0: ")), Some(&lines.concat()));
}
