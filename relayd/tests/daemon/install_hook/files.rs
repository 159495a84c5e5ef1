//! What happens to the file itself, and what we remember about it.

use std::fs::{self, File};
use std::io::read_to_string;
use std::os::unix::fs::{MetadataExt, symlink};
use std::process::Stdio;

use clv::agents::claude::settings::{inspect, registered_files, removed_by_user};

use super::machine::{LIVED_IN, Machine, fail, set_mode, succeed, write};

#[test]
fn a_file_and_folders_that_we_made_go_again() {
    let machine = Machine::new();
    machine.uninstall();
    assert!(!machine.home.join(".claude").exists());
    machine.install();
    machine.install();
    assert_eq!(fs::metadata(&machine.settings).unwrap().mode() & 0o777, 0o600);
    machine.uninstall();
    assert!(!machine.home.join(".claude").exists());
}

#[test]
fn a_file_that_the_user_made_after_ours_stays() {
    let machine = Machine::new();
    machine.install();
    write(&machine.settings, "");
    machine.install();
    machine.uninstall();
    assert_eq!(machine.text(), "");
}

#[test]
fn the_mode_survives_and_a_reader_never_sees_half_a_file() {
    let machine = Machine::with_settings(LIVED_IN);
    set_mode(&machine.settings, 0o664);
    let reader = File::open(&machine.settings).unwrap();
    machine.install();
    assert_eq!(read_to_string(reader).unwrap(), LIVED_IN);
    assert_eq!(fs::metadata(&machine.settings).unwrap().mode() & 0o777, 0o664);
    assert_eq!(fs::read_dir(machine.home.join(".claude")).unwrap().count(), 1);
}

#[test]
fn a_read_only_file_is_refused_unless_it_is_right_already() {
    let machine = Machine::with_settings(LIVED_IN);
    machine.install();
    let installed = machine.text();
    set_mode(&machine.settings, 0o444);
    machine.install();
    assert!(fail(&mut machine.clv(&["uninstall-hook"])).contains("chmod u+w"));
    assert_eq!(machine.text(), installed);
}

#[test]
fn links_survive_even_when_they_dangle() {
    for original in [Some(LIVED_IN), None] {
        let machine = Machine::new();
        let target = machine.home.join("dotfiles/claude.json");
        fs::create_dir(machine.home.join(".claude")).unwrap();
        symlink("../dotfiles/claude.json", machine.home.join(".claude/second")).unwrap();
        symlink("second", &machine.settings).unwrap();
        assert!(fail(&mut machine.clv(&["install-hook"])).contains("dotfiles; check that it exists"));

        fs::create_dir(machine.home.join("dotfiles")).unwrap();
        original.inspect(|text| write(&target, text));
        machine.install();
        assert!(machine.settings.is_symlink() && inspect(&target).unwrap().is_installed());
        assert!(succeed(&mut machine.clv(&["install-hook", "dotfiles/claude.json"])).contains("already"));
        machine.uninstall();
        assert!(machine.settings.is_symlink());
        assert_eq!(fs::read_to_string(&target).ok().as_deref(), original);
    }
}

#[test]
fn what_is_no_settings_file_is_refused() {
    let machine = Machine::new();
    symlink("loop", machine.home.join("loop")).unwrap();
    File::create(machine.home.join("huge")).unwrap().set_len(9 << 20).unwrap();
    for (path, cause) in [(".", "not a file"), ("loop", "symbolic links"), ("huge", "over 8 MiB")] {
        let error = fail(&mut machine.clv(&["install-hook", path]));
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_default_file_follows_claude_config_dir() {
    let machine = Machine::new();
    let config = machine.home.join("work/.claude");
    let report = succeed(machine.clv(&["install-hook", "--json"]).env("CLAUDE_CONFIG_DIR", &config));
    assert!(report.contains(r#""shared":false"#), "{report}");
    assert!(inspect(&config.join("settings.json")).unwrap().is_installed() && !machine.settings.exists());
    succeed(machine.clv(&["install-hook"]).env("CLAUDE_CONFIG_DIR", ""));
    assert!(machine.settings.exists());
}

#[test]
fn several_installs_at_once_are_one() {
    let machine = Machine::with_settings(LIVED_IN);
    let racers = [(); 4].map(|()| machine.clv(&["install-hook"]).stdout(Stdio::null()).spawn().unwrap());
    assert!(racers.map(|mut racer| racer.wait().unwrap().success()) == [true; 4]);
    assert_eq!(inspect(&machine.settings).unwrap().hooks.len(), 9);
    machine.uninstall();
    assert_eq!(machine.text(), LIVED_IN);
}

#[test]
fn we_remember_where_we_are_and_where_we_are_unwanted() {
    let machine = Machine::new();
    let (folders, project) = (machine.folders(), machine.home.join("app/.claude/settings.json"));
    let is_unwanted = || removed_by_user(&folders, &machine.settings).unwrap();
    assert!(!is_unwanted());
    machine.install();
    succeed(&mut machine.clv(&["install-hook", "app/.claude/settings.json"]));
    assert_eq!(registered_files(&folders).unwrap(), [machine.settings.clone(), project.clone()]);
    assert!(!is_unwanted());

    assert!(machine.uninstall().contains(&format!("still registered in {}", project.display())));
    assert_eq!(registered_files(&folders).unwrap(), [project]);
    assert!(is_unwanted());

    machine.install();
    assert!(!is_unwanted());
    write(&machine.settings, "{}");
    assert!(is_unwanted());
}
