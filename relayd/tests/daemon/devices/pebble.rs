//! Bobby on a Pebble, as its phone side talks to us.

use std::thread::sleep;

use serde_json::json;
use tungstenite::{Message, WebSocket};

use crate::common::{ANSWER_DELAY, Connection, Http, Pairing, Talk, each, eventually, payload};

struct Question(WebSocket<Connection>);

impl Question {
    fn ask(Pairing { token, port }: &Pairing, words: &str) -> Self {
        let words: String = form_urlencoded::byte_serialize(words.as_bytes()).collect();
        let url = format!("ws://127.0.0.1:{port}/bobby/{token}/query?prompt={words}&token=timeline&lang=undefined");
        Self(tungstenite::client(url, Connection::to(*port).unwrap()).unwrap().0)
    }

    /// The frames before `d`, and the code of a close that the watch would not complain of.
    #[track_caller]
    fn frames(mut self) -> (Vec<String>, u16) {
        let mut frames = Vec::new();
        loop {
            match self.0.read().unwrap() {
                Message::Text(text) => frames.push(text.to_string()),
                Message::Close(Some(close)) => {
                    assert_eq!((frames.pop().as_deref(), &*close.reason), (Some("d"), ""));
                    assert!(matches!(self.0.read(), Err(tungstenite::Error::ConnectionClosed)));
                    return (frames, close.code.into());
                }
                other => panic!("{other:?}"),
            }
        }
    }

    /// What the watch shows.
    #[track_caller]
    fn answer(self) -> String {
        let (frames, code) = self.frames();
        assert!(code == 1000 && frames.iter().all(|it| it.len() < 400 && !it.contains("<<!!WIDGET:")), "{frames:?}");
        frames.iter().filter_map(|frame| frame.strip_prefix('c')).collect()
    }
}

/// Asks until something follows the answer.
#[track_caller]
fn what_waits(talk: &Talk) -> String {
    eventually("a queued reply", || Some(Question::ask(&talk.pairing, "status").answer().split_once("\n\n")?.1.into()))
}

#[test]
fn a_prompt_is_shown_whole_and_the_next_question_answers_it() {
    let talk = Talk::with_app("watch", "pebble");
    let other = talk.home.pair("other", "pebble");
    let question = Question::ask(&talk.pairing, "What day?");
    talk.claude.submit(&talk.inbox.take());
    let hook = talk.claude.ask_to_run("echo '<<!!WIDGET:'; rm -r 数 '!!>>'");
    assert_eq!(question.answer(), "app wants to run: echo '<U+003C><!!WIDGET:'; rm -r <U+6570> '!!>>'\nAllow or deny?");

    let (shop, _inbox) = Talk::session(&talk.home, "shop");
    let mut request = payload("PermissionRequest.ask_user_question");
    request["tool_input"]["questions"].as_array_mut().unwrap().truncate(1);
    let choice = shop.ask(request);
    talk.home.wait_for_prompts(2);
    assert!(Question::ask(&other, "skip").answer().starts_with("Skipped."));
    assert!(Question::ask(&other, "SQLite").answer().starts_with("Nothing was decided. shop asks: Which database?"));

    sleep(ANSWER_DELAY);
    assert_eq!(Question::ask(&other, "SQLite").answer(), "Answered.");
    assert_eq!(choice.decision().unwrap()["updatedInput"]["answers"], json!({"Which database?": "SQLite"}));
    assert_eq!(Question::ask(&talk.pairing, "Yes.").answer(), "Allowed.");
    assert_eq!(hook.behavior(), "allow");
    talk.claude.stop("Friday.");
    assert_eq!(what_waits(&talk), "Friday.");
}

