//! `clv setup --mcp`, and undoing it.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::machine::{Machine, assert_says, fail, succeed, write};
use crate::common::{Home, each};

const SETTINGS: &str = ".claude/settings.json";
const SERVERS: &str = ".claude.json";

fn parsed(machine: &Machine, name: &str) -> Value {
    machine.read(name).trim_start_matches('\u{feff}').parse().unwrap()
}

/// So that `--yes` has no pairing to wait for.
fn paired_machine() -> Machine {
    let machine = Machine::new();
    machine.run(&["pair", "laptop", "--app", "client"]);
    machine
}

#[test]
fn uninstall_gives_both_files_back_byte_for_byte() {
    let files = [
        (None, None),
        (Some(" \n"), Some("{ }")),
        (Some("\u{feff}{\r\n\t\"permissions\": { }\r\n}\r\n"), Some(r#"{"mcpServers":{"other":{"args":["mcp"]}}}"#)),
        (Some(r#"{"permissions":{"allow":[ ],"deny":[]}}"#), Some("{\n  \"mcpServers\": {},\n  \"a\": 1.0\n}")),
        (Some(r#"{"permissions": {"allow": ["mcp__clv__buzz"]}}"#), Some("{\n  \"a\": []\n}\n")),
    ];
    each(files, |(settings, servers)| {
        let (machine, files) = (paired_machine(), [(SETTINGS, settings), (SERVERS, servers)]);
        files.iter().for_each(|(name, text)| text.iter().for_each(|text| write(&machine.path(name), text)));
        assert_says(&machine.run(&["setup", "--mcp", "--yes"]), &["Registered the MCP server", "Added the rules"]);
        assert_eq!(parsed(&machine, SERVERS)["mcpServers"]["clv"]["args"], json!(["mcp"]));
        let rules = parsed(&machine, SETTINGS)["permissions"]["allow"].take();
        assert_eq!(rules.as_array().unwrap().len(), 4);
        assert!(!rules.to_string().contains("capture_photo") && rules[3].as_str().unwrap().starts_with("Read(~/"));
        assert_says(&machine.run(&["setup", "--mcp", "--yes"]), &["server is already", "rules are already"]);

        machine.run(&["uninstall"]);
        for (name, text) in files {
            assert_eq!(fs::read_to_string(machine.path(name)).ok().as_deref(), text);
        }
    });
}

#[test]
fn the_rules_need_a_person_and_the_server_follows_a_link() {
    let mut machine = paired_machine();
    assert_says(&machine.run(&["setup", "--mcp", "--dry-run"]), &["Would register the MCP", "mcp__clv__remind"]);
    assert!(!machine.path(SERVERS).exists());
    assert_says(&machine.run(&["setup", "--mcp"]), &["Added no rules"]);

    let mut servers = parsed(&machine, SERVERS);
    servers["mcpServers"]["clv"]["env"]["TZ"] = "UTC".into();
    write(&machine.path(SERVERS), &servers.to_string());
    machine.clv = machine.path("bin/clv");
    symlink(Home::program("clv"), &machine.clv).unwrap();
    assert_says(&succeed(machine.command(&["setup", "--mcp", "--yes"]).env("CLAUDECODE", "1")), &["Added no rules"]);
    servers["mcpServers"]["clv"]["command"] = json!(machine.clv);
    assert_eq!(parsed(&machine, SERVERS), servers);
    assert!(!machine.read(SETTINGS).contains("permissions"));
}

#[test]
fn another_server_of_that_name_is_left_alone() {
    let (machine, theirs) = (paired_machine(), r#"{"mcpServers":{"clv":{"command":"other"}}}"#);
    write(&machine.path(SERVERS), theirs);
    assert_says(&fail(&mut machine.command(&["setup", "--mcp"])), &["another MCP server", "claude mcp remove"]);
    machine.run(&["uninstall"]);
    assert_eq!(machine.read(SERVERS), theirs);
}
