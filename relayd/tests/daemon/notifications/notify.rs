//! `clv notify`, and the devices that show its messages.

use serde_json::{Value, json};

use crate::common::{Device, Home, PATIENCE, Pairing, Scene, Screen, eventually};

pub fn client_with(pairing: &Pairing, features: &[&str]) -> Device {
    let mut device = Device::dial(pairing.port);
    device.send(json!({"type": "hello", "protocol": 2, "token": pairing.token, "features": features}));
    device.expect("ready");
    device
}

pub fn waiting(home: &Home) -> Vec<Value> {
    home.json(&["notify", "--list"]).as_array().unwrap().iter().map(|item| item["text"].clone()).collect()
}

#[test]
fn a_message_outlasts_a_dead_daemon_and_leaves_only_once_acknowledged() {
    let home = Home::new();
    let mut daemon = home.start();
    let pairing = home.pair("laptop", "client");
    daemon.kill();
    assert!(home.run(&["notify", "Build", "done\u{1b}[2J"]).contains("The daemon does not answer"));
    home.run(&["notify", "--in", "1s", "Tea"]);
    let _daemon = home.start();

    let mut plain = Device::client(&pairing);
    let first = client_with(&pairing, &["notifications"]).expect("notification");
    assert_eq!([&first["origin"], &first["text"]], ["message", "Build done<U+001B>[2J"]);
    let mut client = client_with(&pairing, &["notifications"]);
    assert_eq!(client.expect("notification"), first);
    assert_eq!(client.expect("notification")["origin"], "reminder");
    client.send(json!({"type": "ack", "id": first["id"]}));
    client.catch_up();
    assert_eq!(waiting(&home), ["Tea"]);
    assert!(plain.catch_up().iter().all(|message| message["type"] != "notification"));
}

#[test]
fn a_message_goes_only_to_the_device_that_it_names_and_a_cancelled_one_to_none() {
    let home = Home::new();
    let _daemon = home.start();
    let (phone, laptop) = (home.pair("Phone", "client"), home.pair("laptop", "client"));
    let mut laptop = client_with(&laptop, &["notifications"]);
    let mistake = home.json(&["notify", "--device", "phone", "Oops"]);
    assert!(home.run(&["notify", "--device", "PHONE", "For the phone"]).contains("for Phone to connect"));
    assert!(home.run(&["notify", "--list"]).contains("Oops"));
    assert_eq!(home.run(&["notify", "--cancel", mistake["id"].as_str().unwrap()]), "Cancelled: Oops\n");
    assert_eq!(client_with(&phone, &["notifications"]).expect("notification")["text"], "For the phone");
    home.run(&["notify", "For all"]);
    assert_eq!(laptop.expect("notification")["text"], "For all");
}

#[test]
fn bad_input_is_refused_and_stores_nothing() {
    let (home, long) = (Home::new(), "x".repeat(501));
    assert!(home.fail(&["notify", "Hello"]).contains("no device is paired"));
    home.run(&["pair", "laptop", "--app", "client"]);
    for (arguments, words) in [
        (&["notify", " "][..], "empty"),
        (&["notify", &long], "shorten it to 500"),
        (&["notify", "--device", "watch", "Hello"], "no device is called \"watch\""),
        (&["notify", "--in", "10", "Hello"], "a number and a unit"),
        (&["notify", "--in", "2years", "Hello"], "more than a year"),
        (&["notify", "--at", "25:00", "Hello"], "is not a time"),
        (&["notify", "--at", "2001-01-01 9:00", "Hello"], "has passed"),
        (&["notify", "--at", "9:00", "--in", "1m", "Hello"], "cannot be used with"),
        (&["notify", "--cancel", "nothing"], "--list"),
    ] {
        assert!(home.fail(arguments).contains(words), "{arguments:?}");
    }
    assert_eq!(home.run(&["notify", "--list"]), "Nothing waits.\n");
}

#[test]
fn at_is_local_time_and_reminders_are_bounded() {
    let home = Home::new();
    home.run(&["pair", "laptop", "--app", "client"]);
    let output = home.clv(&["notify", "--at", "9:00", "--json", "Stand-up"]).env("TZ", "JST-9").output().unwrap();
    let item: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(item["due"].as_str().unwrap().ends_with("T00:00:00Z"), "{item}");

    std::fs::write(home.data().join("outbox.json"), json!({"version": 1, "items": vec![item; 100]}).to_string())
        .unwrap();
    assert!(home.fail(&["notify", "--in", "1h", "One more"]).contains("100 reminders"));
    home.run(&["notify", "A message is no reminder"]);
}

#[test]
fn the_rokid_app_gets_a_line_and_never_a_card_even_with_no_session() {
    let mut scene = Scene::new();
    scene.home.run(&["notify", "Tea"]);
    scene.glasses.until_listed("title", &["Messages"]);
    let line = scene.glasses.expect("tool_use");
    assert_eq!([&line["name"], &line["summary"]], ["Message", "Tea"]);
    scene.glasses.catch_up();
    eventually("the delivery", || waiting(&scene.home).is_empty().then_some(()));

    scene.claude.start("startup");
    scene.glasses.until_listed("title", &["app"]);
    assert!(scene.home.clv(&["notify", "Done.\nBash: ls"]).env("CLAUDECODE", "1").output().unwrap().status.success());
    let line = scene.glasses.expect("tool_use");
    assert_eq!([&line["session"], &line["summary"]], ["app", "Claude says: Done. Bash: ls"]);
    assert!(scene.glasses.received.iter().all(|message| message["type"] != "permission_request"));
}

#[test]
fn clv_try_shows_messages_and_buzzes() {
    let home = Home::new();
    let _daemon = home.start();
    let mut screen = Screen::run(home.clv(&["try"]));
    screen.wait_for("connected");
    home.run(&["notify", "--in", "0s", "Tea"]);
    screen.wait_for("Reminder: Tea");
    eventually("the acknowledgement", || waiting(&home).is_empty().then_some(()));
    home.mcp().call("buzz", json!({"pattern": "long"})).unwrap();
    screen.wait_for("Buzz: long");
}

#[test]
fn with_no_device_a_reminder_is_pushed_once_and_ntfy_never_gets_its_text() {
    let (home, ntfy) = (Home::new(), tiny_http::Server::http("127.0.0.1:0").unwrap());
    let published = || {
        let mut request = ntfy.recv_timeout(PATIENCE).unwrap().unwrap();
        let body = std::io::read_to_string(request.as_reader()).unwrap();
        request.respond(tiny_http::Response::from_string("{}")).unwrap();
        assert!(!body.contains("Secret"), "{body}");
        body.parse::<Value>().unwrap()["message"].take()
    };
    let mut daemon = home.start();
    home.pair("laptop", "client");
    std::thread::scope(|scope| {
        scope.spawn(published);
        home.run(&["push", "add", &format!("http://{}/topic", ntfy.server_addr()), "--details"]);
    });
    home.run(&["notify", "--in", "1s", "Secret"]);
    assert_eq!(published(), "A reminder is due");
    eventually("the push to be written down", || home.data().join("outbox-rung.json").exists().then_some(()));

    daemon.kill();
    let _daemon = home.start();
    home.run(&["notify", "--device", "laptop", "--in", "0s", "Not for a phone"]);
    home.run(&["notify", "Secret"]);
    assert_eq!(published(), "A message waits");
    assert_eq!(waiting(&home).len(), 3);
}
