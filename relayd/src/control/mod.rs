//! What commands ask of the running daemon: one line of JSON each way, on a socket of its own.

pub mod outbox;
pub mod server;

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::{IpAddr, SocketAddr};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clv_hook::place;
use interprocess::ConnectWaitMode;
use interprocess::local_socket::traits::StreamCommon;
use interprocess::local_socket::{ConnectOptions, GenericFilePath, ToFsName};
use interprocess::os::unix::uds_local_socket::Stream;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::host::warnings::Warning;
use crate::net::tls::TlsFiles;
use crate::services::public_address::PublicAddress;
pub use crate::services::test_card::TestAnswer;
use crate::store::Folders;
use crate::store::devices::{App, Awaited};
use crate::store::revocations::Revocations;
use clv_core::conversation::{DeviceAction, TIME_FOR_PHOTO_BY_HAND};
use clv_core::relay::keep_awake::Wakefulness;

const PATIENCE: Duration = Duration::from_secs(3);
/// The daemon itself waits for a follow-up's receipt.
const PATIENCE_TO_SEND: Duration = Duration::from_secs(10);
/// It waits for Tailscale, too.
const PATIENCE_FOR_ADDRESS: Duration = Duration::from_secs(40);
pub const NOT_RUNNING: &str = "the daemon is not running; run `clv service start`, or `clv setup` the first time";
pub const FROZEN: &str = "the daemon does not answer; run `clv service restart`";

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "snake_case")]
pub enum Request {
    /// Answered by a [`Status`].
    Status,
    /// What is stored in `data` has changed. Answered by a [`Status`] once that is in force.
    Reload { data: PathBuf },
    /// Puts these in force whether or not they are on the disk. Answered by a [`Status`], whatever else is wrong.
    Revoke { revocations: Revocations },
    /// Answered by [`PublicAddress`], once the daemon has looked for it anew.
    PublicAddress,
    /// `clv away` and `clv here`. Answered by a [`Status`].
    Presence { away: bool },
    /// Admits a [`Guest`] for as long as this connection stays open.
    Guest { app: App },
    /// The outbox on disk has changed. Answered by a [`Status`].
    ReloadOutbox,
    /// Answered by the names of the devices that did it, and the photo if it was for one.
    DeviceAction { action: DeviceAction },
    /// Shows a test card for as long as this connection stays open. Answered at once, by the [`TestAnswer`] so far.
    TestCard,
    /// A follow-up for the session with that id. Answered by a [`clv_core::relay::Receipt`].
    Send { session: String, text: String },
    /// Stops the turn of the session with that id. Answered by a [`Status`].
    Stop { session: String },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub version: String,
    pub pid: u32,
    /// The folder that the daemon reads its devices from.
    pub data: PathBuf,
    pub config_file: PathBuf,
    /// What a pairing link should name.
    pub host: String,
    /// Known once a device is paired or a port was asked for.
    pub port: Option<u16>,
    pub address: PublicAddress,
    /// Empty until a device is paired.
    pub listening: Vec<String>,
    /// `None` with the self-signed certificate.
    pub tls: Option<TlsFiles>,
    pub away: bool,
    /// `clv here` is in force, which silences alerts.
    pub stays_at_desk: bool,
    pub sleep: Wakefulness,
    /// Why the system last would not stay awake.
    pub awake_refusal: Option<String>,
    /// The names of the devices that are connected now.
    pub connected: Vec<String>,
    /// Why every paired device is refused.
    pub lock_out: Option<String>,
    /// A revoke is known only to this process, and would end with it.
    pub has_unrecorded_revoke: bool,
    /// The revoked devices that have yet to learn of it.
    pub awaited: Vec<Awaited>,
    pub sessions: Vec<SessionStatus>,
    pub prompts: Vec<PromptStatus>,
    /// Those whose socket is open.
    pub remotes: Vec<RemoteStatus>,
    /// What keeps prompts from reaching the user.
    pub problems: Vec<String>,
    /// Newest first.
    pub warnings: Vec<Warning>,
}

