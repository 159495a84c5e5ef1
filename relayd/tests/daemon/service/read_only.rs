//! Settings that are generated into a read-only store, as under Nix.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value;

use super::machine::{Machine, assert_says, fail, write};

#[test]
fn the_printed_entries_satisfy_setup_and_doctor_and_the_file_is_never_replaced() {
    for (is_linked, file_mode, folder_mode) in [(true, 0o444, 0o555), (true, 0o644, 0o555), (false, 0o444, 0o755)] {
        let machine = Machine::new();
        machine.install_claude_code("2.1.400");
        let (settings, folder) = (".claude/settings.json", machine.path(if is_linked { "store" } else { ".claude" }));
        let file = folder.join("settings.json");
        let generate = |text: &str| {
            let _ = fs::remove_file(&file);
            write(&file, text);
            fs::set_permissions(&file, Permissions::from_mode(file_mode)).unwrap();
            fs::set_permissions(&folder, Permissions::from_mode(folder_mode)).unwrap();
        };
        let unlock = || fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
        generate("{}");
        if is_linked {
            fs::create_dir(machine.path(".claude")).unwrap();
            symlink(&file, machine.path(settings)).unwrap();
        }

        for command in ["install-hook", "setup"] {
            assert_says(&fail(&mut machine.command(&[command])), &["read-only", "clv install-hook --print"]);
        }
        let entries = machine.run(&["install-hook", "--print"]);
        assert_eq!((&*machine.read(settings), machine.path(settings).is_symlink()), ("{}", is_linked));

        unlock();
        generate(&entries);
        assert_says(&machine.run(&["setup"]), &["already registered"]);
        let report: Value = machine.run(&["doctor", "--json"]).parse().unwrap();
        let checks = ["registration", "events", "hook", "hook-version", "log"];
        for finding in report["findings"].as_array().unwrap() {
            assert!(finding["level"] == "ok" || !checks.iter().any(|check| finding["check"] == *check), "{finding}");
        }
        assert_says(&report.to_string(), &["reaches the daemon, and its reply comes back"]);
        assert_eq!(machine.read(settings), entries);
        unlock();
    }
}

#[test]
fn printing_makes_the_hooks_copy_and_no_settings_file() {
    let machine = Machine::new();
    let entries: Value = machine.run(&["install-hook", "--print"]).parse().unwrap();
    assert_says(&entries["hooks"]["PermissionRequest"].to_string(), &["clairvoyant/clv-hook", "--wait"]);
    assert!(machine.home.data().join("clv-hook").exists() && !machine.path(".claude").exists());
}
