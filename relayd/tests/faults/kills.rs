//! kill -9 at seeded random points of what writes.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::json;

use crate::common::{Device, Hermes, Home, Pairing, Scene, eventually};
use crate::support::*;

const ROUNDS: (usize, usize) = (12, 300);

/// Kills at any point of a run, or else soon after a write has begun, which is a small part of it.
struct Killer {
    random: fastrand::Rng,
    whole_run: Duration,
}

impl Killer {
    fn timed_by<T>(run: impl FnOnce() -> T) -> Self {
        let (seed, began) = (env::var("SEED").map_or(1, |seed| seed.parse().unwrap()), Instant::now());
        run();
        Self { random: fastrand::Rng::with_seed(seed), whole_run: began.elapsed() }
    }

    /// Says whether it had succeeded by then.
    fn run(&mut self, home: &Home, args: &[&str], folder: &Path) -> bool {
        let mut process = home.clv(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        self.strike(&mut process, folder)
    }

    fn strike(&mut self, process: &mut Child, folder: &Path) -> bool {
        let (began, before) = (Instant::now(), folder.metadata().unwrap().modified().unwrap());
        let mut span = self.whole_run;
        if self.random.bool() {
            while folder.metadata().unwrap().modified().unwrap() == before && began.elapsed() < self.whole_run * 2 {
                thread::sleep(Duration::from_micros(100));
            }
            span = Duration::from_millis(2);
        }
        thread::sleep(span.mul_f64(self.random.f64()));
        process.kill().unwrap();
        process.wait().unwrap().success()
    }
}

fn rounds() -> impl Iterator<Item = usize> {
    0..size(ROUNDS.0, ROUNDS.1)
}

#[test]
#[ignore = "endurance"]
fn a_killed_pair_loses_no_device_and_leaves_the_daemon_in_step() {
    let mut scene = Scene::new();
    let (home, mut killer) = (scene.home.clone(), Killer::timed_by(|| scene.home.pair("spare", "rokid")));
    let hashes = || stored(&home, "devices.json", "devices", "token_sha256");
    for _ in rounds() {
        let token = home.json(&["pair", "spare", "--app", "rokid", "--replace"])["token"].as_str().unwrap().into();
        let (old, before) = (Pairing { token, ..scene.pairing }, hashes());
        let is_done = killer.run(&home, &["pair", "spare", "--app", "rokid", "--replace"], &home.data());
        assert_eq!(device_names(&home), ["glasses", "spare"]);
        assert_eq!(is_admitted(&old), hashes() == before);
        assert!(!is_done || hashes() != before);
    }
    home.pair("last", "rokid");
    restart(&mut scene);
    scene.assert_works();
}

#[test]
#[ignore = "endurance"]
fn a_killed_revoke_is_whole_or_has_not_begun() {
    let mut scene = Scene::new();
    let home = scene.home.clone();
    let mut revoked = vec![home.pair("first", "rokid")];
    let mut killer = Killer::timed_by(|| home.run(&["revoke", "first"]));
    for _ in rounds() {
        let pairing = home.pair("lost", "rokid");
        let mut lost = Device::glasses(&pairing);
        let is_done = killer.run(&home, &["revoke", "lost"], &home.data());
        if home.json(&["devices"]).as_array().unwrap().len() > 1 {
            assert!(!is_done && is_admitted(&pairing));
            home.run(&["revoke", "lost"]);
        }
        assert_cut_off(&mut lost);
        revoked.push(pairing);
    }
    assert!(!revoked.iter().any(is_admitted));
    restart(&mut scene);
    assert!(!revoked.iter().any(is_admitted));
    scene.assert_works();
}

#[test]
#[ignore = "endurance"]
fn a_revoke_that_is_killed_while_the_daemon_is_frozen_still_cuts_off() {
    let mut scene = Scene::new();
    let pairing = scene.home.pair("lost", "rokid");
    let mut lost = Device::glasses(&pairing);
    // It reads this file after it has written the list, and a pipe holds it there.
    let pipe = scene.home.data().join("push.json");
    scene.daemon.freeze();
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut revoke = scene.home.clv(&["revoke", "lost"]).spawn().unwrap();
    let held_there = fs::File::options().write(true).open(&pipe).unwrap();
    revoke.kill().and_then(|()| revoke.wait()).unwrap();
    drop(held_there);
    fs::remove_file(pipe).unwrap();
    scene.daemon.signal(rustix::process::Signal::CONT);
    assert_cut_off(&mut lost);
    assert!(!is_admitted(&pairing));
    scene.assert_works();
}

#[test]
#[ignore = "endurance"]
fn a_killed_install_hook_leaves_the_old_settings_or_the_new_and_no_litter() {
    let mut scene = Scene::new();
    let (home, folder) = (scene.home.clone(), scene.home.path().join(".claude"));
    let (file, own) = (folder.join("settings.json"), "{\n  \"model\": \"opus\"\n}\n");
    fs::create_dir_all(&folder).and_then(|()| fs::write(&file, own)).unwrap();
    let mut killer = Killer::timed_by(|| home.run(&["install-hook"]));
    let installed = fs::read_to_string(&file).unwrap();
    for _ in rounds() {
        home.run(&["uninstall-hook"]);
        assert_eq!(fs::read_to_string(&file).unwrap(), own);
        let is_done = killer.run(&home, &["install-hook"], &folder);
        let text = fs::read_to_string(&file).unwrap();
        assert!(text == installed || text == own && !is_done, "{text}");
        assert!(drafts(&folder) <= 2);
    }
    scene.daemon.stop();
    home.run(&["uninstall-hook"]);
    home.run(&["install-hook"]);
    assert_eq!((drafts(&folder), drafts(&home.data())), (0, 0));
    restart(&mut scene);
    assert_doctor_says(&home, "hook", "its reply comes back");
    scene.assert_works();
}

#[test]
#[ignore = "endurance"]
fn a_message_is_stored_whole_or_not_at_all_and_then_delivered() {
    let mut scene = Scene::new();
    let (home, pairing) = (scene.home.clone(), scene.home.pair("specs", "hermes"));
    let mut specs = Hermes::version_1(&pairing, json!({"ack": true}));
    let mut killer = Killer::timed_by(|| home.run(&["notify", "--in", "1h", "keep"]));
    for text in rounds().map(|round| format!("number {round}")) {
        let is_done = killer.run(&home, &["notify", "--device", "specs", &text], &home.data());
        if outbox(&home) == ["keep"] {
            assert!(!is_done);
            continue;
        }
        let push = specs.expect("push");
        assert_eq!(push["text"], text);
        specs.send(json!({"type": "ack", "id": push["id"]}));
        eventually("only the reminder", || (outbox(&home) == ["keep"]).then_some(()));
    }
    scene.assert_works();
}

#[test]
#[ignore = "endurance"]
fn a_daemon_that_is_killed_while_it_writes_the_outbox_loses_no_message() {
    let mut scene = Scene::new();
    let (home, pairing) = (scene.home.clone(), scene.home.pair("specs", "hermes"));
    let mut killer = Killer::timed_by(|| home.run(&["notify", "--device", "specs", "never acknowledged"]));
    let acknowledge = || {
        let mut specs = Hermes::version_1(&pairing, json!({"ack": true}));
        let pushes = specs.catch_up();
        assert_eq!(pushes[0]["text"], "never acknowledged");
        pushes[1..].iter().for_each(|push| specs.send(json!({"type": "ack", "id": push["id"]})));
        (specs, pushes.len() - 1)
    };
    for _ in rounds() {
        home.run(&["notify", "--device", "specs", "acknowledged"]);
        let (_specs, count) = acknowledge();
        assert_eq!(count, 1);
        killer.strike(&mut scene.daemon.process, &home.data());
        scene.daemon = home.start();
        // The receipt may have died with the daemon, and then the message comes again.
        let _specs = acknowledge();
        eventually("the receipt on disk", || (outbox(&home) == ["never acknowledged"]).then_some(()));
    }
    scene.daemon.stop();
    home.run(&["notify", "--in", "1h", "sweeps"]);
    assert_eq!(drafts(&home.data()), 0);
    restart(&mut scene);
    scene.assert_works();
}
