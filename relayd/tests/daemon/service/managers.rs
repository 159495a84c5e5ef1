//! launchd, Homebrew and logind, against stand-ins written from their manuals.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use super::machine::{Machine, STAND_INS, assert_says, fail, files_in, install, succeed, write};
use crate::common::Home;

#[test]
fn launchd_gets_an_agent_that_it_can_start_stop_and_forget() {
    let mut machine = Machine::new();
    machine.stand_in("launchctl");
    machine.clv = machine.install_in("R&D <tools>");
    assert_says(&machine.run(&["setup"]), &["Installed and started the launchd service", "every login"]);
    assert_says(&machine.read("Library/LaunchAgents/local.clairvoyant.clv.plist"), &["/R&amp;D &lt;tools&gt;/clv<"]);
    let first = machine.pid().unwrap();
    assert_eq!(machine.read("launchd/pid").trim(), first.to_string());
    assert_says(&machine.run(&["setup"]), &["Kept the launchd service"]);

    machine.run(&["service", "restart"]);
    assert_ne!(machine.pid().unwrap(), first);
    machine.run(&["service", "stop"]);
    assert_eq!(machine.pid(), None);

    let target = format!("gui/{}/local.clairvoyant.clv", clv_hook::place::own_uid());
    succeed(Command::new(machine.path("bin/launchctl")).args(["disable", &target]).env("HOME", machine.home.path()));
    assert_says(&machine.run(&["setup"]), &["Installed and started"]);
    assert_says(&machine.run(&["service", "logs"]), &["is ready"]);

    machine.run(&["uninstall"]);
    assert_eq!((machine.pid(), files_in(&machine.path("Library/LaunchAgents"))), (None, vec![]));
    assert!(!machine.path("launchd/job").exists());
}

fn with_homebrew() -> Machine {
    let mut machine = Machine::new();
    install(&Path::new(STAND_INS).join("brew"), &machine.path("brew/bin/brew"));
    machine.clv = machine.install_in("brew/Cellar/clv/1/bin");
    fs::create_dir(machine.path("brew/opt")).unwrap();
    symlink("../Cellar/clv/1", machine.path("brew/opt/clv")).unwrap();
    machine
}

#[test]
fn no_second_service_is_installed_beside_homebrews() {
    let machine = with_homebrew();
    let in_tmux = |args: &[&str]| {
        let mut command = machine.command(args);
        command.env("TMUX", "1");
        command
    };
    assert_says(&succeed(&mut in_tmux(&["setup", "--dry-run"])), &["the daemon in the background"]);
    machine.stand_in("launchctl");
    assert_says(&fail(&mut in_tmux(&["setup"])), &["Homebrew's", "cannot run under tmux", "outside tmux"]);
    assert_eq!(machine.pid(), None);

    write(&machine.path("Library/LaunchAgents/local.clairvoyant.clv.plist"), "from an earlier installation");
    assert_says(&succeed(machine.command(&["setup"]).env("CLV_AS_MACOS", "1")), &["macOS may ask", "Documents"]);
    let pid = machine.pid();
    assert_says(&succeed(&mut in_tmux(&["setup"])), &["Kept the Homebrew service"]);
    assert_says(&fail(&mut in_tmux(&["service", "restart"])), &["outside tmux"]);
    let mut other = Command::new(Home::program("clv"));
    other.arg("setup").env_clear().envs(machine.command(&[]).get_envs().filter_map(|(name, it)| Some((name, it?))));
    assert_says(&fail(&mut other), &["brew services stop clv"]);

    assert_eq!(files_in(&machine.path("Library/LaunchAgents")), ["homebrew.mxcl.clv.plist"]);
    assert_eq!(machine.pid(), pid);
    machine.run(&["uninstall"]);
}

#[test]
fn homebrew_keeps_its_service_and_an_upgrade_moves_the_link() {
    let mut machine = with_homebrew();
    machine.stand_in("launchctl");
    let link = machine.path("brew/opt/clv");
    assert_says(&machine.run(&["setup"]), &["started the Homebrew service"]);
    let pid = machine.pid().unwrap();

    machine.clv = machine.install_in("brew/Cellar/clv/2/bin");
    fs::remove_file(&link).and_then(|()| symlink("../Cellar/clv/2", &link)).unwrap();
    machine.wait_for_log("is ready", 2);
    fs::remove_dir_all(machine.path("brew/Cellar/clv/1")).unwrap();
    assert_eq!(machine.pid(), Some(pid));

    machine.run(&["service", "restart"]);
    assert_eq!(machine.read("brew.pid").trim(), machine.pid().unwrap().to_string());
    machine.run(&["uninstall"]);
    assert_eq!(machine.pid(), None);
    assert_eq!(machine.read("brew.calls").matches("services stop clv").count(), 2);
    assert_eq!(machine.read("launchd/calls"), "");
}

#[test]
fn lingering_is_advised_only_over_ssh_and_where_it_is_off() {
    let machine = Machine::new();
    ["systemctl", "loginctl"].iter().for_each(|name| machine.stand_in(name));
    for (over_ssh, linger, is_advised) in [(true, "no", true), (true, "yes", false), (false, "no", false)] {
        let mut setup = machine.command(&["setup", "--dry-run"]);
        let plan = succeed(setup.env("LINGER", linger).envs(over_ssh.then_some(("SSH_CONNECTION", "::1 1 ::1 22"))));
        assert_says(&plan, &["the systemd service"]);
        assert_eq!(plan.contains("loginctl enable-linger"), is_advised, "{plan}");
    }
}

#[test]
fn the_manager_of_another_home_is_left_alone() {
    let machine = Machine::new();
    machine.stand_in("systemctl");
    let plan = succeed(machine.command(&["setup", "--dry-run"]).env("MANAGERS_HOME", machine.path("bin")));
    assert_says(&plan, &["the daemon in the background"]);
}
