//! Keys and screen together, on a clock of our own.

use std::time::{Duration, Instant};

use crossterm::event::KeyCode;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::controls::{ALONE, Controls};
use crate::cli::output::{BAD, BOLD, CAUTION, DIM, GOOD};
use crate::cli::try_device::device::{Device, READING_TIME};
use crate::cli::try_device::terminal::Input;
use clv_core::present::text;
use clv_core::protocol::ServerMessage;

struct Desk {
    controls: Controls,
    size: (usize, usize),
    now: Instant,
}

impl Desk {
    fn new() -> Self {
        let mut desk = Self { controls: Controls::default(), size: (80, 24), now: Instant::now() };
        let sessions =
            ["a", "b"].map(|id| json!({"id": id, "title": id, "project": "", "state": "idle", "canSend": true}));
        desk.hear(json!({"type": "session_list", "sessions": sessions}));
        desk
    }

    /// The screen, without our own styles.
    fn look(&mut self) -> String {
        let styles = [CAUTION, BOLD, DIM, GOOD, BAD].map(|style| [format!("{style}"), format!("{style:#}")]);
        let frame = super::frame(&mut self.controls, self.size, self.now).join("\n");
        styles.iter().flatten().fold(frame, |frame, style| frame.replace(style, ""))
    }

    fn hear(&mut self, message: Value) {
        let parsed = serde_json::from_value(message.clone()).unwrap();
        assert_eq!(matches!(parsed, ServerMessage::Unknown {}), message["type"] == "new", "{message}");
        self.controls.receive(parsed).unwrap();
        self.look();
    }

    fn open(&mut self, id: &str, description: &str) {
        let always = ["Bash(ls *)"];
        self.hear(json!({"type": "permission_request", "session": "a", "id": id, "description": description, "always": always}));
    }

    fn close(&mut self, id: &str) {
        self.hear(json!({"type": "permission_cancel", "session": "a", "id": id, "outcome": "elsewhere"}));
    }

    fn wait(&mut self, time: Duration) {
        self.now += time;
        if self.controls.wake_at().is_some_and(|at| at <= self.now) {
            self.controls.wake();
        }
        self.look();
    }

    fn press(&mut self, key: KeyCode) {
        self.controls.press(Input::Key(key), self.now);
        self.wait(ALONE / 2);
    }

    fn type_in(&mut self, words: &str) {
        words.chars().for_each(|letter| self.press(KeyCode::Char(letter)));
        self.wait(ALONE);
    }

    fn read_and_press(&mut self, letter: &str) {
        self.wait(READING_TIME);
        self.type_in(letter);
    }

    /// What was sent since the last call, but for signs of activity.
    fn sent(&mut self) -> Vec<String> {
        let messages = self.controls.take_outgoing().into_iter().map(|message| serde_json::to_value(message).unwrap());
        let gist =
            |it: Value| Some(format!("{} {}", it["id"].as_str()?, it["decision"].as_str().or(it["text"].as_str())?));
        messages.filter_map(gist).collect()
    }
}

#[test]
fn a_card_ignores_keys_when_it_has_just_appeared_moved_or_been_out_of_sight() {
    let mut desk = Desk::new();
    desk.open("first", "ls");
    desk.open("second", "rm");
    desk.type_in("y");
    desk.wait(READING_TIME);
    desk.close("first");
    desk.type_in("y");
    desk.wait(READING_TIME);
    desk.size = (80, 30);
    desk.look();
    desk.type_in("y");
    desk.size = (20, 5);
    desk.look();
    desk.read_and_press("y");
    assert!(desk.sent().is_empty());
    desk.size = (80, 24);
    desk.look();
    desk.read_and_press("y");
    desk.read_and_press("n");
    assert_eq!(desk.sent(), ["second allow"]);
}

#[test]
fn a_key_meant_for_a_card_that_goes_does_not_reach_the_next() {
    let mut desk = Desk::new();
    desk.open("first", "ls");
    desk.open("second", "rm");
    desk.wait(READING_TIME);
    desk.press(KeyCode::Char('y'));
    desk.close("first");
    desk.wait(READING_TIME);
    assert!(desk.sent().is_empty() && desk.look().contains("│ rm"));
}

