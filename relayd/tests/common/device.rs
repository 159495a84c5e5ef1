use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use super::{Connection, Pairing};

/// An answer sooner than this after a card's first showing is ignored, as is an allow that soon after another press.
pub const READING_TIME: Duration = Duration::from_millis(600);

/// A card's text with our line breaks undone.
pub fn words(card: &Value) -> String {
    card["description"].as_str().unwrap().replace("¬\n", "").replace('\n', " ")
}

/// Not the stand-in that the glasses show while an allow waits for quiet.
fn is_card(message: &Value) -> bool {
    message["type"] == "permission_request" && message["description"] != "Sending… A tap now cancels."
}

/// A client of `/ws`.
pub struct Device {
    pub socket: WebSocket<Connection>,
    /// Every message that has been read.
    pub received: Vec<Value>,
    has_small_screen: bool,
    last_card: Instant,
}

impl Device {
    /// Upgraded, but with no `hello` yet.
    pub fn dial(port: u16) -> Self {
        let stream = Connection::to(port).unwrap();
        Self {
            socket: tungstenite::client(format!("ws://127.0.0.1:{port}/ws"), stream).unwrap().0,
            received: Vec::new(),
            has_small_screen: true,
            last_card: Instant::now(),
        }
    }

    /// As the unmodified Rokid app.
    #[track_caller]
    pub fn glasses(pairing: &Pairing) -> Self {
        let mut device = Self::dial(pairing.port);
        assert_eq!(device.hello(&pairing.token)["type"], "ready");
        device
    }

    /// As a client of protocol 2.
    #[track_caller]
    pub fn client(pairing: &Pairing) -> Self {
        let mut device = Self::dial(pairing.port);
        assert_eq!(device.hello_2(&pairing.token, Value::Null)["type"], "ready");
        device
    }

    /// Returns the daemon's first message.
    #[track_caller]
    pub fn hello_2(&mut self, token: &str, resume: Value) -> Value {
        self.send(json!({"type": "hello", "protocol": 2, "token": token, "resume": resume}));
        self.next().unwrap()
    }

    /// Returns the daemon's first message, after the empty list that precedes a refusal.
    #[track_caller]
    pub fn hello(&mut self, token: &str) -> Value {
        self.send(json!({"type": "hello", "token": token}));
        self.until(|message| message["sessions"] != json!([]))
    }

    pub fn send(&mut self, message: Value) {
        self.socket.send(Message::text(message.to_string())).unwrap();
    }

    /// `None` once the daemon has closed.
    #[track_caller]
    pub fn next(&mut self) -> Option<Value> {
        loop {
            match self.socket.read() {
                Ok(Message::Text(text)) => return Some(self.note(&text).clone()),
                Ok(_) => {}
                Err(tungstenite::Error::Io(error)) if error.kind() == std::io::ErrorKind::WouldBlock => {
                    panic!("nothing more came after {:#?}", self.received)
                }
                Err(_) => return None,
            }
        }
    }

    /// Waits until the daemon has handled all that we sent, and returns what it said meanwhile.
    #[track_caller]
    pub fn catch_up(&mut self) -> Vec<Value> {
        let before = self.received.len();
        self.socket.send(Message::Ping(Default::default())).unwrap();
        loop {
            match self.socket.read().unwrap() {
                Message::Text(text) => _ = self.note(&text),
                Message::Pong(_) => return self.received[before..].to_vec(),
                _ => {}
            }
        }
    }

    /// Every card must fit the display, in every test.
    #[track_caller]
    fn note(&mut self, text: &str) -> &Value {
        let message: Value = serde_json::from_str(text).unwrap();
        self.has_small_screen &= message["protocol"] != 2;
        if let Some(card) = message["description"].as_str().filter(|_| self.has_small_screen) {
            assert!(card.starts_with(message["tool"].as_str().unwrap()), "the app would add a prefix: {message}");
            assert!(card.lines().count() <= 3 && card.lines().all(|line| line.chars().count() <= 32), "{message}");
        }
        if message["type"] == "permission_request" {
            self.last_card = Instant::now();
        }
        self.received.push(message);
        self.received.last().unwrap()
    }

    /// Skips messages until one matches.
    #[track_caller]
    pub fn until(&mut self, matches: impl Fn(&Value) -> bool) -> Value {
        loop {
            let Some(message) = self.next() else { panic!("closed after {:#?}", self.received) };
            if matches(&message) {
                return message;
            }
        }
    }

    #[track_caller]
    pub fn expect(&mut self, kind: &str) -> Value {
        self.until(|message| message["type"] == kind)
    }

    #[track_caller]
    pub fn card(&mut self) -> Value {
        self.until(is_card)
    }

    /// The next card, once an answer to it would count.
    #[track_caller]
    pub fn read_card(&mut self) -> Value {
        let card = self.card();
        std::thread::sleep(READING_TIME);
        card
    }

    #[track_caller]
    pub fn expect_gone(&mut self, card: &Value) {
        let cancel = json!({"type": "permission_cancel", "session": card["session"], "id": card["id"]});
        assert_eq!(self.expect("permission_cancel"), cancel);
    }

    /// Taps through to the last page, and returns all the pages.
    #[track_caller]
    pub fn turn_pages(&mut self, first: Value) -> Vec<Value> {
        let has_next = |page: &Value| {
            let text = words(page);
            let (heading, _) = text.split_once(':').unwrap();
            heading.rsplit_once('/').is_some_and(|(this, last)| !this.ends_with(last))
        };
        let mut pages = vec![first];
        while let Some(page) = pages.last().filter(|page| has_next(page)) {
            pages.push(self.answer(page, "allow"));
        }
        pages
    }

    pub fn press(&mut self, card: &Value, decision: &str) {
        self.send(
            json!({"type": "permission_response", "session": card["session"], "id": card["id"], "decision": decision}),
        );
    }

    /// Presses once that would count. Returns the message that shows it: the card's cancellation, or the next page.
    #[track_caller]
    pub fn answer(&mut self, card: &Value, decision: &str) -> Value {
        if self.has_small_screen {
            std::thread::sleep(READING_TIME.saturating_sub(self.last_card.elapsed()));
        }
        self.press(card, decision);
        self.until(|it| is_card(it) || it["type"] == "permission_cancel")
    }
}
