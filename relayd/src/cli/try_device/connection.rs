//! A guest's WebSocket to the daemon, whatever the protocol on it.

use std::time::Instant;

use anyhow::{Context, Result, bail};
use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use async_tungstenite::{WebSocketStream, client_async_with_config};
use serde::Serialize;
use serde::de::DeserializeOwned;
use smol::net::TcpStream;
use smol::stream::StreamExt;
use smol::{Timer, future};

use crate::control::{Client, Guest, Request};
use crate::store::Folders;
use crate::store::devices::App;

const GONE: &str = "the daemon has closed the connection; `clv status` says whether it runs";

pub struct Connection {
    socket: WebSocketStream<TcpStream>,
    /// The token works only while this is open, so not even `kill -9` leaves a device behind.
    _admission: Client,
}

impl Connection {
    /// Also gives the token, for `hello`.
    pub async fn open(app: App, folders: &Folders) -> Result<(Self, String)> {
        let mut admission = Client::connect_to_running(folders)?;
        let Guest { token, port } = admission.ask(&Request::Guest { app })?;
        let stream = TcpStream::connect(("127.0.0.1", port)).await.context(GONE)?;
        stream.set_nodelay(true)?;
        // A prompt comes whole, and holds its input more than once.
        let unlimited = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
        let path = if app == App::Hermes { format!("voice?token={token}") } else { "ws".into() };
        let url = format!("ws://127.0.0.1:{port}/{path}");
        let (socket, _) = client_async_with_config(url, stream, Some(unlimited)).await.context(GONE)?;
        Ok((Self { socket, _admission: admission }, token))
    }

    pub async fn send_all(&mut self, messages: impl IntoIterator<Item = impl Serialize>) -> Result<()> {
        for message in messages {
            self.socket.send(Message::text(serde_json::to_string(&message)?)).await.context(GONE)?;
        }
        Ok(())
    }

    /// `None` once the deadline has come.
    pub async fn receive_before<T: DeserializeOwned>(&mut self, deadline: Option<Instant>) -> Result<Option<T>> {
        let expired = async {
            deadline.map_or_else(Timer::never, Timer::at).await;
            Ok(None)
        };
        future::or(expired, async { self.receive().await.map(Some) }).await
    }

    /// Loses nothing if it is dropped while waiting.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        while let Some(Ok(frame)) = self.socket.next().await {
            if let Message::Text(text) = frame {
                return serde_json::from_str(&text).context("the daemon is another version of clv; restart it");
            }
        }
        bail!(GONE)
    }
}
