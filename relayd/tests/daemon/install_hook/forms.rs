//! The command that an entry names, and the copy of the hook behind it.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;
use std::process::{Command, Stdio};

use clv::agents::claude::settings::{CommandForm, inspect, refresh_hook_copy};
use serde_json::json;

use super::machine::{Machine, json_in, succeed, waiting_entry, write};
use crate::common::write_script;

const AWKWARD_NAME: &str = "it's a \"$(home)\" `x`; *";
const PROJECT: &str = "app/.claude/settings.json";

/// Runs an entry as Claude Code does, with more input than a pipe holds.
fn run_in_shell(settings: &Path, home: &Path) -> String {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", waiting_entry(&json_in(settings))["command"].as_str().unwrap()]);
    shell.env_clear().env("HOME", home).env("PATH", "/usr/bin:/bin");
    let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&vec![b' '; 1 << 20]).expect("no broken pipe");
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn put_telltale_hook(path: &Path) {
    write_script(path, r#"cat >/dev/null; printf '%s from %s' "$*" "$PPID""#);
}

fn telltale_output() -> String {
    format!("--wait from {}", std::process::id())
}

#[test]
fn the_exec_form_names_a_working_copy() {
    let machine = Machine::with_home(AWKWARD_NAME);
    machine.set_claude("2.1.358");
    machine.install();
    let (settings, copy) = (machine.json(), machine.folders().hook_copy());
    assert_eq!(settings["hooks"]["Stop"], json!([{"hooks": [{"type": "command", "command": copy, "args": []}]}]));
    assert_eq!(waiting_entry(&settings)["args"], json!(["--wait"]));
    assert!(succeed(Command::new(copy).arg("--version")).starts_with("clv-hook "));
}

#[test]
fn a_projects_file_works_on_any_machine_and_is_silent_without_the_hook() {
    let (ours, theirs) = (Machine::new(), Machine::with_home(AWKWARD_NAME));
    let settings = ours.home.join(PROJECT);
    succeed(&mut ours.clv(&["install-hook", PROJECT]));
    assert_eq!(run_in_shell(&settings, &ours.home), "");
    assert_eq!(run_in_shell(&settings, &theirs.home), "");

    assert!(succeed(theirs.clv(&["install-hook"]).arg(&settings)).contains("already registered"));
    put_telltale_hook(&theirs.folders().hook_copy());
    assert_eq!(run_in_shell(&settings, &theirs.home), telltale_output());
}

#[test]
#[cfg(target_os = "linux")]
fn an_unusual_data_folder_stays_text_in_the_shell() {
    let (machine, elsewhere) = (Machine::new(), Machine::new());
    for data in [machine.home.join(AWKWARD_NAME), elsewhere.home.join(AWKWARD_NAME)] {
        succeed(machine.clv(&["install-hook", PROJECT]).env("XDG_DATA_HOME", &data));
        put_telltale_hook(&data.join("clairvoyant/clv-hook"));
        assert_eq!(run_in_shell(&machine.home.join(PROJECT), &machine.home), telltale_output());
    }
}

#[test]
fn the_form_follows_the_file_into_dotfiles() {
    let machine = Machine::with_settings("{ }");
    let forms_are = |form| inspect(&machine.settings).unwrap().hooks.iter().filter(|hook| hook.form == form).count();
    machine.set_claude("2.1.358");
    machine.install();
    assert_eq!(forms_are(CommandForm::Exec), 16);
    fs::rename(machine.home.join(".claude"), machine.home.join("dotfiles")).unwrap();
    symlink("dotfiles", machine.home.join(".claude")).unwrap();
    machine.install();
    assert_eq!((forms_are(CommandForm::Exec), forms_are(CommandForm::Shell)), (0, 16));
    machine.uninstall();
    assert_eq!(machine.text(), "{ }");
}

#[test]
fn a_version_that_may_drop_args_gets_the_shell_form() {
    for (home, version) in [("home", "2.1.100"), (AWKWARD_NAME, "unknown")] {
        let machine = Machine::with_home(home);
        machine.set_claude(version);
        machine.install();
        put_telltale_hook(&machine.folders().hook_copy());
        assert_eq!(run_in_shell(&machine.settings, &machine.home), telltale_output());
    }
}

#[test]
fn the_copy_is_replaced_only_when_it_differs() {
    let machine = Machine::new();
    let copy = machine.folders().hook_copy();
    write_script(&copy, "an older hook");
    machine.install();
    let original = Path::new(env!("CARGO_BIN_EXE_clv")).with_file_name("clv-hook");
    assert!(fs::read(&copy).unwrap() == fs::read(original).unwrap());
    let inode = fs::metadata(&copy).unwrap().ino();
    machine.install();
    assert_eq!(fs::metadata(&copy).unwrap().ino(), inode);
}

#[test]
fn refreshing_makes_no_copy_that_nothing_names() {
    let machine = Machine::new();
    write(&machine.settings, "{}");
    refresh_hook_copy(&machine.folders()).unwrap();
    assert!(!machine.folders().data.exists());
}

#[test]
fn refreshing_tries_to_restore_a_copy_that_a_registered_file_names() {
    let machine = Machine::new();
    succeed(&mut machine.clv(&["install-hook", "elsewhere.json"]));
    fs::remove_file(machine.folders().hook_copy()).unwrap();
    // No hook lies beside this test's executable, so the attempt shows as an error.
    let error = refresh_hook_copy(&machine.folders()).unwrap_err().to_string();
    assert!(error.contains("install clv-hook in the same folder as clv"), "{error}");
}
