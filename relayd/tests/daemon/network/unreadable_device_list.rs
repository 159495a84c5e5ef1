//! While the list of devices cannot be read, nobody gets in, and nobody is told to give a token up.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};
use tungstenite::Message;

use crate::common::{Daemon, Device, Hermes, Home, Http, Pairing, Scene, Site, Talk, each, payload, words};

/// `devices.json` as it was before some damage.
pub struct Backup(PathBuf, String);

impl Backup {
    pub fn of(home: &Home) -> Self {
        let file = home.data().join("devices.json");
        let text = fs::read_to_string(&file).unwrap();
        Self(file, text)
    }

    pub fn add_trailing_comma(self) -> Self {
        fs::write(&self.0, self.1.replacen("}\n  ]", "},\n  ]", 1)).unwrap();
        self
    }

    pub fn restore(&self) {
        let _ = fs::remove_dir(&self.0);
        fs::write(&self.0, &self.1).unwrap();
    }
}

/// In one step, as a half-written list would be a short lock-out.
pub fn edit_list(home: &Home, edit: impl FnOnce(&mut Value)) {
    // Or the daemon's own tidying could undo the edit.
    let lock = fs::File::open(home.data()).unwrap();
    lock.lock().unwrap();
    let Backup(file, text) = Backup::of(home);
    let (mut list, draft) = (serde_json::from_str(&text).unwrap(), file.with_extension("new"));
    edit(&mut list);
    fs::write(&draft, list.to_string()).and_then(|()| fs::rename(draft, file)).unwrap();
}

/// What a client of `/ws` is sent from now on, and the code that ends it.
#[track_caller]
pub fn last_words(device: &mut Device) -> (Vec<Value>, u16) {
    let mut messages = Vec::new();
    loop {
        match device.socket.read().unwrap() {
            Message::Text(text) => messages.push(serde_json::from_str(&text).unwrap()),
            Message::Close(frame) => {
                let _ = device.socket.flush();
                return (messages, frame.unwrap().code.into());
            }
            _ => {}
        }
    }
}

#[track_caller]
pub fn answer_to_hello(pairing: &Pairing, protocol: u8) -> (Vec<Value>, u16) {
    let mut device = Device::dial(pairing.port);
    device.send(json!({"type": "hello", "protocol": protocol, "token": pairing.token}));
    last_words(&mut device)
}

pub fn empty_list() -> Value {
    json!({"type": "session_list", "sessions": []})
}

fn doctor(home: &Home) -> String {
    String::from_utf8(home.clv(&["doctor"]).output().unwrap().stdout).unwrap()
}

#[test]
fn any_damage_cuts_devices_off_and_its_mending_is_noticed_unasked() {
    type Damage = fn(&Path, &str);
    let rows: [(Damage, &str); 7] = [
        (|file, text| fs::write(file, text.replacen("}\n  ]", "},\n  ]", 1)).unwrap(), "is damaged"),
        (|file, _| fs::write(file, "").unwrap(), "is damaged"),
        (|file, text| fs::write(file, text.replace("\"rokid\"", "\"toaster\"")).unwrap(), "is damaged"),
        (|file, text| fs::write(file, text.replace("\"version\": 1", "\"version\": 99")).unwrap(), "newer clv"),
        (|file, _| fs::write(file, [0xff, 0xfe]).unwrap(), "cannot read"),
        (|file, _| fs::remove_file(file).and_then(|()| fs::create_dir(file)).unwrap(), "cannot read"),
        (|file, _| fs::remove_file(file).unwrap(), "is missing"),
    ];
    each(rows, |(damage, cause)| {
        let mut scene = Scene::new();
        let (held, _, backup) = (scene.claude.ask_to_run("make"), scene.glasses.card(), Backup::of(&scene.home));
        damage(&backup.0, &backup.1);
        let damaged = fs::read(&backup.0).ok();

        let (messages, code) = last_words(&mut scene.glasses);
        assert!(messages.iter().all(|message| message["type"] != "error"), "{messages:?}");
        assert_eq!((messages.last(), code), (Some(&empty_list()), 1013));
        assert_eq!(held.behavior(), "pass");
        assert_eq!(scene.claude.ask_to_run("make").behavior(), "pass");
        assert_eq!(answer_to_hello(&scene.pairing, 1), (vec![empty_list()], 1013));
        let status = scene.home.run(&["status"]);
        assert!(status.contains("glasses  rokid  locked out") && status.contains(cause), "{status}");
        assert!(scene.home.fail(&["pair", "new"]).contains(cause));
        assert_eq!(fs::read(&backup.0).ok(), damaged);

        backup.restore();
        scene.daemon.wait_for_log("ends the lock-out");
        scene.reconnect();
        assert!(words(&scene.glasses.card()).contains("needs the terminal"));
        scene.claude.tell(payload("Stop"));
        scene.glasses.expect("permission_cancel");
        scene.assert_works();
    });
}

