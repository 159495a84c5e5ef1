//! The daemon's two local sockets, and the lock that makes it the only daemon.

use std::fs::{self, File, Permissions, TryLockError};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clv_hook::place;
use smol::{Async, Timer, future};

use crate::agents::hook_flag::HookFlag;
use crate::host::executable::Stamp;
use crate::host::local_socket;
use crate::host::watcher::Watcher;
use crate::net::listener::{Shortage, next_connection};
use crate::services::context;
use crate::services::remotes::RemoteSockets;
use crate::store::Folders;

const TIME_TO_EXECUTE: Duration = Duration::from_secs(1);
const BETWEEN_TRIES: Duration = Duration::from_millis(20);

/// Removes the sockets when dropped.
pub struct Sockets {
    bound: [(PathBuf, Option<Stamp>); 2],
    _lock: File,
}

impl Sockets {
    /// Also gives the listeners for hooks and for commands.
    pub fn claim(folders: &Folders) -> Result<(Self, Async<UnixListener>, Async<UnixListener>)> {
        Folders::make_private(&folders.sockets)?;
        let lock = lock(&folders.sockets)?;
        let paths = [place::hook_socket().context("cannot find your home folder; set HOME")?, folders.control_socket()];
        let (hooks, commands) = (listen(&paths[0])?, listen(&paths[1])?);
        HookFlag::lower_all(&paths[0]);
        let bound = paths.map(|path| (path.clone(), Stamp::of(&path)));
        Ok((Self { bound, _lock: lock }, hooks, commands))
    }

    /// Ends when the hook's or the control socket is gone. A remote's is made anew.
    pub async fn wait_for_loss(&self, remotes: &'static RemoteSockets) {
        let is_own_lost = || self.in_place().count() < self.bound.len();
        let is_remote_lost = || remotes.paths().iter().any(|path| path.symlink_metadata().is_err());
        let mut watcher = Watcher::of_names();
        loop {
            let own = self.bound.iter().filter_map(|(path, _)| std::path::absolute(path).ok());
            watcher.watch_only(own.chain(remotes.paths()).collect());
            if is_own_lost() || is_remote_lost() {
                // Whoever deletes them may not have finished.
                Timer::after(context::SETTLING).await;
                if is_own_lost() {
                    return;
                }
                if is_remote_lost() {
                    remotes.reload().unwrap_or_else(|error| log::warn!("{error:#}"));
                }
            }
            future::or(watcher.next_change(), remotes.changed.wait()).await;
        }
    }

    /// Those that are still ours. Another daemon may have taken the place of a deleted one.
    fn in_place(&self) -> impl Iterator<Item = &PathBuf> {
        self.bound.iter().filter(|(path, stamp)| Stamp::of(path) == *stamp).map(|(path, _)| path)
    }
}

impl Drop for Sockets {
    fn drop(&mut self) {
        for path in self.in_place() {
            HookFlag::lower_all(path);
            let _ = fs::remove_file(path);
        }
    }
}

/// A child that a killed daemon had just forked shares its lock until it executes its program, so this waits a little.
fn lock(folder: &Path) -> Result<File> {
    let (lock, deadline) = (File::open(folder)?, Instant::now() + TIME_TO_EXECUTE);
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(BETWEEN_TRIES),
            Err(TryLockError::WouldBlock) => bail!("a daemon is already running; `clv status` shows it"),
            Err(error) => return Err(error).with_context(|| format!("cannot lock {}", folder.display())),
        }
    }
}

fn listen(path: &Path) -> Result<Async<UnixListener>> {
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

/// Serves the user's own connections, and drops anyone else's.
pub async fn accept<Served: Future<Output = std::io::Result<()>> + 'static>(
    context: &context::Context,
    listener: Async<UnixListener>,
    shortage: Shortage,
    serve: impl Fn(Async<UnixStream>) -> Served,
) {
    loop {
        match local_socket::if_own(next_connection(&listener, UnixListener::accept, shortage).await.0) {
            Ok(stream) => {
                let served = serve(stream);
                // A hook or a command that goes away mid-way is nothing to report.
                context.spawn(async { drop(served.await) });
            }
            Err(error) => log::warn!("cannot accept a local connection: {error}"),
        }
    }
}
