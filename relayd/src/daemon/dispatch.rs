//! Gives events to the relay and carries out its effects.

use std::time::Instant;

use smol::{Timer, future};

use super::Daemon;
use super::hooks::Order;
use crate::agents::claude;
use crate::push::Message;
use clv_core::relay::{Answer, DeviceEvent, Dialog, Effect, Event, PromptId, SessionEvent};

impl Daemon {
    pub(super) fn feed(&'static self, event: Event) {
        self.handle(event);
        self.check_alarm();
    }

    pub(super) fn handle(&'static self, mut event: Event) {
        match &mut event {
            Event::Session(session, SessionEvent::Described(_)) => self.watch_process(session),
            Event::Session(session, SessionEvent::Hidden) => self.forget_process(session),
            Event::Session(session, SessionEvent::Ended) => {
                self.forget_process(session);
                self.forget_identity(session);
            }
            Event::Asked(prompt) => {
                if let Dialog::Hidden { watched } = &mut prompt.dialog {
                    *watched = self.terminal(&prompt.session).is_some();
                    self.sample_input();
                }
            }
            // After a yes at the desk, a deny that stops the turn would kill the running tool.
            Event::Device(_, DeviceEvent::Answered { prompt, answer: Answer::Deny { stop: true, .. }, .. }) => {
                self.with_claude(|claude| claude.recheck(&prompt.as_str().into()));
            }
            _ => {}
        }
        let effects = self.relay.borrow_mut().handle(event, Instant::now());
        #[cfg(debug_assertions)]
        crate::host::recovery::panic_on_request("relay");
        effects.into_iter().for_each(|effect| self.carry_out(effect));
        self.note_work();
    }

    fn next_deadline(&self) -> Option<Instant> {
        self.relay.borrow().next_deadline(Instant::now()).into_iter().chain(self.claude.borrow().next_deadline()).min()
    }

    pub(super) fn check_alarm(&self) {
        if self.next_deadline().is_some_and(|deadline| self.alarm.get().is_none_or(|alarm| deadline < alarm)) {
            self.wake_clock.send();
        }
    }

    /// Changes what we know of Claude Code's sessions, and feeds the relay what follows from it.
    pub(super) fn with_claude<T>(&'static self, change: impl FnOnce(&mut claude::Sessions) -> T) -> T {
        let result = change(&mut self.claude.borrow_mut());
        let events = self.claude.borrow_mut().take_events();
        events.into_iter().for_each(|event| self.pass_gate(event));
        if self.claude.borrow_mut().take_files_change() {
            self.wake_files.send();
        }
        self.check_alarm();
        result
    }

    fn carry_out(&'static self, effect: Effect) {
        match effect {
            Effect::Hold(prompt) => {
                self.order_hook(&prompt.id, Order::Hold { blocks_claude: prompt.dialog != Dialog::Shown });
                if matches!(prompt.dialog, Dialog::Hidden { .. }) {
                    self.announce_hidden_dialog(&prompt.session);
                }
                self.wake_files.send();
            }
            Effect::Decide { prompt, decision, .. } => {
                if let Some(reply) = self.claude.borrow_mut().reply(&prompt, &decision) {
                    self.order_hook(&prompt.id, Order::Reply(reply));
                }
                self.let_hook_go(&prompt.id);
            }
            Effect::Pass(prompt) => {
                self.claude.borrow_mut().forget_prompt(&prompt);
                self.let_hook_go(&prompt);
            }
            Effect::Record { prompt, outcome, .. } if self.is_test_card(&prompt) => {
                self.note_test_answer(&prompt, &outcome)
            }
            Effect::Record { prompt, project, outcome, waited } => self.record(&prompt, project, &outcome, waited),
            Effect::RecordOverruled(prompt) => self.record_overruled(prompt),
            Effect::Named(session, name) => self.note_identity(&session, Some(name)),
            Effect::ProblemsChanged => self.wake_problems.send(),
            Effect::FollowUp(follow_up) => self.spawn(self.follow_up_for_device(follow_up)),
            Effect::SamplePresence => self.spawn(self.sample_for_alert()),
            Effect::Alert(notification) => self.push_to_all(&Message::Show(notification)),
            Effect::ClearAlert => self.push_to_all(&Message::Clear),
            Effect::Push(link, device, request) => self.take_push_request(link, device, request),
            Effect::Send(link, update) => self.links.borrow().send(link, update),
        }
    }

    pub(super) fn let_hook_go(&self, prompt: &PromptId) {
        self.hooks.borrow_mut().remove(prompt);
        self.wake_upkeep.send();
        self.wake_files.send();
    }

    pub(super) async fn keep_time(&'static self) {
        loop {
            let deadline = self.next_deadline();
            self.alarm.set(deadline);
            let ring = async {
                deadline.map_or_else(Timer::never, Timer::at).await;
                self.with_claude(|claude| claude.tick(Instant::now()));
                self.handle(Event::Tick);
            };
            future::or(ring, self.wake_clock.wait()).await;
        }
    }
}
