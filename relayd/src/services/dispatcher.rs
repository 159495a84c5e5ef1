//! Holds the relay, and queues what follows from each event for the one dispatch loop.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Instant;

use clv_core::relay::{Effect, Event, Relay, SessionEvent, SessionId};
use smol::future;

use super::context::{Wakeup, sleep_until};
use crate::host::recovery;

/// What one part of the daemon has to tell others. `daemon/dispatch.rs` says who hears of each.
pub enum Change {
    Effect(Effect),
    /// Who may connect.
    Access,
    /// A device has connected or left. `wants_all`: it asks for all that it missed.
    Connections {
        wants_all: bool,
    },
    /// Which of the outbox's items may leave the machine.
    Outbox,
    Paused(bool),
    PrivacyRecordRepaired,
    /// The calendar has jumped.
    Clock,
    /// The session's words may leave the machine no more. `was_listed`: devices may hold some.
    Withheld {
        session: SessionId,
        was_listed: bool,
    },
    /// The session has gone without a word. `has_exited`: we saw its process end.
    Lost {
        session: SessionId,
        has_exited: bool,
    },
    /// The folder that the session now works in.
    Moved(SessionId, PathBuf),
    Turn(SessionId, TurnStep),
    /// A prompt whose dialog is hidden is about to reach the relay.
    HiddenDialog,
    /// Nothing else is queued.
    Settled,
}

pub enum TurnStep {
    Began,
    /// The session is idle, which may be known before its turn's end is, or instead.
    Rested,
    /// At the time that its `LastTurn` has.
    Ended {
        at: i64,
    },
    /// The session has ended, or is withheld.
    Gone,
}

impl TurnStep {
    pub fn of(event: &SessionEvent) -> Option<Self> {
        match event {
            SessionEvent::TurnBegan => Some(Self::Began),
            SessionEvent::Working(false) => Some(Self::Rested),
            SessionEvent::TurnEnded(turn) => Some(Self::Ended { at: turn.ended_at }),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Dispatcher {
    relay: RefCell<Relay>,
    queue: RefCell<VecDeque<Change>>,
    handler: OnceCell<Box<dyn Fn(Change)>>,
    is_running: Cell<bool>,
    /// When [`Self::keep_time`] will wake.
    alarm: Cell<Option<Instant>>,
    alarm_moved: Wakeup,
}

impl Dispatcher {
    pub fn set_handler(&self, handler: impl Fn(Change) + 'static) {
        self.handler.get_or_init(|| Box::new(handler));
    }

    pub fn relay(&self) -> Ref<'_, Relay> {
        self.relay.borrow()
    }

    pub fn feed(&self, event: Event) {
        self.change_relay(|relay| relay.handle(event, Instant::now()));
    }

    /// Devices get the list of sessions once, however many of these change it.
    pub fn feed_all(&self, events: Vec<Event>) {
        self.change_relay(|relay| relay.handle_all(events, Instant::now()));
    }

    pub fn change_relay(&self, change: impl FnOnce(&mut Relay) -> Vec<Effect>) {
        recovery::shared(|| {
            let effects = change(&mut self.relay.borrow_mut());
            #[cfg(debug_assertions)]
            recovery::panic_on_request("relay");
            self.queue.borrow_mut().extend(effects.into_iter().map(Change::Effect));
            self.run();
        });
    }

    pub fn announce(&self, change: Change) {
        self.queue.borrow_mut().push_back(change);
        recovery::shared(|| self.run());
    }

    /// The dispatch loop. A call from inside it only adds to the queue, so changes are handled one at a time, in order.
    fn run(&self) {
        let Some(handler) = self.handler.get().filter(|_| !self.is_running.replace(true)) else { return };
        loop {
            let next = self.queue.borrow_mut().pop_front();
            let is_settled = next.is_none();
            handler(next.unwrap_or(Change::Settled));
            if is_settled && self.queue.borrow().is_empty() {
                break;
            }
        }
        self.is_running.set(false);
        let deadline = self.relay().next_deadline(Instant::now());
        if deadline.is_some_and(|deadline| self.alarm.get().is_none_or(|alarm| deadline < alarm)) {
            self.alarm_moved.send();
        }
    }

    pub async fn keep_time(&self) {
        loop {
            self.alarm.set(self.relay().next_deadline(Instant::now()));
            let tick = async {
                sleep_until(self.alarm.get()).await;
                self.feed(Event::Tick);
            };
            future::or(tick, self.alarm_moved.wait()).await;
        }
    }
}
