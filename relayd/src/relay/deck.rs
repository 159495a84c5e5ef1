//! The one card in front on a device that acts on whichever card it shows.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::script::{self, Move, Step};
use super::session::Notice;
use super::{Button, Card, Decision, Prompt, PromptId, SessionId, Update};
use crate::present::pages::Screen;

/// Nobody reads a card this fast. Such an answer was meant for the one before, or was a swipe.
pub const READING_TIME: Duration = Duration::from_millis(600);
/// More than come and go in the minute that it takes to notice a dead connection.
const MOST_UNCONFIRMED: usize = 64;

/// Something that wants the front of the deck.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Prompt(&'a Prompt),
    Notice(&'a SessionId, &'a Notice),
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

pub struct Deck {
    screen: Screen,
    /// Kept while the device is away, as the device keeps showing it.
    front: Option<Front>,
    dismissed: HashSet<Rc<str>>,
    /// Cards taken down since the device last answered. It may have missed that on a dying connection.
    unconfirmed: VecDeque<Update>,
    /// The last entry that it was sent. It keeps its text across reconnects.
    pub told_through: Option<u64>,
}

struct Front {
    subject: Rc<str>,
    session: SessionId,
    steps: Vec<Step>,
    step: usize,
    /// The labels picked so far, by question.
    picked: BTreeMap<usize, Vec<String>>,
    /// `None` until it has been sent.
    shown: Option<Instant>,
    /// The device took the card down for an answer that we ignored.
    is_owed: bool,
}

impl Front {
    fn card_id(&self) -> Rc<str> {
        if self.step == 0 { self.subject.clone() } else { format!("{}.{}", self.subject, self.step).into() }
    }

    fn card(&self) -> Update {
        let Step { text, always, .. } = &self.steps[self.step];
        let (session, id) = (self.session.clone(), self.card_id());
        Update::Card(Card { session, id, text: text.clone(), offers_always: always.is_some() })
    }

    fn gone(&self) -> Update {
        Update::CardGone { session: self.session.clone(), id: self.card_id() }
    }
}

impl Deck {
    pub fn new(screen: Screen) -> Self {
        Self { screen, front: None, dismissed: HashSet::new(), unconfirmed: VecDeque::new(), told_through: None }
    }

    /// After a break we cannot know what was read, so the prompt starts over. Gives the cards to take down.
    pub fn rejoin(&mut self) -> Vec<Update> {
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
        let Some(front) = self.front.as_mut().filter(|front| *front.session == *session && *front.card_id() == *card)
        else {
            return Pressed::Nothing;
        };
        self.unconfirmed.clear();
        if front.is_owed || front.shown.is_none_or(|shown| now < shown + READING_TIME) {
            front.is_owed = true;
            return Pressed::Nothing;
        }
        let step = &front.steps[front.step];
        let chosen = match button {
            Button::Allow => &step.allow,
            // As on the glasses themselves, where it is not offered it is a plain allow.
            Button::Always => step.always.as_ref().unwrap_or(&step.allow),
            Button::Deny => &step.deny,
        };
        if let Some((question, label)) = step.choice.as_ref().filter(|_| button != Button::Deny) {
            front.picked.entry(*question).or_default().push(label.clone());
        }
        match chosen.clone() {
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
        let is_due = self.resend_at().is_some_and(|at| at <= now);
        if let Some(front) = self.front.as_mut().filter(|front| front.shown.is_none() || is_due) {
            front.shown.get_or_insert(now);
            front.is_owed = false;
            updates.push(front.card());
        }
        updates
    }

    pub fn resend_at(&self) -> Option<Instant> {
        self.front.as_ref().filter(|front| front.is_owed)?.shown.map(|shown| shown + READING_TIME)
    }

    fn open(&self, subject: Subject) -> Front {
        let (session, steps) = match subject {
            Subject::Prompt(prompt) => (&prompt.session, script::for_prompt(prompt, self.screen)),
            Subject::Notice(session, notice) => (session, script::for_notice(&notice.about, self.screen)),
        };
        let (subject, session) = (subject.id().clone(), session.clone());
        Front { subject, session, steps, step: 0, picked: BTreeMap::new(), shown: None, is_owed: false }
    }
}
