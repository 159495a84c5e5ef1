use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use super::{PATIENCE, Pairing};

/// A client of `/ws`.
pub struct Device {
    pub socket: WebSocket<TcpStream>,
    /// Every message that has been read.
    pub received: Vec<Value>,
}

impl Device {
    /// Upgraded, but with no `hello` yet.
    pub fn dial(port: u16) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        Self {
            socket: tungstenite::client(format!("ws://127.0.0.1:{port}/ws"), stream).unwrap().0,
            received: Vec::new(),
        }
    }

    /// As the stock Rokid app.
    #[track_caller]
    pub fn glasses(pairing: &Pairing) -> Self {
        let mut device = Self::dial(pairing.port);
        device.send(json!({"type": "hello", "token": pairing.token}));
        assert_eq!(device.next().unwrap()["type"], "ready");
        device
    }

    pub fn send(&mut self, message: Value) {
        self.socket.send(Message::text(message.to_string())).unwrap();
    }

    /// `None` once the daemon has closed.
    #[track_caller]
    pub fn next(&mut self) -> Option<Value> {
        loop {
            match self.socket.read() {
                Ok(Message::Text(text)) => {
                    self.received.push(serde_json::from_str(&text).unwrap());
                    return self.received.last().cloned();
                }
                Ok(_) => {}
                Err(tungstenite::Error::Io(error)) if error.kind() == std::io::ErrorKind::WouldBlock => {
                    panic!("nothing more came after {:#?}", self.received)
                }
                Err(_) => return None,
            }
        }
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
        self.expect("permission_request")
    }

    pub fn press(&mut self, card: &Value, decision: &str) {
        self.send(
            json!({"type": "permission_response", "session": card["session"], "id": card["id"], "decision": decision}),
        );
    }

    /// Presses until it counts, as the glasses' first press may come too soon. Returns the message
    /// that shows it: the card's cancellation, or the next page.
    #[track_caller]
    pub fn answer(&mut self, card: &Value, decision: &str) -> Value {
        loop {
            self.press(card, decision);
            let next = self.until(|it| it["type"] == "permission_request" || it["type"] == "permission_cancel");
            if next != *card {
                return next;
            }
        }
    }
}
