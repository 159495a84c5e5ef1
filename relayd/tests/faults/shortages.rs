//! No descriptors, no inotify watches, no inotify instances.

use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::common::{Claude, Device, Home, Scene, eventually};
use crate::support::*;

const SHORTAGE: &str = "out of file descriptors";

fn limited_to(soft: u64, hard: u64) -> Scene {
    let limit = move || Ok(setrlimit(Resource::Nofile, Rlimit { current: Some(soft), maximum: Some(hard) })?);
    // SAFETY: one system call, which neither allocates nor locks.
    scene_with(Home::new(), |daemon| _ = unsafe { daemon.pre_exec(limit) })
}

/// Hooks that never send their event.
fn crowd(scene: &Scene, count: usize) -> Vec<UnixStream> {
    (0..count).map(|_| UnixStream::connect(scene.home.hook_socket()).unwrap()).collect()
}

#[test]
#[ignore = "endurance"]
fn a_low_soft_limit_is_raised() {
    let mut scene = limited_to(48, 256);
    let _crowd = crowd(&scene, 100);
    scene.assert_works();
    assert!(!scene.daemon.has_logged(SHORTAGE));
}

#[test]
#[ignore = "endurance"]
fn without_descriptors_prompts_pass_commands_work_and_the_daemon_is_quiet() {
    let mut scene = limited_to(64, 64);
    let stolen = scene.home.pair("stolen", "rokid");
    let mut thief = Device::glasses(&stolen);
    let (held, card) = (scene.claude.ask_to_run("make"), scene.glasses.card());
    let mut hooks = crowd(&scene, 100);
    let knocking = TcpStream::connect(("127.0.0.1", stolen.port)).unwrap();
    scene.daemon.wait_for_log(SHORTAGE);
    if cfg!(target_os = "linux") {
        let switches = || scene.daemon.figure("status", "\nvoluntary_ctxt_switches:");
        eventually("half a second without waking", || {
            let before = switches();
            thread::sleep(Duration::from_millis(500));
            (switches() == before).then_some(())
        });
    }
    hooks.extend(crowd(&scene, 10));
    assert_eq!(scene.claude.ask_to_run("date").behavior(), "pass");
    assert_reported(&mut scene, SHORTAGE);
    scene.home.run(&["revoke", "stolen"]);
    assert_cut_off(&mut thief);
    scene.glasses.answer(&card, "allow");
    assert_eq!(held.behavior(), "allow");

    drop((hooks, knocking));
    scene.home.wait_for_prompts(0);
    scene.assert_works();
    assert!(scene.daemon.stop().matches(SHORTAGE).count() <= 5);
}

/// `limit` is one that each user namespace has for itself.
fn outlast_lack_of(limit: &str) {
    in_namespaces(|| {
        let allow = |number: &str| fs::write(format!("/proc/sys/user/{limit}"), number).unwrap();
        allow("0");
        let mut scene = Scene::new();
        scene.assert_works();
        assert_reported(&mut scene, "cannot watch files");

        // Only the session's record tells that this one was answered at the desk.
        scene.claude = Claude::new(&scene.home, "shop");
        scene.claude.set_status("waiting");
        let (hook, card) = (scene.claude.ask_to_run("make"), scene.glasses.card());
        scene.home.wait_for_prompts(1);
        scene.claude.set_status("busy");
        allow("100");
        scene.glasses.expect_gone(&card);
        assert_eq!(hook.behavior(), "pass");
        scene.assert_works();
    });
}

#[test]
#[ignore = "endurance"]
fn without_inotify_watches_prompts_work_and_files_are_followed_again_later() {
    outlast_lack_of("max_inotify_watches");
}

#[test]
#[ignore = "endurance"]
fn without_inotify_instances_prompts_work_and_files_are_followed_again_later() {
    outlast_lack_of("max_inotify_instances");
}
