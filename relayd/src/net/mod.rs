//! The device port: listening, limits, HTTP and WebSockets. It knows no device's protocol.

pub mod assets;
pub mod event_stream;
mod framewise;
pub mod http;
pub mod listener;
pub mod outbound;
pub mod proxy;
pub mod throttle;
pub mod tls;
mod unauthenticated;
pub mod websocket;

use std::time::Duration;

use async_tungstenite::tungstenite::Bytes;
pub use async_tungstenite::tungstenite::Utf8Bytes as Text;
use smol::io::{AsyncRead, AsyncWrite};
pub use unauthenticated::{Caller, Claim, Refusal};

const TIME_TO_CLOSE: Duration = Duration::from_secs(1);
/// How long a peer that has been sent its answer gets to hang up, which shows that it is still there.
const TIME_TO_HANG_UP: Duration = Duration::from_secs(5);

/// Each layer below copies what it is given into a buffer that never shrinks, so long messages go in pieces.
const LARGEST_PIECE: usize = 32 << 10;

fn pieces(mut bytes: Bytes) -> impl Iterator<Item = Bytes> {
    std::iter::from_fn(move || (!bytes.is_empty()).then(|| bytes.split_to(bytes.len().min(LARGEST_PIECE))))
}

/// The bytes of one connection, with or without TLS.
pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

/// A close frame's code and reason.
pub type Goodbye = (u16, &'static str);

/// The peer has gone.
pub struct Closed;

pub enum Incoming {
    Text(Text),
    Binary(Bytes),
    /// The peer has read all that was sent before the ping with this mark.
    Pong(u64),
}

/// Messages both ways, whatever carries them.
pub(crate) trait MessageSocket {
    async fn next(&mut self) -> Result<Incoming, Closed>;

    /// Skips all else.
    async fn text(&mut self) -> Result<Text, Closed> {
        loop {
            if let Incoming::Text(text) = self.next().await? {
                return Ok(text);
            }
            smol::future::yield_now().await;
        }
    }

    /// Asks for an [`Incoming::Pong`]. Marks must not shrink, as a peer may answer only the last of several pings.
    async fn ping(&mut self, mark: u64) -> Result<(), Closed>;

    async fn send(&mut self, text: String) -> Result<(), Closed> {
        self.send_after(Bytes::new(), text).await
    }

    /// Sends `shared` and then `text` as one message. `shared` is UTF-8, and is copied only a piece at a time.
    async fn send_after(&mut self, shared: Bytes, text: String) -> Result<(), Closed>;

    /// Sends `last_words` and closes in good order, if the peer still listens.
    async fn close(self, last_words: impl IntoIterator<Item = String>, goodbye: Goodbye);
}
