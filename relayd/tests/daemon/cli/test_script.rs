//! What `scripts/test` does about missing programs. `apt-get`, `cargo` and `id` are stand-ins.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::common::{Home, write_script};

/// Runs `scripts/test SUITE` as the user `uid`, on a machine that has git and little else.
/// Gives what it printed, and the arguments of each call to `apt-get`.
fn run_suite(suite: &str, uid: u32) -> (String, String) {
    let home = Home::new();
    let (bin, calls) = (home.path().join("bin"), home.path().join("calls"));
    write_script(&bin.join("id"), &format!("echo {uid}"));
    write_script(&bin.join("apt-get"), &format!(r#"echo "$*" >>{}"#, calls.display()));
    for name in ["cargo", "git"] {
        write_script(&bin.join(name), "");
    }
    for name in ["bash", "cat", "dirname", "echo", "grep", "mkdir", "mktemp", "rm", "sort", "xargs"] {
        symlink(which::which(name).unwrap(), bin.join(name)).unwrap();
    }
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/test"));
    command.arg(suite).env_clear().env("PATH", bin).env("HOME", home.path()).env("CARGO_TARGET_DIR", home.path());
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    (String::from_utf8(output.stdout).unwrap(), fs::read_to_string(calls).unwrap_or_default())
}

#[test]
fn as_root_it_installs_only_what_the_suite_lacks() {
    let (_, calls) = run_suite("claude", 0);
    assert_eq!(calls, "update -qq\ninstall -qq -y --no-install-recommends iproute2 npm python3-venv tmux\n");
    assert_eq!(run_suite("quick", 0).1, "");
}

#[test]
fn another_user_is_given_the_command_and_the_suite_is_skipped() {
    let (printed, calls) = run_suite("claude", 1000);
    assert_eq!(calls, "");
    assert!(printed.contains("skipped  claude: python3-venv is not installed"), "{printed}");
    assert!(
        printed.ends_with("apt-get install --no-install-recommends iproute2 npm python3-venv tmux'\n"),
        "{printed}"
    );
}

#[test]
fn another_user_is_not_asked_to_install_for_a_suite_that_needs_root() {
    let (printed, _) = run_suite("machines", 1000);
    assert!(printed.contains("skipped  machines: it needs root") && !printed.contains("apt-get"), "{printed}");
}
