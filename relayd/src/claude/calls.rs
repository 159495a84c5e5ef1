//! A session's running tool calls. A permission request names no call, so we find its own.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::files;
use super::hook_input::Input;
use crate::relay::{AgentId, CallId, PromptId};

/// Any event may be missing, so a call may never be seen to end.
const MOST_OPEN: usize = 256;

pub struct Signature<'a> {
    pub agent: &'a Option<AgentId>,
    pub tool: &'a str,
    pub input: &'a Input,
}

#[derive(Default)]
pub struct OpenCalls(Vec<Open>);

struct Open {
    id: CallId,
    agent: Option<AgentId>,
    tool: String,
    input: u64,
    origin: Origin,
    /// Its prompt, unless we know that to have been allowed.
    prompt: Option<PromptId>,
}

#[derive(PartialEq)]
enum Origin {
    Announced,
    Asked,
    /// Asked for without an announcement, so `id` is our own.
    Unannounced,
}

impl Signature<'_> {
    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.input.hash(&mut hasher);
        hasher.finish()
    }

    fn is_like(&self, open: &Open) -> bool {
        open.agent == *self.agent && open.tool == self.tool
    }
}

impl OpenCalls {
    pub fn announce(&mut self, id: CallId, call: &Signature) {
        self.push(id, call, call.digest(), Origin::Announced, None);
    }

    /// The oldest call with this input, or else of this tool, as another hook may rewrite input.
    pub fn claim(&mut self, prompt: &PromptId, call: &Signature) -> CallId {
        let input = call.digest();
        let is_free = |open: &Open| open.origin == Origin::Announced && call.is_like(open);
        let exact = self.0.iter().position(|open| is_free(open) && open.input == input);
        match exact.or_else(|| self.0.iter().position(is_free)) {
            Some(index) => {
                self.0[index].origin = Origin::Asked;
                self.0[index].prompt = Some(prompt.clone());
                self.0[index].id.clone()
            }
            None => {
                self.push(prompt.clone(), call, input, Origin::Unannounced, Some(prompt.clone()));
                prompt.clone()
            }
        }
    }

    /// An agent still says "foreground" once it is resumed in the background, or inside a background agent.
    pub fn is_in_foreground(&self, agent_transcript: &Path) -> bool {
        files::foreground_call(agent_transcript)
            .is_some_and(|id| self.0.iter().any(|open| *open.id == *id && open.agent.is_none()))
    }

    pub fn note_allowed(&mut self, prompt: &PromptId) {
        self.0.iter_mut().find_map(|open| open.prompt.take_if(|it| it == prompt));
    }

    /// The id under which we knew the call that has ended.
    pub fn finish(&mut self, id: CallId, call: &Signature) -> CallId {
        let index = self.0.iter().position(|open| open.id == id).or_else(|| {
            self.0.iter().position(|open| {
                open.origin == Origin::Unannounced && call.is_like(open) && open.input == call.digest()
            })
        });
        index.map_or(id, |index| self.0.remove(index).id)
    }

    /// The subagents that have a call open.
    pub fn agents(&self) -> BTreeSet<AgentId> {
        self.0.iter().filter_map(|open| open.agent.clone()).collect()
    }

    /// Gives each call that was open, and whether it may have ended at its prompt.
    pub fn finish_all(&mut self, agent: &Option<AgentId>) -> Vec<(CallId, bool)> {
        let finished = self.0.extract_if(.., |open| open.agent == *agent);
        finished.map(|open| (open.id, open.prompt.is_some())).collect()
    }

    fn push(&mut self, id: CallId, call: &Signature, input: u64, origin: Origin, prompt: Option<PromptId>) {
        if self.0.len() == MOST_OPEN {
            self.0.remove(0);
        }
        self.0.push(Open { id, agent: call.agent.clone(), tool: call.tool.to_owned(), input, origin, prompt });
    }
}
