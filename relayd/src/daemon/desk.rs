//! Watches for the user at the desk, but only while we hide a dialog from them. An alert takes one look.

use std::time::{Duration, Instant};

use smol::{Timer, future};

use super::Daemon;
use crate::host::terminal::{Keys, Terminal};
use crate::host::{idle, thread};
use clv_core::relay::{Dialog, Event, SessionEvent, SessionId};

/// How often to look at the other sessions' terminals meanwhile.
const SAMPLING: Duration = Duration::from_secs(2);

impl Daemon {
    pub(super) fn announce_hidden_dialog(&self, session: &SessionId) {
        if let Some(Err(error)) = self.terminal(session).map(|terminal| terminal.ring()) {
            log::warn!("cannot ring a terminal's bell: {error}");
        }
        self.wake_desk.send();
    }

    pub(super) async fn watch_desk(&'static self) {
        let mut keys = Keys::default();
        loop {
            let hiding = self.sessions_with_hidden_dialogs();
            let terminals: Vec<_> = hiding.iter().filter_map(|session| self.terminal(session)).collect();
            if let Err(error) = keys.watch_only(&terminals) {
                log::warn!("cannot watch a terminal, so a key there may take 10 s to count: {error}");
            }
            let typing = async {
                let typed_in = keys.pressed().await;
                self.report_input(|terminal| typed_in.contains(terminal).then(Instant::now));
            };
            let sampling = async {
                if hiding.is_empty() { Timer::never() } else { Timer::after(SAMPLING) }.await;
                self.sample_input();
            };
            future::or(future::or(typing, sampling), self.wake_desk.wait()).await;
        }
    }

    pub(super) fn sample_input(&'static self) {
        self.report_input(Terminal::last_input);
        if idle::IS_READABLE && !self.is_reading_idle_time.replace(true) {
            self.spawn(async {
                self.report_machine_input().await;
                self.is_reading_idle_time.set(false);
            });
        }
    }

    pub(super) async fn sample_for_alert(&'static self) {
        self.report_input(Terminal::last_input);
        if idle::IS_READABLE {
            self.report_machine_input().await;
        }
        self.feed(Event::PresenceSampled);
    }

    async fn report_machine_input(&'static self) {
        if let Some(at) = thread::run(idle::last_input).await {
            self.feed(Event::MachineInput(at));
        }
    }

    fn report_input(&'static self, last_input: impl Fn(&Terminal) -> Option<Instant>) {
        let sessions: Vec<_> = self.processes.borrow().keys().cloned().collect();
        for session in sessions {
            if let Some(at) = self.terminal(&session).as_ref().and_then(&last_input) {
                self.feed(Event::Session(session, SessionEvent::Input(at)));
            }
        }
    }

    fn sessions_with_hidden_dialogs(&self) -> Vec<SessionId> {
        let relay = self.relay.borrow();
        let hidden = relay.prompts().filter(|(prompt, _)| matches!(prompt.dialog, Dialog::Hidden { .. }));
        hidden.map(|(prompt, _)| prompt.session.clone()).collect()
    }
}