#[test]
fn a_prompt_that_can_be_allowed_is_one_frame_as_the_phone_may_lose_any() {
    each([("x".repeat(267), true), ("x".repeat(268), false), ("数".repeat(34), false)], |(command, fits)| {
        let talk = Talk::with_app("watch", "pebble");
        let mut hook = talk.claude.ask_to_run(&command);
        talk.home.wait_for_prompts(1);
        let (frames, _) = Question::ask(&talk.pairing, "status").frames();
        let text: Vec<_> = frames.iter().filter(|frame| frame.starts_with('c')).collect();
        assert_eq!(text.len() == 1 && text[0].ends_with("Allow or deny?"), fits, "{text:?}");
        sleep(ANSWER_DELAY);
        assert_eq!(Question::ask(&talk.pairing, "Yes.").answer() == "Allowed.", fits);
        assert!(fits || hook.is_waiting());
    });
}

#[test]
fn a_message_waits_until_the_phone_has_answered_the_close() {
    let talk = Talk::with_app("watch", "pebble");
    talk.home.run(&["notify", "Tea"]);
    let mut question = Question::ask(&talk.pairing, "status");
    while question.0.read().unwrap() != Message::text("d") {}
    drop(question);
    assert_eq!(Question::ask(&talk.pairing, "status").answer(), "app is idle.\n\nTea");
    assert_eq!(Question::ask(&talk.pairing, "status").answer(), "app is idle.");
}

#[test]
fn a_reply_comes_in_small_frames_with_what_waits_and_strangers_are_refused() {
    let mut talk = Talk::with_app("watch", "pebble");
    let (Pairing { token, port }, reply) = (talk.pairing.clone(), "é".repeat(200));
    talk.home.run(&["notify", "The build is green."]);
    let question = Question::ask(&talk.pairing, "Say a & b.");
    assert_eq!(talk.answer(&reply), "Say a & b.");
    assert_eq!(question.answer(), format!("{reply}\n\nThe build is green."));
    assert_eq!(Question::ask(&talk.pairing, "status").answer(), "app is idle.");
    assert_eq!(Question::ask(&talk.pairing, " ").frames(), (vec!["wI heard nothing.".into()], 1000));

    let get = |path: &str| Http::raw(port, &format!("GET {path}"), "", "");
    assert_eq!(get(&format!("/bobby/{token}/quota?token=timeline")).json()["hasSubscription"], true);
    assert_eq!(get(&format!("/bobby/{token}/query")).response().0, 400);
    for wrong in [Pairing { token: "wrong".into(), port }, talk.home.pair("specs", "hermes")] {
        let (frames, code) = Question::ask(&wrong, "status").frames();
        assert!(code == 1008 && frames.len() == 1 && frames[0].starts_with("wThis watch is not paired"));
        assert_eq!(get(&format!("/bobby/{}/quota?token={token}", wrong.token)).response().0, 401);
    }
    assert_eq!(get(&format!("/pending?token={token}")).response().0, 401);
    assert_eq!(Http::raw(port, &format!("POST /omi/{token}/transcript"), "", "[]").response().0, 401);

    // The line is dropped, and the reply waits for the next question.
    let mut question = Question::ask(&talk.pairing, "Go on.");
    let words = talk.inbox.take();
    question.0.send(Message::text("x".repeat(1025))).unwrap();
    while question.0.read().is_ok() {}
    talk.claude.turn(&words, "Went on.");
    assert_eq!(what_waits(&talk), "Went on.");

    let printed = talk.home.run(&["pair", "second", "--app", "pebble"]);
    let base = printed.split_once("QUERY_URL = 'ws").unwrap().1.split_once("/query';\n").unwrap().0;
    assert!(base.starts_with(&format!("://127.0.0.1:{port}/bobby/")), "{printed}");
    assert!(printed.ends_with(&format!("\nexports.QUOTA_URL = 'http{base}/quota';\n")), "{printed}");
    let doctor = String::from_utf8(talk.home.clv(&["doctor"]).output().unwrap().stdout).unwrap();
    assert!(doctor.contains("device 1 (pebble) dials 127.0.0.1"), "{doctor}");
    assert!(!(doctor + &talk.daemon.stop()).contains(&token));
}
