//! A message or a reply is kept until its device has shown life after it.
//!
//! Our clients answer a ping only when they read on, so one that stops reading is as good as out of range.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::json;
use tungstenite::Message;

use super::notify::waiting;
use crate::common::{Hermes, Home, Http, Scene, Talk, eventually};

#[track_caller]
fn wait_until_delivered(home: &Home) {
    eventually("the delivery", || waiting(home).is_empty().then_some(()));
}

#[test]
fn rokid_glasses_out_of_range_get_a_message_again_but_not_twice_on_one_connection() {
    let mut scene = Scene::new();
    scene.home.run(&["notify", "Tea"]);
    scene.home.run(&["notify", "Cake"]);
    assert_eq!(scene.glasses.expect("tool_use")["summary"], "Tea");
    assert_eq!(waiting(&scene.home), ["Tea", "Cake"]);

    // The pong for the first says nothing of the second, and nor does one that answers no ping.
    assert_eq!(scene.glasses.expect("tool_use")["summary"], "Cake");
    scene.glasses.socket.send(Message::Pong(vec![0xff; 8].into())).unwrap();
    eventually("the first delivery", || (waiting(&scene.home) == ["Cake"]).then_some(()));

    scene.reconnect();
    assert_eq!(scene.glasses.expect("tool_use")["summary"], "Cake");
    assert!(scene.glasses.catch_up().is_empty());
    wait_until_delivered(&scene.home);
}

#[test]
fn a_reply_that_a_hermes_client_never_read_comes_as_a_push() {
    let talk = Talk::new();
    let mut gone = Hermes::version_1(&talk.pairing, json!({"ack": true}));
    gone.query("What day?");
    talk.answer("Friday.");
    assert_eq!(gone.text_of("response"), "Friday.");

    let mut client = Hermes::version_1(&talk.pairing, json!({}));
    assert_eq!(client.text_of("push"), "Friday.");
    assert_eq!(waiting(&talk.home), ["Friday."]);
    client.catch_up();
    wait_until_delivered(&talk.home);
}

#[test]
fn a_message_in_an_http_response_waits_until_the_client_hangs_up() {
    let talk = Talk::new();
    talk.home.run(&["notify", "Tea"]);
    let mut stream = TcpStream::connect(("127.0.0.1", talk.pairing.port)).unwrap();
    write!(stream, "GET /pending?token={} HTTP/1.1\r\nHost: clv\r\n\r\n", talk.pairing.token).unwrap();
    assert!(BufReader::new(&stream).lines().any(|line| line.unwrap().contains("Tea")));
    assert_eq!(waiting(&talk.home), ["Tea"]);
    assert_eq!(Http::get(&talk.pairing, "/pending").json()["items"][0]["text"], "Tea");
    wait_until_delivered(&talk.home);
}

#[test]
fn the_ray_ban_app_gets_a_burst_joined_as_far_as_its_lens_holds() {
    let (talk, long) = (Talk::new(), "x".repeat(295));
    for text in ["Tea", "Cake", &long] {
        talk.home.run(&["notify", text]);
    }
    let mut glasses = Hermes::version_0(&talk.pairing);
    glasses.send(json!({"type": "debug"}));
    assert_eq!(glasses.text_of("response"), "Tea\n\nCake");
    assert_eq!(glasses.text_of("response"), long);
    glasses.catch_up();
    wait_until_delivered(&talk.home);
}
