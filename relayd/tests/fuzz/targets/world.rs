//! Plays a script against the daemon. Each line is a step, and one that is not understood is skipped.
//!
//! | Step | Does |
//! |---|---|
//! | `hook JSON`, `remote JSON` | Runs the hook with this event, here or on another machine |
//! | `frame BYTES`, `set NAME=VALUE` | Writes to the hook socket; sets a variable for later hooks |
//! | `hangup` | Ends the oldest hook |
//! | `line JSON`, `record JSON` | Adds to the transcript; replaces the session's record |
//! | `show TEXT`, `photo` | What `clv mcp` may ask of a device |
//! | `wait MILLISECONDS` | Lets time pass |
//! | `open PATH BEARER`, `get PATH BEARER`, `post PATH BEARER BODY`, `dial` | Connects: for a WebSocket, a request, or `raw` |
//! | `header LINE`, `outside` | Adds to the next request; makes later connections come from a public address |
//! | `send TEXT`, `binary BYTES`, `raw BYTES`, `close`, `switch` | Acts on the newest connection, or turns to the oldest |
//!
//! `\xFF` is a byte, and each word of [`World::words`] stands for something that a script cannot know.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::net::Ipv4Addr;
use std::os::unix::net::UnixListener;

use clv::agents::Machine as HookMachine;
use clv::config::Config;
use clv::config::voice::{Recogniser, Settings, Speaker};
use clv::daemon::embedded::Embedded;
use clv::store::Folders;
use clv::store::devices::App;
use clv_core::conversation::DeviceAction;
use serde_json::{Value, json};
use tempfile::TempDir;
use tungstenite::protocol::frame::coding::Data;

use super::connection::{Connection, UPGRADE};
use super::hook::{self, Hook};
use super::{clock, json, oracles};

const MOST_STEPS: usize = 64;
const LONGEST_WAIT_MS: u64 = 4_000_000;
/// Linux has no such process, so no terminal is found and none is rung.
const PID: u32 = 5_000_000;
const TOKEN: &str = "5f1d7c0e9b3a48d2a6c4e8f0b2d49713";
/// `OTHER`, which gets nowhere with the target's protocol.
const OTHER_APPS_TOKEN: &str = "c83e61a7f0d54b29817e3c5a9d0f6b42";
const WITNESS_TOKEN: &str = "0a9b8c7d6e5f40312a4b6c8d0e1f3a5c";
/// For documentation, and so nobody's. No packet goes there: it only labels a connection in memory.
const OUTSIDE: Ipv4Addr = Ipv4Addr::new(203, 0, 113, 1);

thread_local! {
    static MACHINE: RefCell<Machine> = RefCell::new(Machine::new());
}

/// What lasts from one script to the next.
struct Machine {
    daemon: Embedded,
    inbox: UnixListener,
    home: TempDir,
}

impl Machine {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let [data, missing] = ["data", "missing"].map(|name| home.path().join(name));
        let folders = Folders { home: home.path().into(), config: data.clone(), sockets: data.clone(), data };
        // Voice is set up, so recordings are taken, but its programs cannot be started.
        let voice = Settings {
            listen: Some(Recogniser::Whisper { program: missing.clone(), model: missing.clone() }),
            speak: Some(Speaker::Espeak { program: missing.clone(), voice: None }),
            ffmpeg: missing,
            ..Settings::default()
        };
        fs::create_dir_all(home.path().join(".claude/sessions")).unwrap();
        let inbox = UnixListener::bind(home.path().join("inbox.sock")).unwrap();
        inbox.set_nonblocking(true).unwrap();
        Self { daemon: Embedded::new(folders, Config { voice, ..Config::default() }), inbox, home }
    }
}

struct World<'a> {
    daemon: &'a mut Embedded,
    app: Option<App>,
    words: BTreeMap<&'static str, String>,
    /// Tokens and the secrets of event streams.
    secrets: Vec<String>,
    variables: Vec<u8>,
    headers: String,
    from: Ipv4Addr,
    transcript: File,
    hooks: Vec<Hook>,
    connections: Vec<Connection>,
    /// A client that the script cannot touch. It sees all that any device may.
    witness: Connection,
    allowed: usize,
}

