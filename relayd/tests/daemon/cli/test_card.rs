//! `clv devices --test`, whose card `clv setup` sends too.

use std::process::{Child, Stdio};

use serde_json::json;

use crate::common::{Device, Hermes, Home, Scene, Screen, eventually, words};

fn send_card(home: &Home) -> Child {
    home.clv(&["devices", "--test"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[track_caller]
fn assert_reports(command: Child, words: &str) {
    let output = command.wait_with_output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains(words), "{output:?}");
}

#[track_caller]
fn assert_nothing_is_left(home: &Home) {
    eventually("the session's end", || (home.json(&["status"])["sessions"] == json!([])).then_some(()));
    assert_eq!(home.json(&["history"]), json!([]));
}

#[test]
fn glasses_a_client_and_a_voice_can_each_answer_it() {
    let mut scene = Scene::new();
    let command = send_card(&scene.home);
    let card = scene.glasses.card();
    assert_eq!((&*words(&card), &card["canAlwaysAllow"]), ("Test: note: either answer runs nothing", &json!(false)));
    scene.glasses.answer(&card, "deny");
    assert_reports(command, "glasses denied the test card");

    let mut client = Device::client(&scene.home.pair("laptop", "client"));
    let command = send_card(&scene.home);
    let card = client.card();
    client.press(&card, "allow");
    assert_reports(command, "laptop allowed the test card");

    let mut specs = Hermes::version_1(&scene.home.pair("specs", "hermes"), json!({}));
    let command = send_card(&scene.home);
    let spoken = specs.text_of("push");
    assert!(spoken.starts_with("Clairvoyant test wants") && spoken.contains("runs nothing"), "{spoken}");
    assert_eq!(specs.answer("Yes."), "Allowed.");
    assert_reports(command, "specs allowed the test card");
    assert_nothing_is_left(&scene.home);
}

#[test]
fn it_goes_with_its_command_or_the_daemon_and_leaves_no_history() {
    let mut scene = Scene::new();
    let mut command = send_card(&scene.home);
    let card = scene.glasses.card();
    command.kill().unwrap();
    command.wait().unwrap();
    scene.glasses.until_listed("title", &[]);
    assert_eq!(card["tool"], "Test");
    assert_nothing_is_left(&scene.home);

    let command = send_card(&scene.home);
    scene.home.wait_for_prompts(1);
    scene.daemon.stop();
    assert!(!command.wait_with_output().unwrap().status.success());
    assert_eq!(scene.home.json(&["history"]), json!([]));
}

#[test]
fn with_no_answer_it_fails_and_says_what_to_check() {
    let home = Home::new();
    assert!(home.fail(&["devices", "--test"]).contains("the daemon is not running"));
    let _daemon = home.start();
    assert!(home.fail(&["devices", "--test"]).contains("no device is paired"));
    home.pair("phone", "client");
    let mut screen = Screen::run(home.clv(&["devices", "--test"]));
    screen.wait_for("press Enter");
    screen.press("\n");
    assert!(!screen.finish().success());
    screen.wait_for("no answer came to the test card. No device is connected");
    assert_nothing_is_left(&home);
    home.run(&["pause"]);
    assert!(home.fail(&["devices", "--test"]).contains("clv resume"));
}
