//! The service through upgrades, removal, changes to its config, and faults.

use std::fs;
use std::process::Stdio;

use super::machine::{Machine, assert_says, fail, install, write};
use crate::common::{Claude, Device, eventually};

#[test]
fn an_upgrade_waits_for_the_held_prompt_and_refreshes_the_hook() {
    let mut machine = Machine::new();
    machine.clv = machine.install_in("programs");
    machine.run(&["install-hook"]);
    let mut service = machine.start_service();
    let pairing = machine.home.pair("glasses", "rokid");
    let (mut glasses, claude) = (Device::glasses(&pairing), Claude::new(&machine.home, "app"));
    let hook = claude.ask_to_run("echo secret");
    let card = glasses.card();

    fs::remove_file(machine.home.data().join("clv-hook")).unwrap();
    machine.install_in("programs");
    service.wait_for_log("has been upgraded");
    glasses.answer(&card, "allow");
    assert_eq!(hook.behavior(), "allow");
    service.wait_for_log("is ready");
    assert!(machine.home.data().join("clv-hook").exists());
    Device::glasses(&pairing);
    assert!(!service.stop().contains("secret"));
}

#[test]
fn a_broken_executable_is_not_run_and_a_removed_one_ends_the_service() {
    let mut machine = Machine::new();
    machine.clv = machine.install_in("programs");
    let mut service = machine.start_service();
    write(&machine.path("broken"), &format!("#!/bin/sh\necho \"$@\" >>{}\nexit 1\n", machine.path("calls").display()));
    install(&machine.path("broken"), &machine.clv);
    eventually("a look at it", || machine.path("calls").exists().then_some(()));
    fs::remove_dir_all(machine.path("programs")).unwrap();
    service.wait_for_log("has been removed");
    assert!(service.process.wait().unwrap().success());
    assert!(machine.read("calls").lines().all(|call| call == "--version"));
}

#[test]
fn a_good_config_takes_effect_at_once_and_a_faulty_one_never() {
    let machine = Machine::new();
    let mut service = machine.start_service();
    let pairing = machine.home.pair("glasses", "rokid");
    let (mut glasses, claude) = (Device::glasses(&pairing), Claude::new(&machine.home, "app"));
    let mut hook = claude.ask_to_run("date");
    glasses.card();

    write(&machine.config_file(), "private_folder = [\"/\"]\n");
    service.wait_for_log("the old settings stay");
    assert!(hook.is_waiting());

    write(&machine.config_file(), "private_folders = [\"/\"]\n");
    service.wait_for_log("is ready");
    assert_eq!(hook.decision(), None);
    assert_eq!(claude.ask_to_run("date").decision(), None);
}

#[test]
fn a_service_that_cannot_start_says_why_and_waits_for_the_remedy() {
    let machine = Machine::new();
    machine.run(&["setup"]);
    let config = fs::read_to_string(machine.config_file()).unwrap();
    write(&machine.config_file(), "prot = 1\n");
    assert_says(&fail(&mut machine.command(&["service", "restart"])), &["line 1", "did you mean `port`"]);
    write(&machine.config_file(), &config);
    eventually("the daemon", || machine.pid());

    machine.run(&["service", "stop"]);
    let mut by_hand = machine.home.start();
    let kill = format!("kill {}", by_hand.process.id());
    assert_says(&fail(&mut machine.command(&["service", "start"])), &["started by hand", &kill]);
    by_hand.stop();
    let pid = eventually("the daemon", || machine.pid());

    // A manager does not restart what has succeeded.
    assert!(machine.command(&["start", "--service"]).stderr(Stdio::null()).status().unwrap().success());
    assert_eq!(machine.pid(), Some(pid));
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_service_sleeps_through_work_in_busy_folders() {
    let machine = Machine::new();
    machine.install_claude_code("2.1.358");
    fs::create_dir_all(machine.path(".claude/sessions")).unwrap();
    let mut service = machine.start_service();
    service.wait_for_log("registered the hook");
    drop(Device::glasses(&machine.home.pair("glasses", "rokid")));
    let switches = || -> Vec<String> {
        let threads = fs::read_dir(format!("/proc/{}/task", service.process.id())).unwrap().flatten();
        let all: String = threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok()).collect();
        all.lines().filter(|line| line.contains("ctxt_switches")).map(String::from).collect()
    };
    eventually("a second without waking", || {
        let before = switches();
        for file in ["noise", ".config/noise", ".claude/noise"].map(|name| machine.path(name)) {
            fs::write(&file, "noise").and_then(|()| fs::remove_file(&file)).unwrap();
        }
        std::thread::sleep(std::time::Duration::from_secs(1));
        (switches() == before).then_some(())
    });
}
