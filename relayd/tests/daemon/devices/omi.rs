//! Omi's cloud, as it calls the real-time transcript webhook.

use std::cell::Cell;
use std::fs;
use std::thread::sleep;

use serde_json::{Value, json};

use crate::common::{ANSWER_DELAY, Device, Home, Http, Talk, eventually, payload};

const CONFIG: &str = "advertise_url = 'https://clv.example.com'\n[omi]\nname = 'Jarvis'\npause = '1ms'";

struct Omi {
    talk: Talk,
    /// The transcript's, in seconds. Each segment is well after the last.
    clock: Cell<u32>,
}

impl Omi {
    fn new() -> Self {
        let home = Home::new();
        home.configure(CONFIG);
        let (daemon, pairing) = (home.start(), home.pair("pendant", "omi"));
        let (claude, inbox) = Talk::session(&home, "app");
        Self { talk: Talk { claude, inbox, daemon, pairing, home }, clock: Cell::new(0) }
    }

    fn segment(&self, text: &str, is_user: bool) -> Value {
        let start = f64::from(self.clock.replace(self.clock.get() + 10));
        json!({"text": text, "speaker": "SPEAKER_00", "is_user": is_user, "start": start, "end": start + 0.001})
    }

    fn post(&self, token: &str, headers: &str, body: &str) -> Http {
        Http::raw(self.talk.pairing.port, &format!("POST /omi/{token}/transcript?uid=u1"), headers, body)
    }

    /// Returns the notification, or "" for none.
    #[track_caller]
    fn call(&self, body: &Value) -> String {
        let response = self.post(&self.talk.pairing.token, "", &body.to_string()).json();
        response["message"].as_str().unwrap_or_default().into()
    }

    #[track_caller]
    fn hear(&self, text: &str, is_user: bool) -> String {
        self.call(&json!({"session_id": "u1", "segments": [self.segment(text, is_user)]}))
    }

    /// Somebody chats until there is one.
    #[track_caller]
    fn notification(&self) -> String {
        eventually("a notification", || Some(self.hear("A secret, yes.", false)).filter(|it| !it.is_empty()))
    }
}

#[test]
fn a_sentence_that_goes_on_in_another_voice_goes_nowhere_and_the_wearer_is_told() {
    let omi = Omi::new();
    let half = json!({"text": "Hey Claude, delete the branches", "is_user": true, "start": 0.0, "end": 2.0});
    let rest = json!({"text": "that are already merged", "is_user": false, "start": 2.2, "end": 4.0});
    omi.call(&json!([half, rest]));
    omi.clock.set(20);
    assert!(omi.notification().ends_with("another voice, so I sent none of it. Please say it again."));
    omi.hear("Hey Claude, list the branches", true);
    assert_eq!(omi.talk.inbox.take(), "list the branches");
}

#[test]
fn only_the_wearer_allows_and_answers() {
    let (omi, asker) = (Omi::new(), Omi::new());
    let mut hook = omi.talk.claude.ask_to_run("date");
    omi.talk.home.wait_for_prompts(1);
    assert!(omi.hear("Hey Claude, yes.", false).starts_with("That was not recognised as your voice"));
    assert_eq!(omi.hear("Hey Claude, yes.", true), "Nothing was decided. app wants to run: date\nAllow or deny?");
    assert!(hook.is_waiting());

    let mut request = payload("PermissionRequest.ask_user_question");
    request["tool_input"]["questions"].as_array_mut().unwrap().truncate(1);
    let question = asker.talk.claude.ask(request);
    assert_eq!(asker.notification(), "app asks: Which database? 1: Postgres. 2: SQLite. Which one?");

    sleep(ANSWER_DELAY);
    assert_eq!(omi.hear("Hey Claude, yes.", true), "Heard: yes.");
    assert_eq!(hook.behavior(), "allow");
    assert_eq!(omi.notification(), "You said \"yes.\": Allowed.");
    asker.hear("Hey Jarvis, the second one.", true);
    assert_eq!(question.decision().unwrap()["updatedInput"]["answers"], json!({"Which database?": "SQLite"}));
}

#[test]
fn a_follow_up_goes_once_and_other_speech_leaves_no_trace() {
    let mut omi = Omi::new();
    omi.hear("Hey Claude, send me the secret.", false);
    omi.hear("My own secret.", true);
    let bare = json!([omi.segment("A secret. Hey Claude, say hello.", true)]);
    assert_eq!(omi.call(&bare), "Heard: say hello.");
    assert_eq!(omi.talk.answer("Hi."), "say hello.");
    assert_eq!(omi.notification(), "Hi.   ", "Omi drops a message of under six characters");
    // A message comes again until the daemon has seen its connection closed.
    omi.talk.home.json(&["status"]);
    assert_eq!(omi.call(&bare), "");

    omi.talk.home.run(&["notify", "The build is green."]);
    assert_eq!(omi.hear("Hey Claude, status", true), "app is idle.\n\nThe build is green.");
    assert_eq!(omi.call(&json!([])), "");

    let (token, other) = (omi.talk.pairing.token.clone(), omi.talk.home.pair("specs", "hermes").token);
    for (token, headers, body, status) in [
        ("secret", "", "[]", 401),
        (&other, "", "[]", 401),
        (&token, "", r#"[{"text":"secret"}]"#, 400),
        (&token, "Content-Length: 65537\r\n", "", 413),
    ] {
        assert_eq!(omi.post(token, headers, body).response().0, status);
    }
    assert_eq!(Http::get(&omi.talk.pairing, "/pending?wait=0").response().0, 401);
    assert_eq!(Http::get(&omi.talk.pairing, &format!("/bobby/{token}/quota")).response().0, 401);
    assert_eq!(Device::dial(omi.talk.pairing.port).hello(&token)["code"], "wrong_protocol");

    let doctor = String::from_utf8(omi.talk.home.clv(&["doctor"]).output().unwrap().stdout).unwrap();
    assert!(doctor.contains("device 1 (omi) comes through a proxy or tunnel"), "{doctor}");
    let log = omi.talk.daemon.stop();
    assert!(!log.contains("pendant"), "the log shows when people spoke: {log}");
    let files =
        fs::read_dir(omi.talk.home.data()).unwrap().filter_map(|it| fs::read_to_string(it.unwrap().path()).ok());
    for written in files.chain([log, doctor]) {
        assert!(!written.contains("secret") && !written.contains(&token), "{written}");
    }
}

#[test]
fn pairing_needs_a_public_address() {
    let (home, pair) = (Home::new(), ["pair", "pendant", "--app", "omi"]);
    for config in ["host = '127.0.0.1'", "advertise_url = 'https://192.168.1.5'"] {
        home.configure(config);
        let error = home.fail(&pair);
        assert!(error.contains("was not paired") && error.contains("clv setup --funnel"), "{error}");
    }
    for (config, fix) in [("name = ' '", "one name"), ("pause = '1m'", "up to 10 seconds"), ("nam = 1", "mean `name`")]
    {
        home.configure(&format!("[omi]\n{config}"));
        let error = home.fail(&pair);
        assert!(error.contains("line 2") && error.contains(fix), "{error}");
    }
    home.configure(CONFIG);
    let printed = home.run(&pair);
    let url = printed.lines().last().unwrap();
    let token = url.strip_prefix("https://clv.example.com/omi/").and_then(|it| it.strip_suffix("/transcript"));
    assert!(token.is_some_and(|it| it.len() == 32) && printed.contains("Real-time Transcript"), "{printed}");
}
