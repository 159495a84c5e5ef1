//! A session's running tool calls, and which prompt the end of a call closes.
//!
//! A permission request names no call. Several calls may have its input, and with another hook that rewrites input,
//! none has. A guess would withdraw a card while the terminal still waits, so a prompt closes only once every call that
//! it could belong to is past it.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::hook_input::ToolInput;
use super::{files, tools};
use clv_core::relay::{CallId, PromptId, SubagentId};

/// Any event may be missing, so a call may never be seen to end.
const MOST_OPEN: usize = 256;
const LONGEST_COMMAND: usize = 2048;

#[derive(Clone, PartialEq)]
pub struct Signature {
    agent: Option<SubagentId>,
    tool: String,
    input: u64,
}

#[derive(Default)]
pub struct OpenCalls {
    calls: Vec<Call>,
    requests: Vec<Request>,
}

struct Call {
    id: CallId,
    signature: Signature,
    /// Known to be past any prompt.
    has_started: bool,
    /// Of a Bash call that may run. A long one is cut short, and so matches no process.
    command: Option<String>,
}

/// Kept after its answer, until its call has ended.
struct Request {
    prompt: PromptId,
    signature: Signature,
    /// The calls that were open with its input.
    candidates: Vec<CallId>,
    /// Ours, if we gave one.
    answer: Option<OurAnswer>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum OurAnswer {
    Allowed,
    Denied,
}

/// What the end of a call says of prompts.
#[derive(Default)]
pub struct Finished {
    pub closed: Vec<PromptId>,
    /// We denied it, and yet this was its call.
    pub overruled: Option<PromptId>,
}

impl Signature {
    pub fn new(agent: &Option<SubagentId>, tool: &str, input: &ToolInput) -> Self {
        let mut hasher = DefaultHasher::new();
        // Claude Code adds the plan or the answers to their input as it goes, and every call of theirs asks.
        if !tools::always_asks(tool) {
            input.hash(&mut hasher);
        }
        Self { agent: agent.clone(), tool: tool.to_owned(), input: hasher.finish() }
    }
}

impl OpenCalls {
    pub fn announce(&mut self, id: CallId, signature: Signature, command: Option<&str>) {
        self.calls.drain(..self.calls.len().saturating_sub(MOST_OPEN - 1));
        let command = command.map(|command| command[..command.floor_char_boundary(LONGEST_COMMAND)].to_owned());
        self.calls.push(Call { id, signature, has_started: false, command });
    }

    pub fn commands(&self) -> impl Iterator<Item = (&CallId, &str)> {
        self.calls.iter().filter_map(|call| Some((&call.id, call.command.as_deref()?)))
    }

    /// For a call that was refused.
    pub fn note_not_running(&mut self, id: &CallId) {
        for call in self.calls.iter_mut().filter(|call| call.id == *id) {
            call.command = None;
        }
    }

    pub fn note_request(&mut self, prompt: &PromptId, signature: Signature) {
        let is_taken = |call: &Call| self.requests.iter().any(|it| it.candidates == std::slice::from_ref(&call.id));
        let free = self.calls.iter().filter(|call| call.signature == signature && !call.has_started && !is_taken(call));
        let candidates = free.map(|call| call.id.clone()).collect();
        self.requests.drain(..self.requests.len().saturating_sub(MOST_OPEN - 1));
        self.requests.push(Request { prompt: prompt.clone(), signature, candidates, answer: None });
    }

    pub fn note_answer(&mut self, prompt: &PromptId, answer: OurAnswer) {
        if let Some(request) = self.requests.iter_mut().find(|request| request.prompt == *prompt) {
            request.answer = Some(answer);
        }
    }

    /// For a call that is past any prompt. Gives the prompts that therefore wait no more.
    pub fn note_started(&mut self, id: &CallId) -> Vec<PromptId> {
        if let Some(call) = self.calls.iter_mut().find(|call| call.id == *id) {
            call.has_started = true;
        }
        let may_wait = |id: &CallId| self.calls.iter().any(|call| call.id == *id && !call.has_started);
        let is_over = |request: &&Request| request.candidates.contains(id) && !request.candidates.iter().any(may_wait);
        self.requests.iter().filter(is_over).map(|request| request.prompt.clone()).collect()
    }

    /// For a call that has run. `signature` has the input that it ran with, as a request does.
    pub fn finish(&mut self, id: &CallId, signature: &Signature) -> Finished {
        let mut finished = Finished { closed: self.note_started(id), overruled: None };
        self.calls.retain(|call| call.id != *id);
        if let Some(position) = self.request_of(id, signature) {
            let Request { prompt, answer, .. } = self.requests.remove(position);
            finished.overruled = (answer == Some(OurAnswer::Denied)).then(|| prompt.clone());
            finished.closed.push(prompt);
        }
        finished
    }

    /// Only where no other request can be the call's own.
    fn request_of(&self, id: &CallId, signature: &Signature) -> Option<usize> {
        let only_its = self.requests.iter().position(|request| request.candidates == std::slice::from_ref(id));
        let mut alike = (0..self.requests.len()).filter(|&at| self.requests[at].signature == *signature);
        let only_alike = alike.next().filter(|_| alike.next().is_none());
        let may_be_its =
            |&at: &usize| self.requests[at].candidates.is_empty() || self.requests[at].candidates.contains(id);
        only_its.or(only_alike.filter(may_be_its))
    }

    /// Gives each call that was open, and whether it may have ended at a prompt.
    pub fn finish_all(&mut self, agent: &Option<SubagentId>) -> Vec<(CallId, bool)> {
        let requests: Vec<_> = self.requests.extract_if(.., |request| request.signature.agent == *agent).collect();
        let was_refused = |call: &Call| {
            let may_be_its = |it: &&Request| {
                it.candidates.contains(&call.id) || it.candidates.is_empty() && it.signature.tool == call.signature.tool
            };
            requests.iter().filter(may_be_its).any(|request| request.answer != Some(OurAnswer::Allowed))
        };
        let finished = self.calls.extract_if(.., |call| call.signature.agent == *agent);
        finished.map(|call| (call.id.clone(), was_refused(&call))).collect()
    }

    /// An agent still says "foreground" once it is resumed in the background, or inside a background agent.
    pub fn is_in_foreground(&self, agent_transcript: &Path) -> bool {
        files::foreground_call(agent_transcript)
            .is_some_and(|id| self.calls.iter().any(|call| *call.id == *id && call.signature.agent.is_none()))
    }

    /// The subagents that have a call or a request open.
    pub fn agents(&self) -> BTreeSet<SubagentId> {
        let signatures = self.calls.iter().map(|it| &it.signature).chain(self.requests.iter().map(|it| &it.signature));
        signatures.filter_map(|signature| signature.agent.clone()).collect()
    }

    pub fn has_mcp_call(&self) -> bool {
        self.calls.iter().any(|call| call.signature.tool.starts_with("mcp__"))
    }
}
