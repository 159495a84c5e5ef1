//! The daemon without its listeners, driven a step at a time on the caller's thread. The fuzz targets run it so.

use std::net::IpAddr;
use std::os::unix::net::UnixStream;

use clv_core::conversation::DeviceAction;
use smol::{Async, Task};

use crate::agents::Machine;
use crate::config::Config;
use crate::devices::Router;
use crate::net::Stream;
use crate::net::listener;
use crate::services::Services;
use crate::store::Folders;
use crate::store::devices::App;

const MOST_TURNS: usize = 100_000;

pub struct Embedded {
    services: &'static Services,
    router: Router,
    tokens: Vec<String>,
    callers: Vec<Task<()>>,
}

impl Embedded {
    pub fn new(folders: Folders, config: Config) -> Self {
        let services = super::connect_services(folders, config);
        Self { services, router: Router::new(services), tokens: Vec::new(), callers: Vec::new() }
    }

    pub fn pair(&mut self, token: &str, app: App) {
        self.tokens.push(token.to_owned());
        self.services.access.set_guest(token, Some(app));
    }

    pub fn serve_hook(&mut self, socket: Async<UnixStream>, machine: Machine) {
        let sessions = self.services.sessions;
        self.spawn(async move { drop(sessions.serve_hook(socket, &machine).await) });
    }

    pub fn serve_device(&mut self, stream: Box<dyn Stream>, from: IpAddr) {
        self.spawn(listener::serve_stream(stream, from, self.router.clone()));
    }

    pub fn run_action(&mut self, action: DeviceAction) {
        let conversation = self.services.conversation;
        self.spawn(async move { drop(conversation.run_action(action).await) });
    }

    /// Does all that can be done without waiting for time to pass. Files are read as if each had changed.
    pub fn settle(&self) {
        let sessions = self.services.sessions;
        self.run_tasks();
        for path in sessions.choose_files().0 {
            exhaust(|| sessions.read(&path));
        }
        self.run_tasks();
    }

    /// Drops every caller, and forgets all. A new daemon would do as well, but is never freed.
    pub fn reset(&mut self) {
        let Services { access, conversation, dispatcher, history, outbox, sessions, .. } = self.services;
        self.callers.clear();
        self.run_tasks();
        for token in self.tokens.drain(..) {
            access.set_guest(&token, None);
        }
        sessions.reset();
        self.run_tasks();
        conversation.reset();
        outbox.reset();
        history.reset();
        dispatcher.change_relay(|relay| {
            *relay = Default::default();
            Vec::new()
        });
    }

    fn spawn(&mut self, caller: impl Future<Output = ()> + 'static) {
        self.callers.push(self.services.context.executor.spawn(caller));
    }

    fn run_tasks(&self) {
        let executor = &self.services.context.executor;
        exhaust(|| executor.try_tick());
        smol::future::block_on(executor.run(self.services.sessions.gate.until_idle()));
        exhaust(|| executor.try_tick());
    }
}

fn exhaust(mut has_more: impl FnMut() -> bool) {
    assert!((0..MOST_TURNS).any(|_| !has_more()), "the daemon never comes to rest");
}
