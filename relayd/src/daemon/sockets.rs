//! The daemon's two local sockets, and the lock that makes it the only daemon.

use std::fs::{self, File, Permissions, TryLockError};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clv_hook::place;
use interprocess::local_socket::traits::StreamCommon;
use interprocess::os::unix::uds_local_socket::Stream;
use smol::{Async, Timer};

use super::Daemon;
use crate::net::listener::ACCEPT_PAUSE;
use crate::store::Folders;

type Listener = Async<UnixListener>;

/// Removes the sockets when dropped.
pub struct Sockets {
    paths: [PathBuf; 2],
    _lock: File,
}

impl Sockets {
    /// Also gives the listeners for hooks and for commands.
    pub fn claim(folders: &Folders) -> Result<(Self, Listener, Listener)> {
        Folders::make_private(&folders.sockets)?;
        let lock = File::open(&folders.sockets)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("a daemon is already running; `clv status` shows it"),
            locked => locked.with_context(|| format!("cannot lock {}", folders.sockets.display()))?,
        }
        let paths = [place::hook_socket().context("cannot find your home folder; set HOME")?, folders.control_socket()];
        let (hooks, commands) = (listen(&paths[0])?, listen(&paths[1])?);
        Ok((Self { paths, _lock: lock }, hooks, commands))
    }
}

impl Drop for Sockets {
    fn drop(&mut self) {
        self.paths.iter().for_each(|path| drop(fs::remove_file(path)));
    }
}

fn listen(path: &Path) -> Result<Listener> {
    let (name, variable) = (path.display(), place::OVERRIDE_VARIABLE);
    if let Ok(found) = fs::symlink_metadata(path) {
        ensure!(
            found.file_type().is_socket(),
            "{name} is not a socket; move it away, or set {variable} to another path"
        );
        // The lock does not cover a socket that was named by the variable.
        ensure!(UnixStream::connect(path).is_err(), "another daemon listens on {name}; stop it, or change {variable}");
        fs::remove_file(path).with_context(|| format!("cannot remove the stale socket {name}"))?;
    }
    let listener = UnixListener::bind(path).with_context(|| format!("cannot listen on {name}"))?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(Async::new(listener)?)
}

impl Daemon {
    /// Serves the user's own connections, and drops anyone else's.
    pub(super) async fn accept_local<Task: Future<Output = std::io::Result<()>> + 'static>(
        &'static self,
        listener: Listener,
        serve: fn(&'static Self, Async<UnixStream>) -> Task,
    ) {
        loop {
            match listener.read_with(UnixListener::accept).await.and_then(|(stream, _)| own(stream)) {
                // A hook or a command that goes away mid-way is nothing to report.
                Ok(stream) => self.spawn(async move { drop(serve(self, stream).await) }),
                Err(error) => {
                    log::warn!("cannot accept a local connection: {error}");
                    Timer::after(ACCEPT_PAUSE).await;
                }
            }
        }
    }
}

pub(super) fn own(stream: UnixStream) -> std::io::Result<Async<UnixStream>> {
    let stream = Stream::from(stream);
    if stream.peer_creds()?.euid() != Some(place::own_uid()) {
        return Err(std::io::Error::other("it is another user's"));
    }
    Async::new(std::os::fd::OwnedFd::from(stream).into())
}
