//! The one card in front on a device that acts on whichever card it shows.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::rc::Rc;
use std::time::Instant;

use super::card_steps::{self, CardStep, Move};
use super::session::{Notice, Session};
use super::{Button, Card, Decision, PagedDevice, Prompt, PromptId, SessionId, Update};
use crate::present::accidental_input::UserInput;

/// More than come and go in the minute that it takes to notice a dead connection.
const MOST_UNCONFIRMED: usize = 64;
/// The device sends a press only while it shows a card, so a card must be up for us to see a burst.
pub const WAITING_FOR_QUIET: &str = "Sending… A tap now cancels.";

/// Something that wants the front of the queue.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Prompt(&'a Prompt),
    Notice(&'a Session, &'a Notice),
}

impl Subject<'_> {
    fn id(&self) -> &Rc<str> {
        match self {
            Self::Prompt(prompt) => &prompt.id,
            Self::Notice(_, notice) => &notice.id,
        }
    }
}

pub enum Pressed {
    Nothing,
    Turned(PromptId),
    Decided(PromptId, Decision),
    Passed(PromptId),
}

pub struct CardQueue {
    device: PagedDevice,
    last_press: Option<Instant>,
    blank: Option<Blank>,
    /// Kept while the device is away, as the device keeps showing it.
    front: Option<Front>,
    dismissed: HashSet<Rc<str>>,
    /// Cards taken down since the device last answered. The device may have missed their removal on a dying connection.
    unconfirmed: VecDeque<Update>,
    /// The last entry that the device was sent. The device keeps its text across reconnects.
    pub sent_through: Option<u64>,
}

/// A time without a card, so that a spoken word that the device repeats has nothing to press on.
struct Blank {
    /// `None` once the blank has begun.
    from: Option<Instant>,
    until: Instant,
}

#[derive(Default)]
struct Front {
    subject: Rc<str>,
    session: SessionId,
    steps: Vec<CardStep>,
    step: usize,
    /// The labels picked so far, by question.
    picked: BTreeMap<usize, Vec<String>>,
    /// `None` until the card has been sent.
    shown: Option<Instant>,
    /// The device has taken the card down, as it does for every press.
    is_owed: bool,
    /// We have taken the card down for a [`Blank`].
    is_blanked: bool,
    /// A press that allows at that time, unless another comes first.
    pending: Option<(Button, Instant)>,
}

impl Front {
    fn card_id(&self) -> Rc<str> {
        if self.step == 0 { self.subject.clone() } else { format!("{}.{}", self.subject, self.step).into() }
    }

    fn card(&self) -> Update {
        let CardStep { text, always, .. } = &self.steps[self.step];
        let (session, id) = (self.session.clone(), self.card_id());
        let text = if self.pending.is_some() { WAITING_FOR_QUIET } else { text }.to_owned();
        Update::Card(Card { session, id, text, offers_always: always.is_some() && self.pending.is_none() })
    }

    fn move_for(&self, button: Button) -> &Move {
        let step = &self.steps[self.step];
        match button {
            Button::Allow => &step.allow,
            // Where "always" is not offered, its button is a plain allow, as on the glasses themselves.
            Button::Always => step.always.as_ref().unwrap_or(&step.allow),
            Button::Deny => &step.deny,
        }
    }

    fn gone(&self) -> Update {
        Update::CardGone { session: self.session.clone(), id: self.card_id() }
    }
}

impl CardQueue {
    pub fn new(device: PagedDevice) -> Self {
        let (dismissed, unconfirmed) = Default::default();
        Self { device, last_press: None, blank: None, front: None, dismissed, unconfirmed, sent_through: None }
    }

    /// Without a connection we cannot know that no other press followed.
    pub fn cancel_pending(&mut self) {
        self.blank = None;
        if let Some(front) = &mut self.front {
            front.is_owed |= front.pending.take().is_some();
        }
    }

    /// After a break we cannot know what was read, so the prompt starts over. Gives the cards to take down.
    pub fn rejoin(&mut self) -> Vec<Update> {
        self.cancel_pending();
        match &mut self.front {
            Some(front) if front.step == 0 => front.shown = None,
            _ => drop(self.take_down()),
        }
        self.unconfirmed.iter().cloned().collect()
    }

    fn take_down(&mut self) -> Option<Update> {
        let gone = self.front.take()?.gone();
        if self.unconfirmed.len() == MOST_UNCONFIRMED {
            self.unconfirmed.pop_front();
        }
        self.unconfirmed.push_back(gone.clone());
        Some(gone)
    }

