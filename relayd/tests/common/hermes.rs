use std::io::{Read, Write};
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Message, WebSocket};

use super::{Claude, Connection, Daemon, Home, Inbox, Pairing};

/// A spoken answer counts from a second after the daemon has noted its prompt as delivered.
pub const ANSWER_DELAY: Duration = Duration::from_millis(1100);

/// A daemon, a paired Hermes client named `specs`, and a session named `app` that takes follow-ups.
pub struct Talk {
    pub claude: Claude,
    pub inbox: Inbox,
    pub daemon: Daemon,
    pub pairing: Pairing,
    pub home: Home,
}

impl Talk {
    pub fn new() -> Self {
        Self::with_app("specs", "hermes")
    }

    pub fn with_app(name: &str, app: &str) -> Self {
        let home = Home::new();
        let (daemon, pairing) = (home.start(), home.pair(name, app));
        let (claude, inbox) = Self::session(&home, "app");
        Self { claude, inbox, daemon, pairing, home }
    }

    /// Returns once the daemon knows of it.
    pub fn session(home: &Home, name: &str) -> (Claude, Inbox) {
        let mut claude = Claude::new(home, name);
        let inbox = Inbox::of(&mut claude);
        claude.append("");
        claude.start("startup");
        home.json(&["status"]);
        (claude, inbox)
    }

    /// The session answers its next follow-up, which is returned.
    #[track_caller]
    pub fn answer(&self, reply: &str) -> String {
        let text = self.inbox.take();
        self.claude.turn(&text, reply);
        text
    }
}

/// A client of `/voice`.
pub struct Hermes {
    pub socket: WebSocket<Connection>,
    /// Every frame that has been read.
    pub received: Vec<Value>,
}

impl Hermes {
    /// Upgraded, with nothing read yet.
    pub fn dial(port: u16, query: &str, headers: &[(&'static str, &str)]) -> Self {
        let mut request = format!("ws://127.0.0.1:{port}/voice{query}").into_client_request().unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        Self { socket: tungstenite::client(request, Connection::to(port).unwrap()).unwrap().0, received: Vec::new() }
    }

    /// Welcomed, and silent so far.
    #[track_caller]
    pub fn version_0(pairing: &Pairing) -> Self {
        let mut client = Self::dial(pairing.port, &format!("?token={}", pairing.token), &[]);
        assert_eq!(client.next(), Ok(json!({"type": "welcome", "protocol_max": 1})));
        client
    }

    #[track_caller]
    pub fn version_1(pairing: &Pairing, capabilities: Value) -> Self {
        let mut client = Self::version_0(pairing);
        client.send(json!({"type": "hello", "protocol": 1, "device": {"name": "g", "capabilities": capabilities}}));
        client.expect("hello_ack");
        client
    }

    pub fn send(&mut self, frame: Value) {
        self.socket.send(Message::text(frame.to_string())).unwrap();
    }

    /// The error is the close code, or 0 for none.
    #[track_caller]
    pub fn next(&mut self) -> Result<Value, u16> {
        loop {
            match self.socket.read() {
                Ok(Message::Text(text)) => {
                    self.received.push(serde_json::from_str(&text).unwrap());
                    return Ok(self.received.last().unwrap().clone());
                }
                Ok(Message::Close(frame)) => return Err(frame.map_or(0, |frame| frame.code.into())),
                Ok(_) => {}
                Err(tungstenite::Error::Io(error)) if error.kind() == std::io::ErrorKind::WouldBlock => {
                    panic!("nothing more came after {:#?}", self.received)
                }
                Err(_) => return Err(0),
            }
        }
    }

    /// Skips frames until one matches.
    #[track_caller]
    pub fn until(&mut self, matches: impl Fn(&Value) -> bool) -> Value {
        loop {
            let Ok(frame) = self.next() else { panic!("closed after {:#?}", self.received) };
            if matches(&frame) {
                return frame;
            }
        }
    }

    #[track_caller]
    pub fn expect(&mut self, kind: &str) -> Value {
        self.until(|frame| frame["type"] == kind)
    }

    #[track_caller]
    pub fn text_of(&mut self, kind: &str) -> String {
        self.expect(kind)["text"].as_str().unwrap().into()
    }

    #[track_caller]
    pub fn close_code(&mut self) -> u16 {
        loop {
            if let Err(code) = self.next() {
                return code;
            }
        }
    }

    /// Waits until the daemon has handled all that we sent, and returns what it said meanwhile.
    #[track_caller]
    pub fn catch_up(&mut self) -> Vec<Value> {
        let before = self.received.len();
        self.send(json!({"type": "ping"}));
        self.expect("pong");
        self.received[before..self.received.len() - 1].to_vec()
    }

    pub fn query(&mut self, text: &str) {
        self.send(json!({"type": "query", "id": "q1", "text": text}));
    }

    /// Returns the next response's text.
    #[track_caller]
    pub fn say(&mut self, text: &str) -> String {
        self.query(text);
        self.text_of("response")
    }

    /// As [`Self::say`], once an answer to what was last said would count.
    #[track_caller]
    pub fn answer(&mut self, text: &str) -> String {
        self.catch_up();
        std::thread::sleep(ANSWER_DELAY);
        self.say(text)
    }

    /// Returns the result.
    #[track_caller]
    pub fn press(&mut self, id: &Value, choice: &str) -> Value {
        self.send(json!({"type": "approval_response", "id": id, "choice": choice}));
        self.expect("approval_result")
    }
}

/// One request to the device port.
pub struct Http(Connection);

impl Http {
    /// `line` is the method and the path. Each of `headers` ends in CRLF.
    pub fn raw(port: u16, line: &str, headers: &str, body: &str) -> Self {
        let mut stream = Connection::to(port).unwrap();
        let length = if body.is_empty() { String::new() } else { format!("Content-Length: {}\r\n", body.len()) };
        let request = format!("{line} HTTP/1.1\r\nHost: clv\r\nConnection: close\r\n{length}{headers}\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        Self(stream)
    }

    pub fn with(pairing: &Pairing, line: &str, headers: &str, body: &str) -> Self {
        Self::raw(pairing.port, line, &format!("Authorization: Bearer {}\r\n{headers}", pairing.token), body)
    }

    pub fn get(pairing: &Pairing, path: &str) -> Self {
        Self::with(pairing, &format!("GET {path}"), "", "")
    }

    pub fn post(pairing: &Pairing, path: &str, body: Value) -> Self {
        Self::with(pairing, &format!("POST {path}"), "", &body.to_string())
    }

    /// The status, the head and the body.
    #[track_caller]
    pub fn response(mut self) -> (u16, String, String) {
        let mut response = String::new();
        self.0.read_to_string(&mut response).unwrap();
        self.0.hang_up();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), head.into(), body.into())
    }

    /// The body of a 200.
    #[track_caller]
    pub fn text(self) -> String {
        let (status, _, body) = self.response();
        assert_eq!(status, 200, "{body}");
        body
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }
}
