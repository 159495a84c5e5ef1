//! A revoke holds whatever becomes of the list of devices, and reaches a device that was offline.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::symlink;
use std::process::Stdio;
use std::time::SystemTime;

use serde_json::{Value, json};

use super::unreadable_device_list::{Backup, answer_to_hello, edit_list, empty_list, last_words};
use crate::common::{Claude, Daemon, Device, Hermes, Home, Http, Pairing, Scene, Site, Talk, each, eventually};

#[track_caller]
fn assert_dead(pairing: &Pairing) {
    let (messages, _) = answer_to_hello(pairing, 1);
    assert_eq!((&messages[0], &messages[1]["code"], messages.len()), (&empty_list(), &json!("bad_token"), 2));
}

fn names(home: &Home) -> Vec<Value> {
    home.json(&["devices"]).as_array().unwrap().iter().map(|device| device["name"].clone()).collect()
}

fn is_listening(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

#[track_caller]
fn wait_for_port_to_close(port: u16) {
    eventually("the port to close", || (!is_listening(port)).then_some(()));
}

#[test]
fn a_revoke_on_a_damaged_list_holds_once_that_is_mended() {
    each([(true, true), (true, false), (false, true), (false, false)], |(daemon_runs, has_copy)| {
        let mut scene = Scene::new();
        let (home, lost) = (scene.home.clone(), scene.home.pair("Lost", "rokid"));
        let (mut thief, hook) = (Device::glasses(&lost), scene.claude.ask_to_run("make"));
        let card = thief.read_card();
        if !daemon_runs {
            scene.daemon.kill();
        }
        let backup = Backup::of(&home).add_trailing_comma();
        if has_copy {
            assert!(home.run(&["revoke", "lost"]).contains("Revoked Lost"));
        } else {
            fs::remove_file(home.data().join("devices.last-good.json")).unwrap();
            assert!(home.fail(&["revoke", "lost"]).contains("If one is, it is now revoked for good"));
        }
        if daemon_runs {
            thief.press(&card, "allow");
            assert_dead(&lost);
            scene.daemon.kill();
        }
        assert_eq!(hook.behavior(), "pass");

        backup.restore();
        assert_eq!(names(&home), ["glasses"]);
        scene.daemon = home.start();
        assert_dead(&lost);
        Device::glasses(&home.pair("lost", "rokid"));
        assert_dead(&lost);
        scene.reconnect();
        scene.assert_works();
    });
}

#[test]
fn a_mistyped_name_does_not_pass_for_a_revoke() {
    let scene = Scene::new();
    Backup::of(&scene.home).add_trailing_comma();
    let error = scene.home.fail(&["revoke", "glases"]);
    assert!(error.contains("cannot tell whether") && error.contains("The last known are glasses."), "{error}");
}

#[test]
fn an_old_copy_of_the_list_revives_no_token() {
    each([&["revoke", "lost"][..], &["pair", "lost", "--replace"]], |command| {
        let mut scene = Scene::new();
        let (lost, backup) = (scene.home.pair("lost", "rokid"), Backup::of(&scene.home));
        scene.home.run(command);
        scene.daemon.stop();
        backup.restore();
        edit_list(&scene.home, |list| list["devices"][1]["name"] = "renamed".into());
        scene.daemon = scene.home.start();
        assert_dead(&lost);
        assert_eq!(names(&scene.home), ["glasses"]);
    });
}

#[test]
fn a_name_that_a_mended_list_has_twice_is_revoked_twice() {
    let scene = Scene::new();
    let twins = ["lost", "twin"].map(|name| scene.home.pair(name, "rokid"));
    edit_list(&scene.home, |list| list["devices"][2]["name"] = "LOST".into());
    scene.home.run(&["revoke", "lost"]);
    twins.iter().for_each(assert_dead);
}

#[test]
fn another_damaged_file_does_not_cast_doubt_on_a_revoke() {
    each(["pause.json", "remotes.json", "push.json", "last-seen.json"], |file| {
        let mut scene = Scene::new();
        fs::write(scene.home.data().join(file), "{").unwrap();
        scene.home.run(&["revoke", "glasses"]);
        assert_eq!(scene.glasses.expect("error")["code"], "bad_token");
    });
}

#[test]
fn a_home_behind_a_link_is_the_same_home() {
    let (home, elsewhere) = (Home::new(), Home::new());
    let link = elsewhere.path().join("home");
    symlink(home.path(), &link).unwrap();
    home.configure("");
    let _daemon = home.start();
    let through_link = |args: &[&str]| home.clv(args).env("HOME", &link).output().unwrap();
    assert!(through_link(&["pair", "other"]).status.success());
    let mut glasses = Device::glasses(&home.pair("glasses", "rokid"));
    for args in [&["revoke", "glasses"][..], &["devices"], &["pause"], &["resume"], &["remote", "add", "build"]] {
        let output = through_link(args);
        assert!(output.status.success() && output.stderr.is_empty(), "{args:?}: {output:?}");
    }
    assert_eq!(glasses.expect("error")["code"], "bad_token");
    for command in ["status", "doctor"] {
        let report = String::from_utf8(through_link(&[command]).stdout).unwrap();
        assert!(report.contains("version") && !report.contains("XDG_"), "{report}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_revoke_goes_to_the_list_that_the_daemon_uses() {
    let mut scene = Scene::new();
    let mut revoke = scene.home.clv(&["revoke", "glasses"]);
    assert!(revoke.env("XDG_DATA_HOME", scene.home.path().join("elsewhere")).output().unwrap().status.success());
    assert_eq!(scene.glasses.expect("error")["code"], "bad_token");
    assert!(names(&scene.home).is_empty());
}

/// A request whose token has been accepted, and whose body is yet to come.
fn begin_request(pairing: &Pairing, path: &str, body: &Value) -> impl FnOnce() -> String + use<> {
    let (mut stream, body) = (TcpStream::connect(("127.0.0.1", pairing.port)).unwrap(), body.to_string());
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: clv\r\nAuthorization: Bearer {}\r\nExpect: 100-continue\r\n\
         Connection: close\r\nContent-Length: {}\r\n\r\n",
        pairing.token,
        body.len()
    );
    stream.write_all(head.as_bytes()).unwrap();
    let mut go_on = *b"HTTP/1.1 ??? Continue\r\n\r\n";
    stream.read_exact(&mut go_on).unwrap();
    assert_eq!(&go_on, b"HTTP/1.1 100 Continue\r\n\r\n");
    move || {
        let mut response = String::new();
        stream.write_all(body.as_bytes()).and_then(|()| stream.read_to_string(&mut response)).unwrap();
        response
    }
}

#[test]
fn a_request_that_began_before_the_revoke_gets_nothing_after_it() {
    let talk = Talk::new();
    let (home, phone) = (&talk.home, talk.home.pair("phone", "web"));
    home.pair("other", "rokid");
    home.run(&["notify", "--device", "specs", "A secret"]);
    let requests = [
        begin_request(&talk.pairing, "/turn", &json!({"text": "status"})),
        begin_request(&phone, "/speak", &json!({"text": "Hello"})),
        begin_request(&phone, "/address", &json!({"current": "https://127.0.0.1/"})),
    ];
    home.run(&["revoke", "specs"]);
    home.run(&["revoke", "phone"]);
    for finish in requests {
        let response = finish();
        assert!(response.starts_with("HTTP/1.1 401") && !response.contains("secret"), "{response}");
    }
}

/// The only device, which has been connected and is offline when it is revoked.
fn revoke_offline(app: &str) -> (Home, Daemon, Pairing) {
    let home = Home::new();
    let (mut daemon, pairing) = (home.start(), home.pair("lost", app));
    match app {
        "hermes" => drop(Hermes::version_1(&pairing, json!({}))),
        "rokid" => drop(Device::glasses(&pairing)),
        _ => drop(Device::client(&pairing)),
    }
    daemon.wait_for_log("lost disconnected");
    let output = home.clv(&["revoke", "lost"]).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("The port admits nobody now"));
    (home, daemon, pairing)
}

#[test]
fn the_only_device_learns_of_it_when_it_returns_and_then_the_port_closes() {
    type Return = fn(&Pairing);
    let rows: [(&str, Return); 5] = [
        ("rokid", assert_dead),
        ("g2", |lost| assert_eq!(answer_to_hello(lost, 2).0[0]["message"], "This device was revoked.")),
        ("hermes", |lost| assert_eq!(Http::get(lost, "/pending").response().0, 401)),
        ("hermes", |lost| {
            let mut client = Hermes::dial(lost.port, &format!("?token={}", lost.token), &[]);
            assert_eq!(client.next(), Err(4401));
            let _ = client.socket.flush();
        }),
        ("web", |lost| {
            // The page has yet to load what it shows next, so this alone does not close the port.
            for _ in 0..2 {
                assert_eq!(Site::plain(lost.port).events(&lost.token).next().unwrap()["code"], "bad_token");
            }
            assert_eq!(Http::post(lost, "/wiped", json!({})).response().0, 204);
        }),
    ];
    each(rows, |(app, come_back)| {
        let (home, mut daemon, lost) = revoke_offline(app);
        daemon.stop();
        daemon = home.start();
        assert_eq!(Claude::new(&home, "app").ask_to_run("make").behavior(), "pass");
        assert_dead(&Pairing { token: "a stranger's".into(), ..lost });
        assert!(home.run(&["status"]).contains("lost has yet to learn of it"));

        come_back(&lost);
        wait_for_port_to_close(lost.port);
        let is_stored = || fs::read_to_string(home.data().join("devices.json")).unwrap().contains("lost");
        eventually("the list to forget it", || (!is_stored()).then_some(()));
        daemon.stop();
        let _daemon = home.start();
        assert!(!is_listening(lost.port));
    });
}

#[test]
fn a_socket_that_seems_open_does_not_count_as_told() {
    let mut scene = Scene::new();
    scene.home.run(&["revoke", "glasses"]);
    // It never answers, as when the glasses have left the Wi-Fi. The daemon gives up on it.
    scene.glasses.socket.get_mut().read_to_end(&mut Vec::new()).unwrap();
    assert_eq!(scene.home.json(&["status"])["awaited"][0]["name"], "glasses");
    assert_dead(&scene.pairing);
    wait_for_port_to_close(scene.pairing.port);
}

#[test]
fn connected_glasses_are_cleared_and_leave_no_port_open() {
    let mut scene = Scene::new();
    let (_hook, _) = (scene.claude.ask_to_run("make"), scene.glasses.card());
    let mut revoke =
        scene.home.clv(&["revoke", "glasses"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (messages, _) = last_words(&mut scene.glasses);
    let [.., cleared, error] = &messages[..] else { panic!("{messages:?}") };
    assert_eq!((cleared, &error["code"]), (&empty_list(), &json!("bad_token")));
    assert!(revoke.wait().unwrap().success());
    wait_for_port_to_close(scene.pairing.port);
}

#[test]
fn the_wait_ends_after_a_week_or_when_the_user_says_so() {
    const WEEK: u64 = 7 * 24 * 3600;
    fn set_time_of_revoke(home: &Home, time: impl Fn(u64) -> u64) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
        edit_list(home, |list| list["awaited"][0]["revoked_at"] = time(now).into());
    }
    let rows: [fn(&Home); 3] = [
        |home| set_time_of_revoke(home, |now| now - WEEK + 2),
        // As after the clock was set back.
        |home| set_time_of_revoke(home, |now| now + 52 * WEEK),
        |home| _ = home.run(&["revoke", "lost", "--no-wait"]),
    ];
    each(rows, |end_the_wait| {
        let (home, _daemon, lost) = revoke_offline("rokid");
        assert!(is_listening(lost.port));
        end_the_wait(&home);
        wait_for_port_to_close(lost.port);
    });
}
