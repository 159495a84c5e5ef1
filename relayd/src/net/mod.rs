//! The device port: listening, limits, HTTP and WebSockets. It knows no device's protocol.

pub mod addresses;
pub mod assets;
pub mod base_url;
pub mod event_stream;
mod framewise;
pub mod http;
pub mod listener;
mod lobby;
pub mod outbound;
pub mod proxy;
pub mod throttle;
pub mod tls;
pub mod websocket;

use std::time::Duration;

pub use async_tungstenite::tungstenite::Utf8Bytes as Text;
pub use lobby::{Caller, Claim, Refusal};

const TIME_TO_CLOSE: Duration = Duration::from_secs(1);

/// The peer has gone.
pub struct Closed;

/// Text messages both ways, whatever carries them.
pub trait Channel {
    fn text(&mut self) -> impl Future<Output = Result<Text, Closed>>;
    fn send(&mut self, text: String) -> impl Future<Output = Result<(), Closed>>;
    /// Sends `last_words` and closes in good order, if the peer still listens.
    fn close(
        self,
        last_words: impl IntoIterator<Item = String>,
        code: u16,
        reason: &'static str,
    ) -> impl Future<Output = ()>;
}
