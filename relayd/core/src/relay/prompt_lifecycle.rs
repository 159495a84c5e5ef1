//! The life of a prompt. It ends in one of three ways: decided, withdrawn, or released.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::hold::{self, Availability, Held};
use super::{Decision, DeviceId, Dialog, Effect, Outcome, Prompt, PromptId, Relay, Update};
use crate::present::words;

/// For this long, a report of "no dialog" may still be about the previous prompt.
const DIALOG_LAG: Duration = Duration::from_millis(400);
const MOST_HELD_BYTES: usize = 24 << 20;

impl Relay {
    pub(super) fn on_asked(&mut self, mut prompt: Prompt, now: Instant) {
        self.publish_list_if_changed();
        prompt.shorten_if_too_large();
        let held_bytes: usize = self.held.iter().map(|held| held.prompt.weight()).sum();
        // A prompt must leave as much room as it takes, so that large prompts cannot crowd out small ones.
        let has_room = held_bytes + 2 * prompt.weight() <= MOST_HELD_BYTES;
        let may_hold = has_room && hold::may_hold(prompt.dialog, self.availability(&prompt, now));
        match self.sessions.get(&prompt.session).filter(|_| may_hold) {
            Some(session) => {
                let prompt = Rc::new(prompt);
                let saw_dialog = session.dialog_open == Some(true);
                self.effects.push(Effect::Hold(prompt.clone()));
                let held = Held { prompt, opened: now, touched: now, saw_dialog };
                self.audience.send_to_scrolling(&held.update(), &mut self.effects);
                self.held.push(held);
            }
            None => self.leave_to_terminal(&prompt, now),
        }
    }

    /// The only source of a decision.
    pub(super) fn decide(&mut self, id: &PromptId, decision: Decision, device: DeviceId, now: Instant) {
        self.presence.note_device_use();
        let Some(Held { prompt, .. }) = self.held.iter().find(|held| held.prompt.id == *id) else { return };
        if let Some(session) = self.sessions.get_mut(&prompt.session) {
            session.last_allowed = (!decision.is_denial()).then(|| (prompt.asker.clone(), about(prompt)));
        }
        let outcome = Outcome::Decided(decision.clone(), device.clone());
        // The decision goes out first, so that the hook hears of it before any device does.
        self.effects.push(Effect::Decide { prompt: prompt.clone(), decision, device });
        self.take(|held| held.prompt.id == *id, &outcome, now);
    }

    /// Ends prompts that wait no more.
    pub(super) fn withdraw(&mut self, which: impl Fn(&Held) -> bool, now: Instant) {
        for held in self.take(which, &Outcome::Elsewhere, now) {
            self.effects.push(Effect::Pass(held.prompt.id.clone()));
        }
    }

    /// Hands prompts that still wait to the terminal.
    pub(super) fn release(&mut self, which: impl Fn(&Held) -> bool, now: Instant) {
        for held in self.take(which, &Outcome::LeftToTerminal, now) {
            self.leave_to_terminal(&held.prompt, now);
        }
    }

    /// For a daemon that stops: the prompts that it holds go to the terminal with their sockets.
    pub fn abandon_prompts(&mut self, now: Instant) -> Vec<Effect> {
        self.take(|_| true, &Outcome::LeftToTerminal, now);
        std::mem::take(&mut self.effects)
    }

    pub(super) fn touch(&mut self, id: &str, now: Instant) {
        self.presence.note_device_use();
        if let Some(held) = self.held.iter_mut().find(|held| *held.prompt.id == *id) {
            held.touched = now;
        }
    }

    pub(super) fn expire_prompts(&mut self, now: Instant) {
        let due = |deadline: &dyn Fn(&Held) -> Option<Instant>| -> Vec<PromptId> {
            let is_due = |held: &&Held| deadline(held).is_some_and(|at| at <= now);
            self.held.iter().filter(is_due).map(|held| held.prompt.id.clone()).collect()
        };
        let answered = due(&|held| self.answered_at(held));
        let overdue = due(&|held| self.release_at(held, now));
        self.withdraw(|held| answered.contains(&held.prompt.id), now);
        self.release(|held| overdue.contains(&held.prompt.id), now);
    }

    pub(super) fn prompt_deadlines(&self, now: Instant) -> impl Iterator<Item = Instant> {
        self.held.iter().flat_map(move |held| [self.answered_at(held), self.release_at(held, now)]).flatten()
    }

    fn release_at(&self, held: &Held, now: Instant) -> Option<Instant> {
        held.release_at(self.availability(&held.prompt, now), &self.presence)
    }

    /// When a prompt whose dialog has gone counts as answered at the desk.
    pub(super) fn answered_at(&self, held: &Held) -> Option<Instant> {
        let had_dialog = held.prompt.dialog == Dialog::Shown && held.saw_dialog;
        (had_dialog && self.sessions.get(&held.prompt.session)?.dialog_open == Some(false))
            .then(|| held.opened + DIALOG_LAG)
    }

    fn availability(&self, prompt: &Prompt, now: Instant) -> Availability {
        match self.audience.availability(&prompt.ask) {
            Availability::Absent { .. } if self.conditions.can_alert && !self.presence.is_at_desk(now) => {
                Availability::Pushable
            }
            availability => availability,
        }
    }

    fn leave_to_terminal(&mut self, prompt: &Prompt, now: Instant) {
        self.effects.push(Effect::Pass(prompt.id.clone()));
        if prompt.dialog != Dialog::Absent {
            self.add_notice(&prompt.session, prompt.asker.clone(), about(prompt), true, now);
        }
    }

    fn take(&mut self, which: impl Fn(&Held) -> bool, outcome: &Outcome, now: Instant) -> Vec<Held> {
        let taken: Vec<_> = self.held.extract_if(.., |held| which(held)).collect();
        for held in &taken {
            let (session, prompt) = (held.prompt.session.clone(), held.prompt.id.clone());
            self.audience
                .send_to_scrolling(&Update::Closed { session, prompt, outcome: outcome.clone() }, &mut self.effects);
            if let Some(session) = self.sessions.get_mut(&held.prompt.session) {
                session.changed = now;
                let (project, waited) = (session.description.project.clone(), now - held.opened);
                self.effects.push(Effect::Record {
                    prompt: held.prompt.clone(),
                    project,
                    outcome: outcome.clone(),
                    waited,
                });
            }
        }
        taken
    }
}

fn about(prompt: &Prompt) -> String {
    let (tool, summary) = words::headline(&prompt.ask);
    format!("{tool} {summary}")
}
