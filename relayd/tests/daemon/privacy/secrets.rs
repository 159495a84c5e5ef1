//! What must stay out of the log, the disk and other users' reach.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::common::{Device, Scene, bash_event, payload};

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn no_token_prompt_or_tool_output_reaches_the_log_or_the_disk() {
    let mut scene = Scene::new();
    scene.claude.set("CLAUDE_CODE_MESSAGING_TOKEN", "secret-inbox");
    let hook = scene.claude.call(None, "mine", "echo secret-command");
    assert_eq!(scene.answer_next(hook, "allow"), "allow");
    scene.claude.tell(json!({"hook_event_name": "PreToolUse", "tool_input": "secret-in-a-bad-event"}));
    scene.glasses.send(json!({"type": "secret-type", "token": scene.pairing.token}));
    assert_eq!(Device::dial(scene.pairing.port).hello("secret-wrong-token")["code"], "bad_token");
    scene.glasses.catch_up();

    let mut written = scene.daemon.stop();
    assert!(written.contains("glasses connected") && written.contains("does not parse"), "{written}");
    let stored = entries(&scene.home.data()).into_iter();
    for file in stored.flat_map(|path| if path.is_dir() { entries(&path) } else { vec![path] }) {
        let text = fs::read_to_string(&file).unwrap();
        // Saying what was answered is the history's job.
        written += &if file.ends_with("history.jsonl") { text.replace("echo secret-command", "") } else { text };
    }
    assert!(!written.contains("secret-") && !written.contains(&scene.pairing.token), "{written}");
}

#[test]
fn tool_output_reaches_no_device() {
    let mut scene = Scene::new();
    let mut result = bash_event("PostToolUse", None, "mine", "env");
    result["tool_response"] = json!({"stdout": "secret"});
    scene.claude.tell(bash_event("PreToolUse", None, "mine", "env"));
    scene.claude.tell(result);
    scene.claude.tell(payload("Stop"));
    scene.glasses.expect("turn_done");
    assert!(!json!(scene.glasses.received).to_string().contains("secret"));
}

#[test]
fn state_and_sockets_are_the_users_alone() {
    let scene = Scene::new();
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let sockets = scene.home.hook_socket().parent().unwrap().to_owned();
    assert_eq!([mode(&scene.home.data()), mode(&sockets)], [0o700; 2]);
    for file in [scene.home.data().join("devices.json"), sockets.join("hook.sock"), sockets.join("control.sock")] {
        assert_eq!(mode(&file), 0o600, "{file:?}");
    }
}

#[test]
fn the_hook_socket_takes_no_commands() {
    let scene = Scene::new();
    let mut socket = UnixStream::connect(scene.home.hook_socket()).unwrap();
    socket.write_all(b"{\"request\":\"guest\",\"app\":\"rokid\"}\n").unwrap();
    assert_eq!(socket.read(&mut [0]).unwrap(), 0);
}
