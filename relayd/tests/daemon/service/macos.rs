//! The rules of macOS, which `CLV_AS_MACOS` has the daemon follow here too: kqueue's events, and guarded folders.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::json;

use super::machine::{Machine, write};
use crate::common::{Claude, Daemon, Device, Home, eventually};

fn start(mut command: Command) -> Daemon {
    command.env("CLV_AS_MACOS", "1");
    Daemon::start(command)
}

#[test]
fn kqueue_shows_a_moved_link_new_programs_and_a_first_config() {
    let mut machine = Machine::new();
    machine.install_in("1");
    machine.install_in("2");
    symlink("1", machine.path("current")).unwrap();
    machine.clv = machine.path("current/clv");
    let mut service = start(machine.command(&["start", "--service"]));

    symlink("2", machine.path("next"))
        .and_then(|()| fs::rename(machine.path("next"), machine.path("current")))
        .unwrap();
    service.wait_for_log("has been upgraded");
    service.wait_for_log("is ready");

    machine.install_in("2");
    service.wait_for_log("has been upgraded");
    service.wait_for_log("is ready");

    write(&machine.config_file(), "private_folders = [\"/\"]\n");
    service.wait_for_log("the config has changed");
}

#[test]
fn kqueue_shows_that_claude_code_has_been_installed() {
    let machine = Machine::new();
    machine.install_claude_code("2.1.358");
    let mut service = start(machine.command(&["start", "--service"]));
    fs::create_dir(machine.path(".claude")).unwrap();
    service.wait_for_log("registered the hook");
}

#[test]
fn a_guarded_project_is_not_read_until_a_device_is_shown_its_prompt() {
    let home = Home::new();
    let _daemon = start(home.start_command());
    let [guarded, _plain] = [("guarded", "Documents/guarded"), ("plain", "code/plain")].map(|(id, folder)| {
        let mut claude = Claude::new(&home, folder);
        claude.id = id.into();
        write(&claude.project.join(".git/HEAD"), "ref: refs/heads/main\n");
        claude.start("startup");
        claude
    });
    assert_eq!(guarded.ask_to_run("ls").behavior(), "pass");
    let sessions = || home.json(&["status"])["sessions"].to_string();
    eventually("the plain project's branch", || sessions().contains("plain (main)").then_some(()));
    assert!(sessions().contains("guarded") && !sessions().contains("guarded (main)"), "{}", sessions());

    symlink("/etc/hosts", guarded.project.join("notes")).unwrap();
    let mut phone = Device::client(&home.pair("phone", "client"));
    let _hook = guarded.ask_to_run("cat notes");
    assert_eq!(phone.card()["arguments"][0]["value"], json!(fs::canonicalize("/etc/hosts").unwrap()));
    assert!(sessions().contains("guarded (main)"));
}

#[test]
fn a_folder_that_the_daemon_may_not_read_is_not_shown_as_checked() {
    let home = Home::new();
    let mut command = home.start_command();
    if clv_hook::place::own_uid() == 0 {
        let mut confined = Command::new("/usr/bin/setpriv");
        confined.args(["--inh-caps=-all", "--bounding-set=-dac_override,-dac_read_search"]);
        confined.arg(command.get_program()).args(command.get_args());
        confined.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command = confined;
    }
    let _daemon = start(command);
    let (mut phone, claude) = (Device::client(&home.pair("phone", "client")), Claude::new(&home, "app"));
    fs::set_permissions(&claude.project, Permissions::from_mode(0o000)).unwrap();
    let _hook = claude.ask_to_run("cat notes");
    let card = phone.card();
    fs::set_permissions(&claude.project, Permissions::from_mode(0o700)).unwrap();
    assert_eq!(card["arguments"][0]["value"], "unknown, as clv may not look into this folder");
}
