//! Gives events to the relay and carries out its effects.

use std::time::Instant;

use smol::{Timer, future};

use super::Daemon;
use super::hooks::Order;
use crate::claude;
use crate::relay::{Decision, Dialog, Effect, Event, PromptId, SessionEvent};

impl Daemon {
    pub(super) fn feed(&'static self, mut event: Event) {
        match &mut event {
            Event::Session(session, SessionEvent::Titled(_)) => self.watch_process(session),
            Event::Session(session, SessionEvent::Ended) => self.forget_process(session),
            Event::Asked(prompt) => {
                if let Dialog::Hidden { watched } = &mut prompt.dialog {
                    *watched = self.terminal(&prompt.session).is_some();
                    self.sample_input();
                }
            }
            _ => {}
        }
        let now = Instant::now();
        let effects = self.relay.borrow_mut().handle(event, now);
        effects.into_iter().for_each(|effect| self.carry_out(effect));

        let deadline = self.relay.borrow().next_deadline(now);
        if deadline.is_some_and(|deadline| self.alarm.get().is_none_or(|alarm| deadline < alarm)) {
            self.wake_clock.send();
        }
    }

    /// Changes what we know of Claude Code's sessions, and feeds the relay what follows from it.
    pub(super) fn with_claude<T>(&'static self, change: impl FnOnce(&mut claude::Sessions) -> T) -> T {
        let result = change(&mut self.claude.borrow_mut());
        let events = self.claude.borrow_mut().take_events();
        events.into_iter().for_each(|event| self.feed(event));
        result
    }

    fn carry_out(&self, effect: Effect) {
        match effect {
            Effect::Hold(prompt) => {
                self.order_hook(&prompt.id, Order::Hold { blocks_claude: prompt.dialog != Dialog::Shown });
                if matches!(prompt.dialog, Dialog::Hidden { .. }) {
                    self.announce_hidden_dialog(&prompt.session);
                }
                self.wake_files.send();
            }
            Effect::Decide { prompt, decision, .. } => self.close_prompt(&prompt.id, Some(&decision)),
            Effect::Pass(prompt) => self.close_prompt(&prompt, None),
            Effect::Send(link, update) => self.links.borrow().send(link, update),
        }
    }

    fn close_prompt(&self, prompt: &PromptId, decision: Option<&Decision>) {
        if let Some(reply) = self.claude.borrow_mut().close_prompt(prompt, decision) {
            self.order_hook(prompt, Order::Reply(reply));
        }
        self.hooks.borrow_mut().remove(prompt);
        self.wake_files.send();
    }

    pub(super) async fn keep_time(&'static self) {
        loop {
            let deadline = self.relay.borrow().next_deadline(Instant::now());
            self.alarm.set(deadline);
            let ring = async {
                deadline.map_or_else(Timer::never, Timer::at).await;
                self.feed(Event::Tick);
            };
            future::or(ring, self.wake_clock.wait()).await;
        }
    }
}
