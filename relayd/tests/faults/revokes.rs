//! A revoke that the data folder will not take, and the restarts that it has to outlast.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use crate::common::{Daemon, Device, Home, Scene, each, eventually};
use crate::support::*;

/// The usual place for the record of a revoke, and the spare one.
fn places(home: &Home) -> [PathBuf; 2] {
    [home.data().join("revoked"), home.path().join(".clairvoyant/revoked")]
}

/// A file where a folder belongs stops even root.
fn block(place: PathBuf) {
    let _ = fs::remove_dir(&place);
    fs::write(place, "").unwrap();
}

/// Runs `work` while the list of devices is cut short.
fn while_damaged<T>(home: &Home, work: impl FnOnce() -> T) -> T {
    let file = home.data().join("devices.json");
    let whole = fs::read(&file).unwrap();
    fs::write(&file, &whole[..whole.len() / 2]).unwrap();
    let result = work();
    fs::write(&file, whole).unwrap();
    result
}

/// A service whose programs a test can replace, and that panics on request.
fn service(home: &Home) -> Daemon {
    let bin = home.path().join("bin");
    fs::create_dir(&bin).unwrap();
    symlink(Home::program("clv"), bin.join("clv")).unwrap();
    symlink(Home::program("clv-hook"), bin.join("clv-hook")).unwrap();
    let usual = home.start_command();
    let mut command = Command::new(bin.join("clv"));
    command.args(usual.get_args()).arg("--service").env_clear().env("CLV_PANICS", home.path());
    command.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Daemon::start(command)
}

#[test]
#[ignore = "endurance"]
fn one_that_is_recorded_nowhere_fails_loudly_and_outlasts_the_daemons_own_restarts() {
    let mut rows: Vec<fn(&Home)> = vec![
        |home| _ = home.configure("keep_awake = \"off\""),
        |home| fs::remove_file(home.hook_socket()).unwrap(),
        |home| {
            let [new, old] = ["bin/new", "bin/clv-hook"].map(|name| home.path().join(name));
            fs::copy(Home::program("clv-hook"), &new).and_then(|_| fs::rename(new, old)).unwrap();
        },
    ];
    if cfg!(debug_assertions) {
        rows.push(|home| {
            fs::write(home.path().join("relay"), "").unwrap();
            let _ = home.clv(&["away"]).output();
        });
    }
    each(rows, |cause_restart| {
        let home = Home::new();
        let mut daemon = service(&home);
        let (kept, lost) = (home.pair("glasses", "rokid"), home.pair("lost", "rokid"));
        let mut thief = Device::glasses(&lost);
        // So that no write of the daemon's makes a folder anew.
        eventually("its visit on disk", || home.data().join("last-seen.json").exists().then_some(()));
        places(&home).into_iter().for_each(block);

        while_damaged(&home, || {
            let error = home.fail(&["revoke", "lost"]);
            assert!(error.contains("recorded nowhere") && error.contains("UNTIL THE DAEMON IS STOPPED"), "{error}");
            assert_cut_off(&mut thief);
            cause_restart(&home);
            daemon.wait_for_log("is ready");
            assert_doctor_says(&home, "devices", "recorded nowhere");
            assert!(home.run(&["status"]).contains("recorded nowhere"));
        });
        assert!(!is_admitted(&lost) && is_admitted(&kept));

        // The list takes it as soon as it can be written, and then any restart is safe.
        eventually("the list without it", || (device_names(&home) == ["glasses"]).then_some(()));
        assert!(!home.run(&["status"]).contains("recorded nowhere"));
        daemon.kill();
        let _daemon = home.start();
        assert!(!is_admitted(&lost));
    });
}

#[test]
#[ignore = "endurance"]
fn one_that_is_recorded_nowhere_while_no_daemon_runs_says_that_it_did_nothing() {
    let home = Home::new();
    home.pair("lost", "rokid");
    fs::create_dir_all(home.path().join(".clairvoyant")).unwrap();
    places(&home).into_iter().for_each(block);
    assert!(while_damaged(&home, || home.fail(&["revoke", "lost"])).contains("STILL HAS ACCESS"));
}

#[test]
#[ignore = "endurance"]
fn one_in_the_spare_place_outlasts_a_kill_and_the_deletion_of_that_place() {
    let mut scene = Scene::new();
    let (home, lost) = (scene.home.clone(), scene.home.pair("lost", "rokid"));
    let [usual, spare] = places(&home);
    scene.daemon.stop();
    block(usual.clone());
    while_damaged(&home, || {
        home.run(&["revoke", "lost"]);
        scene.daemon = Daemon::start(home.clv(&["start", "--host", "127.0.0.1"]));
        fs::rename(spare.parent().unwrap(), home.path().join("trash")).unwrap();
        scene.daemon.wait_for_log("is ready");
        eventually("the spare record anew", || fs::read_dir(&spare).ok()?.next()?.ok());
        scene.daemon.kill();
    });
    scene.daemon = home.start();
    assert!(!is_admitted(&lost));

    fs::remove_file(&usual).unwrap();
    eventually("the record in its usual place", || fs::read_dir(&usual).ok()?.next()?.ok());
    scene.reconnect();
    scene.assert_works();
}
