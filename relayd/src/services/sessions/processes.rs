//! The process behind each session: a session ends with it, even by kill -9.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::time::{Duration, Instant};

use clv_core::relay::SessionId;
use smol::{Task, Timer};

use super::gate::Gate;
use crate::agents::Attendance;
use crate::host::own_terminal::OwnTerminal;
use crate::host::process;
use crate::host::terminal::Terminal;
use crate::services::context::{Context, keep};
use crate::services::dispatcher::{Change, Dispatcher};

/// How long a session whose process we cannot see may stay silent.
const LONGEST_SILENCE: Duration = Duration::from_secs(3600);

pub struct Processes {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    gate: &'static Gate,
    watched: RefCell<HashMap<SessionId, Watched>>,
}

struct Watched {
    pid: Option<u32>,
    attendance: Attendance,
    /// For a session that a device has started. While nobody is attached, its input is only tmux's answers.
    own_terminal: Option<OwnTerminal>,
    terminal: OnceCell<Option<Terminal>>,
    _task: Task<()>,
}

impl Watched {
    fn terminal(&self) -> Option<Terminal> {
        self.terminal.get_or_init(|| Terminal::of(self.pid?)).clone()
    }
}

impl Processes {
    pub fn new(context: &'static Context, dispatcher: &'static Dispatcher, gate: &'static Gate) -> &'static Self {
        keep(Self { context, dispatcher, gate, watched: RefCell::default() })
    }

    /// Without a `pid`, this only makes sure that the session is watched.
    pub fn watch(&'static self, session: &SessionId, pid: Option<u32>, attendance: Attendance) {
        let mut watched = self.watched.borrow_mut();
        match watched.get_mut(session) {
            Some(_) if pid.is_none() => {}
            Some(known) if known.pid == pid => known.attendance = attendance,
            _ => {
                let _task = self.context.executor.spawn(self.await_end(session.clone(), pid));
                watched.insert(
                    session.clone(),
                    Watched { pid, attendance, own_terminal: None, terminal: OnceCell::new(), _task },
                );
            }
        }
    }

    pub fn note_own_terminal(&self, session: &SessionId, terminal: OwnTerminal) {
        if let Some(watched) = self.watched.borrow_mut().get_mut(session) {
            watched.own_terminal = Some(terminal);
        }
    }

    pub fn forget(&self, session: &SessionId) {
        self.watched.borrow_mut().remove(session);
    }

    pub fn terminal(&self, session: &SessionId) -> Option<Terminal> {
        self.watched.borrow().get(session)?.terminal()
    }

    /// For each session, the input that `last_input` finds at its terminal, if that can be the user's.
    pub fn inputs(&self, last_input: impl Fn(&Terminal) -> Option<Instant>) -> Vec<(SessionId, Instant)> {
        let mut inputs = Vec::new();
        for (id, watched) in self.watched.borrow().iter() {
            if watched.attendance != Attendance::Never
                && watched.own_terminal.as_ref().is_none_or(OwnTerminal::is_attached)
                && let Some(at) = watched.terminal().and_then(|terminal| last_input(&terminal))
                && watched.attendance.covers(at)
            {
                inputs.push((id.clone(), at));
            }
        }
        inputs
    }

    async fn await_end(&self, session: SessionId, pid: Option<u32>) {
        let exit = pid.and_then(|pid| process::exit_of(pid).ok());
        let has_exited = exit.is_some();
        if let Some(exit) = exit {
            exit.await;
        } else {
            while let Some(limit) = self.silence_limit(&session).filter(|&limit| limit > Instant::now()) {
                Timer::at(limit).await;
            }
        }
        self.dispatcher.announce(Change::Lost { session, has_exited });
    }

    fn silence_limit(&self, session: &SessionId) -> Option<Instant> {
        let is_asking = self.dispatcher.relay().prompts().any(|(prompt, _)| prompt.session == *session);
        Some(if is_asking { Instant::now() } else { self.gate.last_heard(session)? } + LONGEST_SILENCE)
    }
}
