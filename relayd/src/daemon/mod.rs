//! The daemon's start and end. `services/` does the work, and `dispatch.rs` connects the services.

mod dispatch;
pub mod embedded;
mod sockets;

use std::time::{Duration, Instant};

use anyhow::Result;
use async_signal::{Signal, Signals};
use smol::future;
use smol::stream::StreamExt;
use sockets::Sockets;

use crate::agents::{self, Machine};
use crate::config::Config;
use crate::control::{self, server};
use crate::devices::Router;
use crate::host::clock::within;
use crate::host::{descriptors, memory, recovery, thread};
use crate::net::listener::{self, Shortage};
use crate::net::tls::Tls;
use crate::services::context::{Context, keep};
use crate::services::self_update::{Next, SelfUpdate};
use crate::services::{Services, registration};
use crate::store::{Folders, atomic, lock};

/// For the sessions and the host's addresses, so that a first device finds them. A hung mount or name server gets no more.
const TIME_TO_PREPARE: Duration = Duration::from_millis(250);
const TIME_TO_SAVE: Duration = Duration::from_secs(3);
/// On the executor's thread only a certificate's renewal and the daemon's end take the data folder's lock.
const TIME_TO_LOCK: Duration = Duration::from_millis(250);

pub fn stop_signals() -> Result<Signals> {
    Ok(Signals::new([Signal::Int, Signal::Term, Signal::Hup])?)
}

/// Runs until told to stop, or until `self_update` finds it out of date. Held hooks then lose their socket, and so pass.
pub fn run(
    folders: Folders,
    config: Config,
    self_update: Option<&SelfUpdate>,
    on_ready: impl FnOnce(&control::Status),
) -> Result<Next> {
    memory::keep_heap_small();
    let mut stop = stop_signals()?;
    descriptors::make_room();
    lock::wait_at_most(TIME_TO_LOCK);
    let tls = keep(Tls::new(folders.clone(), config.tls.clone()));
    tls.check()?;
    let (sockets, hook_listener, control_listener) = Sockets::claim(&folders)?;
    let services = connect_services(folders, config);
    let context = services.context;
    let executor = &context.executor;
    services
        .port
        .set_server(move |socket| executor.spawn(listener::accept(socket, tls, Router::new(services), executor)));

    // `smol::block_on` would take turns with the reactor's thread, at more context switches.
    future::block_on(executor.run(start(services)))?;
    context.spawn(sockets::accept(context, hook_listener, Shortage::Close, move |hook| {
        services.sessions.serve_hook(hook, &Machine::Local)
    }));
    context.spawn(sockets::accept(context, control_listener, Shortage::DrawOnReserve, move |command| {
        server::serve(services, command)
    }));
    on_ready(&server::status(services));

    let stopped = async {
        stop.next().await;
        Some(Next::Exit)
    };
    let outdated = async {
        let Some(self_update) = self_update else { return future::pending().await };
        for agent in &agents::ALL {
            context.spawn(registration::keep_registered(agent.installer, context.folders.clone()));
        }
        Some(self_update.watch(async || services.sessions.no_prompt_held().await).await)
    };
    let cut_off = async {
        sockets.wait_for_loss(services.remotes).await;
        // A fresh start would make the home folder anew.
        (!context.folders.home.exists()).then_some(Next::Exit)
    };
    let next = future::block_on(executor.run(future::or(stopped, future::or(outdated, cut_off))));
    future::block_on(executor.run(end(services, matches!(next, Some(Next::Exit)))));
    drop(sockets);
    Ok(next.unwrap_or_else(|| recovery::start_afresh("a socket of the daemon was deleted")))
}

fn connect_services(folders: Folders, config: Config) -> &'static Services {
    let services = Services::new(Context::new(folders, config));
    services.dispatcher.set_handler(move |change| dispatch::dispatch(services, change));
    services.context.spawn(services.dispatcher.keep_time());
    services.context.spawn(services.sessions.keep_time());
    services.context.spawn(services.conversation.keep_time());
    services
}

async fn start(services: &'static Services) -> Result<()> {
    let Services { context, outbox, sessions, .. } = services;
    services.pause.reload()?;
    if let Some(damage) = services.privacy.damage() {
        log::warn!("only new conversations reach your devices: {damage}");
    }
    sessions.discover();
    within(TIME_TO_PREPARE, future::zip(sessions.gate.until_idle(), services.port.follow_host())).await;
    services.access.reload()?;
    for reloaded in [outbox.reload(), services.remotes.reload()] {
        reloaded.unwrap_or_else(|error| log::warn!("{error:#}"));
    }
    context.spawn(services.access.keep_saved());
    context.spawn(services.address.follow_network());
    context.spawn(services.history.keep_saved());
    context.spawn(services.keep_awake.run());
    context.spawn(services.photos.delete_old_ones());
    context.spawn(services.presence.run());
    context.spawn(services.privacy.keep_saved());
    context.spawn(services.problems.run());
    context.spawn(services.recent.keep_saved());
    context.spawn(services.recent.run());
    context.spawn(services.starter.keep_saved());
    context.spawn(outbox.keep_saved());
    context.spawn(outbox.ring_for_untaken(services.connections, services.push));
    context.spawn(sessions.follow_files());
    context.spawn(sessions.identities.keep_saved());
    Ok(())
}

async fn end(services: &'static Services, is_for_good: bool) {
    services.conversation.hang_up().await;
    // A successor may start once we give our lock up, which is before this process has gone.
    services.port.close_where(|_| true).await;
    services.connections.note_visits();
    services.sessions.stop_holding();
    services.dispatcher.change_relay(|relay| relay.abandon_prompts(Instant::now()));

    let important = future::zip(services.outbox.flush(), services.privacy.flush());
    let others = future::zip(
        services.history.flush(),
        future::zip(services.sessions.identities.flush(), services.recent.flush()),
    );
    let saved = within(TIME_TO_SAVE, future::zip(important, others)).await;
    if !services.access.save_now() || saved.is_none_or(|(important, _)| important != (true, true)) {
        log::warn!("what could not be written is now lost");
    }
    if is_for_good {
        services.address.withdraw().await;
    }
    within(TIME_TO_SAVE, thread::run(atomic::stop_writing)).await;
}
