//! A session's running tool calls. A permission request names no call, so we find its own.

use std::hash::{DefaultHasher, Hash, Hasher};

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
        self.push(id, call, call.digest(), Origin::Announced);
    }

    /// The oldest call with this input, or else of this tool, as another hook may rewrite input.
    pub fn claim(&mut self, prompt: &PromptId, call: &Signature) -> CallId {
        let input = call.digest();
        let is_free = |open: &Open| open.origin == Origin::Announced && call.is_like(open);
        let exact = self.0.iter().position(|open| is_free(open) && open.input == input);
        match exact.or_else(|| self.0.iter().position(is_free)) {
            Some(index) => {
                self.0[index].origin = Origin::Asked;
                self.0[index].id.clone()
            }
            None => {
                self.push(prompt.clone(), call, input, Origin::Unannounced);
                prompt.clone()
            }
        }
    }

    pub fn is_open_on_main_thread(&self, id: &str) -> bool {
        self.0.iter().any(|open| *open.id == *id && open.agent.is_none())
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

    /// Gives each call that was open, and whether it was asked for.
    pub fn finish_all(&mut self, agent: &Option<AgentId>) -> Vec<(CallId, bool)> {
        let finished = self.0.extract_if(.., |open| open.agent == *agent);
        finished.map(|open| (open.id, open.origin != Origin::Announced)).collect()
    }

    fn push(&mut self, id: CallId, call: &Signature, input: u64, origin: Origin) {
        if self.0.len() == MOST_OPEN {
            self.0.remove(0);
        }
        self.0.push(Open { id, agent: call.agent.clone(), tool: call.tool.to_owned(), input, origin });
    }
}
