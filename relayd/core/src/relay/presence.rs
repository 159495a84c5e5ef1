//! Whether the user is at the desk. It belongs to the person, not to one session.

use std::time::{Duration, Instant};

/// How long the last key press counts.
const LINGER: Duration = Duration::from_secs(60);
/// After `clv away`, the key is still to be let go and the screen to be locked.
const LEAVING: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Presence {
    last_input: Option<Instant>,
    /// When the present stay at the desk began.
    pub arrived: Option<Instant>,
    declared: Option<Declared>,
}

#[derive(Clone, Copy)]
struct Declared {
    away: bool,
    at: Instant,
}

impl Presence {
    pub fn is_at_desk(&self, when: Instant) -> bool {
        match self.declared {
            Some(declared) => !declared.away,
            None => self.last_input.is_some_and(|input| when < input + LINGER),
        }
    }

    /// When their last input stops counting, unless they have said where they are.
    pub fn at_desk_until(&self) -> Option<Instant> {
        self.last_input.filter(|_| self.declared.is_none()).map(|input| input + LINGER)
    }

    pub fn stays_at_desk(&self) -> bool {
        self.declared.is_some_and(|declared| !declared.away)
    }

    pub fn was_at_desk_since(&self, then: Instant) -> bool {
        self.stays_at_desk() || self.last_input >= Some(then)
    }

    pub fn note_input(&mut self, at: Instant) {
        if self.last_input >= Some(at) || self.declared.is_some_and(|declared| declared.at >= at) {
            return;
        }
        if !self.is_at_desk(at) {
            self.arrived = Some(at);
        }
        self.last_input = Some(at);
        self.declared.take_if(|declared| declared.away);
    }

    pub fn note_machine_input(&mut self, at: Instant) {
        if self.declared.is_none_or(|declared| !declared.away || at > declared.at + LEAVING) {
            self.note_input(at);
        }
    }

    /// Using a device contradicts `clv here`.
    pub fn note_device_use(&mut self) {
        self.declared.take_if(|declared| !declared.away);
    }

    pub fn declare(&mut self, away: bool, now: Instant) {
        if !away && !self.is_at_desk(now) {
            self.arrived = Some(now);
        }
        self.declared = Some(Declared { away, at: now });
    }
}
