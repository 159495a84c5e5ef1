//! Messages that wait for a device.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::common::{Hermes, Http, Talk, eventually};

const HOUR: Duration = Duration::from_secs(3600);

/// Restarts the daemon with these messages on disk, each with its age.
fn restart_with(talk: &mut Talk, messages: impl IntoIterator<Item = (String, Duration)>) {
    let item = |(text, age): (String, Duration)| {
        let due = jiff::Timestamp::now() - age;
        json!({"id": text, "device": null, "origin": "message", "text": text, "due": due})
    };
    let outbox = json!({"version": 1, "items": messages.into_iter().map(item).collect::<Value>()});
    fs::write(talk.home.data().join("outbox.json"), outbox.to_string()).unwrap();
    restart(talk);
}

fn restart(talk: &mut Talk) {
    talk.daemon.kill();
    talk.daemon = talk.home.start();
}

fn texts(frames: &[Value]) -> Vec<&str> {
    frames.iter().map(|frame| frame["text"].as_str().unwrap()).collect()
}

#[test]
fn a_reply_survives_a_crash_and_leaves_only_once_acknowledged() {
    let mut talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({}));
    client.query("What day?");
    let text = talk.inbox.take();
    client.socket.close(None).unwrap();
    client.close_code();
    talk.claude.turn(&text, "Friday.");
    let stored = talk.home.data().join("outbox.json");
    eventually("the reply on disk", || fs::read_to_string(&stored).ok().filter(|text| text.contains("Friday.")));
    restart(&mut talk);
    assert!(Hermes::version_1(&talk.home.pair("other", "hermes"), json!({})).catch_up().is_empty());

    let push = Hermes::version_1(&talk.pairing, json!({"ack": true})).expect("push");
    assert!(push["origin"] == "reply" && push["text"] == "Friday.", "{push}");
    restart(&mut talk);
    let mut client = Hermes::version_1(&talk.pairing, json!({"ack": true}));
    assert_eq!(client.expect("push"), push);
    client.send(json!({"type": "ack", "id": push["id"]}));
    eventually("the ack on disk", || fs::read_to_string(&stored).ok().filter(|text| !text.contains("Friday.")));
    restart(&mut talk);
    assert!(Hermes::version_1(&talk.pairing, json!({})).catch_up().is_empty());
}

#[test]
fn the_last_fifty_of_a_day_arrive_in_order() {
    let mut talk = Talk::new();
    let numbers: Vec<_> = (0..52).map(|number| number.to_string()).collect();
    restart_with(&mut talk, numbers.iter().map(|text| (text.clone(), HOUR)));
    assert_eq!(texts(&Hermes::version_1(&talk.pairing, json!({})).catch_up()), numbers[2..]);
    restart_with(&mut talk, [("old".into(), 25 * HOUR), ("recent".into(), 23 * HOUR)]);
    assert_eq!(texts(&Hermes::version_1(&talk.pairing, json!({})).catch_up()), ["recent"]);
}

#[test]
fn pushes_go_with_a_turn_unless_it_is_plain_text_or_puts_a_prompt() {
    let mut talk = Talk::new();
    restart_with(&mut talk, [("Tea".into(), HOUR)]);
    let status = json!({"text": "status"});
    assert!(
        !Http::with(&talk.pairing, "POST /turn", "Accept: text/plain\r\n", &status.to_string()).text().contains("Tea")
    );
    let hook = talk.claude.ask_to_run("date");
    talk.home.wait_for_prompts(1);
    assert_eq!(Http::post(&talk.pairing, "/turn", status.clone()).json()["pushes"], json!([]));
    drop(hook);
    talk.home.wait_for_prompts(0);
    assert_eq!(Http::post(&talk.pairing, "/turn", status.clone()).json()["pushes"][0]["text"], "Tea");
    assert_eq!(Http::post(&talk.pairing, "/turn", status).json()["pushes"], json!([]));
}

#[test]
fn a_reminder_arrives_at_its_time_as_a_cron_push() {
    let mut talk = Talk::new();
    let due = SystemTime::now() + Duration::from_secs(1);
    let time = jiff::Timestamp::try_from(due).unwrap();
    let item = json!({"id": "r1", "device": "Specs", "origin": "reminder", "text": "Tea", "due": time});
    fs::write(talk.home.data().join("outbox.json"), json!({"version": 1, "items": [item]}).to_string()).unwrap();
    restart(&mut talk);
    let push = Hermes::version_1(&talk.pairing, json!({})).expect("push");
    assert_eq!(push, json!({"type": "push", "id": "r1", "origin": "cron", "text": "Tea"}));
    assert!(SystemTime::now() >= due);
}
