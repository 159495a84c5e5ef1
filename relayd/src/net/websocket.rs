//! A WebSocket with small buffers and bounded messages.

use std::rc::Rc;
use std::time::Duration;

use async_tungstenite::WebSocketStream;
use async_tungstenite::tungstenite::protocol::frame::Frame;
use async_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use async_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use async_tungstenite::tungstenite::{Bytes, Message};
use smol::stream::StreamExt;

use super::framewise::Framewise;
use super::{
    Caller, Closed, Goodbye, Incoming, LARGEST_PIECE, MessageSocket, Stream, TIME_TO_CLOSE, TIME_TO_HANG_UP, pieces,
};
use crate::host::clock::within;
use crate::host::memory;

const READ_BUFFER: usize = 2 << 10;
/// A device that takes longer has stopped reading.
const TIME_TO_SEND: Duration = Duration::from_secs(20);

pub const NORMAL: Goodbye = (1000, "");
pub const GOING_AWAY: Goodbye = (1001, "");
pub const POLICY_VIOLATION: Goodbye = (1008, "");
pub const TRY_AGAIN_LATER: Goodbye = (1013, "");
pub const LOCKED_OUT: Goodbye = (TRY_AGAIN_LATER.0, "locked out");
pub const REPLACED: Goodbye = (4000, "replaced");
/// The one code that stops a client from retrying.
pub const UNAUTHORIZED: Goodbye = (4401, "unauthorized");

pub struct WebSocket {
    inner: WebSocketStream<Framewise>,
    /// Its read buffer has grown for a large message, and would never shrink.
    is_swollen: bool,
    /// Of the last ping.
    last_mark: u64,
    caller: Rc<Caller>,
}

impl WebSocket {
    pub(super) async fn over(
        stream: Box<dyn Stream>,
        unread: Vec<u8>,
        largest_message: usize,
        caller: Rc<Caller>,
    ) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER)
            .write_buffer_size(0)
            // Pongs pile up here if a peer pings and never reads.
            .max_write_buffer_size(4 * LARGEST_PIECE)
            .max_message_size(Some(largest_message))
            .max_frame_size(Some(largest_message));
        let inner = WebSocketStream::from_raw_socket(Framewise::new(stream, unread), Role::Server, Some(config)).await;
        Self { inner, is_swollen: false, last_mark: 0, caller }
    }

    /// Starts over with new buffers. Only the flush can wait, so it may be cancelled.
    async fn shrink(&mut self) -> Result<(), Closed> {
        futures_util::SinkExt::flush(&mut self.inner).await.map_err(|_| Closed)?;
        let nothing = Framewise::new(Box::new(smol::io::Cursor::new(Vec::new())), Vec::new());
        let (config, stream) = (*self.inner.get_config(), std::mem::replace(self.inner.get_mut(), nothing));
        self.inner = WebSocketStream::from_raw_socket(stream, Role::Server, Some(config)).await;
        self.is_swollen = false;
        memory::return_the_rest();
        Ok(())
    }

    pub async fn send_json(&mut self, frame: &serde_json::Value) -> Result<(), Closed> {
        within(TIME_TO_SEND, self.send(frame.to_string())).await.ok_or(Closed)?
    }

    pub async fn send_binary(&mut self, bytes: Vec<u8>) -> Result<(), Closed> {
        self.send_small(Message::Binary(bytes.into())).await
    }

    pub async fn keep_alive(&mut self) -> Result<(), Closed> {
        self.ping(self.last_mark).await
    }

    pub async fn part(self, goodbye: Goodbye) {
        self.close(None, goodbye).await;
    }

    /// Says whether the peer answered the close, and so has read all that came before it.
    pub async fn part_and_confirm(mut self, goodbye: Goodbye) -> bool {
        matches!(within(TIME_TO_HANG_UP, self.exchange_closes(goodbye)).await, Some(Ok(true)))
    }

    /// Says whether the peer sent its own.
    async fn exchange_closes(&mut self, (code, reason): Goodbye) -> Result<bool, Closed> {
        self.inner.close(Some(CloseFrame { code: code.into(), reason: reason.into() })).await.map_err(|_| Closed)?;
        let mut is_answered = false;
        // Closing with input unread would reset the connection, and lose what we just sent.
        while let Some(Ok(message)) = self.inner.next().await {
            if message.is_close() {
                self.caller.confirmed_close.set(Some(code));
                is_answered = true;
            }
            smol::future::yield_now().await;
        }
        Ok(is_answered)
    }

    async fn send_small(&mut self, message: Message) -> Result<(), Closed> {
        within(TIME_TO_SEND, self.inner.send(message)).await.ok_or(Closed)?.map_err(|_| Closed)
    }
}

impl MessageSocket for WebSocket {
    /// Pings are answered on the way.
    async fn next(&mut self) -> Result<Incoming, Closed> {
        loop {
            if self.is_swollen {
                self.shrink().await?;
            }
            let message = self.inner.next().await.ok_or(Closed)?.map_err(|_| Closed)?;
            self.is_swollen = message.len() > LARGEST_PIECE;
            match message {
                Message::Text(text) => return Ok(Incoming::Text(text)),
                Message::Binary(bytes) => return Ok(Incoming::Binary(bytes)),
                Message::Pong(payload) => match payload[..].try_into().map(u64::from_be_bytes) {
                    // A peer may also send pongs unasked, with any payload.
                    Ok(mark) if mark <= self.last_mark => return Ok(Incoming::Pong(mark)),
                    _ => smol::future::yield_now().await,
                },
                // A peer that never pauses must not keep the thread.
                _ => smol::future::yield_now().await,
            }
        }
    }

    async fn ping(&mut self, mark: u64) -> Result<(), Closed> {
        self.last_mark = mark;
        self.send_small(Message::Ping(mark.to_be_bytes().to_vec().into())).await
    }

    async fn send_after(&mut self, shared: Bytes, text: String) -> Result<(), Closed> {
        let (mut fragments, mut kind) = (pieces(shared).chain(pieces(text.into())).peekable(), Data::Text);
        loop {
            let fragment = fragments.next().unwrap_or_default();
            let is_last = fragments.peek().is_none();
            let frame = Frame::message(fragment, OpCode::Data(kind), is_last);
            self.inner.send(Message::Frame(frame)).await.map_err(|_| Closed)?;
            if is_last {
                return Ok(());
            }
            kind = Data::Continue;
            // A peer that reads fast must not keep the thread for a whole long message.
            smol::future::yield_now().await;
        }
    }

    async fn close(mut self, last_words: impl IntoIterator<Item = String>, goodbye: Goodbye) {
        let closing = async {
            for text in last_words {
                self.send(text).await?;
            }
            self.exchange_closes(goodbye).await
        };
        within(TIME_TO_CLOSE, closing).await;
    }
}
