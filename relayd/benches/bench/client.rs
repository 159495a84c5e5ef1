//! A device that keeps nothing, over TLS or not, and a prompt's round trip through it.

use serde::Deserialize;
use serde_json::json;
use tungstenite::{Message, WebSocket};

use crate::common::{Claude, Daemon, Home, Site, Stream, payload};
use crate::table::Measured;
use crate::timing::{against_floor, start};

pub const REQUEST: &str = "PermissionRequest.bash_prefix_rule";

/// A daemon, a paired device, and a session whose dialog is up.
pub struct Stage {
    pub claude: Claude,
    pub site: Site,
    pub token: String,
    _daemon: Daemon,
    pub home: Home,
}

impl Stage {
    pub fn new(app: &str, has_tls: bool) -> Self {
        let home = Home::new();
        if app == "omi" {
            home.configure("advertise_url = 'https://clv.example.com'");
        }
        let (_daemon, claude) = (home.start(), Claude::new(&home, "app"));
        if has_tls {
            // It makes the certificate.
            home.json(&["pair", "phone", "--host", "127.0.0.1"]);
        }
        let pairing = home.pair("device", app);
        claude.set_status("waiting");
        claude.append("");
        let site = if has_tls { home.site(pairing.port) } else { Site::plain(pairing.port) };
        Self { claude, site, token: pairing.token, _daemon, home }
    }

    pub fn request(&self) -> Vec<u8> {
        self.claude.own(payload(REQUEST))
    }

    /// From the hook's start to its exit. `settle` runs off the clock.
    pub fn round_trips<Device>(
        &self,
        runs: usize,
        request: &[u8],
        device: &mut Device,
        answer: impl Fn(&mut Device),
        settle: impl Fn(&mut Device),
    ) -> Measured {
        against_floor(runs, &self.claude, request, || {
            let (started, mut hook) = start(&self.claude, "clv-hook", &["--wait"], request);
            answer(device);
            hook.wait();
            let time = started.elapsed();
            assert_ne!(hook.behavior(), "pass");
            settle(device);
            time
        })
    }
}

#[derive(Deserialize)]
pub struct Frame {
    #[serde(rename = "type")]
    kind: String,
    pub id: Option<String>,
    pub session: Option<String>,
}

pub struct Socket(pub WebSocket<Box<dyn Stream>>);

impl Socket {
    pub fn dial(site: &Site, path: &str) -> Self {
        let stream = site.connect_as("127.0.0.1").unwrap();
        Self(tungstenite::client(format!("ws://127.0.0.1{path}"), stream).map_err(|it| it.to_string()).unwrap().0)
    }

    pub fn hello(site: &Site, token: &str, protocol: u8) -> Self {
        let mut socket = Self::dial(site, "/ws");
        socket.send(json!({"type": "hello", "protocol": protocol, "token": token}));
        socket.expect("ready");
        socket
    }

    pub fn send(&mut self, frame: serde_json::Value) {
        self.0.send(Message::text(frame.to_string())).unwrap();
    }

    pub fn expect(&mut self, kind: &str) -> Frame {
        loop {
            if let Message::Text(text) = self.0.read().unwrap()
                && let Some(frame) = serde_json::from_str(&text).ok().filter(|it: &Frame| it.kind == kind)
            {
                return frame;
            }
        }
    }

    pub fn answer(&mut self, decision: &str) {
        let Frame { id, session, .. } = self.expect("permission_request");
        self.send(json!({"type": "permission_response", "session": session, "id": id, "decision": decision}));
    }

    pub fn allow(&mut self) {
        self.answer("allow");
    }

    pub fn await_result(&mut self) {
        self.expect("permission_result");
    }
}
