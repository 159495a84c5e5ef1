//! What the service registers by itself, and what it leaves alone.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::machine::{Machine, files_in, write};
use crate::common::eventually;

const SETTINGS: &str = ".claude/settings.json";
const OLD: &str = "2.1.100";
const NEW: &str = "2.1.358";

fn has_event(machine: &Machine, file: &str, event: &str) -> bool {
    machine.read(file).contains(&format!("\"{event}\""))
}

#[track_caller]
fn wait_for_event(machine: &Machine, file: &str, event: &str, is_wanted: bool) {
    eventually(event, || (has_event(machine, file, event) == is_wanted).then_some(()));
}

#[test]
fn a_user_gets_the_hook_only_once_they_use_claude_code() {
    let machine = Machine::new();
    machine.install_claude_code(NEW);
    machine.start_service().stop();
    let ours = [".clairvoyant/daemon.log", ".clairvoyant/service.lock"];
    assert_eq!(files_in(machine.home.path()), [&ours[..], &["bin/claude", "claude.sh"]].concat());

    let mut service = machine.start_service();
    fs::create_dir(machine.path(".claude")).unwrap();
    service.wait_for_log("registered the hook");
    assert!(has_event(&machine, SETTINGS, "Interrupt"));
}

#[test]
fn the_events_follow_claude_code_up_and_down_but_a_removed_one_stays_out() {
    let machine = Machine::new();
    machine.install_claude_code(OLD);
    machine.run(&["install-hook"]);
    let mut settings: Value = serde_json::from_str(&machine.read(SETTINGS)).unwrap();
    settings["hooks"].as_object_mut().unwrap().remove("Notification").unwrap();
    write(&machine.path(SETTINGS), &settings.to_string());
    let _service = machine.start_service();

    for (version, has_interrupt) in [(NEW, true), (OLD, false), (NEW, true)] {
        machine.install_claude_code(version);
        wait_for_event(&machine, SETTINGS, "Interrupt", has_interrupt);
        assert!(!has_event(&machine, SETTINGS, "Notification"));
    }
}

#[test]
fn new_events_wait_until_the_last_old_session_has_ended() {
    let machine = Machine::new();
    machine.install_claude_code(NEW);
    let record = machine.path(".claude/sessions/1.json");
    write(&record, &json!({"pid": std::process::id(), "version": OLD}).to_string());
    let mut service = machine.start_service();
    service.wait_for_log("registered the hook");
    assert!(!has_event(&machine, SETTINGS, "Interrupt"));
    fs::remove_file(record).unwrap();
    wait_for_event(&machine, SETTINGS, "Interrupt", true);
}

#[test]
fn a_removed_hook_stays_out_and_a_shared_file_gains_no_event() {
    let machine = Machine::new();
    machine.install_claude_code(OLD);
    write(&machine.path("dotfiles/settings.json"), "{}");
    symlink(machine.path("dotfiles/settings.json"), machine.path("shared.json")).unwrap();
    for file in [SETTINGS, "by-hand.json", "shared.json", "last.json"] {
        machine.run(&["install-hook", file]);
    }
    machine.run(&["uninstall-hook"]);
    write(&machine.path("by-hand.json"), "{}");
    write(&machine.path(SETTINGS), "{}");

    machine.install_claude_code(NEW);
    let _service = machine.start_service();
    wait_for_event(&machine, "last.json", "Interrupt", true);
    // By the end of a second round, the first has been through every file.
    machine.install_claude_code("2.1.200");
    wait_for_event(&machine, "last.json", "Interrupt", false);
    assert_eq!([machine.read(SETTINGS), machine.read("by-hand.json")], ["{}", "{}"]);
    assert!(has_event(&machine, "shared.json", "Stop") && !has_event(&machine, "shared.json", "MessageDisplay"));
}

#[test]
fn the_node_relay_keeps_its_hook_until_setup() {
    let machine = Machine::new();
    let entry = json!({"type": "command", "command": "node \"/relay/hook/clairvoyant-hook.mjs\""});
    let settings = json!({"hooks": {"PermissionRequest": [{"matcher": "*", "hooks": [entry]}]}}).to_string();
    write(&machine.path(SETTINGS), &settings);
    machine.start_service().wait_for_log("the Node relay's hook");
    assert_eq!(machine.read(SETTINGS), settings);
}
