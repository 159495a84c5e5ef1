//! What goes into the relay, and what comes out.

use std::rc::Rc;
use std::time::Instant;

use crate::present::Ask;
use crate::present::pages::Screen;

pub type SessionId = Rc<str>;
/// Random, so that an answer from before a restart decides nothing.
pub type PromptId = Rc<str>;
pub type CallId = Rc<str>;
pub type AgentId = Rc<str>;
/// One pairing. It may have several connections.
pub type DeviceId = Rc<str>;

/// One connection of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LinkId(pub u64);

#[derive(Debug)]
pub struct Prompt {
    pub id: PromptId,
    pub session: SessionId,
    pub asker: Asker,
    pub ask: Ask,
    pub dialog: Dialog,
}

/// Who waits for an answer, which decides the signs that can close it.
#[derive(Clone, Debug, Default)]
pub struct Asker {
    /// `None` is the session's main thread.
    pub agent: Option<AgentId>,
    pub call: Option<CallId>,
}

/// What the user's own screen shows while we hold a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialog {
    /// The same question, so holding costs nothing.
    Shown,
    /// Nothing, until we let go. `watched` says whether we would notice the user coming back.
    Hidden { watched: bool },
    /// There is no screen: a script, which may have asked us to hold.
    Absent { opted_in: bool },
}

#[derive(Debug)]
pub enum Event {
    Session(SessionId, SessionEvent),
    Asked(Prompt),
    HookGone(PromptId),
    Device(LinkId, DeviceEvent),
    /// The devices that are paired now.
    Paired(Vec<DeviceId>),
    /// The user's own word on where they are.
    Declared {
        away: bool,
    },
    /// Time has passed: see [`super::Relay::next_deadline`].
    Tick,
}

#[derive(Debug)]
pub enum SessionEvent {
    /// Adds the session, or renames it. Until then, its other events are ignored.
    Titled(String),
    Working(bool),
    /// Whether the session says that a dialog waits on its screen; `None` if we cannot tell.
    DialogOpen(Option<bool>),
    /// It waits for something that no device can answer.
    NeedsTerminal(Asker, String),
    MovedOn(Sign),
    /// The user typed in its terminal at that time.
    Input(Instant),
    Told(Entry),
    Ended,
}

/// Proof that something waits no more.
#[derive(Debug)]
pub enum Sign {
    Call(CallId),
    /// For all that this agent asked.
    Agent(Option<AgentId>),
    Everyone,
}

/// A piece of the live session, safe to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Call { id: CallId, tool: String, summary: String },
    TurnEnd,
}

#[derive(Debug)]
pub enum DeviceEvent {
    Joined { device: DeviceId, screen: Screen },
    Pressed { session: String, card: String, button: Button },
    Left,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    Allow,
    Always,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Allow,
    Always,
    Deny,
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
    Send(LinkId, Update),
}

#[derive(Clone, Debug)]
pub enum Update {
    Sessions(Rc<[SessionView]>),
    State(SessionId, State),
    Entry(SessionId, Rc<Entry>),
    Card(Card),
    CardGone { session: SessionId, id: Rc<str> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionView {
    pub id: SessionId,
    /// Safe to show, and no other session's.
    pub title: String,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Working,
    Waiting,
    NeedsTerminal,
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
            _ => FIXED,
        }
    }
}
