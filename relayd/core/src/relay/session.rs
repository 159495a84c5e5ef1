//! The state of one session, and what waits in its terminal where no device can answer. `session_events.rs` changes it.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::journal::Journal;
use super::{Asker, Description, LastTurn, Name, SessionFacts, SessionId, SessionStatus, Sign, State};
use crate::agent::AgentNames;

/// How long a session may take to draw or remove a dialog after our hook ends.
const REDRAW: Duration = Duration::from_millis(1500);

pub struct Session {
    pub id: SessionId,
    /// Sessions are listed in the order in which they appeared.
    pub position: u64,
    pub description: Description,
    pub name: Name,
    pub journal: Journal,
    pub facts: Rc<SessionFacts>,
    pub working: bool,
    pub active: Instant,
    pub turn_began: Option<Instant>,
    pub ending: Option<TurnEnding>,
    pub last_turn: Option<LastTurn>,
    pub dialog_open: Option<bool>,
    pub notices: Vec<Notice>,
    /// Apart from `notices`, as a panel gets no card: the user has most likely just opened it.
    pub panel: Option<Notice>,
    pub background: Rc<[String]>,
    pub is_unreported: bool,
    /// When a dialog last opened, or something that explained one went away.
    pub changed: Instant,
    /// What a device allowed last: the likely subject of a dialog that stays.
    pub last_allowed: Option<(Asker, String)>,
    /// The status that devices were last sent.
    pub status: SessionStatus,
}

/// "Needs the terminal".
pub struct Notice {
    pub id: Rc<str>,
    pub asker: Asker,
    /// Safe to show.
    pub about: Rc<str>,
    pub since: Instant,
    /// Whether "no dialog" from the session disproves it.
    pub is_dialog: bool,
}

impl Asker {
    pub fn is_settled_by(&self, sign: &Sign) -> bool {
        match sign {
            Sign::Call(call) => self.call.as_ref() == Some(call),
            Sign::Asker(agent) => self.agent == *agent,
            Sign::Everyone => true,
        }
    }
}

impl Session {
    pub fn new(id: SessionId, position: u64, agent: &'static AgentNames, now: Instant) -> Self {
        Self {
            id,
            position,
            description: Description::new(agent, "", ""),
            name: Name::default(),
            journal: Journal::default(),
            facts: Rc::default(),
            working: false,
            active: now,
            turn_began: None,
            ending: None,
            last_turn: None,
            dialog_open: None,
            notices: Vec::new(),
            panel: None,
            background: Rc::default(),
            is_unreported: false,
            changed: now,
            last_allowed: None,
            status: SessionStatus::default(),
        }
    }

    pub fn note_dialog(&mut self, open: Option<bool>, now: Instant) {
        if open == Some(false) && self.dialog_open == Some(true) {
            self.notices.clear();
            self.last_allowed = None;
        }
        if open != self.dialog_open {
            (self.dialog_open, self.changed) = (open, now);
        }
    }

    pub fn note_sign(&mut self, sign: &Sign, now: Instant) {
        self.notices.retain(|notice| !notice.asker.is_settled_by(sign));
        self.last_allowed.take_if(|(asker, _)| asker.is_settled_by(sign));
        self.changed = now;
    }

    /// When a dialog that nothing explains counts as stuck, as after an allow that was ignored.
    pub fn stuck_at(&self) -> Option<Instant> {
        (self.dialog_open == Some(true) && self.notices.is_empty()).then(|| self.changed + REDRAW)
    }

    /// When a notice counts as wrong, as the dialog that it speaks of is not there.
    pub fn stale_at(&self, notice: &Notice) -> Option<Instant> {
        (self.dialog_open == Some(false) && notice.is_dialog).then(|| notice.since + REDRAW)
    }

    pub fn notices_and_panel(&self) -> impl Iterator<Item = &Notice> {
        self.notices.iter().chain(&self.panel)
    }

    pub fn true_status(&self, has_prompt: bool) -> SessionStatus {
        let notice = self.notices_and_panel().next().map(|notice| notice.about.clone());
        let state = if has_prompt {
            State::Waiting
        } else if notice.is_some() {
            State::NeedsTerminal
        } else if self.working {
            State::Working
        } else {
            State::Idle
        };
        let is_panel = self.notices.is_empty() && self.panel.is_some();
        let last_turn = self.last_turn.filter(|_| state == State::Idle);
        SessionStatus { state, notice, is_panel, background: self.background.clone(), last_turn }
    }
}

/// The end of a long turn, which the user may not know of.
#[derive(Clone, Copy)]
pub struct TurnEnding {
    pub at: Instant,
    pub took: Duration,
    pub failed: bool,
}
