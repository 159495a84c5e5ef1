//! A WebSocket with small buffers and bounded messages.

use async_tungstenite::WebSocketStream;
use async_tungstenite::tungstenite::protocol::frame::Frame;
use async_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use async_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use async_tungstenite::tungstenite::{Bytes, Message};
use smol::stream::StreamExt;

use super::http::Stream;
use super::{Channel, Closed, TIME_TO_CLOSE, Text, within};

const READ_BUFFER: usize = 2 << 10;
/// The write buffer never shrinks, so long messages go in pieces.
const LARGEST_FRAGMENT: usize = 32 << 10;

pub struct WebSocket(WebSocketStream<Box<dyn Stream>>);

impl WebSocket {
    pub(super) async fn over(stream: Box<dyn Stream>, unread: Vec<u8>, largest_message: usize) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER)
            .write_buffer_size(0)
            // Pongs pile up here if a peer pings and never reads.
            .max_write_buffer_size(4 * LARGEST_FRAGMENT)
            .max_message_size(Some(largest_message))
            .max_frame_size(Some(largest_message));
        Self(WebSocketStream::from_partially_read(stream, unread, Role::Server, Some(config)).await)
    }

    pub async fn ping(&mut self) -> Result<(), Closed> {
        self.0.send(Message::Ping(Bytes::new())).await.map_err(|_| Closed)
    }
}

impl Channel for WebSocket {
    /// Pings are answered on the way.
    async fn text(&mut self) -> Result<Text, Closed> {
        loop {
            if let Message::Text(text) = self.0.next().await.ok_or(Closed)?.map_err(|_| Closed)? {
                return Ok(text);
            }
            // A peer that never pauses must not keep the thread.
            smol::future::yield_now().await;
        }
    }

    async fn send(&mut self, text: String) -> Result<(), Closed> {
        let (mut rest, mut kind) = (Bytes::from(text), Data::Text);
        loop {
            let fragment = rest.split_to(rest.len().min(LARGEST_FRAGMENT));
            let frame = Frame::message(fragment, OpCode::Data(kind), rest.is_empty());
            self.0.send(Message::Frame(frame)).await.map_err(|_| Closed)?;
            if rest.is_empty() {
                return Ok(());
            }
            kind = Data::Continue;
        }
    }

    async fn close(mut self, last_words: Option<String>, code: u16, reason: &'static str) {
        let goodbye = async {
            if let Some(text) = last_words {
                self.send(text).await?;
            }
            self.0.close(Some(CloseFrame { code: code.into(), reason: reason.into() })).await.map_err(|_| Closed)?;
            // Closing with input unread would reset the connection, and lose what we just sent.
            while self.text().await.is_ok() {
                smol::future::yield_now().await;
            }
            Ok::<_, Closed>(())
        };
        within(TIME_TO_CLOSE, goodbye).await;
    }
}
