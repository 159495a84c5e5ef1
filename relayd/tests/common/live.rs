use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use super::{Claude, Daemon, Device, Home, Pairing};

/// Begins the messages with which a test finds the end of the story.
const MARK: &str = "mark ";

/// A daemon, a client of protocol 2, and a session named `app` with an empty transcript.
pub struct Live {
    pub client: Device,
    pub claude: Claude,
    pub daemon: Daemon,
    pub pairing: Pairing,
    pub home: Home,
}

impl Live {
    pub fn new() -> Self {
        let mut live = Self::before_the_session();
        live.claude.append("");
        live.start_session();
        live
    }

    pub fn before_the_session() -> Self {
        Self::in_home(Home::new())
    }

    /// Before the session.
    pub fn in_home(home: Home) -> Self {
        let daemon = home.start();
        let pairing = home.pair("laptop", "client");
        let mut client = Device::client(&pairing);
        client.expect("session_list");
        Self { client, claude: Claude::new(&home, "app"), daemon, pairing, home }
    }

    pub fn start_session(&mut self) {
        self.claude.start("startup");
        self.client.expect("session_list");
    }

    /// Returns once the daemon knows that the client has gone.
    pub fn disconnect(&mut self) {
        self.client.socket.close(None).unwrap();
        self.daemon.wait_for_log("laptop disconnected");
    }

    pub fn reconnect(&mut self) {
        self.client = Device::client(&self.pairing);
    }

    /// Reconnects to go on after the last event, and says whether the daemon agreed.
    pub fn resume(&mut self) -> bool {
        let seq = self.client.received.iter().filter_map(|message| message["seq"].as_u64()).max();
        let resume = json!({"run": self.client.received[0]["run"], "seq": seq.unwrap_or(0)});
        self.client = Device::dial(self.pairing.port);
        self.client.hello_2(&self.pairing.token, resume)["resumed"] == true
    }

    /// All that the client has been told, once all that the session has reported has had its turn.
    #[track_caller]
    pub fn story(&mut self) -> Vec<String> {
        self.client.hear_out(&self.claude);
        self.client.story()
    }
}

impl Device {
    /// Sends a mark down the transcript and another through the hook, and waits for both.
    #[track_caller]
    pub fn hear_out(&mut self, claude: &Claude) {
        let mut wait = |mark: &str| self.until(|message| message["text"] == mark || message["summary"] == mark);
        if claude.transcript().exists() {
            let mark = format!("{MARK}{}", unique());
            claude.append_line(line::user(&mark));
            wait(&mark);
        }
        let mark = format!("{MARK}{}", unique());
        claude.submit(&mark);
        wait(&mark);
    }

    /// The events so far, a line each, with each message's pieces joined.
    pub fn story(&self) -> Vec<String> {
        story_of(&self.received)
    }

    /// Waits for a list of sessions with these values of `field`.
    #[track_caller]
    pub fn until_listed(&mut self, field: &str, values: &[&str]) {
        let matches = |sessions: &Vec<Value>| sessions.iter().map(|session| &session[field]).eq(values.iter().copied());
        self.until(|message| message["sessions"].as_array().is_some_and(matches));
    }

    #[track_caller]
    pub fn next_state(&mut self) -> Value {
        self.expect("status")["state"].clone()
    }
}

pub fn story_of<'a>(messages: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let (mut lines, mut open) = (Vec::<String>::new(), None);
    for message in messages {
        let field = |name: &str| message[name].as_str().unwrap_or_default();
        let this = (field("type") == "assistant_delta").then(|| (&message["session"], &message["message"]));
        let line = match field("type") {
            _ if field("text").starts_with(MARK) || field("summary").starts_with(MARK) => continue,
            "assistant_delta" if open == this => lines.pop().unwrap() + field("text"),
            "assistant_delta" => field("text").into(),
            "user_message" => format!("> {}", field("text")),
            "tool_use" => format!("{}({})", field("name"), field("summary")),
            "tool_result" => format!("[{}]", field("outcome")),
            "todo_list" => format!("[to do: {}]", message["items"]),
            "api_error" => format!("[{}: {}]", field("kind"), field("text")),
            "note" => format!("[{}]", field("kind")),
            "turn_done" if message["interrupted"] == true => "[turn interrupted]".into(),
            "turn_done" => "[turn]".into(),
            _ => continue,
        };
        lines.push(line);
        open = this;
    }
    lines
}