#[test]
fn a_daemon_starts_on_a_damaged_list_and_says_so() {
    let mut scene = Scene::new();
    scene.daemon.stop();
    let (home, backup) = (scene.home.clone(), Backup::of(&scene.home).add_trailing_comma());
    // With no port given: our copy of the list has it.
    scene.daemon = Daemon::start(home.clv(&["start", "--host", "127.0.0.1"]));
    assert_eq!(answer_to_hello(&scene.pairing, 1), (vec![empty_list()], 1013));
    assert_eq!(scene.claude.ask_to_run("make").behavior(), "pass");
    scene.claude.tell(payload("Stop"));
    let report = home.json(&["status"]);
    assert_eq!((&report["locked_out"], &report["devices"][0]["locked_out"]), (&json!(true), &json!(true)));
    assert!(report["problems"][0].as_str().unwrap().starts_with("every device is locked out"));
    assert!(doctor(&home).contains("FAIL  devices       every device is locked out"), "{}", doctor(&home));
    assert!(home.fail(&["devices"]).contains("devices.last-good.json"));
    home.run(&["pause"]);
    home.run(&["resume"]);

    fs::copy(home.data().join("devices.last-good.json"), &backup.0).unwrap();
    scene.daemon.wait_for_log("ends the lock-out");
    scene.reconnect();
    scene.assert_works();
    assert_eq!(home.json(&["status"])["problems"], json!([]));
}

#[test]
fn with_no_copy_of_the_list_the_port_opens_once_that_is_mended() {
    let mut scene = Scene::new();
    scene.daemon.stop();
    let backup = Backup::of(&scene.home).add_trailing_comma();
    fs::remove_file(scene.home.data().join("devices.last-good.json")).unwrap();
    scene.daemon = Daemon::start(scene.home.clv(&["start", "--host", "127.0.0.1"]));
    let status = scene.home.run(&["status"]);
    assert!(status.contains("Devices   unknown") && status.contains("locked out"), "{status}");

    backup.restore();
    scene.daemon.wait_for_log("ends the lock-out");
    scene.home.run(&["status"]);
    scene.reconnect();
    scene.assert_works();
}

#[test]
fn deleting_the_list_and_its_copy_unpairs_everything() {
    let mut scene = Scene::new();
    for (file, news) in [("devices.json", "is missing"), ("devices.last-good.json", "ends the lock-out")] {
        fs::remove_file(scene.home.data().join(file)).unwrap();
        scene.daemon.wait_for_log(news);
    }
    Device::glasses(&scene.home.pair("new", "rokid"));
    assert_eq!(Device::dial(scene.pairing.port).hello(&scene.pairing.token)["code"], "bad_token");
}

#[test]
fn the_terminal_client_is_on_no_list_and_goes_on_working() {
    let mut scene = Scene::new();
    Backup::of(&scene.home).add_trailing_comma();
    scene.daemon.wait_for_log("locked out");
    let mut client = Daemon::launch(scene.home.clv(&["try", "--auto", "deny", "--once"]).stdout(Stdio::null()));
    client.wait_for_log("Connected");
    assert_eq!(scene.claude.ask_to_run("make").behavior(), "deny");
}

