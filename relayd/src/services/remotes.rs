//! A hook socket for each other machine, and how much of the daemon that machine may use.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use smol::lock::Semaphore;
use smol::{Async, LocalExecutor, Task, Timer};

use super::context::{Context, Wakeup, keep};
use super::sessions::Sessions;
use crate::agents::Machine;
use crate::net::listener::{Shortage, next_connection};
use crate::store::remotes::{Remote, Remotes};
use crate::store::{Document, Folders};

/// Further connections wait in the socket's backlog, and their hooks pass.
const MOST_CONNECTIONS: usize = 32;
/// How long a connection keeps its place once it has ended, which bounds the events per second.
const REST: Duration = Duration::from_millis(100);

pub struct RemoteSockets {
    context: &'static Context,
    sessions: &'static Sessions,
    sockets: RefCell<BTreeMap<Rc<str>, RemoteSocket>>,
    pub changed: Wakeup,
}

/// Dropping it closes the socket and every connection to it.
struct RemoteSocket {
    path: PathBuf,
    last_heard: Rc<Cell<Option<Instant>>>,
    _task: Task<()>,
}

impl RemoteSockets {
    pub fn new(context: &'static Context, sessions: &'static Sessions) -> &'static Self {
        keep(Self { context, sessions, sockets: RefCell::default(), changed: Wakeup::default() })
    }

    /// A remote that cannot be served is logged, and keeps neither the others nor the daemon from working.
    pub fn reload(&'static self) -> Result<()> {
        // An unreadable list serves nobody, or `clv remote remove` could not shut a machine out.
        let loaded = Remotes::load(&self.context.folders);
        let remotes = loaded.as_ref().map(|stored| &stored.remotes[..]).unwrap_or_default();
        let mut before = self.sockets.take();
        for remote in remotes {
            let name: Rc<str> = remote.name().into();
            let is_in_place = remote.socket(&self.context.folders).symlink_metadata().is_ok();
            if !is_in_place && before.contains_key(&name) {
                log::warn!("the socket of a remote was deleted; making a new one");
            }
            match before.remove(&name).filter(|_| is_in_place).map_or_else(|| self.listen_for(remote), Ok) {
                Ok(socket) => drop(self.sockets.borrow_mut().insert(name, socket)),
                Err(error) => log::warn!("cannot listen for the remote {name}: {error:#}"),
            }
        }
        self.changed.send();
        for name in before.into_keys() {
            self.sessions.gate.withhold_where(|source| source.host.as_deref() == Some(&name));
        }
        loaded.map(drop)
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.sockets.borrow().values().map(|socket| socket.path.clone()).collect()
    }

    /// Each name, and when that machine last connected.
    pub fn last_heard(&self) -> Vec<(String, Option<Instant>)> {
        self.sockets.borrow().iter().map(|(name, socket)| (name.to_string(), socket.last_heard.get())).collect()
    }

    fn listen_for(&'static self, remote: &Remote) -> Result<RemoteSocket> {
        let Context { folders, executor, .. } = self.context;
        let (socket, last_heard) = (bind(remote, folders)?, Rc::default());
        let accepting = self.accept_remote(socket, Machine::Remote(remote.name().into()), Rc::clone(&last_heard));
        Ok(RemoteSocket { path: remote.socket(folders), last_heard, _task: executor.spawn(accepting) })
    }

    /// Serves any user: whoever can reach the socket was given it.
    async fn accept_remote(
        &'static self,
        socket: Async<UnixListener>,
        machine: Machine,
        heard: Rc<Cell<Option<Instant>>>,
    ) {
        let (places, machine) = (Semaphore::new(MOST_CONNECTIONS), &machine);
        // Their own executor, so that the connections end with this task.
        let connections = LocalExecutor::new();
        let accept = async {
            loop {
                let place = places.acquire().await;
                let (stream, _) = next_connection(&socket, UnixListener::accept, Shortage::Close).await;
                let Ok(stream) = Async::new(stream) else { continue };
                heard.set(Some(Instant::now()));
                let serve = async move {
                    let _ = self.sessions.serve_hook(stream, machine).await;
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
