//! Watches for the user at the desk, but only while we hide a dialog from them. An alert takes one look.

use std::cell::Cell;
use std::time::{Duration, Instant};

use clv_core::relay::{Dialog, Event, SessionEvent, SessionId};
use smol::future;

use super::context::{Context, Wakeup, keep, sleep_until};
use super::dispatcher::Dispatcher;
use super::sessions::processes::Processes;
use crate::host::terminal::{Keys, Terminal};
use crate::host::{idle, thread};

/// How often to look at the other sessions' terminals meanwhile.
const SAMPLING: Duration = Duration::from_secs(2);

pub struct PresenceWatch {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    processes: &'static Processes,
    is_reading_idle_time: Cell<bool>,
    new_dialog: Wakeup,
}

impl PresenceWatch {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        processes: &'static Processes,
    ) -> &'static Self {
        keep(Self {
            context,
            dispatcher,
            processes,
            is_reading_idle_time: Cell::default(),
            new_dialog: Wakeup::default(),
        })
    }

    pub fn note_hidden_dialog(&self, session: &SessionId) {
        if let Some(Err(error)) = self.processes.terminal(session).map(|terminal| terminal.ring()) {
            log::warn!("cannot ring a terminal's bell: {error}");
        }
        self.new_dialog.send();
    }

    pub async fn run(&'static self) {
        let mut keys = Keys::default();
        loop {
            let hiding = self.sessions_with_hidden_dialogs();
            let terminals: Vec<_> = hiding.iter().filter_map(|session| self.processes.terminal(session)).collect();
            if let Err(error) = keys.watch_only(&terminals) {
                log::warn!("cannot watch a terminal, so a key there may take 10 s to count: {error}");
            }
            let typing = async {
                let mut typed_in = keys.pressed().await;
                typed_in.retain(|terminal| !terminal.is_reading_own_keys());
                self.report_input(|terminal| typed_in.contains(terminal).then(Instant::now));
            };
            let sampling = async {
                sleep_until((!hiding.is_empty()).then(|| Instant::now() + SAMPLING)).await;
                self.sample();
            };
            future::or(future::or(typing, sampling), self.new_dialog.wait()).await;
        }
    }

    pub fn sample(&'static self) {
        self.report_input(Terminal::last_input);
        if idle::IS_READABLE && !self.is_reading_idle_time.replace(true) {
            self.context.spawn(async {
                self.report_machine_input().await;
                self.is_reading_idle_time.set(false);
            });
        }
    }

    pub async fn sample_for_alert(&self) {
        self.report_input(Terminal::last_input);
        if idle::IS_READABLE {
            self.report_machine_input().await;
        }
        self.dispatcher.feed(Event::PresenceSampled);
    }

    async fn report_machine_input(&self) {
        if let Some(at) = thread::run(idle::last_input).await {
            self.dispatcher.feed(Event::MachineInput(at));
        }
    }

    fn report_input(&self, last_input: impl Fn(&Terminal) -> Option<Instant>) {
        let inputs = self.processes.inputs(last_input).into_iter();
        self.dispatcher
            .feed_all(inputs.map(|(session, at)| Event::Session(session, SessionEvent::Input(at))).collect());
    }

    fn sessions_with_hidden_dialogs(&self) -> Vec<SessionId> {
        let relay = self.dispatcher.relay();
        let hidden = relay.prompts().filter(|(prompt, _)| matches!(prompt.dialog, Dialog::Hidden { .. }));
        hidden.map(|(prompt, _)| prompt.session.clone()).collect()
    }
}
