//! Somebody tidies the daemon's sockets away.

use std::path::Path;
use std::{fs, io};

use crate::common::{Claude, Daemon, Home, Scene, each, eventually, free_port};
use crate::support::*;

type Damage = fn(&Path) -> io::Result<()>;

#[test]
#[ignore = "endurance"]
fn the_daemon_comes_back_by_itself() {
    let rows: [(Damage, &[&str]); 5] = [
        (|folder| fs::remove_file(folder.join("hook.sock")), &[]),
        (|folder| fs::remove_file(folder.join("control.sock")), &[]),
        (|folder| fs::remove_dir_all(folder), &[]),
        (|folder| fs::rename(folder, folder.with_extension("old")), &[]),
        (|folder| fs::remove_dir_all(folder), &["--service"]),
    ];
    each(rows, |(damage, flags)| {
        let mut scene = scene_with(Home::new(), |daemon| _ = daemon.args(flags));
        let (held, _) = (scene.claude.ask_to_run("make"), scene.glasses.card());
        damage(scene.home.hook_socket().parent().unwrap()).unwrap();
        assert_eq!(held.behavior(), "pass");
        scene.daemon.wait_for_log("is ready");
        assert_reported(&mut scene, "a socket of the daemon was deleted");
        assert!(scene.home.fail(&["start"]).contains("already running"));
        scene.reconnect();
        scene.assert_works();
    });
}

#[test]
#[ignore = "endurance"]
fn a_remotes_socket_comes_back_and_disturbs_no_prompt() {
    let mut scene = Scene::new();
    scene.home.run(&["remote", "add", "build"]);
    let socket = scene.home.hook_socket().with_file_name("remotes/build/hook.sock");
    let held = scene.claude.ask_to_run("make");
    fs::remove_file(&socket).unwrap();
    eventually("a new socket", || socket.exists().then_some(()));
    assert_reported(&mut scene, "the socket of a remote was deleted");
    assert_eq!(scene.answer_next(held, "allow"), "allow");
    let mut remote = Claude::new(&scene.home, "shop");
    remote.set("CLAIRVOYANT_SOCK", socket.to_str().unwrap());
    assert_eq!(scene.answer_next(remote.ask_to_run("make"), "deny"), "deny");
}

#[test]
#[ignore = "endurance"]
fn a_daemon_whose_place_was_taken_meanwhile_gives_way() {
    let mut scene = Scene::new();
    scene.daemon.freeze();
    fs::remove_dir_all(scene.home.hook_socket().parent().unwrap()).unwrap();
    let port = free_port();
    let second = Daemon::start(scene.home.clv(&["start", "--host", "127.0.0.1", "--port", &port.to_string()]));
    let mut first = std::mem::replace(&mut scene.daemon, second);
    first.signal(rustix::process::Signal::CONT);
    first.wait_for_log("already running");
    assert!(!first.process.wait().unwrap().success());
    scene.pairing.port = port;
    scene.reconnect();
    scene.assert_works();
}
