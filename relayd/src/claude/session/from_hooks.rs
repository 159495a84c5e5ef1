//! What each hook event means for its session.

use super::Session;
use crate::claude::calls::{OpenCalls, Signature};
use crate::claude::hook_input::{Environment, HookEvent, Payload, Whereabouts};
use crate::claude::origin::{Admitted, Origin};
use crate::claude::story::{Delta, Piece};
use crate::claude::typed::typed;
use crate::claude::{files, request, todos, tools};
use crate::relay::{AgentId, Asker, CallOutcome, Event, Note, PromptId, SessionEvent, Sign, Turn};

impl Session {
    /// `waiting` is the id for a prompt, if the hook waits for a reply.
    pub fn on_hook(&mut self, run: Admitted, waiting: Option<&PromptId>) {
        let Admitted { environment, payload, whereabouts, reported, .. } = run;
        reported.iter().for_each(|folder| self.note_folder(folder));
        self.look_for_transcript();
        self.last_heard = std::time::Instant::now();
        self.note_whereabouts(whereabouts, &payload);
        let agent = payload.agent_id.as_deref().map(AgentId::from);
        match payload.hook_event_name {
            HookEvent::UserPromptSubmit => self.on_user_message(payload.prompt.unwrap_or_default()),
            HookEvent::MessageDisplay => self.on_delta(payload).unwrap_or_default(),
            HookEvent::PreToolUse => self.on_call(agent, &payload).unwrap_or_default(),
            HookEvent::PermissionRequest => {
                waiting.and_then(|id| self.on_request(id, agent, &environment, payload)).unwrap_or_default();
            }
            HookEvent::PostToolUse | HookEvent::PostToolUseFailure => {
                self.on_call_end(agent, &payload).unwrap_or_default()
            }
            HookEvent::PostToolBatch => self.settle(agent, CallOutcome::Denied),
            HookEvent::SubagentStop | HookEvent::Stop | HookEvent::StopFailure | HookEvent::Interrupt
                if agent.is_some() =>
            {
                self.settle(agent, CallOutcome::Interrupted);
            }
            HookEvent::Stop | HookEvent::StopFailure | HookEvent::Interrupt => self.on_turn_end(payload),
            HookEvent::Notification => self.on_notification(payload),
            HookEvent::SessionStart if payload.source.as_deref() == Some("compact") => {
                self.hear(Piece::Note(Note::Compacted))
            }
            HookEvent::SessionEnd => {
                self.is_switching = true;
                self.calls = OpenCalls::default();
                self.emit(SessionEvent::MovedOn(Sign::Everyone));
                self.emit(SessionEvent::Working(false));
            }
            HookEvent::SessionStart | HookEvent::SubagentStop | HookEvent::Other => {}
        }
    }

    fn note_whereabouts(&mut self, whereabouts: Whereabouts, payload: &Payload) {
        self.cwd = whereabouts.cwd;
        if whereabouts.inbox.is_some() {
            (self.inbox.socket, self.inbox.token) = (whereabouts.inbox, whereabouts.inbox_token);
        }
        let is_present = self.aliases.last() == Some(&payload.session_id) && payload.agent_id.is_none();
        let note = match payload.source.as_deref() {
            Some("clear") => Some(Note::Cleared),
            Some("resume") => Some(Note::Resumed),
            Some("fork") => Some(Note::Forked),
            _ => None,
        };
        if note.is_some() && self.described.is_none() {
            // The record may still have the name of the conversation before, which may be a private one.
            self.title.start_over(self.read_record());
        }
        if let Some(path) = whereabouts.transcript.filter(|_| is_present || self.story.path().is_none()) {
            self.use_transcript(&path, note);
        } else if let Some(note) = note.filter(|_| self.origin != Origin::Local && self.described.is_some()) {
            self.hear(Piece::Note(note));
            self.turn_to_conversation(Some(note));
        }
        if payload.session_title.is_some() {
            self.title.custom.clone_from(&payload.session_title);
        }
    }

    fn on_user_message(&mut self, text: String) {
        self.inbox.confirm(&text);
        self.emit(SessionEvent::Working(true));
        let text = if text.starts_with("<task-notification>") { String::new() } else { typed(&text) };
        let is_typed = !text.is_empty();
        if is_typed {
            self.emit(SessionEvent::Turn(Turn::Began));
        }
        self.hear(if is_typed { Piece::User(text) } else { Piece::TurnStart });
    }

    fn on_delta(&mut self, payload: Payload) -> Option<()> {
        let (message, index, text) = (payload.message_id?, payload.index?, payload.delta?);
        self.hear(Piece::Delta(Delta { message, index, text, is_last: payload.is_final }));
        Some(())
    }

