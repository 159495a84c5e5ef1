//! A hook socket for each other machine, and how much of the daemon that machine may use.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use smol::lock::Semaphore;
use smol::{Async, LocalExecutor, Task, Timer};

use super::Daemon;
use crate::agents::claude::Machine;
use crate::control::RemoteStatus;
use crate::net::listener::{Shortage, next_connection};
use crate::store::remotes::{Remote, Remotes};
use crate::store::{Document, Folders};

/// Further connections wait in the socket's backlog, and their hooks pass.
const MOST_CONNECTIONS: usize = 32;
/// How long a connection keeps its place once it has ended, which bounds the events per second.
const REST: Duration = Duration::from_millis(100);
pub const LARGEST_EVENT: usize = 2 << 20;
/// Lower, as a prompt is kept.
pub const LARGEST_PROMPT: usize = 256 << 10;

pub type Listening = BTreeMap<Rc<str>, Listener>;

/// Dropping it closes the socket and every connection to it.
pub struct Listener {
    pub path: PathBuf,
    last_heard: Rc<Cell<Option<Instant>>>,
    _task: Task<()>,
}

impl Daemon {
    /// A remote that cannot be served is logged, and keeps neither the others nor the daemon from working.
    pub(super) fn reload_remotes(&'static self) -> Result<()> {
        // An unreadable list serves nobody, or `clv remote remove` could not shut a machine out.
        let loaded = Remotes::load(&self.folders);
        let remotes = loaded.as_ref().map(|stored| &stored.remotes[..]).unwrap_or_default();
        let mut before = self.remotes.take();
        for remote in remotes {
            let name: Rc<str> = remote.name().into();
            let is_in_place = remote.socket(&self.folders).symlink_metadata().is_ok();
            let listener = before.remove(&name).filter(|_| is_in_place).map_or_else(|| self.listen_for(remote), Ok);
            match listener {
                Ok(listener) => drop(self.remotes.borrow_mut().insert(name, listener)),
                Err(error) => log::warn!("cannot listen for the remote {name}: {error:#}"),
            }
        }
        self.wake_sockets.send();
        for name in before.into_keys() {
            self.with_claude(|claude| claude.forget_host(&Machine::Remote(name)));
        }
        loaded.map(drop)
    }

    pub(super) fn remote_statuses(&self) -> Vec<RemoteStatus> {
        let status = |(name, listener): (&Rc<str>, &Listener)| RemoteStatus {
            name: name.to_string(),
            silent_seconds: listener.last_heard.get().map(|at| at.elapsed().as_secs()),
        };
        self.remotes.borrow().iter().map(status).collect()
    }

    fn listen_for(&'static self, remote: &Remote) -> Result<Listener> {
        let (socket, last_heard) = (bind(remote, &self.folders)?, Rc::default());
        let accepting = self.accept_remote(socket, Machine::Remote(remote.name().into()), Rc::clone(&last_heard));
        Ok(Listener { path: remote.socket(&self.folders), last_heard, _task: self.executor.spawn(accepting) })
    }

    /// Serves any user: whoever can reach the socket was given it.
    async fn accept_remote(
        &'static self,
        socket: Async<UnixListener>,
        origin: Machine,
        heard: Rc<Cell<Option<Instant>>>,
    ) {
        let (places, origin) = (Semaphore::new(MOST_CONNECTIONS), &origin);
        // Their own executor, so that the connections end with this task.
        let connections = LocalExecutor::new();
        let accept = async {
            loop {
                let place = places.acquire().await;
                let (stream, _) = next_connection(&socket, UnixListener::accept, Shortage::Close).await;
                let Ok(stream) = Async::new(stream) else { continue };
                heard.set(Some(Instant::now()));
                let serve = async move {
                    let _ = self.serve_hook(stream, origin).await;
                    Timer::after(REST).await;
                    drop(place);
                };
                connections.spawn(serve).detach();
            }
        };
        connections.run(accept).await
    }
}

/// The socket is made next door and moved in, as a container may have left anything in the folder, such as a link.
fn bind(remote: &Remote, folders: &Folders) -> Result<Async<UnixListener>> {
    remote.make_folder(folders)?;
    let (draft, path) = (folders.remotes().join(".new"), remote.socket(folders));
    let _ = fs::remove_file(&draft);
    let listener = Async::<UnixListener>::bind(&draft)?;
    fs::set_permissions(&draft, Permissions::from_mode(0o666))?;
    fs::rename(&draft, &path).with_context(|| format!("cannot replace {}; delete it", path.display()))?;
    Ok(listener)
}