/// `TOKEN` is paired for `app`. With none, the script has no reason to decide anything. Says how many prompts were allowed.
pub fn play(script: &[u8], app: Option<App>) -> usize {
    MACHINE.with_borrow_mut(|Machine { daemon, inbox, home }| {
        let mut world = World::new(daemon, app, home.path().to_str().unwrap());
        for line in script.split(|&byte| byte == b'\n').take(MOST_STEPS) {
            world.step(line);
        }
        let allowed = world.allowed;
        world.answer_a_prompt();
        daemon.reset();
        while inbox.accept().is_ok() {}
        let _ = fs::remove_dir_all(home.path().join("data"));
        let _ = fs::remove_file(home.path().join(format!(".claude/sessions/{PID}.json")));
        allowed
    })
}

impl<'a> World<'a> {
    fn new(daemon: &'a mut Embedded, app: Option<App>, home: &str) -> Self {
        // Where devices only watch, one has a screen and the other talks.
        daemon.pair(TOKEN, app.unwrap_or(App::Hermes));
        let other_app = app.map_or(App::Rokid, |app| if app == App::Omi { App::Pebble } else { App::Omi });
        daemon.pair(OTHER_APPS_TOKEN, other_app);
        daemon.pair(WITNESS_TOKEN, App::Client);
        let mut witness = Connection::open(daemon, Ipv4Addr::LOCALHOST.into());
        witness.request("GET /ws", UPGRADE, b"");
        witness
            .send(Data::Text, json!({"type": "hello", "protocol": 2, "token": WITNESS_TOKEN}).to_string().as_bytes());
        let transcript = format!("{home}/transcript.jsonl");
        let variables =
            format!("CLAUDE_PID={PID}\0CLAUDE_CODE_MESSAGING_SOCKET={home}/inbox.sock\0CLAUDE_CODE_MESSAGING_TOKEN=t");
        let words = [("TOKEN", TOKEN), ("OTHER", OTHER_APPS_TOKEN), ("TRANSCRIPT", &transcript), ("HOME", home)];
        let mut world = Self {
            daemon,
            app,
            words: words.map(|(word, meaning)| (word, meaning.to_owned())).into(),
            secrets: vec![TOKEN.into()],
            variables: variables.into(),
            headers: String::new(),
            from: Ipv4Addr::LOCALHOST,
            transcript: File::create(transcript).unwrap(),
            hooks: Vec::new(),
            connections: Vec::new(),
            witness,
            allowed: 0,
        };
        world.observe(false);
        world
    }

    fn step(&mut self, line: &[u8]) {
        let line = self.expand(line);
        let (verb, rest) = first_word(&line);
        let text = || String::from_utf8_lossy(rest).into_owned();
        match (&*verb, self.connections.last_mut()) {
            ("hook", _) => self.run_hook(HookMachine::Local, rest),
            ("remote", _) => self.run_hook(HookMachine::Remote("box".into()), rest),
            ("frame", _) => self.hooks.push(Hook::run(self.daemon, HookMachine::Local, rest, Value::Null)),
            ("set", _) => self.variables = [rest, b"\0", &self.variables].concat(),
            ("hangup", _) if !self.hooks.is_empty() => drop(self.hooks.remove(0)),
            ("line", _) => self.transcript.write_all(&[rest, b"\n"].concat()).unwrap(),
            ("record", _) => fs::write(format!("{}/.claude/sessions/{PID}.json", self.words["HOME"]), rest).unwrap(),
            ("show", _) => self.daemon.run_action(DeviceAction::Show { text: text(), seconds: None }),
            ("photo", _) => self.daemon.run_action(DeviceAction::Photo),
            ("wait", _) => clock::skip(json(rest).as_u64().unwrap_or(0).min(LONGEST_WAIT_MS)),
            ("header", _) => self.headers += &(text() + "\r\n"),
            ("outside", _) => self.from = OUTSIDE,
            ("dial", _) => self.connections.push(Connection::open(self.daemon, self.from.into())),
            ("open", _) => self.request("GET", UPGRADE, rest),
            ("get", _) => self.request("GET", "", rest),
            ("post", _) => self.request("POST", "", rest),
            ("send", Some(connection)) => connection.send(Data::Text, rest),
            ("binary", Some(connection)) => connection.send(Data::Binary, rest),
            ("raw", Some(connection)) => connection.write(rest),
            ("close", Some(connection)) => connection.close(),
            ("switch", Some(_)) => self.connections.rotate_left(1),
            _ => return,
        }
        self.observe(matches!(&*verb, "open" | "get" | "post" | "send" | "raw" | "wait"));
    }