impl Status {
    /// Whether the daemon takes connections at one of these addresses of this machine.
    pub fn listens_at(&self, own: &[IpAddr]) -> bool {
        let mut listening = self.listening.iter().filter_map(|address| address.parse::<SocketAddr>().ok());
        listening.any(|address| address.ip().is_unspecified() || own.contains(&address.ip()))
    }
}

/// Text from a session has been made safe to print, here and in [`PromptStatus`].
#[derive(Debug, Serialize, Deserialize)]
pub struct SessionStatus {
    pub id: String,
    pub title: String,
    /// Only for a session on this machine.
    pub folder: Option<String>,
    /// Only for a session on another.
    pub host: Option<String>,
    /// `working`, `waiting`, `needs_terminal` or `idle`.
    pub state: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PromptStatus {
    pub id: String,
    pub session: String,
    pub tool: String,
    pub summary: String,
    pub waited_seconds: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RemoteStatus {
    pub name: String,
    /// `None` until it first connects.
    pub silent_seconds: Option<u64>,
}

/// A device that is never written to disk, and has a loopback port to itself.
#[derive(Debug, Serialize, Deserialize)]
pub struct Guest {
    pub token: String,
    pub port: u16,
}

pub struct Client(BufReader<UnixStream>);

impl Client {
    /// `None` when no daemon runs.
    pub fn connect(folders: &Folders) -> Result<Option<Self>> {
        let connected = ConnectOptions::new()
            .name(folders.control_socket().to_fs_name::<GenericFilePath>()?)
            .wait_mode(ConnectWaitMode::Timeout(PATIENCE))
            .connect_sync_as::<Stream>();
        let stream = match connected {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => {
                return Ok(None);
            }
            connected => connected.context(FROZEN)?,
        };
        ensure!(
            stream.peer_creds()?.euid() == Some(place::own_uid()),
            "another user listens on {}; run clv as that user",
            folders.control_socket().display()
        );
        let socket = stream.inner().try_clone()?;
        socket.set_write_timeout(Some(PATIENCE))?;
        Ok(Some(Self(BufReader::new(socket))))
    }

    /// Keep this while changing a stored file. The daemon looks when it closes, also if we are killed.
    pub fn reload_on_drop(folders: &Folders) -> Option<Self> {
        Self::connect(folders).ok().flatten()
    }

    /// For a request that a [`Status`] answers. `None` when no daemon runs.
    pub fn tell(folders: &Folders, request: &Request) -> Result<Option<Status>> {
        Self::connect(folders)?.map(|mut daemon| daemon.ask(request)).transpose()
    }

    pub fn connect_to_running(folders: &Folders) -> Result<Self> {
        Self::connect(folders)?.context(NOT_RUNNING)
    }

    pub fn ask<Reply: DeserializeOwned>(&mut self, request: &Request) -> Result<Reply> {
        let patience = match request {
            Request::DeviceAction { action: DeviceAction::Photo } => TIME_FOR_PHOTO_BY_HAND + PATIENCE,
            Request::Send { .. } => PATIENCE_TO_SEND,
            Request::PublicAddress => PATIENCE_FOR_ADDRESS,
            _ => PATIENCE,
        };
        self.0.get_ref().set_read_timeout(Some(patience))?;
        let mut line = serde_json::to_string(request)? + "\n";
        // Without its cause, as a broken pipe would pass for a closed stdout, which is no failure.
        self.0.get_mut().write_all(line.as_bytes()).map_err(|_| anyhow!(FROZEN))?;
        line.clear();
        self.0.read_line(&mut line).map_err(|_| anyhow!(FROZEN))?;
        let reply: Result<Reply, String> =
            serde_json::from_str(&line).context("the daemon is another version of clv; restart it")?;
        reply.map_err(|message| anyhow!(message))
    }
}
