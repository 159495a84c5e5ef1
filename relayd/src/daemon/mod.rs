//! Wires the other modules together, on one thread.
//!
//! Each task below waits for one kind of thing, turns it into events, and gives them to
//! [`Daemon::feed`]. Nothing is borrowed across an `await`.

mod access;
mod awake;
mod commands;
mod desk;
mod dispatch;
pub mod embedded;
mod files;
mod follow_ups;
mod gate;
mod history;
mod hooks;
mod identities;
mod links;
mod pause;
mod photos;
mod port;
pub mod probe;
mod problems;
mod processes;
mod push;
mod registration;
mod remotes;
mod ringing;
mod sockets;
mod stored;
mod subscriptions;
mod talk;
mod test_card;
pub mod upkeep;
pub mod ways;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Instant;

use anyhow::Result;
use async_signal::{Signal, Signals};
use jiff::Timestamp;
use smol::channel::{self, Receiver, Sender};
use smol::stream::StreamExt;
use smol::{LocalExecutor, future};

use crate::agents::claude;
use crate::config::Config;
use crate::control;
use crate::host::executable::Stamp;
use crate::host::random::random_token;
use crate::host::{clock, descriptors, memory, recovery};
use crate::net::listener::Shortage;
use crate::net::throttle::Throttle;
use crate::net::tls::Tls;
use crate::privacy::Privacy;
use crate::store::{Folders, lock};
use crate::voice::Voice;
use clv_core::relay::{PromptId, Relay, SessionId};
use sockets::Sockets;
use upkeep::{Next, Upkeep};

/// It lives as long as the process, so tasks share it as `&'static Daemon`.
struct Daemon {
    folders: Folders,
    /// With flags and variables applied.
    config: Config,
    tls: Tls,
    voice: Voice,
    run_id: String,
    executor: LocalExecutor<'static>,
    relay: RefCell<Relay>,
    claude: RefCell<claude::Sessions>,
    gate: RefCell<gate::Gate>,
    hooks: RefCell<HashMap<PromptId, Sender<hooks::Order>>>,
    processes: RefCell<HashMap<SessionId, processes::Process>>,
    identities: RefCell<identities::Keeping>,
    links: RefCell<links::Links>,
    port: RefCell<port::Port>,
    awake: RefCell<awake::Awake>,
    throttle: RefCell<Throttle>,
    ways: RefCell<ways::Finding>,
    remotes: RefCell<remotes::Listening>,
    pausing: RefCell<pause::Pausing>,
    pushes: RefCell<push::Pushes>,
    push_requests: subscriptions::Requests,
    /// When the clock's task will wake.
    alarm: Cell<Option<Instant>>,
    wake_clock: Nudge,
    wake_files: Nudge,
    wake_desk: Nudge,
    wake_ways: Nudge,
    wake_vigil: Nudge,
    wake_talk: Nudge,
    wake_ringer: Nudge,
    wake_sweeper: Nudge,
    talk: RefCell<talk::Talk>,
    test_cards: RefCell<test_card::Answers>,
    wake_upkeep: Nudge,
    wake_saver: Nudge,
    wake_device_saver: Nudge,
    wake_sockets: Nudge,
    wake_problems: Nudge,
    wake_identities: Nudge,
    is_reading_idle_time: Cell<bool>,
    /// The files as they were when last put in force.
    access_read: Cell<stored::AccessStamps>,
    outbox_read: Cell<Option<Stamp>>,
    boot_time: Cell<Timestamp>,
}

pub fn stop_signals() -> Result<Signals> {
    Ok(Signals::new([Signal::Int, Signal::Term, Signal::Hup])?)
}

