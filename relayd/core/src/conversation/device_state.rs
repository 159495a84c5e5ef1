//! What we remember of one device that talks, across its connections.

use std::rc::Rc;
use std::time::Instant;

use super::echo::Echoes;
use super::open_microphone::OpenMicrophone;
use super::{ChannelId, Ticket, words};
use crate::agent::{AgentNames, Agents};
use crate::present::accidental_input::UserInput;
use crate::relay::{DeviceId, Prompt, PromptId, SessionId, SessionView};

#[derive(Default)]
pub struct DeviceState {
    pub agents: Agents,
    pub name: String,
    /// Whether the device has a link to the relay, and whether the relay counts it as there.
    pub is_joined: bool,
    pub is_present: bool,
    pub sessions: Vec<SessionView>,
    /// The session that the wearer last heard from, or switched to.
    pub chosen: Option<SessionId>,
    /// Oldest first. Empty while it has no link.
    pub prompts: Vec<Rc<Prompt>>,
    /// Put to the back at the wearer's wish.
    pub skipped: Vec<PromptId>,
    /// The one prompt that we are asking the wearer about.
    pub asking: Option<Asking>,
    /// Set only while a prompt is the last thing that was said to it.
    pub last_said: Option<Said>,
    /// The newest thing that the wearer may have heard. An older prompt is not the last, however late its delivery is reported.
    pub newest: Option<Ticket>,
    /// The wearer's answers that the relay has yet to accept.
    pub answers: Vec<PendingAnswer>,
    pub queries: Vec<Query>,
    pub microphone: OpenMicrophone,
    pub echoes: Echoes,
}

pub struct Asking {
    pub prompt: PromptId,
    /// The choices for its questions so far, which also says which question is next.
    pub choices: Vec<Vec<String>>,
    /// The id of its card: the prompt's, or another once "always" waits to be confirmed.
    pub card: PromptId,
    /// Its card's "always" leads to that second card.
    pub must_confirm: bool,
    /// What its card offered, once one was delivered.
    pub offered: Vec<&'static str>,
    pub is_announced: bool,
}

#[derive(Clone)]
pub struct Said {
    pub prompt: PromptId,
    pub step: usize,
    pub is_whole: bool,
    pub at: Instant,
}

impl Said {
    /// Speech that began at that time, as an answer to this.
    pub fn input(&self, began: Instant, is_unclear: bool) -> UserInput {
        UserInput { presented: self.at, began, previous: None, is_unclear }
    }
}

/// What the wearer said, before we know whom it is for.
pub struct HeardWords<'a> {
    pub channel: ChannelId,
    pub device: &'a DeviceId,
    pub turn: &'a str,
    pub text: &'a str,
    pub began: Instant,
}

pub struct PendingAnswer {
    pub prompt: PromptId,
    pub channel: ChannelId,
    pub card: PromptId,
    /// `None` for a button.
    pub turn: Option<String>,
    pub choice: &'static str,
    pub confirmation: &'static str,
}

pub struct Query {
    /// We make this id, as a device's own ids repeat.
    pub id: String,
    /// The channel and turn that wait for the reply. Without them it becomes a push.
    pub asker: Option<(ChannelId, String)>,
    pub session: SessionId,
    pub agent: &'static AgentNames,
    pub text: String,
    pub stage: QueryStage,
    pub since: Instant,
    pub longest_reply: usize,
    /// The session has the message. Until then, a turn with the same words may be an old one, told late.
    pub is_confirmed: bool,
    pub turn: TurnText,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum QueryStage {
    AwaitingPhoto,
    Sent,
    /// The query's words have appeared in the session, so what follows is its answer.
    Taken,
    Over,
}

/// The text of a turn.
#[derive(Default)]
pub struct TurnText {
    /// All before the latest message, and that message with its number.
    pub earlier: String,
    pub latest: (u64, String),
    /// Why it ended early.
    pub failure: Option<String>,
}

impl DeviceState {
    pub fn new(agents: Agents) -> Self {
        Self { agents, echoes: Echoes::new(agents), ..Self::default() }
    }

    pub fn session(&self, id: &SessionId) -> Option<&SessionView> {
        self.sessions.iter().find(|session| session.id == *id)
    }

    /// The session that it last heard from, else the most recently active.
    pub fn addressed(&self) -> Option<&SessionView> {
        self.chosen.as_ref().and_then(|id| self.session(id)).or_else(|| self.sessions.iter().max_by_key(|it| it.active))
    }

    /// By its place in the list, its title or its folder: the closest kind of match that there is.
    pub fn sessions_named(&self, name: &str) -> Vec<&SessionView> {
        type Matcher<'a> = &'a dyn Fn(usize, &SessionView) -> bool;
        let names = |it: &SessionView| {
            [&it.description.title, &it.description.project].map(|name| words::unaddressed(name, self.agents))
        };
        let kinds: [Matcher; 4] = [
            &|_, it| names(it)[0] == name,
            &|index, _| words::number(name) == Some(index + 1),
            &|_, it| names(it).iter().any(|known| known.replace(' ', "") == name.replace(' ', "")),
            &|_, it| names(it).iter().any(|known| format!(" {known} ").contains(&format!(" {name} "))),
        ];
        let matching = |kind: Matcher| -> Vec<_> {
            self.sessions.iter().enumerate().filter(|(index, it)| kind(*index, it)).map(|(_, it)| it).collect()
        };
        kinds.into_iter().map(matching).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// Something was said after whatever prompt came before.
    pub fn interject(&mut self, ticket: Ticket) {
        (self.last_said, self.newest) = (None, self.newest.max(Some(ticket)));
    }

    pub fn is_waiting_on(&self, channel: ChannelId) -> bool {
        self.queries.iter().any(|query| query.asker.as_ref().is_some_and(|(asker, _)| *asker == channel))
    }

    /// Has the prompt put again.
    pub fn ask_again(&mut self) {
        if let Some(asking) = &mut self.asking {
            asking.is_announced = false;
        }
    }

    pub fn prompt(&self, id: &str) -> Option<&Rc<Prompt>> {
        self.prompts.iter().find(|prompt| *prompt.id == *id)
    }

    pub fn asked(&self) -> Option<(&Asking, &Rc<Prompt>)> {
        let asking = self.asking.as_ref()?;
        Some((asking, self.prompt(&asking.prompt)?))
    }

    /// Moves on to the next prompt once the one that it was asked about has gone.
    pub fn pick_prompt(&mut self) {
        if self.asked().is_none() {
            self.skipped.retain(|id| self.prompts.iter().any(|prompt| prompt.id == *id));
            let next = self.prompts.iter().find(|prompt| !self.skipped.contains(&prompt.id));
            self.asking = next.map(|it| Asking {
                prompt: it.id.clone(),
                card: it.id.clone(),
                must_confirm: false,
                choices: Vec::new(),
                offered: Vec::new(),
                is_announced: false,
            });
        }
    }
}
