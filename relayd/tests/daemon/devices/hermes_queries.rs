//! `/voice`: connecting, and queries.

use serde_json::{Value, json};
use tungstenite::Message;

use crate::common::{Device, Hermes, Home, Http, Talk, bash_event, eventually, payload};

#[test]
fn the_handshake_lists_what_works_and_nonsense_is_ignored() {
    let talk = Talk::new();
    let bearer = format!("bEaReR {}", talk.pairing.token);
    let mut client = Hermes::dial(talk.pairing.port, "?token=x", &[("authorization", &bearer), ("origin", "null")]);
    assert_eq!(client.next(), Ok(json!({"type": "welcome", "protocol_max": 1})));
    for nonsense in ["not json", "[]", r#"{"type":[]}"#, r#"{"type":"dance"}"#, r#"{"type":"debug","msg":"x"}"#] {
        client.socket.send(Message::text(nonsense)).unwrap();
    }
    client.socket.send(Message::binary(vec![1, 2])).unwrap();
    assert!(client.catch_up().is_empty());

    client.send(json!({"type": "hello", "protocol": 1, "device": {"name": "forged"}, "unknown": 1}));
    let ack = client.next().unwrap();
    assert!(ack["protocol"] == 1 && ack["user"] == "owner" && ack["device"] == "specs", "{ack}");
    assert_eq!(ack["server"]["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(ack["server"]["features"], json!(["approval_buttons", "ack", "display", "haptic"]));
    assert_eq!(Http::raw(talk.pairing.port, "GET /health", "", "").json(), json!({"ok": true}));
}

#[test]
fn a_token_works_for_its_own_app_alone_and_stays_out_of_the_log() {
    let mut talk = Talk::new();
    let (port, other) = (talk.pairing.port, talk.home.pair("laptop", "client"));
    for query in [String::new(), "?token=guessed-wrong".into(), format!("?token={}", other.token)] {
        assert_eq!(Hermes::dial(port, &query, &[]).next(), Err(4401));
    }
    let query = format!("?token={}", talk.pairing.token);
    assert_eq!(Hermes::dial(port, &query, &[("authorization", "Bearer wrong")]).next(), Err(4401));
    assert_eq!(Http::get(&other, "/pending?wait=0").response().0, 401);
    assert_eq!(Device::dial(port).hello_2(&talk.pairing.token, Value::Null)["code"], "wrong_protocol");
    assert_eq!(Device::dial(port).hello(&talk.pairing.token)["code"], "wrong_protocol");
    Hermes::version_0(&talk.pairing).catch_up();
    Http::raw(port, &format!("GET /pending{query}&wait=0"), "", "").json();

    let log = talk.daemon.stop();
    assert!(log.contains("specs connected"), "{log}");
    assert!([&*talk.pairing.token, &other.token, "guessed-wrong"].iter().all(|token| !log.contains(token)), "{log}");
}

#[test]
fn each_ending_has_its_close_code() {
    let mut talk = Talk::new();
    let (mut silent, mut first) = (Hermes::version_0(&talk.pairing), Hermes::version_1(&talk.pairing, json!({})));
    let mut second = Hermes::version_1(&talk.pairing, json!({}));
    assert_eq!(first.close_code(), 4000);
    silent.send(json!({"type": "ping"}));
    assert_eq!(silent.close_code(), 4000);
    assert_eq!(second.say("status"), "app is idle.");
    talk.home.run(&["revoke", "specs"]);
    assert_eq!(second.close_code(), 4401);

    let mut last = Hermes::version_1(&talk.home.pair("last", "hermes"), json!({}));
    talk.daemon.stop();
    assert_eq!(last.close_code(), 1001);
}

#[test]
fn pairing_says_what_to_paste_where() {
    let shown = Home::new().run(&["pair", "specs", "--app", "hermes", "--host", "127.0.0.1"]);
    for words in ["Ray-Ban", "Apple Watch", "ws://127.0.0.1:", "/voice?token=", "plain text"] {
        assert!(shown.contains(words), "{shown}");
    }
}

#[test]
fn version_1_streams_all_so_far_and_gets_one_response() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({}));
    let mut bystander = Hermes::version_1(&talk.home.pair("other", "hermes"), json!({}));
    client.query("Say hello.");
    assert_eq!(client.next(), Ok(json!({"type": "status", "state": "thinking"})));
    talk.claude.submit(&talk.inbox.take());
    talk.claude.stream("m", 0, "**Hello**", false);
    assert_eq!(client.expect("response_delta"), json!({"type": "response_delta", "turn": "q1", "text": "Hello"}));
    talk.claude.stream("m", 1, " there.", true);
    assert_eq!(client.text_of("response_delta"), "Hello there.");
    talk.claude.stop("**Hello** there.");
    let response = json!({"type": "response", "turn": "q1", "text": "Hello there.", "tts": false, "final": true});
    assert_eq!(client.expect("response"), response);
    assert_eq!(client.catch_up(), [json!({"type": "status", "state": "idle"})]);
    assert!(bystander.catch_up().is_empty());
}

