//! What happens to the text of settings.json.

use std::fs;

use serde_json::json;

use super::machine::{LIVED_IN, Machine, fail, waiting_entry, write};

#[test]
fn twice_is_once_and_uninstalling_restores_every_byte() {
    let (windows, tabs) = (format!("\u{feff}{}", LIVED_IN.replace('\n', "\r\n")), LIVED_IN.replace("    ", "\t"));
    let odd = ["", " \r\n", "\u{feff}", "{}", "{\n}\n", r#"{"a":1}"#, r#"{"hooks": { }}"#, r#"{"hooks":{"Stop":[]}}"#];
    for original in [LIVED_IN, LIVED_IN.trim_end(), &windows, &tabs].into_iter().chain(odd) {
        let machine = Machine::with_settings(original);
        machine.install();
        let installed = machine.text();
        assert_eq!(waiting_entry(&machine.json())["timeout"], 43200);
        assert!(machine.install().contains("already registered"));
        assert_eq!(machine.text(), installed);
        machine.uninstall();
        assert_eq!(machine.text(), original);
        assert!(machine.uninstall().contains("not registered"));
        assert_eq!(machine.text(), original);
    }
}

#[test]
fn new_lines_look_like_the_old_ones() {
    let settings = json!({"model": "opus", "hooks": {"Stop": [], "PreToolUse": [{"hooks": []}]}, "env": {}});
    let layouts: [fn(&serde_json::Value) -> String; 3] = [
        |value| format!("{value}"),
        |value| format!("{value:#}\n"),
        |value| format!("\u{feff}{value:#}").replace("  ", "\t").replace('\n', "\r\n"),
    ];
    for layout in layouts {
        let machine = Machine::with_settings(layout(&settings));
        machine.install();
        assert_eq!(machine.text(), layout(&machine.json()));
    }
}

#[test]
fn the_users_later_edits_stay_even_inside_our_group() {
    let machine = Machine::new();
    machine.install();
    let theirs = json!({"type": "command", "command": "notify-send clv-hook"});
    let mut settings = machine.json();
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(theirs.clone());
    settings["model"] = "opus".into();
    write(&machine.settings, format!("{settings:#}"));

    assert!(machine.install().contains("already registered"));
    machine.uninstall();
    assert_eq!(machine.text(), format!("{:#}", json!({"hooks": {"Stop": [{"hooks": [theirs]}]}, "model": "opus"})));
}

#[test]
fn stale_and_doubled_entries_become_one_and_lookalikes_stay() {
    let stale = json!({"type": "command", "command": "/old/clv-hook", "args": [], "async": true});
    let by_hand = json!({"type": "command", "command": "clv-hook --wait"});
    let lookalikes = json!({"hooks": [
        {"type": "command", "command": "/bin/my-clv-hook", "args": []},
        {"type": "command", "command": "strace /bin/clv-hook"},
        {"type": "prompt", "prompt": "clv-hook"},
    ]});
    let groups = json!([{"hooks": [stale, by_hand]}, lookalikes]);
    let machine = Machine::with_settings(json!({"hooks": {"PermissionRequest": groups}}).to_string());
    machine.set_claude("2.1.358");
    machine.install();
    let ours =
        json!({"type": "command", "command": machine.folders().hook_copy(), "args": ["--wait"], "timeout": 43200});
    assert_eq!(machine.json()["hooks"]["PermissionRequest"], json!([{"hooks": [ours]}, lookalikes]));
}

#[test]
fn the_node_relays_entries_are_replaced_with_a_word() {
    let node = json!({"type": "command", "command": "node \"/opt/relay/hook/clairvoyant-hook.mjs\""});
    let theirs = json!({"type": "command", "command": "audit"});
    let original = json!({"hooks": {
        "PermissionRequest": [{"matcher": "*", "hooks": [node]}, {"matcher": "*", "hooks": [node]}],
        "PreCompact": [{"matcher": "*", "hooks": [node, theirs]}],
    }});
    let machine = Machine::with_settings(original.to_string());
    machine.uninstall();
    assert_eq!(machine.json(), original);
    assert!(machine.install().contains("Replaced 3 entries of the Node relay"));
    assert_eq!(waiting_entry(&machine.json())["timeout"], 43200);
    machine.uninstall();
    assert_eq!(machine.json(), json!({"hooks": {"PreCompact": [{"matcher": "*", "hooks": [theirs]}]}}));
}

#[test]
fn a_file_that_claude_code_cannot_read_is_untouched_and_the_error_says_where() {
    let cases: [(&[u8], &str); 13] = [
        (b"{\n  // mine\n}", "line 2, column 3: Comments"),
        (b"{\r\n  \"a\": 1,\r\n}", "line 2, column 9: Trailing comma"),
        ("\u{feff}{\"é\": 1 \"b\": 2}".as_bytes(), "line 1, column 8: Expected comma"),
        ("{\n\"é\":\u{a0}1}".as_bytes(), "line 2, column 5"),
        (b"{'a': 1}", "line 1, column 2"),
        (b"{\"a\": 01}", "line 1, column 8"),
        (b"{\"a\": \"one\ttwo\"}", "line 1, column 11"),
        (b"{\n\"a\": \"caf\xe9\"}", "line 2, column 10: not UTF-8"),
        (b"\xff\xfe{\0}\0", "line 1, column 1: not UTF-8"),
        (b"{}\n{}", "line 2, column 1"),
        (b" []", "line 1, column 2: settings must be an object"),
        (b"{\"hooks\": []}", "line 1, column 11: \"hooks\" must be an object"),
        (b"{\"hooks\": {\"Stop\": {}}}", "line 1, column 20: \"Stop\" must be an array"),
    ];
    for (bytes, place) in cases {
        let machine = Machine::with_settings(bytes);
        let error = fail(&mut machine.clv(&["install-hook"]));
        assert!(error.contains(&format!("{}: {place}", machine.settings.display())), "{place}: {error}");
        machine.clv(&["uninstall-hook"]).output().unwrap();
        assert_eq!(fs::read(&machine.settings).unwrap(), bytes);
    }
}

#[test]
fn disabled_hooks_are_pointed_out() {
    assert!(Machine::with_settings(r#"{"disableAllHooks": true}"#).install().contains("disableAllHooks"));
    assert!(!Machine::with_settings(r#"{"disableAllHooks": false}"#).install().contains("disableAllHooks"));
}
