//! Setting up, controlling and uninstalling, with no service manager.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::machine::{Machine, assert_says, fail, files_in, succeed, write};
use crate::common::{Device, Pairing, Screen};

#[test]
fn setup_says_what_it_changed_and_a_second_run_changes_nothing() {
    let machine = Machine::new();
    let first = machine.run(&["setup"]);
    assert_says(&first, &["Set host", "Registered the hook", "Started the daemon", "To keep it running", "clv pair"]);
    assert_says(&first, &["`clv pair`", "--app rokid"]);
    assert!(!first.contains("[Y/n]") && !first.contains("token="), "{first}");
    let (pid, settings) = (machine.pid().unwrap(), machine.read(".claude/settings.json"));

    assert_says(&machine.run(&["setup"]), &["already registered", "Kept the daemon"]);
    assert_eq!((machine.pid(), machine.read(".claude/settings.json")), (Some(pid), settings));
}

#[test]
fn a_dry_run_writes_nothing() {
    let machine = Machine::new();
    let plan = machine.run(&["setup", "--dry-run", "--yes"]);
    assert_says(&plan, &["Would set host", "Would register", "Would start", "Would offer to pair"]);
    assert_eq!(fs::read_dir(machine.home.path()).unwrap().count(), 1);
}

#[test]
fn sudo_is_refused_where_it_makes_the_user_root() {
    let machine = Machine::new();
    let output = machine.command(&["setup", "--dry-run"]).env("SUDO_USER", "someone").output().unwrap();
    let is_root = clv_hook::place::own_uid() == 0;
    assert_eq!(output.status.success(), !is_root);
    assert_eq!(String::from_utf8_lossy(&output.stderr).contains("run it without sudo"), is_root);
}

#[test]
fn on_a_terminal_it_pairs_waits_for_the_device_and_tests_it() {
    let machine = Machine::new();
    let mut screen = Screen::run(machine.command(&["setup"]));
    screen.wait_for("Alert you through ntfy?");
    screen.press("\n");
    screen.wait_for("Pair a phone now?");
    screen.press("\n");
    screen.wait_for("Waiting for");
    let token = screen.printed().split("token=").nth(1).unwrap()[..32].to_owned();
    let port = machine.home.json(&["status"])["daemon"]["port"].as_u64().unwrap() as u16;
    let mut phone = Device::client(&Pairing { token: token.clone(), port });
    screen.wait_for("Connected.");
    let card = phone.card();
    phone.press(&card, "allow");
    screen.wait_for("phone allowed the test card");
    screen.wait_for("Ask me a multiple-choice question");
    assert!(screen.finish().success());
    let log = machine.run(&["service", "logs"]);
    assert!(log.contains("phone connected") && !log.contains(&token), "{log}");
}

#[test]
fn a_device_that_stays_away_gets_the_likely_causes() {
    let machine = Machine::new();
    let mut screen = Screen::run(machine.command(&["setup", "--yes"]));
    screen.wait_for("Press Enter");
    screen.press("\n");
    assert!(screen.finish().success());
    assert_says(&screen.printed(), &["another Wi-Fi", "firewall", "other than Safari", "Sent no test card"]);

    assert_says(&machine.run(&["setup"]), &["Sent no test card", "clv devices --test"]);
    let mut screen = Screen::run(machine.command(&["setup"]));
    screen.wait_for("press Enter here");
    screen.press("\n");
    assert!(screen.finish().success());
    assert_says(&screen.printed(), &["no answer came to the test card", "clv doctor"]);
}

#[test]
fn the_address_goes_into_a_linked_config_and_its_comments_stay() {
    let mut machine = Machine::new();
    machine.port = 0;
    write(&machine.path("dotfiles/clv.toml"), "# Mine\nHost = \"localhost\" # for now\nport = 0\n");
    fs::create_dir_all(machine.config_file().parent().unwrap()).unwrap();
    symlink(machine.path("dotfiles/clv.toml"), machine.config_file()).unwrap();
    machine.run(&["setup"]);
    assert_eq!(machine.read("dotfiles/clv.toml"), "# Mine\nHost = \"127.0.0.1\" # for now\nport = 0\n");
}

