//! Devices that join late or come back, on both protocols.

use serde_json::json;

use crate::common::{Claude, Device, Home, Live, Scene, line};

#[test]
fn a_late_device_gets_the_last_20_messages() {
    let mut live = Live::new();
    live.story();
    let texts = live.claude.write_messages(0..50);
    live.client.until(|message| message["text"] == texts[49]);
    live.reconnect();
    assert_eq!(live.client.expect("note")["kind"], "gap");
    assert_eq!(live.story()[1..], texts[30..]);
}

#[test]
fn a_late_device_gets_no_more_for_what_was_written_with_none_connected() {
    let mut live = Live::new();
    live.story();
    live.disconnect();
    let texts = live.claude.write_messages(0..500);
    live.reconnect();
    assert_eq!(live.client.expect("note")["kind"], "gap");
    assert_eq!(live.story()[1..], texts[480..]);
}

#[test]
fn a_client_that_resumes_misses_nothing_and_sees_nothing_twice() {
    for is_watched_meanwhile in [false, true] {
        let mut live = Live::new();
        let mut other = is_watched_meanwhile.then(|| Device::client(&live.home.pair("other", "client")));
        live.claude.turn("Before", "Seen");
        live.story();
        live.disconnect();
        let texts = live.claude.write_messages(0..60);
        other.iter_mut().for_each(|other| other.hear_out(&live.claude));
        assert!(live.resume());
        assert_eq!(live.story(), texts);
        assert!(live.client.received.iter().filter_map(|message| message["seq"].as_u64()).is_sorted_by(|a, b| a < b));
    }
}

#[test]
fn a_client_is_told_when_it_cannot_resume() {
    let mut live = Live::new();
    let mut other = Device::client(&live.home.pair("other", "client"));
    live.story();
    live.disconnect();
    let texts = live.claude.write_messages(0..1000);
    other.until(|message| message["text"] == texts[999]);
    assert!(!live.resume());
    assert_eq!(live.client.expect("note")["kind"], "gap");
    assert_eq!(live.story()[1..], texts[980..]);

    live.daemon.kill();
    live.daemon = live.home.start();
    assert!(!live.resume());
    for resume in
        [json!({"run": null, "seq": 0}), json!({"run": live.client.received[0]["run"], "seq": 9999}), json!(7)]
    {
        assert_eq!(Device::dial(live.pairing.port).hello_2(&live.pairing.token, resume)["resumed"], false);
    }
}

#[test]
fn the_rokid_app_gets_only_new_text_on_a_reconnect_and_is_wiped_after_a_restart() {
    let mut scene = Scene::new();
    scene.claude.write_record(json!({}));
    scene.claude.append("");
    scene.claude.turn("One", "1");
    scene.glasses.hear_out(&scene.claude);
    assert_eq!(scene.glasses.story(), ["You(One)", "1", "[turn]"]);

    scene.disconnect();
    scene.claude.append_line(line::text("2"));
    scene.reconnect();
    scene.glasses.hear_out(&scene.claude);
    assert_eq!(scene.glasses.story(), ["2"]);
    assert!(scene.glasses.received.iter().all(|message| message["sessions"] != json!([])));

    scene.daemon.stop();
    scene.daemon = scene.home.start();
    scene.reconnect();
    assert_eq!(scene.glasses.next().unwrap(), json!({"type": "session_list", "sessions": []}));
    scene.glasses.hear_out(&scene.claude);
    assert_eq!(scene.glasses.story(), ["You(One)", "1", "[turn]", "2"]);
}

#[test]
fn protocol_2_needs_a_clients_token_and_has_to_be_asked_for() {
    let live = Live::new();
    let glasses = live.home.pair("glasses", "rokid");
    for (token, protocol) in [(&glasses.token, 2), (&live.pairing.token, 3)] {
        let mut device = Device::dial(glasses.port);
        device.send(json!({"type": "hello", "protocol": protocol, "token": token}));
        assert_eq!(device.next().unwrap()["code"], "wrong_protocol");
        assert_eq!(device.next(), None);
    }
    assert_eq!(Device::dial(glasses.port).hello(&live.pairing.token), json!({"type": "ready"}));
}

#[test]
fn the_first_device_gets_the_history_of_a_hundred_sessions() {
    let home = Home::new();
    let (_daemon, pairing) = (home.start(), home.pair("laptop", "client"));
    let history = "All work and no play. ".repeat(2500);
    let sessions: Vec<_> = (0..100).map(|number| Claude::new(&home, &format!("app{number}"))).collect();
    for claude in &sessions {
        claude.append_line(line::text(&history));
        claude.start("resume");
    }
    let mut client = Device::client(&pairing);
    for _ in &sessions {
        assert!(client.expect("assistant_delta")["text"] == history.as_str());
    }
}