#[test]
fn each_app_is_refused_in_a_way_that_it_retries() {
    let home = Home::new();
    let _daemon = home.start();
    let [web, g2, hermes, omi, pebble, xiaozhi] =
        ["web", "g2", "hermes", "omi", "pebble", "xiaozhi"].map(|app| match app {
            "omi" => pair_as_omi(&home),
            _ => home.pair(app, app),
        });
    let site = Site::plain(web.port);
    let (mut events, mut socket) = (site.events(&web.token), Hermes::version_1(&hermes, json!({})));
    let (secret, polling) = (events.secret(), Http::get(&hermes, "/pending?wait=50"));
    let mut lens = Device::client(&g2);
    let backup = Backup::of(&home).add_trailing_comma();

    assert!(std::iter::from_fn(|| events.next()).all(|message| message["type"] != "error"));
    assert_eq!(site.send(&secret, &json!({"type": "ping"})), 503);
    assert_eq!(last_words(&mut lens).1, 1013);
    assert!([1001, 1013].contains(&socket.close_code()));
    assert_eq!(polling.response().0, 503);

    assert_eq!(answer_to_hello(&g2, 2), (vec![], 1013));
    let refused = site.request("POST /events", &[], json!({"type": "hello", "token": web.token}).to_string());
    assert_eq!(refused.status, 503);
    assert_eq!(serde_json::from_slice::<Value>(&refused.body()).unwrap()["code"], "locked_out");
    for (pairing, paths) in
        [(&web, &["/address", "/photo", "/speak", "/transcribe", "/wiped"][..]), (&hermes, &["/turn", "/approval"])]
    {
        for path in paths {
            assert_eq!(Http::post(pairing, path, json!({})).response().0, 503, "{path}");
        }
    }
    assert_eq!(Hermes::dial(web.port, &format!("?token={}", hermes.token), &[]).next(), Err(1013));

    let bearer = [("Authorization", format!("Bearer {}", xiaozhi.token))];
    assert_eq!(dial(&xiaozhi, "/xiaozhi", &bearer), (vec![], 1013));
    let booted = Http::post(&xiaozhi, &format!("/xiaozhi/ota/{}", xiaozhi.token), json!({})).json();
    assert_eq!(booted["websocket"]["token"], xiaozhi.token);

    let (frames, _) = dial(&pebble, &format!("/bobby/{}/query?prompt=status", pebble.token), &[]);
    assert!(frames[0].starts_with("wClairvoyant cannot read its list") && frames[1] == "d", "{frames:?}");
    assert_eq!(Http::get(&pebble, &format!("/bobby/{}/quota", pebble.token)).response().0, 503);

    // More calls than Omi lets fail, with one notification between them.
    let call = || Http::post(&omi, &format!("/omi/{}/transcript", omi.token), json!({"segments": []})).json();
    assert!(call()["message"].as_str().unwrap().contains("clv doctor"));
    assert!((0..100).all(|_| call() == json!({})));

    backup.restore();
    Device::client(&g2);
    assert!(Hermes::version_1(&hermes, json!({})).say("status").contains("session"));
}

/// Without the public address that `clv pair` would insist on.
fn pair_as_omi(home: &Home) -> Pairing {
    let pairing = home.pair("omi", "client");
    edit_list(home, |list| list["devices"].as_array_mut().unwrap().last_mut().unwrap()["app"] = "omi".into());
    pairing
}

/// The text frames on a WebSocket, and the code that ends it.
fn dial(pairing: &Pairing, path: &str, headers: &[(&'static str, String)]) -> (Vec<String>, u16) {
    let url = format!("ws://127.0.0.1:{}{path}", pairing.port).parse().unwrap();
    let request = tungstenite::ClientRequestBuilder::new(url);
    let request = headers.iter().fold(request, |request, (name, value)| request.with_header(*name, value));
    let (mut socket, mut frames) = (tungstenite::connect(request).unwrap().0, Vec::new());
    loop {
        match socket.read().unwrap() {
            Message::Close(frame) => return (frames, frame.unwrap().code.into()),
            message => frames.push(message.to_string()),
        }
    }
}

#[test]
fn a_message_outlasts_a_lock_out_and_a_query_that_was_cut_short_says_so() {
    let mut talk = Talk::new();
    let mut specs = Hermes::version_1(&talk.pairing, json!({}));
    specs.query("What day?");
    talk.inbox.take();
    talk.home.run(&["notify", "--in", "1s", "Tea"]);
    let backup = Backup::of(&talk.home).add_trailing_comma();
    talk.home.run(&["status"]);
    specs.close_code();

    backup.restore();
    talk.daemon.wait_for_log("ends the lock-out");
    let mut again = Hermes::version_1(&talk.pairing, json!({}));
    for words in ["lost track", "Tea"] {
        let has_them = |frame: &Value| frame["text"].as_str().is_some_and(|text| text.contains(words));
        if !specs.received.iter().chain(&again.received).any(has_them) {
            again.until(has_them);
        }
    }
}

#[test]
fn a_device_that_is_taken_off_the_list_by_hand_is_cut_off() {
    let mut scene = Scene::new();
    scene.home.pair("other", "rokid");
    edit_list(&scene.home, |list| _ = list["devices"].as_array_mut().unwrap().remove(0));
    assert_eq!(scene.glasses.expect("error")["code"], "bad_token");
}
