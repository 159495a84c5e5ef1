//! Commands that run at once, and one that hangs with the lock.

use std::fs::File;

use serde_json::json;

use crate::common::{Claude, Hermes, Home, Scene, each};
use crate::support::*;

#[test]
#[ignore = "endurance"]
fn concurrent_commands_lose_no_update() {
    let mut scene = Scene::new();
    let home = scene.home.clone();
    let names = |kind: &str| Vec::from_iter((0..size(4, 20)).map(|number| format!("{kind}{number:02}")));
    let old: Vec<_> = names("old").iter().map(|name| home.pair(name, "rokid")).collect();
    each(["new", "old", "tea", "box"].into_iter().flat_map(names), |name| match &name[..3] {
        "new" => assert!(is_admitted(&home.pair(&name, "rokid"))),
        "old" => _ = home.run(&["revoke", &name]),
        "tea" => _ = home.run(&["notify", "--in", "1h", &name]),
        _ => _ = home.run(&["remote", "add", &name]),
    });
    let sorted = |mut list: Vec<String>| {
        list.sort();
        list
    };
    assert_eq!(sorted(device_names(&home)), [vec!["glasses".into()], names("new")].concat());
    assert_eq!(sorted(outbox(&home)), names("tea"));
    assert_eq!(sorted(stored(&home, "remotes.json", "remotes", "name")), names("box"));
    assert!(!old.iter().any(is_admitted));
    scene.assert_works();
}

#[test]
#[ignore = "endurance"]
fn a_command_that_hangs_with_the_lock_holds_up_neither_prompts_nor_a_revoke() {
    let home = Home::new();
    home.configure(&format!("private_folders = [{:?}]", home.path().join("diary")));
    let mut scene = Scene::in_home(home.clone());
    let (lost, pairing) = (home.pair("lost", "rokid"), home.pair("specs", "hermes"));
    home.run(&["notify", "--device", "specs", "Tea"]);
    let mut specs = Hermes::version_1(&pairing, json!({"ack": true}));
    let push = specs.expect("push");

    let lock = File::open(home.data()).unwrap();
    lock.lock().unwrap();
    specs.send(json!({"type": "ack", "id": push["id"]}));
    specs.catch_up();
    let diary = Claude::new(&home, "diary");
    assert_eq!(diary.ask_to_run("make").behavior(), "pass");
    scene.assert_works();
    assert_reported(&mut scene, "another clv keeps");
    home.run(&["revoke", "lost"]);
    assert!(!is_admitted(&lost));

    drop(lock);
    scene.daemon.stop();
    assert!(outbox(&home).is_empty());
    assert_eq!(stored(&home, "private-sessions.json", "conversations", "id"), ["diary"]);
    restart(&mut scene);
    assert!(!is_admitted(&lost));
    scene.assert_works();
}
