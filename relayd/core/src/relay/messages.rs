//! What goes into the relay, and what comes out.

use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Answer, Entry, Name, Notification, Numbered, Problem, Pushing, Source, Turn};
use crate::agent::AgentNames;
use crate::present::accident::Timing;
use crate::present::pages::Screen;
use crate::present::words::LONGEST_STATED;
use crate::present::{Ask, Capabilities, Presentation, Request, present, text};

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
    /// The other machine that asks, safe to show.
    pub host: Option<Rc<str>>,
    pub asker: Asker,
    pub ask: Ask,
    pub dialog: Dialog,
    /// The name of the subagent that asks, safe to show.
    pub agent_name: Option<String>,
    /// What that subagent was asked to do, safe to show.
    pub task: Option<String>,
    /// After this long the agent may deny it by itself.
    pub time_limit: Option<Duration>,
    /// The agent's own name for the tool, and its whole input unless that is too large to show.
    pub tool: String,
    pub input: Map<String, Value>,
    /// The size of the request in bytes.
    pub size: usize,
}

impl Prompt {
    /// `asker` is who asks, safe to show, for a device that does not show that by itself.
    pub fn request<'a>(&'a self, asker: Option<&'a str>) -> Request<'a> {
        Request { ask: &self.ask, size: self.size, asker, question: 0 }
    }

    /// A prompt that is too large to show cannot be allowed, so an answer needs no more than its summary.
    pub(super) fn shorten_if_too_large(&mut self) {
        if self.request(None).is_too_large() {
            self.input = Map::new();
            text::cut_short(&mut self.tool, LONGEST_STATED);
            self.ask.shorten();
        }
    }

    /// About how many bytes of the agent's request a held prompt keeps.
    pub(super) fn weight(&self) -> usize {
        if self.request(None).is_too_large() { Ask::LARGEST_SHORTENED } else { self.size }
    }

    /// The subagent that asks, in few words: many have one name, so its task says more.
    pub fn subagent(&self) -> Option<&str> {
        self.task.as_deref().or(self.agent_name.as_deref())
    }

    /// For a device that is sent the prompt's fields.
    pub fn when_scrolled(&self) -> Presentation {
        present(self.request(None), Capabilities::Scrolling)
    }

    /// The project, or the title where that alone tells the session from others. Another machine comes first.
    pub fn asked_by(&self, sessions: &[SessionView]) -> String {
        let host = self.host.as_ref().map(|host| format!("{host}: ")).unwrap_or_default();
        let Some(session) = sessions.iter().find(|it| it.id == self.session).map(|it| &it.description) else {
            return host + "A session";
        };
        let title = session.title.strip_prefix(&host).unwrap_or(&session.title);
        let is_shared = sessions.iter().filter(|it| it.description.project == session.project).count() > 1;
        let name = match (is_shared, title.starts_with(&session.project)) {
            (false, _) => host + &session.project,
            (true, true) => host + title,
            (true, false) => format!("{host}{}, {title}", session.project),
        };
        self.subagent().map_or(name.clone(), |agent| format!("{name} ({agent})"))
    }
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
    /// There is no screen: a script that has asked us to hold.
    Absent,
}

#[derive(Debug)]
pub enum Event {
    /// For the gate before the relay. It comes before a session's first event, and again whenever it changes.
    Source(SessionId, Source),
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
    /// Only so that devices can say why they show nothing.
    Paused(bool),
    Pushing(Pushing),
    /// All that is wrong with this machine now. The relay adds what is wrong with a session.
    Problems(Vec<Problem>),
    /// The names of sessions that may come back, after a pause or a restart.
    EarlierNames(Vec<(SessionId, Name)>),
    /// The answer to [`Effect::SamplePresence`], after the input that it found.
    PresenceSampled,
    /// Time has passed: see [`super::Relay::next_deadline`].
    Tick,
}

