//! The hook alone, against a stand-in for the daemon, and the wire between the two.

use std::io::{BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use clv_hook::wire::{self, Signal};
use serde_json::json;

use crate::common::{Claude, Home, Hook, PATIENCE, Scene, bash_event, each, eventually};

const ALLOW: &[u8] = br#"{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}"#;

struct StandIn {
    claude: Claude,
    listener: UnixListener,
}

impl StandIn {
    fn new() -> Self {
        let home = Home::new();
        let (mut claude, path) = (Claude::new(&home, "app"), home.path().join("stand-in.sock"));
        claude.set("CLAIRVOYANT_SOCK", path.to_str().unwrap());
        Self { claude, listener: UnixListener::bind(path).unwrap() }
    }

    /// Also gives all that the hook sent.
    fn run(&self, args: &[&str]) -> (Hook, UnixStream, Vec<u8>) {
        let hook = self.claude.run_hook(args, b"input");
        let (mut socket, mut sent) = (self.listener.accept().unwrap().0, Vec::new());
        while !sent.ends_with(b"input\0\0\0\0") {
            let mut byte = [0];
            socket.read_exact(&mut byte).unwrap();
            sent.extend(byte);
        }
        (hook, socket, sent)
    }

    fn reply(&self, args: &[&str], bytes: &[u8]) -> String {
        let (hook, mut socket, _) = self.run(args);
        let _ = socket.write_all(bytes);
        drop(socket);
        hook.behavior()
    }
}

fn allow_frame() -> Vec<u8> {
    let mut frame = vec![Signal::Held as u8, Signal::Reply as u8];
    wire::push_chunk(&mut frame, |frame| frame.extend(ALLOW));
    frame
}

#[test]
fn only_a_whole_reply_is_printed() {
    let (daemon, frame) = (StandIn::new(), allow_frame());
    // A hook gives up on a stand-in that a busy machine has stalled.
    eventually("the reply", || (daemon.reply(&["--wait"], &frame) == "allow").then_some(()));
    for length in [0, 1, 2, 4, 6, frame.len() / 2, frame.len() - 1] {
        assert_eq!(daemon.reply(&["--wait"], &frame[..length]), "pass", "{length} bytes");
    }
    for garbage in [ALLOW, b"R\xff\xff\xff\xff{}", &[b"?", &frame[..]].concat()] {
        assert_eq!(daemon.reply(&["--wait"], garbage), "pass");
    }
}

#[test]
fn a_hook_that_only_informs_prints_no_reply() {
    let daemon = StandIn::new();
    for args in [&[][..], &["--unknown"]] {
        assert_eq!(daemon.reply(args, &allow_frame()), "pass");
    }
}

#[test]
fn only_the_listed_variables_leave_the_hook() {
    let listed = [
        "CLAUDE_PID",
        "CLAUDE_CODE_SESSION_ATTENDED",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_PROJECT_DIR",
        "CLAUDE_CONFIG_DIR",
        "CLAUDE_CODE_MESSAGING_SOCKET",
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLV_HOLD",
    ];
    let mut daemon = StandIn::new();
    listed.iter().for_each(|name| daemon.claude.set(name, "listed"));
    for name in ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_PID_", "PATH"] {
        daemon.claude.set(name, "secret");
    }
    let mut expected = b"CLV\x01I".to_vec();
    for chunk in [&listed.map(|name| format!("{name}=listed\0")).concat(), "input", ""] {
        wire::push_chunk(&mut expected, |bytes| bytes.extend(chunk.bytes()));
    }
    assert_eq!(daemon.run(&[]).2.escape_ascii().to_string(), expected.escape_ascii().to_string());
}

#[test]
fn garbage_on_stdin_passes_and_harms_nothing() {
    let mut scene = Scene::new();
    let request = bash_event("PermissionRequest", None, "", "make");
    let whole = scene.claude.own(request.clone());
    let changed = |field: &str, value| {
        let mut request: serde_json::Value = serde_json::from_slice(&whole).unwrap();
        request[field] = value;
        request.to_string().into_bytes()
    };
    let mut random = fastrand::Rng::with_seed(1);
    let inputs = [
        Vec::new(),
        b"null".to_vec(),
        b"{}".to_vec(),
        ALLOW.to_vec(),
        allow_frame(),
        (0..200_000).map(|_| random.u8(..)).collect(),
        b"[".repeat(100_000),
        whole[..whole.len() / 2].to_vec(),
        whole.repeat(2),
        changed("session_id", json!("")),
        changed("session_id", json!("\u{1b}[2J")),
        changed("tool_name", json!(null)),
        changed("tool_input", json!("make")),
        changed("hook_event_name", json!("SomethingNew")),
        changed("hook_event_name", json!("PreToolUse")),
        [&whole[..], &b" ".repeat(wire::LARGEST_PAYLOAD)].concat(),
    ];
    for (index, input) in inputs.iter().enumerate() {
        assert_eq!(scene.claude.run_hook(&["--wait"], input).behavior(), "pass", "input {index}");
        assert_eq!(scene.claude.run_hook(&[], input).behavior(), "pass", "input {index}");
    }
    scene.claude.tell(request);
    scene.assert_works();
}

#[test]
fn an_unknown_wire_version_passes_and_the_log_names_the_fix() {
    each([(b"CLV\x01W", Some(Signal::Held as u8)), (b"CLV\x02W", None), (b"CLV\x01?", None)], |(opening, answer)| {
        let mut scene = Scene::new();
        let message = scene.claude.frame(opening, bash_event("PermissionRequest", None, "", "make"));
        let mut socket = UnixStream::connect(scene.home.hook_socket()).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.write_all(&message).unwrap();
        // On a busy machine a lease comes first.
        let mut signals = BufReader::new(&socket).bytes().map(Result::unwrap);
        assert_eq!(signals.find(|&signal| signal != Signal::Leased as u8), answer);
        if answer.is_none() {
            scene.daemon.wait_for_log("another wire version; run `clv install-hook`");
        }
    });
}