#[test]
fn version_0_gets_only_a_response_and_its_context_stays_out() {
    let talk = Talk::new();
    let mut client = Hermes::version_0(&talk.pairing);
    client.send(json!({"type": "query", "text": "[Context: 9:41, at home]\n\nSay hello.", "tts": true}));
    assert_eq!(talk.answer("Hello."), "Say hello.");
    assert_eq!(client.next(), Ok(json!({"type": "response", "text": "Hello.", "tts": false})));
    assert_eq!(client.say("[Context: 9:41]\n\n "), "The query is empty.");
    assert!(client.catch_up().is_empty());
}

#[test]
fn a_long_answer_is_cut_to_the_screen() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({"display_chars": 100}));
    client.query("Explain");
    talk.answer(&"This is one sentence. ".repeat(50));
    assert_eq!(client.text_of("response"), format!("{}This is one sentence…", "This is one sentence. ".repeat(3)));
}

#[test]
fn a_query_is_answered_whatever_becomes_of_it() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({}));
    client.query(" ");
    assert_eq!(client.next(), Ok(json!({"type": "error", "message": "The query is empty.", "turn": "q1"})));
    assert!(client.say(&"x".repeat(101 << 10)).contains("100 KiB"));

    for (event, reply) in
        [("Stop", "Done."), ("StopFailure", "API error: unknown"), ("SessionEnd", "The session ended")]
    {
        client.send(json!({"type": "query", "text": format!("End with {event}")}));
        talk.claude.submit(&talk.inbox.take());
        talk.claude.tell(json!({"hook_event_name": event, "reason": "other"}));
        let response = client.expect("response");
        assert!(response["text"].as_str().unwrap().starts_with(reply) && response["turn"].is_string(), "{response}");
    }
    assert_eq!(client.say("Anyone?"), "No Claude Code session is running.");
    client.catch_up();
    assert_eq!(client.received.iter().filter(|frame| frame["type"] == "response").count(), 5);
}

#[test]
fn a_turn_from_before_the_query_is_not_its_answer() {
    let talk = Talk::new();
    talk.claude.turn("Earlier", "An old answer.");
    talk.claude.turn("continue", "Another old answer.");
    let request = Http::post(&talk.pairing, "/turn", json!({"text": "continue"}));
    talk.answer("The new answer.");
    assert_eq!(request.json()["text"], "The new answer.");
}

#[test]
fn a_query_goes_to_the_session_last_heard_from_or_else_the_most_active() {
    let talk = Talk::new();
    let (shop, shop_inbox) = Talk::session(&talk.home, "shop");
    let mut client = Hermes::version_1(&talk.pairing, json!({}));
    let work_in_shop = || {
        shop.tell(bash_event("PreToolUse", None, "call", "ls"));
        talk.home.json(&["status"]);
    };
    talk.claude.turn("At the desk", "Fine.");
    talk.home.json(&["status"]);
    client.query("One");
    assert_eq!(talk.answer("First."), "One");
    assert_eq!(client.text_of("response"), "First.");
    work_in_shop();
    assert_eq!(client.say("Status?"), "app is idle.");
    assert_eq!(client.say("sessions"), "1: app is idle. 2: shop is working.");

    client.send(json!({"type": "new_session"}));
    assert_eq!(client.next(), Ok(json!({"type": "session_reset"})));
    client.query("Two");
    assert_eq!(shop_inbox.take(), "Two");
    shop.submit("Two");

    assert_eq!(client.say("Switch to App."), "Switched. app is idle.");
    assert!(client.say("switch to garden").starts_with("No session is called garden."));
    client.query("Switch to the main branch and pull");
    assert_eq!(talk.answer("Pulled."), "Switch to the main branch and pull");
    assert_eq!(client.text_of("response"), "Pulled.");
    assert_eq!(client.say("switch to two"), "Switched. shop is working.");
}

#[test]
fn interrupt_denies_an_open_prompt_and_stops_the_turn() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({}));
    client.send(json!({"type": "interrupt", "id": "i1"}));
    assert_eq!(client.text_of("response"), "app is idle.");
    let hook = talk.claude.ask_to_run("date");
    client.expect("push");
    client.send(json!({"type": "interrupt", "id": "i2"}));
    assert_eq!(client.until(|frame| frame["turn"] == "i2")["text"], "Stopped.");
    let decision = hook.decision().unwrap();
    assert!(decision["behavior"] == "deny" && decision["interrupt"] == true, "{decision}");
}

#[test]
fn interrupt_and_a_spoken_stop_keep_the_next_call_from_running() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({}));
    for words in [json!({"type": "interrupt", "id": "i"}), json!({"type": "query", "text": "Stop."})] {
        talk.claude.submit("Go on");
        eventually("the turn", || (client.say("Status") == "app is working.").then_some(()));
        client.send(words);
        assert_eq!(client.text_of("response"), "Stopping app.");
        assert_eq!(talk.claude.reply_to(payload("PreToolUse.Bash"))["continue"], false);
    }
    // As a message, a second "stop" would end the stop.
    assert_eq!(client.say("Stop"), client.say("Status"));
}