#[test]
fn the_port_does_not_move_away_from_a_paired_device() {
    let machine = Machine::new();
    machine.run(&["pair", "glasses", "--port", "5001"]);
    assert_says(&fail(&mut machine.command(&["setup", "--port", "5002"])), &["dial port 5001"]);
    assert!(!machine.config_file().exists());
}

#[test]
fn the_service_stops_starts_and_restarts() {
    let machine = Machine::new();
    assert_says(&fail(&mut machine.command(&["service", "start"])), &["clv setup"]);
    machine.run(&["setup"]);
    let first = machine.pid().unwrap();
    assert_says(&machine.run(&["service", "start"]), &["already running"]);
    machine.run(&["service", "restart"]);
    assert_ne!(machine.pid().unwrap(), first);
    machine.run(&["service", "stop"]);
    assert_eq!(machine.pid(), None);
    assert_says(&machine.run(&["service", "stop"]), &["not running"]);
    machine.run(&["service", "start"]);
    assert_says(&machine.run(&["service", "logs", "-n", "9"]), &["stopped", "is ready"]);
}

#[test]
fn the_log_is_private_and_bounded() {
    let machine = Machine::new();
    write(&machine.path(".clairvoyant/daemon.log"), &"old\n".repeat(1 << 17));
    machine.start_service().stop();
    let log = fs::metadata(machine.path(".clairvoyant/daemon.log")).unwrap();
    assert!(log.len() < 1000 && log.permissions().mode() & 0o077 == 0);
    assert!(machine.read(".clairvoyant/daemon.log.1").starts_with("old"));
}

#[test]
fn uninstall_finds_every_registration_from_any_terminal_and_purge_leaves_nothing() {
    let machine = Machine::new();
    let in_setups_terminal = |args: &[&str]| {
        let mut command = machine.command(args);
        succeed(command.env("XDG_DATA_HOME", machine.path("data")).env("CLAUDE_CONFIG_DIR", machine.path("work")))
    };
    write(&machine.path("work/settings.json"), "{ \"model\": \"opus\" }\n");
    write(&machine.path(".clairvoyant/not-ours"), "");
    in_setups_terminal(&["setup"]);
    in_setups_terminal(&["install-hook", "app/.claude/settings.local.json"]);
    // Pairing fails unless the service uses this terminal's folders.
    in_setups_terminal(&["pair", "glasses"]);

    assert_says(&machine.run(&["uninstall"]), &["Stopped", "work/settings.json", "settings.local.json"]);
    assert_eq!((machine.pid(), &*machine.read("work/settings.json")), (None, "{ \"model\": \"opus\" }\n"));
    assert_says(&in_setups_terminal(&["devices"]), &["glasses"]);

    machine.run(&["uninstall", "--purge"]);
    assert_eq!(files_in(machine.home.path()), [".clairvoyant/not-ours", "work/settings.json"]);
}

#[test]
fn a_file_that_cannot_be_mended_stops_the_purge_but_not_the_rest() {
    let machine = Machine::new();
    machine.run(&["install-hook", "broken.json"]);
    machine.run(&["setup"]);
    write(&machine.path("broken.json"), "{");
    assert_says(&fail(&mut machine.command(&["uninstall", "--purge"])), &["broken.json", "nothing was deleted"]);
    assert!(machine.home.data().join("clv-hook").exists() && !machine.path(".claude/settings.json").exists());
}

#[test]
fn purge_spares_the_users_own_files_and_empties_a_linked_folder() {
    let machine = Machine::new();
    let (config, data) = (machine.config_file(), machine.home.data());
    let (notes, key) = (config.with_file_name("notes.txt"), data.join("certs/own.pem"));
    fs::create_dir_all(data.parent().unwrap()).unwrap();
    fs::create_dir(machine.path("disk")).unwrap();
    std::os::unix::fs::symlink(machine.path("disk"), &data).unwrap();
    write(&config, &format!("[tls]\ncertificate = {key:?}\nkey = {key:?}\n"));
    for file in [&notes, &key, &data.join("history.jsonl")] {
        write(file, "text");
    }

    assert_says(&machine.run(&["uninstall", "--purge"]), &["left the rest"]);
    assert!(key.exists() && (notes.exists() || config.starts_with(&data)));
    assert!(!config.exists() && !machine.path("disk/history.jsonl").exists());
}
