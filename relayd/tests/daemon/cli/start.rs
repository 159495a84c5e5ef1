//! `clv start`: its sockets, its port and its files.

use std::fs;
use std::net::TcpListener;

use serde_json::json;

use crate::common::{Daemon, Home, Scene, free_port};

#[test]
fn a_second_daemon_fails_and_leaves_the_first_unharmed() {
    let mut scene = Scene::new();
    let hook = scene.claude.ask_to_run("make");
    assert!(scene.home.fail(&["start", "--host", "127.0.0.1"]).contains("already running"));
    assert_eq!(scene.answer_next(hook, "allow"), "allow");
    assert_eq!(scene.home.json(&["status"])["prompts"], json!([]));
    scene.assert_works();
}

#[test]
fn stale_sockets_are_no_obstacle_and_the_port_is_remembered() {
    let mut scene = Scene::new();
    scene.daemon.kill();
    assert!(scene.home.hook_socket().exists());
    scene.daemon = Daemon::start(scene.home.clv(&["start", "--host", "127.0.0.1"]));
    scene.reconnect();
    scene.assert_works();
    scene.daemon.stop();
    assert!(!scene.home.hook_socket().exists());
}

#[test]
fn a_home_too_long_for_a_socket_path_works() {
    let mut scene = Scene::in_home(Home::named(&"long ".repeat(30)));
    scene.assert_works();
    scene.daemon.stop();
    fs::remove_dir(scene.home.hook_socket().parent().unwrap()).unwrap();
}

#[test]
fn the_sockets_place_ignores_the_rest_of_the_environment() {
    let mut scene = Scene::new();
    for name in ["XDG_RUNTIME_DIR", "XDG_DATA_HOME", "TMPDIR"] {
        scene.claude.set(name, "/elsewhere");
    }
    scene.claude.set("HOME", &format!("{}/", scene.home.path().display()));
    scene.assert_works();
}

#[test]
fn clairvoyant_sock_moves_the_socket_for_both() {
    let mut scene = Scene::new();
    let moved = scene.home.path().join("moved.sock");
    let start_in = |home: &Home| {
        let mut command = home.start_command();
        command.env("CLAIRVOYANT_SOCK", &moved);
        command
    };
    scene.daemon.stop();
    scene.daemon = Daemon::start(start_in(&scene.home));
    scene.reconnect();
    assert_eq!(scene.claude.ask_to_run("make").behavior(), "pass");

    let other_home = Home::new();
    let second = start_in(&other_home).output().unwrap();
    assert!(String::from_utf8(second.stderr).unwrap().contains("another daemon listens"));
    scene.claude.set("CLAIRVOYANT_SOCK", moved.to_str().unwrap());
    scene.assert_works();
}

#[test]
fn a_file_in_the_sockets_place_is_left_alone() {
    let home = Home::new();
    fs::create_dir(home.hook_socket().parent().unwrap()).unwrap();
    fs::write(home.hook_socket(), "precious").unwrap();
    assert!(home.fail(&["start", "--host", "127.0.0.1"]).contains("is not a socket"));
    assert_eq!(fs::read_to_string(home.hook_socket()).unwrap(), "precious");
}

#[test]
fn host_and_port_come_from_flags_before_variables() {
    let (from_variable, from_flag) = (free_port(), free_port());
    let flags = ["--host", "127.0.0.1", "--port", &from_flag.to_string()];
    for (flags, host, port) in [(&[][..], "127.0.0.1", from_variable), (&flags, "unused.invalid", from_flag)] {
        let home = Home::new();
        let mut command = home.clv(&[&["start"], flags].concat());
        command.env("CLV_HOST", host).env("CLV_PORT", from_variable.to_string());
        let mut daemon = Daemon::start(command);
        let url = home.json(&["pair", "glasses"])["url"].to_string();
        assert!(url.contains(&format!("https://127.0.0.1:{port}/")), "{url}");
        assert!(home.run(&["status"]).contains(&format!("127.0.0.1:{port}")));
        daemon.stop();
    }
}

#[test]
fn an_empty_variable_counts_as_unset_and_a_wrong_one_is_named() {
    let home = Home::new();
    for name in ["CLV_HOST", "CLV_PORT"] {
        let mut command = home.clv(&["start"]);
        let error = command.env(name, "no such").output().unwrap().stderr;
        assert!(String::from_utf8(error).unwrap().contains(name));
        command.env(name, "");
        Daemon::start(command).stop();
    }
}

#[test]
fn a_port_that_devices_hold_never_moves() {
    let mut scene = Scene::new();
    scene.daemon.stop();
    let _taken = TcpListener::bind(("127.0.0.1", scene.pairing.port)).unwrap();
    let error = scene.home.fail(&["start", "--host", "127.0.0.1"]);
    assert!(error.contains(&format!("cannot listen on port {}", scene.pairing.port)), "{error}");
}
