//! Who may queue text for typing, and what drops it, against a stand-in for tmux. `tests/claude/test_typing.py` types.

use std::fs;

use serde_json::json;

use crate::common::{Claude, Daemon, Device, Home, Inbox, Live, Terminal, write_script};

/// A busy session in a pane, for which the client's message `first` waits.
fn with_queued_text() -> (Live, Inbox, Terminal) {
    let (home, terminal) = (Home::new(), Terminal::new());
    let mut claude = Claude::with_stdin(&home, "app", terminal.stdin());
    let pane = fs::read_link(format!("/proc/{}/fd/0", claude.process.id())).unwrap();
    write_script(&home.path().join("bin/tmux"), &format!("echo '{} 2 1 000'", pane.display()));
    let mut command = home.start_command();
    command.env("PATH", home.path().join("bin"));
    let daemon = Daemon::start(command);
    let pairing = home.pair("laptop", "client");
    let mut client = Device::client(&pairing);

    let inbox = Inbox::of(&mut claude);
    claude.set("TMUX", &format!("{}/tmux.sock,1,0", home.path().display()));
    claude.set("TMUX_PANE", "%0");
    claude.set_status("busy");
    claude.start("startup");
    client.until(|it| it["canType"] == true);
    send_as_user(&mut client, "first");
    assert_eq!(client.expect("send_status")["canCancel"], true);
    (Live { client, claude, daemon, pairing, home }, inbox, terminal)
}

fn send_as_user(client: &mut Device, text: &str) {
    client.send(json!({"type": "send_prompt", "session": "app", "id": text, "text": text, "asUser": true}));
}

#[test]
fn as_user_from_glasses_goes_to_the_inbox() {
    let (live, inbox, _terminal) = with_queued_text();
    let mut glasses = Device::client(&live.home.pair("specs", "g2"));
    send_as_user(&mut glasses, "commit it");
    assert_eq!(inbox.take(), "commit it");
}

#[test]
fn a_revoke_drops_the_text_of_that_device() {
    let (live, _inbox, _terminal) = with_queued_text();
    let mut other = Device::client(&live.home.pair("tablet", "client"));
    send_as_user(&mut other, "second");
    other.until(|it| it["id"] == "second" && it["state"] == "queued");
    live.home.run(&["revoke", "laptop"]);
    live.claude.set_status("idle");
    // Only the first in the queue looks at the pane, where the stand-in session is not in the foreground.
    let held = other.until(|it| it["id"] == "second" && it["state"] == "held");
    assert!(held["message"].as_str().unwrap().contains("another program"), "{held}");
}

#[test]
fn a_pause_drops_queued_text() {
    let (mut live, _inbox, _terminal) = with_queued_text();
    live.home.run(&["pause"]);
    live.client.until(|it| it["paused"] == true);
    live.home.run(&["resume"]);
    live.client.until_listed("id", &["app"]);
    live.client.send(json!({"type": "cancel_prompt", "id": "r", "session": "app", "prompt": "first"}));
    let reply = live.client.expect("reply");
    assert!(reply["message"].as_str().is_some_and(|it| it.contains("no longer waits")), "{reply}");
}
