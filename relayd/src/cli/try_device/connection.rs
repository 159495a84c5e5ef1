//! A guest's WebSocket to the daemon, whatever the protocol on it.

use anyhow::{Context, Result, bail};
use async_tungstenite::WebSocketStream;
use async_tungstenite::tungstenite::Message;
use serde::Serialize;
use serde::de::DeserializeOwned;
use smol::net::TcpStream;
use smol::stream::StreamExt;

use crate::daemon::control::{Client, Guest, Request};
use crate::store::Folders;
use crate::store::devices::App;

const GONE: &str = "the daemon has closed the connection; `clv status` says whether it runs";

pub struct Connection {
    pub token: String,
    socket: WebSocketStream<TcpStream>,
    /// The token works only while this is open, so not even `kill -9` leaves a device behind.
    _admission: Client,
}

impl Connection {
    pub async fn open(app: App, folders: &Folders) -> Result<Self> {
        let mut admission = Client::connect_to_running(folders)?;
        let Guest { token, port } = admission.ask(&Request::Guest { app })?;
        let stream = TcpStream::connect(("127.0.0.1", port)).await.context(GONE)?;
        stream.set_nodelay(true)?;
        let (socket, _) =
            async_tungstenite::client_async(format!("ws://127.0.0.1:{port}/ws"), stream).await.context(GONE)?;
        Ok(Self { token, socket, _admission: admission })
    }

    pub async fn send(&mut self, message: &impl Serialize) -> Result<()> {
        self.socket.send(Message::text(serde_json::to_string(message)?)).await.context(GONE)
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
