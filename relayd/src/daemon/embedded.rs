//! The daemon without its listeners, driven a step at a time on the caller's thread. The fuzz targets run it so.

use std::net::IpAddr;
use std::os::unix::net::UnixStream;
use std::path::Path;

use smol::{Async, Task};

use super::Daemon;
use super::gate::Gate;
use crate::agents::claude::{Machine, Sessions};
use crate::config::Config;
use crate::devices::Router;
use crate::net::Stream;
use crate::net::listener;
use crate::net::tls::Tls;
use crate::privacy::Privacy;
use crate::store::Folders;
use crate::store::devices::App;
use clv_core::conversation::DeviceAction;

const MOST_TURNS: usize = 100_000;

pub struct Embedded {
    daemon: &'static Daemon,
    router: Router<&'static Daemon>,
    callers: Vec<Task<()>>,
}

impl Embedded {
    pub fn new(folders: Folders, config: Config) -> Self {
        let daemon = Daemon::new(folders.clone(), config, Tls::new(folders, None));
        daemon.spawn(daemon.keep_time());
        daemon.spawn(daemon.keep_talk_time());
        Self { daemon, router: Router::new(daemon), callers: Vec::new() }
    }

    pub fn pair(&self, token: &str, app: App) {
        self.daemon.set_guest(token, Some(app));
    }

    pub fn serve_hook(&mut self, socket: Async<UnixStream>, origin: Machine) {
        let daemon = self.daemon;
        self.callers.push(daemon.executor.spawn(async move { drop(daemon.serve_hook(socket, &origin).await) }));
    }

    pub fn serve_device(&mut self, stream: Box<dyn Stream>, from: IpAddr) {
        self.callers.push(self.daemon.executor.spawn(listener::serve_stream(stream, from, self.router.clone())));
    }

    pub fn run_action(&mut self, action: DeviceAction) {
        let daemon = self.daemon;
        self.callers.push(daemon.executor.spawn(async move { drop(daemon.run_action(action).await) }));
    }

    /// Does all that can be done without waiting. Files are read as if each had changed.
    pub fn settle(&self) {
        let daemon = self.daemon;
        self.run_tasks();
        let is_followed = daemon.links.borrow().any_connected();
        let is_resumed = daemon.links.borrow_mut().take_resumption();
        daemon.with_claude(|claude| claude.set_followed(is_followed, is_resumed));
        let files: Vec<_> = daemon.claude.borrow().files().into_iter().map(Path::to_owned).collect();
        for path in files {
            exhaust(|| daemon.with_claude(|claude| claude.read(&path)));
        }
        self.run_tasks();
    }

    /// Drops every caller, and forgets all. A new daemon would do as well, but is never freed.
    pub fn reset(&mut self) {
        let daemon = self.daemon;
        self.callers.clear();
        self.run_tasks();
        daemon.end_talk_except(&[]);
        daemon.processes.take();
        daemon.claude.replace(Sessions::new(&daemon.folders));
        daemon.gate.replace(Gate::new(Privacy::new(&daemon.folders, Vec::new())));
        self.run_tasks();
        daemon.identities.take();
        daemon.talk.take();
        daemon.links.take();
        daemon.relay.take();
        daemon.throttle.take();
        daemon.wake_clock.send();
    }

    fn run_tasks(&self) {
        exhaust(|| self.daemon.executor.try_tick());
    }
}

fn exhaust(mut has_more: impl FnMut() -> bool) {
    assert!((0..MOST_TURNS).any(|_| !has_more()), "the daemon never comes to rest");
}
