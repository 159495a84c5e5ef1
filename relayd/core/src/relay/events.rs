//! What goes into the relay.

use std::rc::Rc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{
    AlertRoutes, Answer, Asker, Bookmark, CallId, ChangeCount, DeviceId, Entry, LastTurn, LinkId, MessageKey, Name,
    Problem, Prompt, PromptId, Pushing, RecentSession, SessionFacts, SessionId, SubagentId,
};
use crate::agent::AgentNames;
use crate::present::accidental_input::Timing;
use crate::present::pages::Screen;

#[derive(Debug)]
pub enum Event {
    Session(SessionId, SessionEvent),
    Asked(Box<Prompt>),
    HookGone(PromptId),
    Device(LinkId, DeviceEvent),
    /// The devices that are paired now.
    Paired(Vec<DeviceId>),
    /// The keyboard or mouse was last used then, in whatever program.
    MachineInput(Instant),
    /// The user's own word on where they are.
    Declared {
        away: bool,
    },
    /// The relay knows of a pause only so that devices can say why they show nothing.
    Paused(bool),
    Pushing(Pushing, AlertRoutes),
    /// All that is wrong with this machine now. The relay adds what is wrong with a session.
    Problems(Vec<Problem>),
    /// The names of sessions that may come back, after a pause or a restart.
    EarlierNames(Vec<(SessionId, Name)>),
    /// The ended sessions that devices may see, latest first.
    Recent(Rc<[RecentSession]>),
    /// The answer to [`Effect::SamplePresence`](super::Effect::SamplePresence), after the input that it found.
    PresenceSampled,
    /// Time has passed: see [`super::Relay::next_deadline`].
    Tick,
}

#[derive(Debug)]
pub enum SessionEvent {
    /// Adds the session, or describes it anew. Until then, its other events are ignored.
    Described(Description),
    Working(bool),
    /// The user began a turn, and not the agent by itself.
    TurnBegan,
    TurnEnded(LastTurn),
    /// What the turn that ended then has changed. It is known a little later.
    TurnCounted {
        ended_at: i64,
        changes: ChangeCount,
    },
    /// Whether the session says that a dialog waits on its screen; `None` if we cannot tell.
    DialogOpen(Option<bool>),
    /// A panel such as /status covers its screen, and it takes no message until that is closed.
    PanelOpen(bool),
    /// The commands that the session has left running, which hold nothing up.
    Background(Vec<String>),
    /// The session takes turns of which no hook tells us, so its prompts would not reach us.
    Unreported(bool),
    /// The call ran although a device denied it, as someone else had allowed it first.
    Overruled(PromptId),
    /// The session waits for something that no device can answer.
    NeedsTerminal(Asker, String),
    MovedOn(Sign),
    /// The user typed in its terminal at that time.
    Input(Instant),
    Entry(Entry),
    /// Where the transcript has a message that was told. These come in the transcript's order.
    Bookmarked(MessageKey, Bookmark),
    /// Safe to show.
    Facts(SessionFacts),
    Ended,
    /// The session goes on, but devices may no longer see it.
    Hidden,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    pub agent: &'static AgentNames,
    pub title: String,
    /// The name of its folder.
    pub project: String,
    /// The other machine that it runs on, safe to show.
    pub host: Option<Rc<str>>,
    pub takes_follow_ups: bool,
}

impl Description {
    /// A session on this machine that takes no follow-ups.
    pub fn new(agent: &'static AgentNames, title: &str, project: &str) -> Self {
        Self { agent, title: title.into(), project: project.into(), host: None, takes_follow_ups: false }
    }
}

/// Proof that something waits no more.
#[derive(Debug)]
pub enum Sign {
    Call(CallId),
    /// For all that this subagent asked. `None` is the main thread.
    Asker(Option<SubagentId>),
    Everyone,
}

/// What a device that shows one card at a time can show, and how its buttons behave.
#[derive(Clone, Copy, Debug)]
pub struct PagedDevice {
    pub screen: Screen,
    pub timing: Timing,
}

#[derive(Debug)]
pub enum DeviceEvent {
    /// A device that shows one card at a time. `has_past`: it was connected before we started.
    JoinedPaged {
        device: DeviceId,
        screen: PagedDevice,
        has_past: bool,
    },
    Pressed {
        session: String,
        card: String,
        button: Button,
    },
    /// A device that shows every prompt whole.
    JoinedScrolling {
        device: DeviceId,
        resume_after: Option<u64>,
    },
    Answered {
        session: String,
        prompt: String,
        answer: Answer,
    },
    WorkingOn {
        prompt: String,
    },
    FollowUp {
        session: String,
        id: String,
        text: String,
        as_user: bool,
    },
    Stop {
        session: SessionId,
    },
    /// This link's device can fill in a form.
    DrawsForms,
    /// A link that is not present only listens, and does not count as a device that could answer.
    Present(bool),
    /// Whether the user has the app before their eyes. A yes lapses unless it is repeated.
    InView(bool),
    Left,
}

/// As a browser gives it, and not yet checked.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Subscription {
    pub endpoint: String,
    pub keys: SubscriptionKeys,
    /// The origin of the page. Push services want an address for the sender, and we have no other.
    pub origin: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SubscriptionKeys {
    pub p256dh: String,
    pub auth: String,
}

impl std::fmt::Debug for Subscription {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Subscription").finish_non_exhaustive()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    Allow,
    Always,
    Deny,
}
