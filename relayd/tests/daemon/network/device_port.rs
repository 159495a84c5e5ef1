//! The device port: when it is open, what it serves, and how much a connection can cost.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::common::{Claude, Daemon, Device, Home, PATIENCE, Scene, eventually, free_port};

fn is_listening(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

/// The whole response, or nothing if the connection was reset.
fn http(port: u16, request: &str) -> String {
    let (mut stream, mut response) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), String::new());
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let _ = stream.write_all(format!("{request}\r\nConnection: close\r\n\r\n").as_bytes());
    assert!(!stream.read_to_string(&mut response).is_err_and(|error| error.kind() == ErrorKind::WouldBlock));
    response
}

#[test]
fn nothing_listens_and_nothing_is_held_unless_a_device_is_paired() {
    let (home, port) = (Home::new(), free_port());
    let _daemon = Daemon::start(home.clv(&["start", "--host", "127.0.0.1", "--port", &port.to_string()]));
    let claude = Claude::new(&home, "app");
    assert!(!is_listening(port));
    assert_eq!(claude.ask_to_run("make").behavior(), "pass");

    home.pair("glasses", "rokid");
    assert!(is_listening(port));
    let hook = claude.ask_to_run("make");
    home.wait_for_prompts(1);

    home.run(&["revoke", "glasses"]);
    assert!(!is_listening(port));
    assert_eq!(hook.behavior(), "pass");
}

#[test]
fn no_route_hands_out_a_token_or_changes_anything() {
    let scene = Scene::new();
    for request in ["GET /pair", "GET /qr.svg", "GET /status", "POST /regenerate-token"] {
        let response = http(scene.pairing.port, &format!("{request} HTTP/1.1"));
        assert!(response.starts_with("HTTP/1.1 404"), "{request}: {response}");
    }
    assert!(http(scene.pairing.port, "GET /ws HTTP/1.1").starts_with("HTTP/1.1 400"));
}

#[test]
fn oversized_headers_and_messages_end_only_their_own_connection() {
    let mut scene = Scene::new();
    let response = http(scene.pairing.port, &format!("GET /pair HTTP/1.1\r\nX: {}", "x".repeat(100_000)));
    assert!(response.is_empty() || response.starts_with("HTTP/1.1 431"), "{response}");

    let mut second = scene.second_device();
    let _ = second.socket.send("x".repeat(1 << 20).into());
    while second.next().is_some() {}
    scene.assert_works();
}

#[test]
fn a_device_that_stops_reading_is_dropped_delays_nobody_and_catches_up() {
    let mut scene = Scene::new();
    let pairing = scene.home.pair("slow", "rokid");
    let _never_read = Device::glasses(&pairing);
    let mut sent = 0;
    eventually("the slow device to be dropped", || {
        sent += 1;
        let text = "x".repeat(200 << 10);
        scene.claude.tell(json!({"hook_event_name": "MessageDisplay", "message_id": sent.to_string(), "index": 0, "final": true, "delta": text}));
        scene.glasses.expect("assistant_delta");
        scene.daemon.has_logged("slow disconnected").then_some(())
    });

    scene.glasses = Device::glasses(&pairing);
    assert_eq!(scene.glasses.next().unwrap()["sessions"][0]["id"], "app");
    scene.assert_works();
}