/// Runs until told to stop, or until a service's `upkeep` finds it out of date. Held hooks then lose their socket, and so pass.
pub fn run(
    folders: Folders,
    config: Config,
    upkeep: Option<&Upkeep>,
    on_ready: impl FnOnce(&control::Status),
) -> Result<Next> {
    memory::return_large_blocks();
    let mut stop = stop_signals()?;
    descriptors::make_room();
    lock::wait_at_most(stored::TIME_TO_LOCK);
    let tls = Tls::new(folders.clone(), config.tls.clone());
    tls.check()?;
    let (sockets, hook_listener, control_listener) = Sockets::claim(&folders)?;
    let daemon = Daemon::new(folders, config, tls);
    daemon.access_read.set(daemon.access_stamps());
    daemon.reload_devices()?;
    daemon.reload_pause()?;
    daemon.reload_outbox().unwrap_or_else(|error| log::warn!("{error:#}"));
    daemon.reload_remotes().unwrap_or_else(|error| log::warn!("{error:#}"));
    if let Some(damage) = daemon.gate.borrow().privacy.damage() {
        log::warn!("only new conversations reach your devices: {damage}");
    }
    daemon.discover_sessions();
    daemon.spawn(
        daemon.accept_local(hook_listener, Shortage::Close, |daemon, hook| {
            daemon.serve_hook(hook, &claude::Machine::Local)
        }),
    );
    daemon.spawn(daemon.accept_local(control_listener, Shortage::DrawOnReserve, Daemon::serve_commands));
    daemon.spawn(daemon.keep_time());
    daemon.spawn(daemon.keep_vigil());
    daemon.spawn(daemon.follow_network());
    daemon.spawn(daemon.follow_files());
    daemon.spawn(daemon.watch_for_problems());
    daemon.spawn(daemon.keep_identities_saved());
    daemon.spawn(daemon.watch_desk());
    daemon.spawn(daemon.keep_talk_time());
    daemon.spawn(daemon.sweep_photos());
    daemon.spawn(daemon.keep_ringing());
    daemon.spawn(daemon.serve_push_requests());
    daemon.spawn(daemon.keep_saving());
    daemon.spawn(daemon.keep_devices_saved());
    on_ready(&daemon.status());

    let stopped = async {
        stop.next().await;
        Some(Next::Exit)
    };
    let outdated = async {
        let Some(upkeep) = upkeep else { return future::pending().await };
        for agent in &crate::agents::ALL {
            daemon.spawn(registration::keep_registered(agent.installer, daemon.folders.clone()));
        }
        Some(upkeep.watch(async || daemon.lull().await).await)
    };
    let cut_off = async {
        daemon.loss_of(&sockets).await;
        // A fresh start would make the home folder anew.
        (!daemon.folders.home.exists()).then_some(Next::Exit)
    };
    // `smol::block_on` would take turns with the reactor's thread, at more context switches.
    let next = future::block_on(daemon.executor.run(future::or(stopped, future::or(outdated, cut_off))));
    daemon.end_test_sessions();
    future::block_on(daemon.hang_up());
    future::block_on(daemon.close_port());
    daemon.record_held_prompts();
    daemon.let_hooks_go();
    lock::wait_at_most(stored::TIME_TO_LOCK_AT_THE_END);
    daemon.save_identities();
    daemon.save_last_seen();
    if !daemon.save_the_rest() {
        log::warn!("what could not be written is now lost");
    }
    if matches!(next, Some(Next::Exit)) {
        future::block_on(daemon.close_ways());
    }
    drop(sockets);
    Ok(next.unwrap_or_else(|| recovery::start_afresh("a socket of the daemon was deleted")))
}

impl Daemon {
    fn new(folders: Folders, config: Config, tls: Tls) -> &'static Self {
        Box::leak(Box::new(Self {
            executor: LocalExecutor::new(),
            relay: RefCell::default(),
            claude: RefCell::new(claude::Sessions::new(&folders)),
            gate: RefCell::new(gate::Gate::new(Privacy::new(&folders, config.private_folders.clone()))),
            hooks: RefCell::default(),
            processes: RefCell::default(),
            identities: RefCell::new(identities::Keeping::load(&folders)),
            links: RefCell::default(),
            port: RefCell::default(),
            awake: RefCell::default(),
            throttle: RefCell::default(),
            ways: RefCell::default(),
            remotes: RefCell::default(),
            pausing: RefCell::default(),
            pushes: RefCell::default(),
            push_requests: subscriptions::Requests::default(),
            alarm: Cell::default(),
            wake_clock: Nudge::default(),
            wake_files: Nudge::default(),
            wake_desk: Nudge::default(),
            wake_ways: Nudge::default(),
            wake_vigil: Nudge::default(),
            wake_talk: Nudge::default(),
            wake_ringer: Nudge::default(),
            wake_sweeper: Nudge::default(),
            talk: RefCell::new(talk::Talk::new()),
            test_cards: RefCell::default(),
            wake_upkeep: Nudge::default(),
            wake_saver: Nudge::default(),
            wake_device_saver: Nudge::default(),
            wake_sockets: Nudge::default(),
            wake_problems: Nudge::default(),
            wake_identities: Nudge::default(),
            is_reading_idle_time: Cell::default(),
            access_read: Cell::default(),
            outbox_read: Cell::default(),
            boot_time: clock::boot_time().into(),
            run_id: random_token(),
            voice: Voice::new(config.voice.clone()),
            folders,
            config,
            tls,
        }))
    }

    fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.executor.spawn(task).detach();
    }
}

/// Wakes a task. Several nudges before it runs are one.
struct Nudge(Sender<()>, Receiver<()>);

impl Default for Nudge {
    fn default() -> Self {
        let (sender, receiver) = channel::bounded(1);
        Self(sender, receiver)
    }
}

impl Nudge {
    fn send(&self) {
        let _ = self.0.try_send(());
    }

    fn clear(&self) {
        let _ = self.1.try_recv();
    }

    async fn wait(&self) {
        let _ = self.1.recv().await;
    }
}