impl Claude {
    pub fn start(&self, source: &str) {
        self.tell(json!({"hook_event_name": "SessionStart", "source": source}));
    }

    /// As /clear, /resume and /branch do, given a transcript to begin with.
    pub fn switch(&mut self, source: &str, id: &str, transcript: impl AsRef<[u8]>) {
        self.tell(json!({"hook_event_name": "SessionEnd", "reason": source.replace("fork", "resume")}));
        self.id = id.into();
        self.append(transcript);
        self.start(source);
    }

    pub fn submit(&self, prompt: &str) {
        self.tell(json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}));
    }

    pub fn stream(&self, message: &str, index: u64, delta: &str, is_final: bool) {
        let event = "MessageDisplay";
        self.tell(
            json!({"hook_event_name": event, "message_id": message, "index": index, "delta": delta, "final": is_final}),
        );
    }

    pub fn stop(&self, last_message: &str) {
        self.tell(json!({"hook_event_name": "Stop", "last_assistant_message": last_message}));
    }

    /// A question and its answer, through both the hook and the transcript.
    pub fn turn(&self, prompt: &str, reply: &str) {
        self.submit(prompt);
        self.append_line(line::user(prompt));
        self.stream(&unique(), 0, reply, true);
        self.stop(reply);
        self.append_line(line::text(reply));
        self.append_line(line::turn_end());
    }

    /// Writes a message for each number, and returns their texts.
    pub fn write_messages(&self, numbers: std::ops::Range<usize>) -> Vec<String> {
        let texts: Vec<_> = numbers.map(|number| format!("Message {number}")).collect();
        self.append(texts.iter().map(|text| format!("{}\n", line::text(text))).collect::<String>());
        texts
    }

    /// Writes its session record, with these fields added or replaced.
    pub fn write_record(&self, fields: Value) {
        let pid = self.process.id();
        let mut record = json!({"pid": pid, "sessionId": self.id, "cwd": self.project, "status": "idle"});
        record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let folder = self.home.path().join(".claude/sessions");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{pid}.json")), record.to_string()).unwrap();
    }
}

fn unique() -> String {
    static MADE: AtomicU64 = AtomicU64::new(0);
    MADE.fetch_add(1, Ordering::Relaxed).to_string()
}

/// Transcript lines, with the fields that matter.
pub mod line {
    use super::*;

    pub fn stamped(mut line: Value) -> Value {
        line["uuid"] = unique().into();
        line["timestamp"] = jiff::Timestamp::now().to_string().into();
        line
    }

    pub fn user(text: &str) -> Value {
        stamped(json!({"type": "user", "origin": {"kind": "human"}, "message": {"content": text}}))
    }

    pub fn assistant(block: Value) -> Value {
        stamped(json!({"type": "assistant", "message": {"id": unique(), "content": [block]}}))
    }

    pub fn text(text: &str) -> Value {
        assistant(json!({"type": "text", "text": text}))
    }

    pub fn call(id: &str, name: &str, input: Value) -> Value {
        assistant(json!({"type": "tool_use", "id": id, "name": name, "input": input}))
    }

    pub fn result(id: &str, output: &str, is_error: bool) -> Value {
        let block = json!({"type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error});
        stamped(json!({"type": "user", "message": {"content": [block]}, "toolUseResult": {"stdout": output}}))
    }

    pub fn system(subtype: &str) -> Value {
        stamped(json!({"type": "system", "subtype": subtype}))
    }

    pub fn turn_end() -> Value {
        system("turn_duration")
    }
}
