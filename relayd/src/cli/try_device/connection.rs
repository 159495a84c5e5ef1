//! A guest's WebSocket to the daemon, whatever the protocol on it.

use anyhow::{Context, Result, bail};
use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use async_tungstenite::{WebSocketStream, client_async_with_config};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use smol::net::TcpStream;
use smol::stream::StreamExt;

use super::App;
use crate::control::{Client, Guest, Request};
use crate::store::Folders;
use crate::store::devices;

const GONE: &str = "the daemon has closed the connection; `clv status` says whether it runs";

pub struct Connection {
    socket: WebSocketStream<TcpStream>,
    /// The token works only while this is open, so not even `kill -9` leaves a device behind.
    _admission: Client,
}

impl Connection {
    pub(super) async fn open(app: App, mut hello: Value, folders: &Folders) -> Result<Self> {
        let app = match app {
            App::Rokid => devices::App::Rokid,
            App::Client => devices::App::Client,
            App::Hermes => devices::App::Hermes,
        };
        let mut admission = Client::connect_to_running(folders)?;
        let Guest { token, port } = admission.ask(&Request::Guest { app })?;
        let stream = TcpStream::connect(("127.0.0.1", port)).await.context(GONE)?;
        stream.set_nodelay(true)?;
        // A prompt comes whole, and holds its input more than once.
        let unlimited = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
        let path = if app == devices::App::Hermes { format!("voice?token={token}") } else { "ws".into() };
        let url = format!("ws://127.0.0.1:{port}/{path}");
        let (socket, _) = client_async_with_config(url, stream, Some(unlimited)).await.context(GONE)?;
        let mut connection = Self { socket, _admission: admission };
        hello["token"] = token.into();
        connection.send(&hello).await?;
        Ok(connection)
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