    fn expand(&self, mut rest: &[u8]) -> Vec<u8> {
        let mut line = Vec::with_capacity(rest.len());
        while let Some(&first) = rest.first() {
            let escaped = || u8::from_str_radix(str::from_utf8(rest.strip_prefix(b"\\x")?.get(..2)?).ok()?, 16).ok();
            let known = || self.words.iter().find(|(word, _)| rest.starts_with(word.as_bytes()));
            if let Some((word, meaning)) = first.is_ascii_uppercase().then(known).flatten() {
                line.extend(meaning.as_bytes());
                rest = &rest[word.len()..];
            } else {
                let (byte, length) = escaped().map_or((first, 1), |byte| (byte, 4));
                line.push(byte);
                rest = &rest[length..];
            }
        }
        line
    }

    fn run_hook(&mut self, origin: HookMachine, payload: &[u8]) {
        self.hooks.push(Hook::run(self.daemon, origin, &hook::frame(&self.variables, payload), json(payload)));
    }

    fn request(&mut self, method: &str, upgrade: &str, rest: &[u8]) {
        let (path, rest) = first_word(rest);
        let (bearer, body) = first_word(rest);
        let headers = format!("{upgrade}{}Authorization: Bearer {bearer}\r\n", std::mem::take(&mut self.headers));
        let mut connection = Connection::open(self.daemon, self.from.into());
        connection.request(&format!("{method} {path}"), &headers, body);
        self.connections.push(connection);
    }

    /// `may_decide`: the step was a device's, or let one's earlier words take effect.
    fn observe(&mut self, may_decide: bool) {
        self.daemon.settle();
        for message in self.witness.receive() {
            oracles::check_text(&message);
            if let Some(id) = message["id"].as_str().filter(|_| message["type"] == "permission_request") {
                self.hooks.last_mut().into_iter().for_each(|hook| hook.ids.push(id.into()));
                self.words.insert("PROMPT", id.into());
            }
        }
        for message in self.connections.iter_mut().flat_map(Connection::receive).collect::<Vec<_>>() {
            oracles::check_text(&message);
            self.learn_from(&message);
        }
        let secrets: Vec<_> = self.secrets.iter().map(String::as_str).collect();
        let callers: Vec<_> = self.connections.iter().filter(|it| oracles::is_entitled(it, &secrets)).collect();
        self.hooks.retain_mut(|hook| {
            let (decision, is_open) = hook.poll();
            if let Some(decision) = decision {
                assert!(may_decide, "no device had spoken, yet the hook got {decision}");
                oracles::check_decision(&decision, hook, self.app, &callers);
                self.allowed += usize::from(decision["behavior"] == "allow");
            }
            is_open
        });
    }

    fn learn_from(&mut self, message: &Value) {
        let (word, field) = match message["type"].as_str() {
            Some("permission_request" | "approval_request") => ("CARD", "id"),
            Some("notification" | "push") => ("NOTE", "id"),
            Some("capture_photo") => ("REQUEST", "request"),
            Some("ready") => ("RUN", "run"),
            Some("stream") => ("SECRET", "secret"),
            _ => return message["prompts"].as_array().into_iter().flatten().for_each(|card| self.learn_from(card)),
        };
        let Some(value) = message[field].as_str() else { return };
        match word {
            "SECRET" => self.secrets.push(value.into()),
            // Only the Rokid app has cards whose ids are not the prompt's.
            "CARD" if self.hooks.iter().all(|hook| hook.ids.first().is_none_or(|id| id != value)) => {
                self.hooks.iter_mut().for_each(|hook| hook.ids.push(value.into()));
            }
            _ => {}
        }
        self.words.insert(word, value.into());
    }

    /// Whatever came before, the daemon still does its job.
    fn answer_a_prompt(mut self) {
        let asking = br#"{"hook_event_name":"PermissionRequest","session_id":"after-the-script",
            "tool_name":"Bash","tool_input":{"command":"ls"}}"#;
        let mut hook = Hook::run(
            self.daemon,
            HookMachine::Local,
            &hook::frame(b"CLAUDE_CODE_ENTRYPOINT=cli", asking),
            Value::Null,
        );
        self.observe(true);
        let answer = json!({
            "type": "permission_response", "session": "after-the-script", "id": self.words["PROMPT"], "decision": "allow"
        });
        self.witness.send(Data::Text, answer.to_string().as_bytes());
        self.daemon.settle();
        // A device's last word may have waited for a photo to be saved, and come first.
        assert!(hook.poll().0.is_some(), "no prompt can be answered any more");
    }
}

fn first_word(bytes: &[u8]) -> (String, &[u8]) {
    let mut parts = bytes.splitn(2, |&byte| byte == b' ');
    (String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned(), parts.next().unwrap_or_default())
}
