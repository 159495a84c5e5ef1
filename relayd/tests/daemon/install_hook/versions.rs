//! Which events are registered for which Claude Code.

use std::process;

use serde_json::{Value, json};

use super::machine::{LIVED_IN, Machine, fail, succeed, write};
use crate::common::write_script;

fn version_found(machine: &Machine) -> Value {
    let report: Value = serde_json::from_str(&succeed(&mut machine.clv(&["install-hook", "--json"]))).unwrap();
    report["claude_code"]["version"].clone()
}

#[test]
fn events_follow_the_version_up_and_down() {
    let long_standing = "PermissionRequest PreToolUse PostToolUse SessionStart SessionEnd UserPromptSubmit Stop SubagentStop Notification";
    let machine = Machine::with_settings(LIVED_IN);
    for (version, newer) in [
        ("unknown", ""),
        (
            "2.1.358",
            "Elicitation PermissionDenied StopFailure PostToolUseFailure PostToolBatch MessageDisplay Interrupt",
        ),
        ("2.1.78", "Elicitation StopFailure"),
        ("2.1.240", "Elicitation PermissionDenied StopFailure PostToolUseFailure PostToolBatch MessageDisplay"),
        ("2.0.45", ""),
    ] {
        machine.set_claude(version);
        machine.install();
        let settings = machine.json();
        let mut events: Vec<_> = settings["hooks"].as_object().unwrap().keys().collect();
        let mut expected: Vec<_> = long_standing.split(' ').chain(newer.split_whitespace()).collect();
        events.sort();
        expected.sort();
        assert_eq!(events, expected, "{version}");
    }
    machine.uninstall();
    assert_eq!(machine.text(), LIVED_IN);
}

#[test]
fn the_oldest_in_use_counts() {
    let machine = Machine::new();
    machine.set_claude("2.1.358");
    assert_eq!(version_found(&machine), "2.1.358");

    write_script(&machine.home.join(".local/bin/claude"), "echo 'a warning'; echo '2.1.300 (Claude Code)'");
    assert_eq!(version_found(&machine), "2.1.300");

    for version in ["2.1.99", "2.1.200"] {
        write(&machine.home.join(format!(".cursor/extensions/anthropic.claude-code-{version}-linux-x64/x")), "");
    }
    assert_eq!(version_found(&machine), "2.1.200");

    for (pid, version) in [(process::id(), "2.1.150"), (i32::MAX as u32, "2.1.1")] {
        let record = json!({"pid": pid, "version": version});
        write(&machine.home.join(format!(".claude/sessions/{pid}.json")), record.to_string());
    }
    write(&machine.home.join(".claude/sessions/torn.json"), "{");
    assert_eq!(version_found(&machine), "2.1.150");
}

#[test]
fn one_that_hangs_makes_the_version_unknown() {
    let machine = Machine::new();
    machine.set_claude("2.1.358");
    write_script(&machine.home.join(".claude/local/claude"), "exec /bin/sleep 600");
    assert_eq!(version_found(&machine), Value::Null);
}

#[test]
fn one_without_permission_hooks_is_named_and_nothing_is_written() {
    let machine = Machine::new();
    machine.set_claude("2.0.44");
    let error = fail(&mut machine.clv(&["install-hook"]));
    assert!(error.contains("bin/claude") && error.contains("2.0.45 or later"), "{error}");
    assert!(!machine.settings.exists());
}
