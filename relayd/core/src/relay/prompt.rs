//! The data of one prompt, and of its end. `prompt_lifecycle.rs` holds and ends prompts.

use std::rc::Rc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::{CallId, DeviceId, PromptId, SessionId, SessionView, SubagentId};
use crate::present::words::LONGEST_STATED;
use crate::present::{Ask, Capabilities, Presentation, Request, present, text};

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
    pub agent: Option<SubagentId>,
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Decided(Decision, DeviceId),
    /// Answered at the desk, or its session has ended.
    Elsewhere,
    /// The prompt still waits, but only in the terminal.
    LeftToTerminal,
    /// Follows a denial: the call ran even so.
    Overruled,
}
