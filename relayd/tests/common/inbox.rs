use std::io::Read;
use std::os::unix::net::UnixListener;

use serde_json::{Value, json};

use super::{Claude, eventually};

/// Stands in for the socket on which a session takes follow-ups.
pub struct Inbox(UnixListener);

impl Inbox {
    /// The session names it in its next hook run.
    pub fn of(claude: &mut Claude) -> Self {
        let path = claude.project.join("inbox.sock");
        claude.set("CLAUDE_CODE_MESSAGING_SOCKET", path.to_str().unwrap());
        claude.set("CLAUDE_CODE_MESSAGING_TOKEN", "inbox-token");
        let listener = UnixListener::bind(path).unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    /// The text of the next message.
    #[track_caller]
    pub fn take(&self) -> String {
        let ((mut socket, _), mut text) = (eventually("a message", || self.0.accept().ok()), String::new());
        socket.set_nonblocking(false).unwrap();
        socket.read_to_string(&mut text).unwrap();
        let frames: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let content = frames[1]["message"]["content"].as_str().unwrap();
        let message = json!({"type": "user", "message": {"role": "user", "content": content}});
        assert_eq!(frames, [json!({"type": "auth", "token": "inbox-token"}), message]);
        content.into()
    }
}
