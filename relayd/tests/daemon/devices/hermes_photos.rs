//! Photos that go with a query.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::common::{Hermes, Http, Talk};

const JPEG: &[u8] = b"\xff\xd8\xff\xe0 a picture";

fn encoded() -> String {
    BASE64_STANDARD.encode(JPEG)
}

/// The photo that a follow-up names.
#[track_caller]
fn photo_in(message: &str) -> PathBuf {
    let path = PathBuf::from(message.split_once("Read it: ").expect(message).1);
    assert_eq!(fs::read(&path).unwrap(), JPEG);
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&*path), mode(path.parent().unwrap())), (0o600, 0o700));
    path
}

#[test]
fn a_photo_with_a_question_is_stored_privately_and_not_for_long() {
    let talk = Talk::new();
    let ask = |data: String| {
        let request = Http::post(&talk.pairing, "/turn", json!({"text": "What is it?", "image": {"data": data}}));
        let message = talk.answer("A cat.");
        assert_eq!(request.json()["text"], "A cat.");
        photo_in(&message)
    };
    let first = ask(encoded());
    File::open(&first).unwrap().set_modified(SystemTime::now() - Duration::from_secs(3601)).unwrap();
    ask(format!("{}\r\n{}", &encoded()[..8], &encoded()[8..]));
    assert!(!first.exists());
}

#[test]
fn a_bad_photo_is_an_error() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({}));
    for (data, why) in [("?".into(), "not base64"), (BASE64_STANDARD.encode("#!/bin/sh"), "not JPEG")] {
        client.send(json!({"type": "query", "id": "q1", "text": "What is it?", "image": {"data": data}}));
        let error = client.next().unwrap();
        assert!(error["turn"] == "q1" && error["message"].as_str().unwrap().contains(why), "{error}");
    }
}

#[test]
fn asking_what_one_is_looking_at_takes_a_photo() {
    let talk = Talk::new();
    let mut client = Hermes::version_0(&talk.pairing);
    client.send(json!({"type": "photo", "data": encoded()}));
    client.query("What am I looking at?");
    assert_eq!(client.next(), Ok(json!({"type": "capture_photo"})));
    assert!(!talk.home.data().join("photos").exists(), "nobody had asked for that one");
    client.send(json!({"type": "photo", "data": encoded()}));
    photo_in(&talk.answer("A cat."));
    assert_eq!(client.text_of("response"), "A cat.");

    let mut client = Hermes::version_1(&talk.pairing, json!({"camera": true}));
    client.query("Read this");
    let capture = client.expect("capture_photo");
    assert_eq!(capture["reason"], "keyword");
    client.send(json!({"type": "photo", "data": encoded()}));
    client.send(json!({"type": "photo_error", "request": capture["request"], "message": "Lens covered"}));
    assert_eq!(talk.inbox.take(), "Read this\n\nThe user's camera gave no photo: Lens covered");
}

#[test]
fn another_devices_camera_is_used_only_with_its_wearer_told() {
    let talk = Talk::new();
    let mut camera = Hermes::version_1(&talk.home.pair("camera", "hermes"), json!({"camera": true}));
    let mut client = Hermes::version_1(&talk.pairing, json!({"camera": "true"}));
    client.query("What do you see?");
    assert_eq!(camera.next().unwrap()["text"], "Claude is taking a photo.");
    let capture = camera.expect("capture_photo");
    camera.send(json!({"type": "photo", "request": capture["request"], "data": encoded()}));
    photo_in(&talk.inbox.take());
}
