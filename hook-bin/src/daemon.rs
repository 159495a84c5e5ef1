//! The connection to the daemon, with a limit on how long it may keep us.

use std::env;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use clv_hook::place;
use clv_hook::wire::{self, Signal};
use interprocess::ConnectWaitMode;
use interprocess::local_socket::traits::StreamCommon;
use interprocess::local_socket::{ConnectOptions, GenericFilePath, ToFsName};
use interprocess::os::unix::uds_local_socket::Stream;

pub struct Daemon {
    stream: Stream,
    /// What is left of the time that the daemon may cost. Waiting for stdin does not count.
    patience: Duration,
    blocking: bool,
}

impl Daemon {
    /// A daemon that the user has forwarded here comes before this machine's own.
    pub fn connect(patience: Duration) -> io::Result<Self> {
        let is_named = env::var_os(place::OVERRIDE_VARIABLE).is_some_and(|path| !path.is_empty());
        let forwards = env::home_dir().filter(|_| !is_named).map(|home| place::forwards(&home)).unwrap_or_default();
        let mut open = forwards.into_iter().chain(place::hook_socket()).filter_map(|path| dial(&path).ok());
        // A socket that the user named may be mounted from a host where their uid is another.
        let is_ours = |stream: &Stream| stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(place::own_uid()));
        let stream = open.find(|stream| is_named || is_ours(stream)).ok_or(ErrorKind::NotFound)?;
        Ok(Self { stream, patience, blocking: false })
    }

    pub fn send(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let started = Instant::now();
            if self.blocking {
                // A time-out holds for one call only. Zero is an error, which ends the hook.
                self.stream.inner().set_write_timeout(Some(self.patience))?;
            }
            match self.stream.write(bytes) {
                Ok(written) => bytes = &bytes[written..],
                Err(error) if error.kind() == ErrorKind::WouldBlock && !self.blocking => {
                    self.stream.inner().set_nonblocking(false)?;
                    self.blocking = true;
                }
                Err(error) => return Err(error),
            }
            self.patience = self.patience.saturating_sub(started.elapsed());
        }
        Ok(())
    }

    /// The daemon's reply, only if it arrived whole.
    pub fn await_reply(self) -> io::Result<Vec<u8>> {
        let mut socket: &UnixStream = self.stream.inner();
        socket.set_nonblocking(false)?;
        let mut limit = Some(self.patience);
        loop {
            // macOS refuses this once the daemon has closed, and then no read can block.
            if socket.set_read_timeout(limit).is_err() && self.patience.is_zero() {
                return Err(ErrorKind::TimedOut.into());
            }
            let [byte] = read_array(socket)?;
            match Signal::from_byte(byte).ok_or(ErrorKind::InvalidData)? {
                Signal::Held => limit = None,
                Signal::Leased => limit = Some(wire::LEASE),
                Signal::Reply => break,
            }
        }
        let mut reply = vec![0; wire::chunk_length(read_array(socket)?).ok_or(ErrorKind::InvalidData)?];
        socket.read_exact(&mut reply)?;
        Ok(reply)
    }
}

/// Fails at once on a frozen daemon's full backlog, where a plain `connect` would block.
fn dial(path: &Path) -> io::Result<Stream> {
    ConnectOptions::new()
        .name(path.to_fs_name::<GenericFilePath>()?)
        .wait_mode(ConnectWaitMode::Deferred)
        .nonblocking_stream(true)
        .connect_sync_as()
}

fn read_array<const N: usize>(mut socket: &UnixStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    socket.read_exact(&mut bytes)?;
    Ok(bytes)
}
