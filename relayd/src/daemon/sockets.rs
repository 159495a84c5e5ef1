//! The daemon's two local sockets, and the lock that makes it the only daemon.

use std::fs::{self, File, Permissions, TryLockError};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clv_hook::place;
use interprocess::local_socket::traits::StreamCommon;
use interprocess::os::unix::uds_local_socket::Stream;
use smol::{Async, Timer, future};

use super::Daemon;
use super::upkeep::SETTLING;
use crate::host::executable::Stamp;
use crate::host::watcher::Watcher;
use crate::net::listener::{Shortage, next_connection};
use crate::store::Folders;

type Listener = Async<UnixListener>;

/// Removes the sockets when dropped.
pub struct Sockets {
    bound: [(PathBuf, Option<Stamp>); 2],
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
        let bound = paths.map(|path| (path.clone(), Stamp::of(&path)));
        Ok((Self { bound, _lock: lock }, hooks, commands))
    }

    /// Those that are still ours. Another daemon may have taken the place of a deleted one.
    fn in_place(&self) -> impl Iterator<Item = &PathBuf> {
        self.bound.iter().filter(|(path, stamp)| Stamp::of(path) == *stamp).map(|(path, _)| path)
    }
}

impl Drop for Sockets {
    fn drop(&mut self) {
        self.in_place().for_each(|path| drop(fs::remove_file(path)));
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
    /// Ends when the hook's or the control socket is gone. A remote's is made anew.
    pub(super) async fn loss_of(&'static self, sockets: &Sockets) {
        let mut watcher = Watcher::of_names();
        loop {
            let remotes: Vec<_> = self.remotes.borrow().values().map(|remote| remote.path.clone()).collect();
            let own = sockets.bound.iter().filter_map(|(path, _)| std::path::absolute(path).ok());
            watcher.watch_only(own.chain(remotes.clone()).collect());
            let is_own_lost = || sockets.in_place().count() < sockets.bound.len();
            if is_own_lost() || remotes.iter().any(|path| path.symlink_metadata().is_err()) {
                // Whoever deletes them may not have finished.
                Timer::after(SETTLING).await;
                if is_own_lost() {
                    return;
                }
                let is_served = |path: &PathBuf| self.remotes.borrow().values().any(|remote| remote.path == *path);
                if remotes.iter().any(|path| is_served(path) && path.symlink_metadata().is_err()) {
                    log::warn!("the socket of a remote was deleted; making a new one");
                    self.reload_remotes().unwrap_or_else(|error| log::warn!("{error:#}"));
                }
            }
            future::or(watcher.next_change(), self.wake_sockets.wait()).await;
        }
    }

    /// Serves the user's own connections, and drops anyone else's.
    pub(super) async fn accept_local<Task: Future<Output = std::io::Result<()>> + 'static>(
        &'static self,
        listener: Listener,
        shortage: Shortage,
        serve: fn(&'static Self, Async<UnixStream>) -> Task,
    ) {
        loop {
            match own(next_connection(&listener, UnixListener::accept, shortage).await.0) {
                // A hook or a command that goes away mid-way is nothing to report.
                Ok(stream) => self.spawn(async move { drop(serve(self, stream).await) }),
                Err(error) => log::warn!("cannot accept a local connection: {error}"),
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
