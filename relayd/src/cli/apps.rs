//! All that pairing knows about each app. A new app is one more [`Guide`].

use crate::net::addresses::in_url;
use crate::store::devices::App;

pub struct Guide {
    /// Builds the pairing link.
    pub link: fn(host: &str, port: u16, token: &str) -> String,
    /// Whether the app cannot do TLS, and so is let in from private addresses only.
    pub plain_text: bool,
    /// Whether it can connect only from this machine.
    pub loopback_only: bool,
    /// Where to get the app, and what to know before trusting it. Lines of up to 80 columns.
    pub notes: &'static str,
    pub handover: Handover,
}

/// How the token gets to the app.
pub enum Handover {
    /// In the link, as a QR code, with these words under it.
    Scan(&'static str),
    /// Beside the link, to be copied.
    Copy,
}

impl Guide {
    /// What to know about a new token.
    pub fn cautions(&self) -> &'static [&'static str] {
        const TOKEN: &str = "\
The token is shown only now, and it can run commands as you: guard it like an
SSH key, and use `clv revoke` if you lose the device.";
        const PLAIN_TEXT: &str = "\
This app has no TLS, so the token and your prompts cross the LAN in plain text.
Use it only on a network that you trust.";
        if self.plain_text { &[TOKEN, PLAIN_TEXT] } else { &[TOKEN] }
    }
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
    loopback_only: false,
    notes: "\
Get the app: https://github.com/sreekarchigurupati/clairvoyant/releases/latest
A tap allows, a long press always allows, and the temple button denies.
The app's own voice control takes \"don't allow\" for an allow: say \"deny\".",
    handover: Handover::Scan("Scan this with the Clairvoyant app on your glasses."),
};

const CLIENT: Guide = Guide {
    link: |host, port, _| format!("ws://{}:{port}/ws", in_url(host)),
    plain_text: false,
    loopback_only: true,
    notes: "\
Send the token in `hello`, with \"protocol\": 2, as docs/protocol.md describes.
The URL has no TLS, so it works only from this machine, or through a tunnel.",
    handover: Handover::Copy,
};
