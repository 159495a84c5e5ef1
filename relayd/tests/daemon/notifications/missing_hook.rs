//! Devices learn when prompts can no longer reach them.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Device, Live};

fn next_problems(live: &mut Live) -> Value {
    live.client.expect("daemon_state")["problems"].clone()
}

#[test]
fn a_hook_that_has_vanished_is_announced_until_it_is_back_or_uninstalled() {
    let mut live = Live::before_the_session();
    let mut glasses = Device::glasses(&live.home.pair("glasses", "rokid"));
    let settings = live.home.path().join(".claude/settings.json");
    live.home.run(&["install-hook"]);

    // As a provider switcher does.
    fs::write(settings.with_extension("new"), "{}").unwrap();
    fs::rename(settings.with_extension("new"), &settings).unwrap();
    let problems = next_problems(&mut live);
    assert_eq!(problems[0]["kind"], "hook_gone");
    assert!(problems[0]["message"].as_str().unwrap().ends_with("Run `clv install-hook`."), "{problems}");
    assert_eq!(live.home.json(&["status"])["problems"], json!([problems[0]["message"]]));
    assert!(glasses.expect("tool_use")["summary"].as_str().unwrap().contains("clv install-hook"));
    live.home.run(&["install-hook"]);
    assert_eq!(next_problems(&mut live), Value::Null);

    let disabled = fs::read_to_string(&settings).unwrap().replacen('{', r#"{"disableAllHooks": true,"#, 1);
    fs::write(&settings, disabled).unwrap();
    assert_eq!(next_problems(&mut live)[0]["kind"], "hooks_disabled");
    live.home.run(&["uninstall-hook"]);
    assert_eq!(next_problems(&mut live), Value::Null);
}
