//! What comes out of the relay: effects for the daemon, and updates for devices.

use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use super::{
    AlertRoutes, ChangeCount, Decision, Description, DeviceId, LinkId, Name, Notification, Numbered, Outcome, Problem,
    Prompt, PromptId, RecentSession, SessionFacts, SessionId,
};

/// A device's message to a session. Give the session an [`Entry::Receipt`](super::Entry::Receipt) for it.
#[derive(Debug)]
pub struct FollowUp {
    pub session: SessionId,
    pub device: DeviceId,
    pub id: String,
    pub text: String,
    /// Type it as the user's own words, where that can be done.
    pub as_user: bool,
}

#[derive(Debug)]
pub enum Effect {
    /// Keep the hook waiting. Exactly one `Decide` or `Pass` follows.
    Hold(Rc<Prompt>),
    Decide {
        prompt: Rc<Prompt>,
        decision: Decision,
        device: DeviceId,
    },
    /// Let the hook end in silence.
    Pass(PromptId),
    /// A held prompt has ended, for the history.
    Record {
        prompt: Rc<Prompt>,
        project: String,
        outcome: Outcome,
        waited: Duration,
    },
    /// The history has this prompt as denied, and its call ran.
    RecordOverruled(PromptId),
    /// To give back with [`Event::EarlierNames`](super::Event::EarlierNames).
    Named(SessionId, Name),
    /// [`Relay::problems`](super::Relay::problems) has changed.
    ProblemsChanged,
    FollowUp(FollowUp),
    Stop {
        session: SessionId,
        device: DeviceId,
    },
    Send(LinkId, Update),
    /// Report the user's last input, and then [`Event::PresenceSampled`](super::Event::PresenceSampled).
    SamplePresence,
    Alert(Notification),
    /// Nothing that was alerted for waits any more.
    ClearAlert,
}

#[derive(Clone, Debug)]
pub enum Update {
    Sessions(Rc<[SessionView]>),
    Status(SessionId, SessionStatus),
    Entry(Rc<Numbered>),
    /// An entry from before the device joined.
    Recalled(Rc<Numbered>),

    // For paged devices.
    Card(Card),
    CardGone {
        session: SessionId,
        id: Rc<str>,
    },

    // For scrolling devices.
    Welcome {
        resumed: bool,
        prompts: Vec<PromptId>,
    },
    Conditions(Conditions),
    Facts(SessionId, Rc<SessionFacts>),
    Recent(Rc<[RecentSession]>),
    /// Weak, so that a stalled device's queue keeps no closed prompt in memory.
    Opened {
        prompt: Weak<Prompt>,
        at: Instant,
    },
    Closed {
        session: SessionId,
        prompt: PromptId,
        outcome: Outcome,
    },
    Answered {
        session: String,
        prompt: String,
        refusal: Option<String>,
    },
    PushState {
        key: Option<String>,
        subscribed: bool,
        refusal: Option<String>,
    },
}

/// What a device should know of the daemon itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Conditions {
    pub paused: bool,
    /// A push target works.
    pub can_alert: bool,
    pub alert_routes: AlertRoutes,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionView {
    pub id: SessionId,
    /// Safe to show, with a title that no other session has.
    pub description: Description,
    pub status: SessionStatus,
    /// When it last began or ended some work.
    pub active: Instant,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct SessionStatus {
    pub state: State,
    /// What needs the terminal, if anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<Rc<str>>,
    /// The notice is of a panel, which the user most likely has before their eyes.
    #[serde(skip)]
    pub is_panel: bool,
    /// The commands that run in the background, safe to show.
    #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
    #[serde(default, skip_serializing_if = "<[String]>::is_empty")]
    pub background: Rc<[String]>,
    /// Only while the session is idle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_turn: Option<LastTurn>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct LastTurn {
    pub outcome: TurnOutcome,
    /// In milliseconds since 1970.
    pub ended_at: i64,
    /// What it changed in the working tree, once that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<ChangeCount>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TurnOutcome {
    Finished,
    Failed,
    Stopped,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "SessionState"))]
#[serde(rename_all = "snake_case")]
pub enum State {
    Working,
    Waiting,
    NeedsTerminal,
    #[default]
    Idle,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Working => "working",
            Self::Waiting => "waiting",
            Self::NeedsTerminal => "needs_terminal",
            Self::Idle => "idle",
        }
    }
}

/// One screenful.
#[derive(Clone, Debug)]
pub struct Card {
    pub session: SessionId,
    pub id: Rc<str>,
    pub text: String,
    pub offers_always: bool,
}

impl Update {
    /// About how many bytes it keeps alive while it waits in a queue.
    pub fn weight(&self) -> usize {
        const FIXED: usize = 256;
        match self {
            Self::Sessions(sessions) => FIXED + sessions.len() * size_of::<SessionView>(),
            Self::Entry(numbered) => numbered.entry.weight(),
            // The journals bound recalled entries, and a device that has just joined must not count as slow.
            Self::Recalled(_) => 0,
            Self::Answered { session, prompt, .. } => FIXED + session.len() + prompt.len(),
            _ => FIXED,
        }
    }
}
