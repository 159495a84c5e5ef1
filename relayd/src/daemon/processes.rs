//! The process behind each session: a session ends with it, even by kill -9.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use smol::{Task, Timer};

use super::Daemon;
use crate::agents::claude::settings;
use crate::host::process;
use crate::host::terminal::Terminal;
use clv_core::relay::SessionId;

/// How long a session whose process we cannot see may stay silent.
const LONGEST_SILENCE: Duration = Duration::from_secs(3600);

pub struct Process {
    pid: Option<u32>,
    terminal: OnceCell<Option<Terminal>>,
    _watch: Task<()>,
}

impl Daemon {
    pub(super) fn discover_sessions(&'static self) {
        self.restore_identities();
        let mut files = settings::registered_files(&self.folders).unwrap_or_default();
        files.extend([settings::default_path(&self.folders), self.folders.home.join(".claude/settings.json")]);
        for config in files.iter().filter_map(|file| file.parent()) {
            self.with_claude(|claude| claude.discover(config));
        }
    }

    pub(super) fn watch_process(&'static self, session: &SessionId) {
        self.processes.borrow_mut().entry(session.clone()).or_insert_with(|| {
            self.wake_files.send();
            let pid = self.claude.borrow().pid(session);
            Process { pid, terminal: OnceCell::new(), _watch: self.executor.spawn(self.await_end(session.clone())) }
        });
    }

    /// For a session that may have moved to the background.
    pub(super) fn follow_moved_process(&'static self, session: &SessionId) {
        let pid = self.claude.borrow().pid(session);
        if self.processes.borrow().get(session).is_some_and(|process| process.pid != pid) {
            self.forget_process(session);
            self.watch_process(session);
        }
    }

    pub(super) fn forget_process(&self, session: &SessionId) {
        self.processes.borrow_mut().remove(session);
        self.wake_files.send();
    }

    pub(super) fn terminal(&self, session: &SessionId) -> Option<Terminal> {
        let find = || Terminal::of(self.claude.borrow().pid(session)?);
        self.processes.borrow().get(session)?.terminal.get_or_init(find).clone()
    }

    async fn await_end(&'static self, session: SessionId) {
        let pid = self.claude.borrow().pid(&session);
        match pid.map(process::exit_of) {
            Some(Ok(exit)) => {
                exit.await;
                self.with_claude(|claude| claude.note_exit(&session));
            }
            _ => {
                while let Some(limit) = self.silence_limit(&session).filter(|&limit| limit > Instant::now()) {
                    Timer::at(limit).await;
                }
                self.with_claude(|claude| claude.end(&session));
            }
        }
    }

    fn silence_limit(&self, session: &SessionId) -> Option<Instant> {
        let is_asking = self.relay.borrow().prompts().any(|(prompt, _)| prompt.session == *session);
        Some(if is_asking { Instant::now() } else { self.claude.borrow().last_heard(session)? } + LONGEST_SILENCE)
    }
}
