//! What a device, or a stranger, may send at once.

use std::io::Write;

use serde_json::json;
use tungstenite::Message;
use tungstenite::protocol::frame::FrameHeader;
use tungstenite::protocol::frame::coding::{Data, OpCode};

use crate::common::{Device, Hermes, Home, Http};
use crate::rig::{MB, Rig, assert_stayed_small, sized};

const LARGEST_FROM_HERMES: usize = 8 << 20;

/// A list that costs far more parsed than written.
pub fn dense(bytes: usize) -> String {
    format!("[{}0]", "[[[[0]]]],".repeat(bytes / 10))
}

#[test]
#[ignore = "endurance"]
fn a_60_mb_frame_before_hello_is_not_read() {
    let mut rig = Rig::new();
    for piece in [60 * MB, 100_000] {
        let (mut stranger, spaces) = (Device::dial(rig.pairing.port), vec![b' '; piece]);
        let sent = (0..60 * MB / piece).try_for_each(|number| {
            let opcode = OpCode::Data(if number == 0 { Data::Text } else { Data::Continue });
            let header = FrameHeader { is_final: false, opcode, mask: Some([0; 4]), ..FrameHeader::default() };
            header.format(piece as u64, stranger.socket.get_mut()).map_err(drop)?;
            stranger.socket.get_mut().write_all(&spaces).map_err(drop)
        });
        assert!(sent.is_err() && stranger.next().is_none());
        rig.assert_works();
    }
    assert_stayed_small(&rig.daemon);
}

#[test]
#[ignore = "endurance"]
fn bad_tokens_that_wait_for_their_refusal_hold_nothing() {
    let home = Home::new();
    // Only behind a tunnel are those from loopback answered slowly.
    home.configure("advertise_url = 'https://127.0.0.1:9'");
    let mut rig = Rig::in_home(home);
    for bytes in [4000, 120_000] {
        let hello = format!(r#"{{"type":"hello","token":"bad","resume":{}}}"#, dense(bytes));
        let mut strangers: Vec<_> = (0..60).map(|_| Device::dial(rig.pairing.port)).collect();
        strangers.iter_mut().for_each(|it| it.socket.send(Message::text(hello.clone())).unwrap());
        // Each has had its turn once a device that came after them all has been served.
        rig.reconnect();
        rig.assert_works();
    }
    assert_stayed_small(&rig.daemon);
}

#[test]
#[ignore = "endurance"]
fn the_largest_hermes_frames_cost_little_and_are_not_kept() {
    let mut rig = Rig::new();
    let pairing = rig.home.pair("specs", "hermes");
    let room = LARGEST_FROM_HERMES - 100;
    let photo = json!({"type": "query", "text": "Look", "image": {"data": "A".repeat(room)}}).to_string();
    let lists = format!(r#"{{"type":"ping","more":{}}}"#, dense(room));
    let mut open = Vec::new();
    for _ in 0..sized(1, 4) {
        for frame in [&photo, &lists] {
            let mut hermes = Hermes::version_1(&pairing, json!({}));
            hermes.socket.write(Message::text(frame.clone())).unwrap();
            // What comes right behind it is not lost.
            hermes.send(json!({"type": "new_session"}));
            hermes.expect("session_reset");
            hermes.catch_up();
            open.push(hermes);
        }
    }
    assert_eq!(Http::with(&pairing, "POST /approval", "", &lists).response().0, 400);
    assert_eq!(Http::with(&pairing, "POST /turn", "", &photo).json()["status"], "done");
    rig.assert_works();
    rig.assert_memory_returns();
    assert_stayed_small(&rig.daemon);
}
