//! All the running Claude Code sessions, and which of them a hook run belongs to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::hook_input::{Environment, HookEvent, Payload};
use super::reply;
use super::session::Session;
use crate::relay::{Decision, Event, PromptId, SessionEvent, SessionId};

const LONGEST_ID: usize = 128;
/// A subagent may still speak under an id from before a /clear.
const MOST_ALIASES: usize = 8;

/// Call [`Sessions::take_events`] after each change.
pub struct Sessions {
    default_config: PathBuf,
    sessions: Vec<Session>,
    ended: Vec<SessionId>,
}

impl Sessions {
    pub fn new(home: &Path) -> Self {
        Self { default_config: home.join(".claude"), sessions: Vec::new(), ended: Vec::new() }
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        let ended = self.ended.drain(..).map(|id| Event::Session(id, SessionEvent::Ended));
        ended.chain(self.sessions.iter_mut().flat_map(|session| std::mem::take(&mut session.events))).collect()
    }

    /// `waiting` is the id for a prompt, if the hook waits for a reply.
    pub fn on_hook(&mut self, variables: &[u8], payload: &[u8], waiting: Option<&PromptId>) {
        let payload: Payload = match serde_json::from_slice(payload) {
            Ok(payload) => payload,
            // Not the error's own text, which quotes the input.
            Err(error) => return log::warn!("passed a hook event that does not parse ({:?})", error.classify()),
        };
        let is_plain = |byte: u8| byte.is_ascii_graphic();
        if !(1..=LONGEST_ID).contains(&payload.session_id.len()) || !payload.session_id.bytes().all(is_plain) {
            return log::warn!("passed a hook event with no usable session id");
        }
        let environment = Environment::parse(variables);
        let known = self.find(&payload, environment.pid);
        if payload.hook_event_name == HookEvent::SessionEnd {
            let goes_on = environment.pid.is_some() && matches!(payload.reason.as_deref(), Some("clear" | "resume"));
            match known {
                Some(_) if goes_on => {}
                Some(index) => return self.ended.push(self.sessions.remove(index).id),
                None => return,
            }
        }
        let index = known.unwrap_or_else(|| self.add(&payload, &environment));
        let session = &mut self.sessions[index];
        if payload.hook_event_name == HookEvent::SessionStart || !session.aliases.contains(&payload.session_id) {
            session.aliases.retain(|alias| *alias != payload.session_id);
            session.aliases.push(payload.session_id.clone());
            session.aliases.drain(..session.aliases.len().saturating_sub(MOST_ALIASES));
            session.is_switching = false;
        }
        session.on_hook(&environment, payload, waiting);
    }

    fn find(&self, payload: &Payload, pid: Option<u32>) -> Option<usize> {
        let id = &payload.session_id;
        let is_same =
            |session: &Session| session.aliases.contains(id) && session.pid.zip(pid).is_none_or(|(a, b)| a == b);
        let replaces =
            payload.hook_event_name == HookEvent::SessionStart && payload.source.as_deref() != Some("startup");
        let is_continued = |session: &Session| {
            let is_named = || session.read_record().is_some_and(|record| record.session_id.as_ref() == Some(id));
            pid.is_some() && session.pid == pid && (session.is_switching || replaces || is_named())
        };
        self.sessions.iter().position(is_same).or_else(|| self.sessions.iter().position(is_continued))
    }

    fn add(&mut self, payload: &Payload, environment: &Environment) -> usize {
        // Two processes can resume the same conversation.
        let id = match environment.pid {
            Some(pid) if self.get(&payload.session_id).is_some() => format!("{}-{pid}", payload.session_id),
            _ => payload.session_id.clone(),
        };
        let config = environment.config.clone().unwrap_or_else(|| self.default_config.clone());
        let project = environment.project.clone().or_else(|| payload.cwd.clone());
        self.sessions.push(Session::new(id.into(), environment.pid, config, project));
        self.sessions.len() - 1
    }

    fn get(&self, id: &str) -> Option<&Session> {
        self.sessions.iter().find(|session| *session.id == *id)
    }

    pub fn pid(&self, id: &str) -> Option<u32> {
        self.get(id)?.pid
    }

    pub fn last_heard(&self, id: &str) -> Option<Instant> {
        Some(self.get(id)?.last_heard)
    }

    /// For a session that went without a word.
    pub fn end(&mut self, id: &SessionId) {
        self.ended.extend(self.sessions.extract_if(.., |session| session.id == *id).map(|session| session.id));
    }

    /// Forgets a prompt, and gives the hook's output if it was decided.
    pub fn close_prompt(&mut self, prompt: &PromptId, decision: Option<&Decision>) -> Option<Vec<u8>> {
        let echo = self.sessions.iter_mut().find_map(|session| session.close_prompt(prompt))?;
        Some(reply::encode(decision?, echo))
    }

    /// The files whose changes matter now. `is_watched`: a device is connected.
    pub fn files(&self, is_watched: bool) -> BTreeSet<&Path> {
        self.sessions.iter().flat_map(|session| session.files(is_watched)).collect()
    }

    /// Reads some of what is new in `path`, and says whether there is more.
    pub fn read(&mut self, path: &Path) -> bool {
        self.sessions.iter_mut().fold(false, |has_more, session| session.read(path) | has_more)
    }

    pub fn stop_following(&mut self, path: &Path) {
        self.sessions.iter_mut().for_each(|session| session.stop_following(path));
    }
}
