//! All that pairing knows about each app. A new app is one more [`Guide`].

use crate::net::addresses::in_url;
use crate::store::devices::App;

pub struct Guide {
    /// Builds the pairing link.
    pub link: fn(host: &str, port: u16, token: &str) -> String,
    /// Whether the app cannot do TLS, and so is let in from private addresses only.
    pub plain_text: bool,
    /// Where to get the app, and what to know before trusting it. Lines of up to 80 columns.
    pub notes: &'static str,
    /// What to do with the QR code.
    pub next_step: &'static str,
}

pub fn guide(app: App) -> &'static Guide {
    match app {
        App::Rokid => &ROKID,
        App::Client | App::Web => &CLIENT,
    }
}

const ROKID: Guide = Guide {
    // The app decodes nothing, so nothing may be percent-encoded.
    link: |host, port, token| format!("clairvoyant://pair?host={}&port={port}&token={token}", in_url(host)),
    plain_text: true,
    notes: "\
Get the app: https://github.com/sreekarchigurupati/clairvoyant/releases/latest
A tap allows, a long press always allows, and the temple button denies.
The app's own voice control takes \"don't allow\" for an allow: say \"deny\".",
    next_step: "Scan this with the Clairvoyant app on your glasses.",
};

const CLIENT: Guide = Guide {
    link: |_, port, token| format!("ws://127.0.0.1:{port}/ws#token={token}"),
    plain_text: false,
    notes: "Send the token in `hello`, with \"protocol\": 2. See docs/protocol.md.",
    next_step: "Give this to your client.",
};
