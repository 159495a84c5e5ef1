//! `POST /turn`, `GET /pending` and `POST /approval`.

use std::thread::sleep;

use serde_json::json;

use crate::common::{ANSWER_DELAY, Hermes, Http, Talk};

const PLAIN: &str = "Accept: text/plain\r\nContent-Type: text/plain\r\n";

#[test]
fn bad_requests_get_their_status() {
    let talk = Talk::new();
    for line in ["POST /turn", "POST /approval", "GET /pending"] {
        let (status, _, body) = Http::raw(talk.pairing.port, line, "", "{").response();
        assert_eq!((status, &*body), (401, r#"{"error":"unauthorized"}"#));
    }
    for (line, headers, body, expected) in [
        ("POST /turn", PLAIN, "{", 400),
        ("POST /turn", "", "[]", 400),
        ("POST /turn", "", r#"{"text":" "}"#, 400),
        ("POST /approval", "", "7", 400),
        ("GET /pending?wait=soon", "", "", 400),
        ("POST /turn", "Content-Length: 8388609\r\n", "", 413),
    ] {
        let (status, _, body) = Http::with(&talk.pairing, line, headers, body).response();
        assert!(status == expected && body.starts_with(r#"{"error":"#), "{line}: {status} {body}");
    }
    let (status, head, body) = Http::get(&talk.pairing, "/pending?wait=0").response();
    assert!(status == 200 && head.contains("application/json") && body == r#"{"items":[]}"#, "{head} {body}");
}

#[test]
fn a_turn_is_answered_and_replaces_no_socket() {
    let talk = Talk::new();
    let mut socket = Hermes::version_1(&talk.pairing, json!({}));
    let request = Http::post(&talk.pairing, "/turn", json!({"id": "t1", "text": "Say hello."}));
    assert_eq!(talk.answer("Hello."), "Say hello.");
    assert_eq!(request.json(), json!({"id": "t1", "status": "done", "text": "Hello.", "pushes": []}));
    assert!(socket.catch_up().is_empty());
}

#[test]
fn a_turn_with_buttons_is_answered_at_approval_and_its_reply_waits() {
    let talk = Talk::new();
    let request = Http::post(&talk.pairing, "/turn", json!({"text": "What day?", "capabilities": {"buttons": true}}));
    talk.claude.submit(&talk.inbox.take());
    let hook = talk.claude.ask_to_run("date");
    let turn = request.json();
    assert_eq!(turn["status"], "needs_answer");
    let press =
        |choice| Http::post(&talk.pairing, "/approval", json!({"id": turn["prompts"][0]["id"], "choice": choice}));
    assert_eq!(press("always").json()["ok"], false);
    assert_eq!(press("once").json()["ok"], true);
    assert_eq!(press("once").json()["ok"], false);
    assert_eq!(hook.behavior(), "allow");

    talk.claude.stop("Friday.");
    let items = Http::get(&talk.pairing, "/pending").json()["items"].take();
    assert!(items[0]["origin"] == "reply" && items[0]["text"] == "Friday." && items[1].is_null(), "{items}");
    assert_eq!(Http::get(&talk.pairing, "/pending?wait=-1").json(), json!({"items": []}));
}

#[test]
fn a_shortcut_hears_the_prompt_says_yes_and_collects_the_reply() {
    let talk = Talk::new();
    let say = |text| Http::with(&talk.pairing, "POST /turn", PLAIN, &json!({"text": text}).to_string());
    let request = say("What day?");
    talk.claude.submit(&talk.inbox.take());
    let hook = talk.claude.ask_to_run("date");
    assert_eq!(request.text(), "app wants to run: date\nAllow or deny?");
    sleep(ANSWER_DELAY);
    assert_eq!(say("Yes").text(), "Allowed.");
    assert_eq!(hook.behavior(), "allow");
    talk.claude.stop("Friday.");
    assert_eq!(Http::with(&talk.pairing, "GET /pending", PLAIN, "").text(), "Friday.");
}

#[test]
fn a_first_yes_only_reads_the_prompt() {
    let talk = Talk::new();
    let mut hook = talk.claude.ask_to_run("date");
    talk.home.wait_for_prompts(1);
    let turn = Http::post(&talk.pairing, "/turn", json!({"text": "yes"})).json();
    assert_eq!(turn["text"], "Nothing was decided. app wants to run: date\nAllow or deny?");
    assert!(hook.is_waiting());
}

#[test]
fn a_reply_is_not_lost_to_a_request_that_was_given_up() {
    let mut talk = Talk::new();
    let request = Http::get(&talk.pairing, "/pending");
    talk.daemon.wait_for_log("specs connected");
    drop(request);
    talk.daemon.wait_for_log("specs disconnected");

    let request = Http::post(&talk.pairing, "/turn", json!({"text": "What day?"}));
    let text = talk.inbox.take();
    drop(request);
    talk.home.json(&["status"]);
    talk.claude.turn(&text, "Friday.");
    talk.daemon.wait_for_log("specs disconnected");
    assert_eq!(Http::get(&talk.pairing, "/pending").json()["items"][0]["text"], "Friday.");
}
