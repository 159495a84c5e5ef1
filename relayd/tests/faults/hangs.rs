//! A mount, a disk or a name server hangs, and other sessions' prompts go on.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::common::{Claude, Daemon, Device, Hermes, Home, Inbox, eventually};
use crate::support::outbox;

struct Hanging {
    client: Device,
    healthy: Claude,
    _daemon: Daemon,
    home: Home,
}

impl Hanging {
    fn start(home: Home, host: &str, hanging: &[&str]) -> Self {
        let (library, source) =
            (home.path().join("hang.so"), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/faults/hang.c"));
        assert!(
            Command::new("cc")
                .args(["-shared", "-fPIC", source, "-ldl", "-o"])
                .arg(&library)
                .status()
                .unwrap()
                .success()
        );
        let pairing = {
            let _daemon = home.start();
            home.pair("laptop", "client")
        };
        for name in hanging {
            fs::write(home.path().join(name), "").unwrap();
        }
        let mut command = home.clv(&["start", "--host", host]);
        command.env("LD_PRELOAD", library).env("CLV_HANGS", home.path());
        let _daemon = Daemon::start(command);
        Self { client: Device::client(&pairing), healthy: Claude::new(&home, "healthy"), _daemon, home }
    }

    #[track_caller]
    fn assert_others_work_while(&mut self, name: &str) {
        eventually("the call to hang", || self.home.path().join(format!("{name}.hit")).exists().then_some(()));
        let hook = self.healthy.ask_to_run("make");
        let card =
            self.client.until(|message| message["type"] == "permission_request" && message["session"] == "healthy");
        self.client
            .send(json!({"type": "permission_response", "session": "healthy", "id": card["id"], "decision": "allow"}));
        assert_eq!(hook.behavior(), "allow");
    }
}

#[test]
#[ignore = "endurance"]
fn a_path_on_a_hung_mount_counts_as_outside_the_project() {
    let mut scene = Hanging::start(Home::new(), "127.0.0.1", &["mount"]);
    let mut stuck = Claude::new(&scene.home, "nfs");
    // Only its project is on the mount: the folder of its tasks is named after its id.
    stuck.id = "stuck".into();
    let _inbox = Inbox::of(&mut stuck);
    stuck.start("startup");
    scene.client.until_listed("id", &["stuck"]);
    scene.client.send(json!({"type": "send_prompt", "session": "stuck", "id": "m1", "text": "Go on"}));
    let file = stuck.project.join("a.txt");
    stuck.tell(json!({"hook_event_name": "PreToolUse", "tool_use_id": "c", "tool_name": "Read", "tool_input": {"file_path": file}}));
    let _plan = stuck.ask_for("ExitPlanMode", json!({"plan": "Go"}));
    assert_eq!(scene.client.card()["modes"], json!(["default", "acceptEdits"]));
    let _write = stuck.ask_for("Write", json!({"file_path": file, "content": "a\n"}));
    let card = scene.client.card();
    assert_eq!((&card["subject"], &card["flags"]), (&json!(file), &json!(["may overwrite"])));
    assert_eq!(card["arguments"][0]["value"], "unknown, as the disk did not answer in time");
    scene.assert_others_work_while("mount");
}

#[test]
#[ignore = "endurance"]
fn a_private_folder_that_hangs_hides_nobody_else_and_a_session_that_cannot_be_checked_stays_hidden() {
    let home = Home::new();
    home.configure(&format!("private_folders = [{:?}]", home.path().join("nfs/diary")));
    let mut scene = Hanging::start(home, "127.0.0.1", &["mount"]);
    let mut unchecked = Claude::new(&scene.home, "nfs/other");
    unchecked.id = "unchecked".into();
    let hook = unchecked.ask_to_run("make");
    scene.assert_others_work_while("mount");
    assert_eq!(hook.behavior(), "pass");
    scene.client.catch_up();
    assert!(!json!(scene.client.received).to_string().contains("unchecked"));
}

#[test]
#[ignore = "endurance"]
fn a_write_that_hangs_holds_up_no_prompt() {
    let home = Home::new();
    home.configure(&format!("private_folders = [{:?}]", home.path().join("diary")));
    let mut scene = Hanging::start(home.clone(), "127.0.0.1", &[]);
    let mut specs = Hermes::version_1(&home.pair("specs", "hermes"), json!({"ack": true}));
    home.run(&["notify", "--device", "specs", "Tea"]);
    let push = specs.expect("push");

    fs::write(home.path().join("fsync"), "").unwrap();
    specs.send(json!({"type": "ack", "id": push["id"]}));
    assert_eq!(Claude::new(&home, "diary").ask_to_run("make").behavior(), "pass");
    scene.assert_others_work_while("fsync");
    fs::remove_file(home.path().join("fsync")).unwrap();
    eventually("the acknowledgement on disk", || outbox(&home).is_empty().then_some(()));
}

#[test]
#[ignore = "endurance"]
fn a_name_server_that_hangs_holds_up_no_prompt() {
    Hanging::start(Home::new(), "localhost", &["getaddrinfo"]).assert_others_work_while("getaddrinfo");
}
