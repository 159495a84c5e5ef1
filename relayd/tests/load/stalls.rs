//! Devices that stop reading.

use serde_json::json;
use tungstenite::Message;
use tungstenite::client::IntoClientRequest;

use crate::common::{Device, Hermes, Home, Inbox, Pairing, Site, line};
use crate::rig::{MB, Rig, assert_stayed_small, event, sized};

/// Enough for a xiaozhi box to be kept. Its programs do not exist.
const VOICE: &str = r#"
[voice]
listen = { engine = "whisper", program = "/nonexistent", model = "/nonexistent" }
speak = { engine = "espeak", program = "/nonexistent" }
"#;

fn xiaozhi(pairing: &Pairing) -> impl Sized + use<> {
    let mut request = "ws://127.0.0.1/xiaozhi".into_client_request().unwrap();
    request.headers_mut().insert("authorization", format!("Bearer {}", pairing.token).parse().unwrap());
    let stream = std::net::TcpStream::connect(("127.0.0.1", pairing.port)).unwrap();
    let mut socket = tungstenite::client(request, stream).unwrap().0;
    socket.send(Message::text(json!({"type": "hello"}).to_string())).unwrap();
    assert!(socket.read().unwrap().to_text().unwrap().contains("audio_params"));
    socket
}

#[test]
#[ignore = "endurance"]
fn devices_that_stop_reading_cost_little_and_hold_up_nobody() {
    const MESSAGE: usize = 250_000;
    let home = Home::new();
    home.configure(VOICE);
    let mut rig = Rig::in_home(home.clone());
    let inbox = Inbox::of(&mut rig.claude);
    rig.claude.event("SessionStart");
    let [glasses, client, phone, tablet] =
        [("glasses", "rokid"), ("script", "client"), ("phone", "web"), ("tablet", "web")]
            .map(|it| home.pair(it.0, it.1));
    let (plain, tls) = (Site::plain(phone.port), home.site(phone.port));
    let _stalled = (Device::glasses(&glasses), Device::client(&client), xiaozhi(&home.pair("box", "xiaozhi")));
    let _streams = (plain.events(&phone.token), tls.events(&tablet.token));
    // A device that talks follows only the turn that it began.
    let mut hermes = Hermes::version_1(&home.pair("specs", "hermes"), json!({"display": true}));
    hermes.query("Say a lot");
    rig.claude.submit(&inbox.take());

    let words = "All work and no play. ".repeat(MESSAGE / 22);
    for number in 0..sized(16, 100) * MB / MESSAGE {
        let text = format!("{number} {words}");
        rig.claude.append_line(line::text(&text));
        assert!(rig.client.expect("assistant_delta")["text"] == text.as_str(), "message {number} was not whole");
        rig.client.received.clear();
        if number % 20 == 0 {
            rig.assert_works();
        }
    }
    for name in ["glasses", "script", "phone", "tablet"] {
        assert!(rig.daemon.has_logged(&format!("{name} disconnected")), "{name} was kept");
    }
    assert_eq!(Device::client(&client).expect("assistant_delta")["session"], "app");
    rig.assert_works();
    assert_stayed_small(&rig.daemon);
}

#[test]
#[ignore = "endurance"]
fn one_huge_message_drops_no_device_that_reads() {
    let mut rig = Rig::new();
    let text = "x".repeat(6 * MB);
    let events = [
        ("user_message", json!({"hook_event_name": "UserPromptSubmit", "prompt": text})),
        ("assistant_delta", json!({"hook_event_name": "MessageDisplay", "message_id": "m", "index": 0, "delta": text})),
        ("api_error", json!({"hook_event_name": "StopFailure", "last_assistant_message": text})),
        ("assistant_delta", json!({"hook_event_name": "Stop", "last_assistant_message": text})),
    ];
    for (kind, payload) in events {
        rig.claude.submit("Go on");
        rig.client.until(|it| it["text"] == "Go on");
        rig.deliver(&event(&rig.claude, payload));
        assert!(rig.client.expect(kind)["text"].as_str().unwrap().ends_with("xxx…"));
        rig.client.received.clear();
    }
    rig.assert_works();
    rig.assert_memory_returns();
}
