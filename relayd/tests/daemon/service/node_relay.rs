//! Coming from the Node relay.

use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::process::Command;

use serde_json::json;

use super::machine::{Machine, assert_says, succeed, write};
use crate::common::{Device, Pairing, Screen};

fn with_node_relay() -> (Machine, Pairing) {
    let (machine, token) = (Machine::new(), "Qm9ndXMtdG9rZW4_from-the-relay".to_owned());
    write(&machine.path(".clairvoyant/channel-token"), &format!("\u{feff}{token}\r\n"));
    let port = machine.port;
    (machine, Pairing { token, port })
}

fn setup(machine: &Machine, pairing: &Pairing, args: &[&str]) -> Command {
    machine.command(&[&["setup", "--port", &pairing.port.to_string()], args].concat())
}

#[test]
fn the_glasses_carry_on_once_the_relay_has_stopped() {
    let (machine, pairing) = with_node_relay();
    let socket = UnixListener::bind(machine.path(".clairvoyant/relay.sock")).unwrap();
    let port = TcpListener::bind(("127.0.0.1", pairing.port)).unwrap();
    let mut screen = Screen::run(setup(&machine, &pairing, &[]));
    screen.wait_for("Keep the Node relay's glasses");
    screen.press("Y\n");
    screen.wait_for("Waiting for it to stop");
    assert_says(&screen.printed(), &["still runs", "Ctrl-C"]);
    drop((port, socket));
    screen.wait_for("Alert you through ntfy?");
    screen.press("\n");
    screen.wait_for("A test card");
    let mut glasses = Device::glasses(&pairing);
    let card = glasses.card();
    glasses.answer(&card, "deny");
    assert!(screen.finish().success(), "{}", screen.printed());
    assert_says(&screen.printed(), &["rokid denied the test card"]);
    assert!(!screen.printed().contains(&pairing.token) && !screen.printed().contains("Pair a phone"));
}

#[test]
fn nothing_is_imported_unasked_or_by_an_agent_or_after_a_revocation() {
    let (machine, pairing) = with_node_relay();
    assert_says(&succeed(&mut setup(&machine, &pairing, &[])), &["To keep the Node relay's glasses"]);
    succeed(setup(&machine, &pairing, &["--yes"]).env("CLAUDECODE", "1"));
    assert_eq!(machine.home.json(&["devices"]), json!([]));

    assert_says(&succeed(&mut setup(&machine, &pairing, &["--yes"])), &["Imported"]);
    machine.run(&["revoke", "rokid"]);
    succeed(&mut setup(&machine, &pairing, &["--yes"]));
    assert_eq!(Device::dial(pairing.port).hello(&pairing.token)["code"], "bad_token");
}
