//! All that pairing knows about each app. A new app is one more [`Guide`].

use crate::devices::xiaozhi_ota_url;
use crate::host::addresses::{in_url, is_loopback};
use crate::host::base_url::BaseUrl;
use crate::store::devices::{App, Device};

pub struct Guide {
    /// Builds the pairing link. `port` is the daemon's.
    pub link: fn(device: &Device, port: u16, token: &str) -> String,
    /// Whether it may well run on this machine, where it needs no TLS.
    pub may_be_local: bool,
    /// Where to get the app, and what to know before trusting it. Lines of up to 80 columns.
    pub notes: &'static str,
    pub transfer: TokenTransfer,
}

impl Guide {
    /// Whether the device meets our own certificate.
    pub fn uses_tls(&self, device: &Device) -> bool {
        !(device.app.lacks_tls() || device.public.is_some() || self.may_be_local && is_loopback(&device.host))
    }
}

/// What a device is called if the user gives no name.
pub fn usual_name(app: App) -> &'static str {
    match app {
        App::Web => "phone",
        App::Rokid | App::G2 | App::Hermes => "glasses",
        App::Client => "client",
        App::Omi => "pendant",
        App::Pebble => "watch",
        App::Xiaozhi => "box",
    }
}

/// What to know about a new token.
pub fn cautions(app: App) -> &'static [&'static str] {
    const TOKEN: &str = "\
The token is shown only now, and it can run commands as you: guard it like an
SSH key, and use `clv revoke` if you lose the device.";
    const PLAIN_TEXT: &str = "\
This app has no TLS, so the token and your prompts cross the LAN in plain text.
Use it only on a network that you trust.";
    if app.lacks_tls() { &[TOKEN, PLAIN_TEXT] } else { &[TOKEN] }
}

/// How the token gets to the app.
pub enum TokenTransfer {
    /// In the link, as a QR code, with these words under it.
    Scan(&'static str),
    /// Beside the link, to be copied.
    Copy,
    /// As `text`, which is made of the link, and goes where `place` says.
    Paste { place: &'static str, text: fn(link: &str) -> String },
}

pub fn guide(app: App) -> &'static Guide {
    match app {
        App::Web => &WEB,
        App::Rokid => &ROKID,
        App::G2 => &G2,
        App::Client => &CLIENT,
        App::Hermes => &HERMES,
        App::Omi => &OMI,
        App::Pebble => &PEBBLE,
        App::Xiaozhi => &XIAOZHI,
    }
}

/// The address for an app that can do TLS only with a certificate that everybody trusts.
fn plain_or_public(device: &Device, port: u16) -> BaseUrl {
    device.public.clone().unwrap_or(BaseUrl { tls: false, ..device.base_url(port) })
}

const WEB: Guide = Guide {
    // Browsers keep the fragment out of requests, and so out of any proxy's log.
    link: |device, port, token| format!("{}#token={token}", device.base_url(port)),
    may_be_local: false,
    notes: "There is nothing to install: the link opens the app in the device's browser.",
    transfer: TokenTransfer::Scan("Scan this with your phone's camera."),
};

const ROKID: Guide = Guide {
    // The app decodes nothing, so nothing may be percent-encoded.
    link: |device, port, token| {
        let (host, port) = (in_url(&device.host), device.proxy_port.unwrap_or(port));
        let fallback = |BaseUrl { host, port, tls, .. }: &BaseUrl| {
            format!("&fhost={}&fport={port}&ftls={}", in_url(host), u8::from(*tls))
        };
        let fallback = device.public.as_ref().map(fallback).unwrap_or_default();
        format!("clairvoyant://pair?host={host}&port={port}&token={token}{fallback}")
    },
    may_be_local: false,
    notes: "\
Get the app: https://github.com/sreekarchigurupati/clairvoyant/releases/latest
A tap allows, a long press always allows, and the temple button denies.
The app's own voice control takes \"don't allow\" for an allow: say \"deny\".",
    transfer: TokenTransfer::Scan("Scan this with the Clairvoyant app on your glasses."),
};

const G2: Guide = Guide {
    // The Even app's web view has no way past a certificate warning.
    link: |device, port, token| format!("{}g2/#token={token}", plain_or_public(device, port)),
    may_be_local: false,
    notes: "\
The Even Realities app needs developer mode: sign in once with its account at
https://hub.evenrealities.com/login
Then restart it, and Scan QR appears in its Even Hub tab.
With a packed Clairvoyant installed, paste the link into its page instead.
docs/devices/even-g2.md has the steps and the gestures.",
    transfer: TokenTransfer::Scan("Scan this in the Even Realities app: Even Hub, then Scan QR."),
};

const CLIENT: Guide = Guide {
    link: |device, port, _| {
        let tls = device.public.is_some() || !is_loopback(&device.host);
        BaseUrl { tls, ..device.base_url(port) }.websocket("ws")
    },
    may_be_local: true,
    notes: "Send the token in `hello`, with \"protocol\": 2, as docs/protocol.md describes.",
    transfer: TokenTransfer::Copy,
};

const OMI: Guide = Guide {
    link: |device, port, token| format!("{}omi/{token}/transcript", device.base_url(port)),
    may_be_local: false,
    notes: "\
Set up your speech profile in the Omi app first: only your own voice counts.
Then say \"Hey Claude, status\". Replies and prompts come as notifications.
Omi's cloud gets this token, your prompts and the replies, and a proxy's log
may hold the URL. docs/devices/omi.md has the steps.",
    transfer: TokenTransfer::Paste {
        place: "In the Omi app's Developer Settings, turn on Real-time Transcript with this URL:",
        text: str::to_owned,
    },
};

const PEBBLE: Guide = Guide {
    link: |device, port, token| plain_or_public(device, port).websocket(&format!("bobby/{token}/query")),
    may_be_local: true,
    notes: "\
Get Bobby's source: https://github.com/pebble-dev/bobby-assistant
Your build will hold the token, so never share it.
docs/devices/pebble.md has the steps.",
    transfer: TokenTransfer::Paste {
        place: "Put these lines in app/src/pkjs/urls_override.js, then build and install Bobby:",
        text: |link| {
            let base = link.trim_end_matches("query").replacen("ws", "http", 1);
            format!("exports.QUERY_URL = '{link}';\nexports.QUOTA_URL = '{base}quota';")
        },
    },
};

const HERMES: Guide = Guide {
    link: |device, port, token| plain_or_public(device, port).websocket(&format!("voice?token={token}")),
    may_be_local: true,
    notes: "\
Meta Ray-Ban bridge: in bridge mode, paste the whole URL as the server.
An app with a field for the token: paste the URL without its ?token= part.
Apple Watch shortcut: in the URL, put http for ws and /turn for /voice.
docs/devices/hermes.md and docs/devices/apple-watch.md have the steps.",
    transfer: TokenTransfer::Copy,
};

const XIAOZHI: Guide = Guide {
    link: |device, port, token| xiaozhi_ota_url(&plain_or_public(device, port), token),
    may_be_local: false,
    notes: "\
The box hears and speaks through this machine, so run `clv voice setup` too.
It cannot tell voices apart: anybody in earshot can answer a prompt.
docs/devices/xiaozhi.md has the steps.",
    transfer: TokenTransfer::Paste {
        place: "On the box's Wi-Fi setup page, under Advanced, set the custom OTA URL to:",
        text: str::to_owned,
    },
};