    pub fn press(&mut self, session: &str, card: &str, button: Button, now: Instant) -> Pressed {
        let previous = self.last_press.replace(now);
        self.cancel_pending();
        let Some(front) = self.front.as_mut().filter(|front| *front.session == *session && *front.card_id() == *card)
        else {
            return Pressed::Nothing;
        };
        self.unconfirmed.clear();
        front.is_owed = true;
        let Some(presented) = front.shown else { return Pressed::Nothing };
        let (timing, input) = (self.device.timing, UserInput { presented, began: now, previous, is_unclear: false });
        if button == Button::Deny {
            return if timing.is_answer(input) { self.carry_out(button) } else { Pressed::Nothing };
        }
        let Some(at) = timing.allows_at(input) else {
            let is_burst = previous.is_some_and(|previous| now < previous + timing.quiet);
            self.blank = is_burst.then(|| Blank { from: Some(now + timing.quiet), until: now + timing.repeat });
            return Pressed::Nothing;
        };
        if front.steps[front.step].choice.is_none() && !matches!(front.move_for(button), Move::Decide(_)) {
            return self.carry_out(button);
        }
        front.pending = Some((button, at));
        Pressed::Turned(front.subject.clone())
    }

    /// When to call [`Self::finish_pending`] and [`Self::refresh`].
    pub fn next_deadline(&self) -> Option<Instant> {
        let pending = self.front.as_ref().and_then(|front| front.pending).map(|(_, at)| at);
        pending.or(self.blank.as_ref().map(|blank| blank.from.unwrap_or(blank.until)))
    }

    pub fn finish_pending(&mut self, now: Instant) -> Pressed {
        let timing = self.device.timing;
        let Some(front) = &mut self.front else { return Pressed::Nothing };
        let Some((button, at)) = front.pending.take_if(|(_, at)| *at <= now) else { return Pressed::Nothing };
        // After a stall of the daemon, the presses that it has yet to read may be a burst.
        if now > at + timing.quiet / 4 {
            front.pending = Some((button, now + timing.quiet));
            return Pressed::Nothing;
        }
        let pressed = self.carry_out(button);
        if matches!(pressed, Pressed::Decided(..)) {
            self.blank = Some(Blank { from: None, until: at - timing.quiet + timing.repeat });
        }
        pressed
    }

    fn carry_out(&mut self, button: Button) -> Pressed {
        let Some(front) = &mut self.front else { return Pressed::Nothing };
        if let Some((question, label)) = front.steps[front.step].choice.clone().filter(|_| button != Button::Deny) {
            front.picked.entry(question).or_default().push(label);
        }
        match front.move_for(button).clone() {
            Move::Terminal => Pressed::Passed(front.subject.clone()),
            Move::EndQuestion { question, .. } if !front.picked.contains_key(&question) => {
                Pressed::Passed(front.subject.clone())
            }
            Move::EndQuestion { next: None, .. } => {
                Pressed::Decided(front.subject.clone(), Decision::Answers(front.picked.clone().into_iter().collect()))
            }
            Move::Show(step) | Move::EndQuestion { next: Some(step), .. } => {
                (front.step, front.shown) = (step, None);
                Pressed::Turned(front.subject.clone())
            }
            Move::Decide(decision) => Pressed::Decided(front.subject.clone(), decision),
            Move::Dismiss => {
                self.dismissed.insert(front.subject.clone());
                Pressed::Nothing
            }
        }
    }

    /// Brings the device up to date with `waiting`, which comes most urgent first.
    pub fn refresh<'a>(&mut self, waiting: impl Iterator<Item = Subject<'a>> + Clone, now: Instant) -> Vec<Update> {
        self.dismissed.retain(|id| waiting.clone().any(|subject| subject.id() == id));
        let first = waiting.clone().find(|subject| !self.dismissed.contains(subject.id()));
        let mut updates = Vec::new();
        if first.as_ref().map(Subject::id) != self.front.as_ref().map(|front| &front.subject) {
            updates.extend(self.take_down());
            self.front = first.map(|subject| self.open(subject));
        }
        self.blank.take_if(|blank| blank.until <= now);
        let is_blank = self.blank.as_mut().is_some_and(|blank| {
            blank.from.take_if(|from| *from <= now);
            blank.from.is_none()
        });
        let Some(front) = &mut self.front else { return updates };
        if is_blank {
            if front.shown.is_some() && !std::mem::replace(&mut front.is_blanked, true) {
                updates.push(front.gone());
            }
        } else if front.shown.is_none() || front.is_owed || front.is_blanked {
            front.shown = front.shown.filter(|_| !front.is_blanked).or(Some(now));
            (front.is_owed, front.is_blanked) = (false, false);
            updates.push(front.card());
        }
        updates
    }

    fn open(&self, subject: Subject) -> Front {
        let (session, steps) = match subject {
            Subject::Prompt(prompt) => (&prompt.session, card_steps::for_prompt(prompt, self.device.screen)),
            Subject::Notice(session, notice) => {
                (&session.id, card_steps::for_notice(session.description.agent, &notice.about, self.device.screen))
            }
        };
        Front { subject: subject.id().clone(), session: session.clone(), steps, ..Front::default() }
    }
}
