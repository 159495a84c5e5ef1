//! `get_history`, and the note that marks what it can load.

use serde_json::{Value, json};

use crate::common::{Device, Live, bash_event, line, payload, story_of};

/// All that loads, back to the conversation's start.
fn earlier(client: &mut Device) -> Vec<String> {
    let (mut story, mut before) = (Vec::new(), Value::Null);
    loop {
        let mut reply = client.get_history(&before);
        let page = story_of(reply["events"].as_array().unwrap_or_else(|| panic!("{reply}")));
        before = reply["before"].take();
        assert!(page.len() >= 20 || before.is_null(), "{page:?}");
        story.splice(..0, page);
        if before.is_null() {
            return story;
        }
    }
}

/// The story that the client was given, with history in place of its leading gap.
fn scrolled_to_the_top(live: &mut Live) -> Vec<String> {
    let given = live.story();
    assert_eq!(given[0], "[gap]");
    [&earlier(&mut live.client), &given[1..]].concat()
}

#[test]
fn a_late_device_loads_all_before_its_first_message_however_alike_they_are() {
    let mut live = Live::new();
    for _ in 0..25 {
        live.claude.turn("continue", "Done.");
        live.client.expect("turn_done");
    }
    let whole = live.story();
    assert_eq!(whole.len(), 75);
    live.reconnect();
    assert_eq!(scrolled_to_the_top(&mut live), whole);

    // The first device after a restart gets its messages from the transcript, once it has joined.
    live.daemon.stop();
    live.daemon = live.home.start();
    live.claude.start("resume");
    live.reconnect();
    live.client.expect("turn_done");
    assert_eq!(scrolled_to_the_top(&mut live), whole);
}

#[test]
fn a_device_that_has_the_whole_story_gets_no_gap_and_no_history() {
    let mut live = Live::before_the_session();
    live.claude.append_line(json!({"type": "mode"}));
    let texts = live.claude.write_messages(0..20);
    live.start_session();
    live.client.until(|message| message["text"] == texts[19]);
    assert_eq!(live.client.story(), texts);
    live.reconnect();
    assert_eq!(live.story(), texts);
    assert_eq!(earlier(&mut live.client), [""; 0]);
}

#[test]
fn the_place_outlasts_later_messages_and_a_resume() {
    let mut live = Live::new();
    let texts = live.claude.write_messages(0..50);
    live.story();
    live.reconnect();
    let given = live.story().len() - 1;
    live.claude.write_messages(50..500);
    live.story();
    assert!(live.resume());
    assert_eq!(earlier(&mut live.client), texts[..50 - given]);
}

#[test]
fn calls_of_subagents_do_not_move_the_place() {
    let mut live = Live::new();
    let texts = live.claude.write_messages(0..30);
    live.client.until(|message| message["text"] == texts[29]);
    for number in 0..20 {
        live.claude.tell(bash_event("PreToolUse", Some("helper"), &format!("call{number}"), "ls"));
        live.client.expect("tool_use");
    }
    live.reconnect();
    live.story();
    assert_eq!(earlier(&mut live.client), texts);
}

#[test]
fn each_call_has_its_result_even_if_that_came_later() {
    let mut live = Live::new();
    live.claude.append_line(line::call("slow", "Bash", json!({"command": "make"})));
    live.claude.write_messages(0..20);
    live.claude.append_line(line::result("slow", "Output", true));
    live.client.expect("tool_result");
    live.reconnect();
    assert_eq!(earlier(&mut live.client), ["Bash(make)", "[failed]"]);
}

#[test]
fn rewound_turns_are_left_out_and_an_ended_session_gives_its_last_messages() {
    let mut live = Live::new();
    let say = |text: &str, parent: &Value| {
        let (mut question, answer) = (line::user(text), line::text("Done."));
        question["parentUuid"] = parent.clone();
        live.claude.append(format!("{question}\n{answer}\n"));
        answer["uuid"].clone()
    };
    let first = say("Kept", &Value::Null);
    say("Undone too", &say("Undone", &first));
    say("Undone again", &first);
    say("Instead", &first);
    live.client.until(|message| message["text"] == "Instead");
    live.claude.tell(payload("SessionEnd.prompt_input_exit"));
    live.client.expect("recent_list");
    assert_eq!(earlier(&mut live.client), ["> Kept", "Done.", "[rewound]", "> Instead", "Done."]);
}

#[test]
fn a_cursor_follows_a_fork_and_is_refused_anywhere_else() {
    let mut live = Live::new();
    live.claude.write_messages(0..90);
    live.story();
    live.reconnect();
    let before = live.client.get_history(&Value::Null)["before"].take();
    let page = live.client.get_history(&before)["events"].take();

    let copy = format!("{{}}\n{}", std::fs::read_to_string(live.claude.transcript()).unwrap());
    live.claude.switch("fork", "fork", copy);
    live.client.until(|message| message["kind"] == "forked");
    assert_eq!(live.client.get_history(&before)["events"], page);

    live.claude.switch("clear", "cleared", "");
    live.client.until(|message| message["kind"] == "cleared");
    for cursor in [before, json!(""), json!("0"), json!("-1.a"), json!("18446744073709551615.a")] {
        assert!(live.client.get_history(&cursor)["message"].as_str().unwrap().contains("no place in this session"));
    }
    assert_eq!(earlier(&mut live.client), ["[gap]"]);
}

#[test]
fn history_fills_a_gap_in_the_middle_of_the_story() {
    let mut live = Live::new();
    let mut texts = live.claude.write_messages(0..5);
    live.story();
    live.disconnect();
    texts.extend(live.claude.write_messages(5..100));
    live.reconnect();
    live.client.until(|message| message["text"] == texts[99]);
    assert_eq!(live.client.story(), [&texts[..5], &["[gap]".into()], &texts[80..]].concat());
    assert_eq!(earlier(&mut live.client), texts[..80]);
    assert!(live.resume());
    assert_eq!(earlier(&mut live.client), texts[..80]);
}
