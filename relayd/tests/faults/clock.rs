//! A clock that jumps, through libfaketime. That cannot move the kernel's timers, so the daemon learns of each
//! jump from a command.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::{Hermes, Home, Scene, Site};
use crate::support::*;

struct Clock {
    library: PathBuf,
    home: Home,
}

impl Clock {
    fn with_scene() -> Option<(Self, Scene)> {
        let library =
            PathBuf::from(format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH));
        if !library.exists() || cfg!(target_env = "musl") {
            skip("Debian's libfaketime, and glibc");
            return None;
        }
        let clock = Self { library, home: Home::new() };
        clock.set("+0");
        let scene = scene_with(clock.home.clone(), |daemon| clock.govern(daemon));
        Some((clock, scene))
    }

    fn govern(&self, command: &mut Command) {
        command.env("LD_PRELOAD", &self.library).env("FAKETIME_TIMESTAMP_FILE", self.home.path().join("clock"));
        command.envs(
            ["FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "FAKETIME_DISABLE_SHM", "NO_FAKE_STAT"]
                .map(|name| (name, "1")),
        );
    }

    /// `offset` is from the true time.
    fn set(&self, offset: &str) {
        let draft = self.home.path().join("clock.new");
        fs::write(&draft, offset).and_then(|()| fs::rename(&draft, draft.with_extension(""))).unwrap();
        self.home.clv(&["status"]).output().unwrap();
    }

    fn run(&self, args: &[&str]) -> String {
        let mut command = self.home.clv(args);
        self.govern(&mut command);
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    }
}

fn texts(frames: Vec<Value>) -> Vec<Value> {
    frames.into_iter().map(|frame| frame["text"].clone()).collect()
}

#[test]
#[ignore = "endurance"]
fn messages_come_at_once_and_reminders_by_the_new_time() {
    let Some((clock, mut scene)) = Clock::with_scene() else { return };
    let pairing = scene.home.pair("specs", "hermes");
    for args in [&["Message"][..], &["--in", "1h", "Sooner"], &["--in", "5h", "Later"]] {
        scene.home.run(&[&["notify", "--device", "specs"], args].concat());
    }
    let held = scene.claude.ask_to_run("make");
    clock.set("-3d");
    assert_reported(&mut scene, "the clock has jumped back by 4320 min");
    assert_eq!(scene.answer_next(held, "allow"), "allow");
    let mut specs = Hermes::version_1(&pairing, json!({}));
    assert_eq!(texts(specs.catch_up()), ["Message"]);

    clock.set("+2h");
    assert_reported(&mut scene, "the clock has jumped forward");
    assert_eq!(texts(specs.catch_up()), ["Sooner"]);
    clock.set("+0");
    clock.set("+2h");
    assert!(specs.catch_up().is_empty());
    assert_eq!(outbox(&scene.home), ["Later"]);
    scene.assert_works();
}

#[test]
#[ignore = "endurance"]
fn a_pause_ends_by_the_new_time_and_stays_ended() {
    let Some((clock, mut scene)) = Clock::with_scene() else { return };
    scene.home.run(&["pause", "1h"]);
    clock.set("-1d");
    assert_eq!(scene.claude.ask_to_run("make").behavior(), "pass");
    clock.set("+2h");
    scene.daemon.wait_for_log("resumed");
    clock.set("+0");
    scene.assert_works();
    restart(&mut scene);
    scene.assert_works();
}

#[test]
#[ignore = "endurance"]
fn the_certificate_is_renewed_going_forward_and_kept_going_back() {
    let Some((clock, mut scene)) = Clock::with_scene() else { return };
    scene.home.pair("phone", "web");
    let (home, port) = (scene.home.clone(), scene.pairing.port);
    // Whether or not this test, at the true time, accepts what it is offered.
    let offered = || {
        let _ = home.site(port).connect_as("127.0.0.1");
        home.stored_certificate()
    };
    let first = offered();
    clock.set("-10y");
    assert_eq!(offered(), first);
    assert!(clock.run(&["doctor"]).contains("not valid before"));
    clock.set("+3y");
    let second = offered();
    assert_ne!(second, first);
    scene.daemon.wait_for_log("made a new certificate");
    clock.set("+0");
    assert_eq!(offered(), second);
    assert_doctor_says(&home, "certificate", "not valid before");

    fs::remove_file(home.data().join("certificate.json")).unwrap();
    let _ = Site::trusting(port, first["certificate"].as_str().unwrap()).connect_as("127.0.0.1");
    home.site(port).connect_as("127.0.0.1").unwrap();
    scene.assert_works();
}