#[test]
fn allow_waits_until_every_row_has_been_in_view_and_always_needs_its_rule_there() {
    for size in [(80, 24), (38, 10)] {
        let mut desk = Desk::new();
        desk.size = size;
        desk.open("long", &(0..60).map(|number| format!("line {number};\n")).collect::<String>());
        let mut seen = desk.look();
        while !seen.contains("Always: Bash(ls *)") {
            desk.read_and_press("y");
            desk.read_and_press("a");
            desk.press(KeyCode::PageDown);
            seen += &desk.look();
        }
        assert!((0..60).all(|number| seen.contains(&format!("line {number};"))));
        desk.press(KeyCode::Up);
        desk.read_and_press("a");
        assert!(desk.sent().is_empty());
        desk.read_and_press("y");
        assert_eq!(desk.sent(), ["long allow"]);
    }
}

#[test]
fn words_typed_at_a_card_become_a_message() {
    for words in ["yes please", "add a test", "no", "run it", "quick, stop", "hey", "yyyy"] {
        let mut desk = Desk::new();
        desk.open("prompt", "ls");
        desk.read_and_press(words);
        assert!(desk.look().contains("another session") && !desk.controls.has_quit());
        desk.press(KeyCode::Enter);
        assert_eq!(desk.sent(), [format!("1 {words}")]);
    }
}

#[test]
fn a_reason_outlives_its_prompt_and_answers_no_other() {
    let mut desk = Desk::new();
    desk.open("first", "ls");
    desk.open("second", "rm");
    desk.read_and_press("r");
    desk.close("first");
    desk.read_and_press("y");
    desk.press(KeyCode::Enter);
    assert!(desk.sent().is_empty() && desk.look().contains("has ended") && desk.look().contains("> y"));
    desk.press(KeyCode::Esc);
    assert!(desk.look().contains("│ rm"));
}

#[test]
fn working_on_a_card_is_reported_but_not_for_every_key() {
    let mut desk = Desk::new();
    desk.open("prompt", "ls");
    (0..40).for_each(|_| desk.press(KeyCode::Down));
    let activity = json!({"type": "permission_activity", "session": "a", "id": "prompt"});
    assert_eq!(serde_json::to_value(desk.controls.take_outgoing()).unwrap(), json!([activity, activity]));
}

#[test]
fn no_text_from_a_daemon_escapes_its_place_at_any_size() {
    let bad = "\u{1b}]0;x\u{7}\r\u{202e}\u{9b}界界界\t\n ".repeat(9);
    let sessions = ["a", "b"]
        .map(|id| json!({"id": id, "title": bad, "project": bad, "state": "idle", "canSend": true, "notice": bad}));
    let questions =
        [json!({"question": bad, "header": bad, "multiSelect": true, "options": [{"label": bad, "description": bad}]})];
    for size @ (columns, rows) in [(38, 10), (39, 13), (38, 20), (80, 24), (200, 160)] {
        let mut desk = Desk::new();
        desk.size = size;
        desk.hear(json!({"type": "session_list", "sessions": sessions}));
        for kind in
            ["user_message", "assistant_delta", "tool_use", "tool_result", "api_error", "note", "todo_list", "new"]
        {
            let items = [json!({"text": bad, "state": "pending"})];
            desk.hear(json!({"type": kind, "session": "a", "id": "1", "message": 1, "text": bad, "name": bad,
                "summary": bad, "outcome": "failed", "seq": 1, "kind": "gap", "items": items}));
        }
        for (kind, field, value) in
            [("edit", "flags", json!([])), ("question", "questions", json!(questions)), ("plan", "modes", json!([bad]))]
        {
            let mut request = json!({"type": "permission_request", "session": "a", "id": kind, "kind": kind,
                "description": bad, "tool": bad, "agent": bad, "diff": bad, "reason": bad, "always": [bad]});
            request[field] = value;
            desk.hear(request);
        }
        let keys = || [KeyCode::PageDown, KeyCode::Tab, KeyCode::Tab, KeyCode::Esc, KeyCode::Tab].map(Input::Key);
        for input in keys().into_iter().chain([Input::Paste(bad.clone())]) {
            desk.controls.press(input, desk.now);
            let frame = desk.look();
            assert!(frame.split('\n').count() == rows && text::exact(&frame) == frame, "{frame}");
            assert!(frame.lines().all(|line| line.width() < columns && !line.contains('\t')), "{frame}");
        }
    }
}

#[test]
fn an_options_preview_is_shown_under_it() {
    let mut desk = Desk::new();
    let options =
        json!([{"label": "Wide", "description": "", "preview": "a\nb"}, {"label": "Tall", "description": ""}]);
    let questions = [json!({"question": "Which?", "header": "", "multiSelect": false, "options": options})];
    desk.hear(json!({"type": "permission_request", "session": "a", "id": "q", "kind": "question", "description": "",
        "questions": questions}));
    assert!(desk.look().contains("1 ( ) Wide\n│ a\n│ b\n2 ( ) Tall"), "{}", desk.look());
}
