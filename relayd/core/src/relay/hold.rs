//! The hold policy: whether a prompt waits for a device, and for how long.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::presence::Presence;
use super::{Dialog, Prompt, Update};

/// How long a hidden dialog may keep a user at the desk waiting.
const DESK_PATIENCE: Duration = Duration::from_secs(30);
/// How long the last device gets to come back.
const RETURN_GRACE: Duration = Duration::from_secs(60);

/// Whether a device could answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    Unpaired,
    /// `None`: no device has connected since the start.
    Absent {
        since: Option<Instant>,
    },
    /// None is connected, but the user is away, and a notification can fetch one.
    Pushable,
    Connected,
}

pub fn may_hold(dialog: Dialog, availability: Availability) -> bool {
    match dialog {
        _ if availability == Availability::Unpaired => false,
        Dialog::Shown | Dialog::Absent => true,
        Dialog::Hidden { .. } => matches!(availability, Availability::Connected | Availability::Pushable),
    }
}

pub struct Held {
    pub prompt: Rc<Prompt>,
    pub opened: Instant,
    /// When someone last worked on its card.
    pub touched: Instant,
    /// Whether the session has reported a dialog since. Only then does "no dialog" mean "answered".
    pub saw_dialog: bool,
}

impl Held {
    pub fn update(&self) -> Update {
        Update::Opened { prompt: Rc::downgrade(&self.prompt), at: self.opened }
    }

    pub fn is_hidden(&self) -> bool {
        matches!(self.prompt.dialog, Dialog::Hidden { .. })
    }

    /// When to hand the prompt to the terminal, if nothing changes before then.
    pub fn release_at(&self, availability: Availability, presence: &Presence) -> Option<Instant> {
        let unreachable = match availability {
            Availability::Unpaired => return Some(self.opened),
            Availability::Absent { since } => Some(since.map_or(self.opened, |since| since + RETURN_GRACE)),
            Availability::Connected | Availability::Pushable => None,
        };
        let Dialog::Hidden { watched } = self.prompt.dialog else { return None };
        let impatient = if watched {
            let waiting_since = presence.arrived.map_or(self.touched, |arrived| arrived.max(self.touched));
            Some(waiting_since + DESK_PATIENCE).filter(|&then| presence.is_at_desk(then))
        } else {
            Some(self.touched + DESK_PATIENCE)
        };
        unreachable.into_iter().chain(impatient).min()
    }
}