#[derive(Debug)]
pub enum SessionEvent {
    /// Adds the session, or describes it anew. Until then, its other events are ignored.
    Described(Description),
    Working(bool),
    Turn(Turn),
    /// Whether the session says that a dialog waits on its screen; `None` if we cannot tell.
    DialogOpen(Option<bool>),
    /// A panel such as /status covers its screen, and it takes no message until that is closed.
    PanelOpen(bool),
    /// The commands that it has left running, which hold nothing up.
    Background(Vec<String>),
    /// It takes turns of which no hook tells us, so its prompts would not reach us.
    Unreported(bool),
    /// The call ran although a device denied it, as someone else had allowed it first.
    Overruled(PromptId),
    /// It waits for something that no device can answer.
    NeedsTerminal(Asker, String),
    MovedOn(Sign),
    /// The user typed in its terminal at that time.
    Input(Instant),
    Told(Entry),
    Ended,
    /// It goes on, but devices may no longer see it.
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
    /// For all that this agent asked.
    Agent(Option<AgentId>),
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
    },
    /// This link's device can fill in a form.
    DrawsForms,
    /// A link that is not present only listens, and does not count as a device that could answer.
    Present(bool),
    /// Whether the user has the app before their eyes. A yes lapses unless it is repeated.
    InView(bool),
    Push(PushRequest),
    Left,
}

/// What a device can ask about its own Web Push subscription.
#[derive(Debug)]
pub enum PushRequest {
    Query,
    Subscribe(Subscription),
    Unsubscribe,
}

/// As a browser gives it, and not yet checked.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subscription {
    pub endpoint: String,
    pub keys: SubscriptionKeys,
    /// The page's. Push services want an address for the sender, and we have no other.
    pub origin: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Allow,
    Always,
    /// The choices for some of the questions, by each question's position.
    Answers(Vec<(usize, Vec<String>)>),
    /// The checked values of a form.
    Values(Map<String, Value>),
    /// Of a plan.
    Approve {
        mode: Option<&'static str>,
    },
    Deny {
        message: Option<String>,
        stop: bool,
    },
}

impl Decision {
    pub const DENY: Self = Self::Deny { message: None, stop: false };

    pub fn is_denial(&self) -> bool {
        matches!(self, Self::Deny { .. })
    }
}

/// Tell the session an [`Entry::Receipt`] for it.
#[derive(Debug)]
pub struct FollowUp {
    pub session: SessionId,
    pub device: DeviceId,
    pub id: String,
    pub text: String,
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
    /// To give back with [`Event::EarlierNames`].
    Named(SessionId, Name),
    /// [`Relay::problems`](super::Relay::problems) has changed.
    ProblemsChanged,
    FollowUp(FollowUp),
    Send(LinkId, Update),
    /// Report the user's last input, and then [`Event::PresenceSampled`].
    SamplePresence,
    Alert(Notification),
    /// Nothing that was alerted for waits any more.
    ClearAlert,
    /// Answer it with an [`Update::PushState`].
    Push(LinkId, DeviceId, PushRequest),
}

#[derive(Clone, Debug)]
pub enum Update {
    Sessions(Rc<[SessionView]>),
    Status(SessionId, Status),
    Entry(Rc<Numbered>),
    /// An entry from before the device joined.
    Recalled(Rc<Numbered>),

    // For small screens.
    Card(Card),
    CardGone {
        session: SessionId,
        id: Rc<str>,
    },

    // For the others.
    Welcome {
        resumed: bool,
        prompts: Vec<PromptId>,
    },
    Conditions(Conditions),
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
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Decided(Decision, DeviceId),
    /// Answered at the desk, or its session has ended.
    Elsewhere,
    /// It still waits, but only in the terminal.
    Terminal,
    /// Follows a denial: the call ran even so.
    Overruled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionView {
    pub id: SessionId,
    /// Safe to show, with a title that no other session has.
    pub description: Description,
    pub status: Status,
    /// When it last began or ended some work.
    pub active: Instant,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub state: State,
    /// What needs the terminal, if anything.
    pub notice: Option<Rc<str>>,
    /// The notice is of a panel, which the user most likely has before their eyes.
    pub is_panel: bool,
    /// The commands that run in the background, safe to show.
    pub background: Rc<[String]>,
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
            Self::Entry(numbered) => numbered.entry.weight(),
            // The journals bound these, and a newcomer must not count as slow for them.
            Self::Recalled(_) => 0,
            Self::Answered { session, prompt, .. } => FIXED + session.len() + prompt.len(),
            _ => FIXED,
        }
    }
}
