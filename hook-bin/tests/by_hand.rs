//! The hook as a person might run it. This file also makes a plain `cargo test` build the hook.

use std::process::Command;

#[test]
fn help_says_what_it_is_for() {
    let output = Command::new(env!("CARGO_BIN_EXE_clv-hook")).arg("--help").env_clear().env("HOME", "/none").output();
    assert!(String::from_utf8(output.unwrap().stdout).unwrap().contains("clv install-hook"));
}