    fn on_call(&mut self, agent: Option<AgentId>, payload: &Payload) -> Option<()> {
        let (id, call) = (payload.tool_use_id.as_deref()?, signature(&agent, payload)?);
        self.calls.announce(id.into(), &call);
        if call.tool == todos::WRITING_TOOL && agent.is_none() {
            self.todos.hear(id, call.input);
        }
        self.emit(SessionEvent::Working(true));
        self.hear(tools::piece(id, call.tool, call.input, &self.origin, self.project.as_deref(), payload.agent_name()));
        Some(())
    }

    fn on_request(
        &mut self,
        id: &PromptId,
        agent: Option<AgentId>,
        environment: &Environment,
        payload: Payload,
    ) -> Option<()> {
        let asker = Asker { call: Some(self.calls.claim(id, &signature(&agent, &payload)?)), agent };
        let (project, transcript) = (self.project.as_deref(), self.story.path());
        let context = request::Context {
            session: &self.id,
            environment,
            origin: &self.origin,
            config: self.config.as_deref(),
            project,
            cwd: self.cwd.as_deref(),
            process: self.process.as_ref(),
            transcript,
            calls: &self.calls,
        };
        let (prompt, asked) = request::open(id, asker, payload, context)?;
        self.asked.push(asked);
        self.events.push(Event::Asked(prompt.into()));
        self.emit(SessionEvent::Working(true));
        Some(())
    }

    fn on_call_end(&mut self, agent: Option<AgentId>, payload: &Payload) -> Option<()> {
        let id = payload.tool_use_id.as_deref()?;
        let known_as = self.calls.finish(id.into(), &signature(&agent, payload)?);
        self.emit(SessionEvent::MovedOn(Sign::Call(known_as)));
        let outcome = match payload.hook_event_name {
            HookEvent::PostToolUse => CallOutcome::Done,
            _ if payload.is_interrupt => CallOutcome::Interrupted,
            _ => CallOutcome::Failed,
        };
        self.hear(Piece::CallEnd { id: id.into(), outcome, is_guess: false });
        Some(())
    }

    fn on_turn_end(&mut self, payload: Payload) {
        let interrupted = payload.hook_event_name == HookEvent::Interrupt;
        // A foreground subagent ends with the turn, and after Esc no event says so.
        for agent in self.calls.agents() {
            let transcript = self.story.path().map(|main| files::agent_transcript(main, &agent));
            if transcript.is_some_and(|path| self.calls.is_in_foreground(&path)) {
                self.settle(Some(agent), CallOutcome::Interrupted);
            }
        }
        self.settle(None, if interrupted { CallOutcome::Interrupted } else { CallOutcome::Failed });
        self.emit(SessionEvent::Working(payload.has_running_agents()));
        match payload.hook_event_name {
            HookEvent::StopFailure => self.emit(SessionEvent::Turn(Turn::Failed)),
            // With agents still at work, it will go on by itself.
            HookEvent::Stop if !payload.has_running_agents() => self.emit(SessionEvent::Turn(Turn::Done)),
            _ => {}
        }
        self.title.look_at(self.project.as_deref());
        let mut last_text = payload.last_assistant_message.filter(|text| !text.trim().is_empty());
        if payload.hook_event_name == HookEvent::StopFailure {
            let kind = payload.error.0.unwrap_or_else(|| "unknown".into());
            self.hear(Piece::Failure { text: last_text.take().unwrap_or_else(|| format!("API error: {kind}")), kind });
        }
        self.hear(Piece::TurnEnd { interrupted, last_text });
    }

    fn on_notification(&mut self, payload: Payload) {
        match payload.notification_type.as_deref() {
            Some("permission_prompt" | "elicitation_dialog" | "elicitation_url_dialog" | "agent_needs_input") => {
                self.emit(SessionEvent::NeedsTerminal(Asker::default(), payload.message.unwrap_or_default()));
            }
            Some("idle_prompt") => self.settle(None, CallOutcome::Failed),
            _ => {}
        }
    }

    /// Nothing that this agent called or asked is open any more. `unseen_end` is the likely
    /// end of a call whose own event never came.
    fn settle(&mut self, agent: Option<AgentId>, unseen_end: CallOutcome) {
        for (id, was_asked) in self.calls.finish_all(&agent) {
            let outcome = if was_asked { CallOutcome::Denied } else { unseen_end };
            self.hear(Piece::CallEnd { id, outcome, is_guess: agent.is_none() });
        }
        self.emit(SessionEvent::MovedOn(Sign::Agent(agent)));
    }

    fn hear(&mut self, piece: Piece) {
        self.story.hear(piece, self.last_heard);
    }
}

fn signature<'a>(agent: &'a Option<AgentId>, payload: &'a Payload) -> Option<Signature<'a>> {
    Some(Signature { agent, tool: payload.tool_name.as_deref()?, input: payload.tool_input.as_ref()? })
}
