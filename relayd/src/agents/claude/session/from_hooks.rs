//! What each hook event means for its session.

use super::{FORM_ASKER, Session};
use crate::agents::Machine;
use crate::agents::claude::background::Task;
use crate::agents::claude::calls::{Finished, OpenCalls, Signature};
use crate::agents::claude::hook_input::{HookEvent, HookPaths, Payload};
use crate::agents::claude::hook_run::Admitted;
use crate::agents::claude::piece::{Delta, Piece};
use crate::agents::claude::typed::typed;
use crate::agents::claude::typing::Route;
use crate::agents::claude::{auto_mode, todos, tools};
use clv_core::relay::{
    Asker, CallId, CallOutcome, LastTurn, Note, PromptId, SessionEvent, Sign, SubagentId, TurnOutcome,
};

impl Session {
    /// `waiting` is the id for a prompt, if the hook waits for a reply.
    pub fn on_hook(&mut self, run: Admitted, waiting: Option<&PromptId>) {
        let Admitted { environment, payload, paths, reported, .. } = run;
        for folder in &reported {
            self.note_folder(folder);
        }
        self.look_for_transcript();
        self.hook_check.note_hook(self.now);
        self.note_paths(paths, &payload);
        let agent = payload.agent();
        if agent.is_none() {
            self.facts.hear(&payload);
        }
        match payload.hook_event_name {
            HookEvent::UserPromptSubmit
            | HookEvent::PreToolUse
            | HookEvent::PermissionRequest
            | HookEvent::Elicitation => {
                self.typing.note_work(self.now.instant);
            }
            _ if agent.is_none() && ends_turn(&payload) => self.typing.note_turn_end(),
            _ => {}
        }
        match payload.hook_event_name {
            HookEvent::UserPromptSubmit => self.on_user_message(payload.prompt.unwrap_or_default()),
            HookEvent::MessageDisplay => self.on_delta(payload).unwrap_or_default(),
            HookEvent::PreToolUse => self.on_call(agent, &payload).unwrap_or_default(),
            HookEvent::PermissionRequest => {
                waiting.and_then(|id| self.on_request(id.clone(), &environment, payload)).unwrap_or_default();
            }
            HookEvent::PermissionDenied => self.on_refusal(agent, &payload).unwrap_or_default(),
            HookEvent::Elicitation => {
                if let Some(id) = waiting {
                    self.on_form(id.clone(), &environment, payload);
                }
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
                self.facts.forget_context();
                self.hear(Piece::Note(Note::Compacted));
            }
            HookEvent::SessionEnd => {
                self.is_switching = true;
                self.facts.end_turn();
                self.calls = OpenCalls::default();
                self.emit(SessionEvent::MovedOn(Sign::Everyone));
                self.set_working(false);
            }
            HookEvent::SessionStart if self.switch_due.take().is_some() => self.read_record_anew(),
            HookEvent::SessionStart | HookEvent::SubagentStop | HookEvent::Other => {}
        }
    }

    fn note_paths(&mut self, paths: HookPaths, payload: &Payload) {
        self.cwd = paths.cwd;
        // A subagent may have a worktree of its own. A turn may have changed the branch.
        if payload.agent_id.is_none() && (self.cwd != self.main_cwd || ends_turn(payload)) {
            self.main_cwd.clone_from(&self.cwd);
            self.is_location_new = true;
        }
        if self.todos.list_id != paths.task_list {
            self.todos.list_id = paths.task_list;
            self.read_tasks();
        }
        // A background job inherits the pane of whoever started its supervisor.
        if paths.job.is_some() {
            self.note_job();
        } else if let Some(pane) = paths.pane {
            self.note_typing_route(Route::Pane(pane));
        }
        if paths.inbox.is_some() {
            (self.inbox.socket, self.inbox.token) = (paths.inbox, paths.inbox_token);
        }
        let is_present = self.aliases.last() == Some(&payload.session_id) && payload.agent_id.is_none();
        let note = match payload.source.as_deref() {
            Some("clear") => Some(Note::Cleared),
            Some("resume") => Some(Note::Resumed),
            Some("fork") => Some(Note::Forked),
            _ => None,
        };
        let is_job_start = payload.hook_event_name == HookEvent::SessionStart && self.source.parent.is_some();
        if is_job_start && self.is_copy_due {
            return;
        }
        if note.is_some() && self.described.is_none() {
            // The record may still have the name of the conversation before, which may be a private one.
            self.title.start_over(self.read_record());
        }
        if let Some(path) = paths.transcript.filter(|_| is_present || self.story.path().is_none()) {
            self.use_transcript(&path, note);
        } else if let Some(note) = note.filter(|_| self.machine != Machine::Local && self.described.is_some()) {
            self.hear(Piece::Note(note));
            self.turn_to_conversation(Some(note));
        }
        if payload.session_title.is_some() {
            self.title.custom.clone_from(&payload.session_title);
        }
    }

    fn on_user_message(&mut self, text: String) {
        self.inbox.note_taken(&text);
        self.awaits_idle = false;
        self.facts.begin_turn(self.now.time);
        self.set_working(true);
        let is_notification = text.starts_with("<task-notification>");
        if is_notification {
            self.background.note_notification(&text);
        } else {
            self.typing.note_message_taken();
        }
        let text = if is_notification { String::new() } else { typed(&text) };
        let is_typed = !text.is_empty();
        if is_typed {
            self.emit(SessionEvent::TurnBegan);
        }
        self.hear(if is_typed { Piece::User { text, parent: None } } else { Piece::TurnStart });
    }

    fn on_delta(&mut self, payload: Payload) -> Option<()> {
        let (message, index, text) = (payload.message_id?, payload.index?, payload.delta?);
        self.hear(Piece::Delta(Delta {
            message,
            indexes: index..index.checked_add(1)?,
            text,
            is_last: payload.is_final,
        }));
        Some(())
    }

    pub(super) fn on_call(&mut self, agent: Option<SubagentId>, payload: &Payload) -> Option<()> {
        let (id, tool, input) =
            (payload.tool_use_id.as_deref()?, payload.tool_name.as_deref()?, payload.tool_input.as_ref()?);
        let command = input.get("command").and_then(|it| it.as_str()).filter(|_| tool == "Bash");
        self.calls.announce(id.into(), Signature::new(&agent, tool, input), command);
        self.steering.note_call(tool, input);
        if tool == todos::WRITING_TOOL && agent.is_none() {
            self.todos.hear(id, input);
        }
        self.set_working(true);
        self.hear(tools::piece(id, tool, input, self.workplace.as_deref(), payload.agent_name()));
        Some(())
    }

    fn on_refusal(&mut self, agent: Option<SubagentId>, payload: &Payload) -> Option<()> {
        let (id, reason) =
            (CallId::from(payload.tool_use_id.as_deref()?), payload.reason.as_deref().unwrap_or("blocked"));
        self.refusals.note_refusal(&agent, reason);
        self.steering.note_refusal(&id, payload);
        let closed = self.calls.note_started(&id);
        self.calls.note_not_running(&id);
        self.close_prompts(closed);
        let reason = Some(auto_mode::explain(reason));
        self.hear(Piece::CallEnd { id, outcome: CallOutcome::Denied, reason, is_guess: false });
        Some(())
    }

    fn on_call_end(&mut self, agent: Option<SubagentId>, payload: &Payload) -> Option<()> {
        let id = CallId::from(payload.tool_use_id.as_deref()?);
        let signature = Signature::new(&agent, payload.tool_name.as_deref()?, payload.tool_input.as_ref()?);
        let Finished { closed, overruled } = self.calls.finish(&id, &signature);
        self.close_prompts(closed);
        self.refusals.note_call_ran(&agent);
        if let Some(prompt) = overruled.filter(|_| !payload.is_interrupt) {
            self.emit(SessionEvent::Overruled(prompt));
        }
        let outcome = match payload.hook_event_name {
            HookEvent::PostToolUse => CallOutcome::Done,
            _ if payload.is_interrupt => CallOutcome::Interrupted,
            _ => CallOutcome::Failed,
        };
        self.hear(Piece::CallEnd { id, outcome, reason: None, is_guess: false });
        Some(())
    }

    /// To the relay, a prompt's call has the prompt's own id: which call it really is, we often cannot say.
    pub(super) fn close_prompts(&mut self, prompts: Vec<PromptId>) {
        for prompt in prompts {
            self.emit(SessionEvent::MovedOn(Sign::Call(prompt)));
        }
    }

    fn on_turn_end(&mut self, payload: Payload) {
        let interrupted = payload.hook_event_name == HookEvent::Interrupt;
        // A foreground subagent ends with the turn, and after Esc no event says so.
        for agent in self.calls.agents() {
            if self.transcript_of(Some(&agent)).is_some_and(|path| self.calls.is_in_foreground(&path)) {
                self.settle(Some(agent), CallOutcome::Interrupted);
            }
        }
        self.settle(None, if interrupted { CallOutcome::Interrupted } else { CallOutcome::Failed });
        // Another hook may keep the turn going, and a teammate counts as running even while it rests. The record knows.
        let by_record = self.read_record().and_then(|record| record.is_working());
        let goes_on = by_record.unwrap_or_else(|| payload.background_tasks.iter().any(Task::is_working_agent));
        self.set_working(goes_on);
        self.awaits_idle = goes_on && payload.hook_event_name == HookEvent::Stop;
        match payload.hook_event_name {
            HookEvent::StopFailure => self.end_turn(TurnOutcome::Failed),
            HookEvent::Interrupt => self.end_turn(TurnOutcome::Stopped),
            HookEvent::Stop if !goes_on => self.end_turn(TurnOutcome::Finished),
            _ => {}
        }
        if payload.hook_event_name == HookEvent::Stop {
            self.background.set(payload.background_tasks);
        }
        let mut last_text = payload.last_assistant_message.filter(|text| !text.trim().is_empty());
        if payload.hook_event_name == HookEvent::StopFailure {
            let kind = payload.error.0.unwrap_or_else(|| "unknown".into());
            self.hear(Piece::Failure { text: last_text.take().unwrap_or_else(|| format!("API error: {kind}")), kind });
        }
        self.hear(Piece::TurnEnd { interrupted, last_text });
    }

    pub(super) fn end_turn(&mut self, outcome: TurnOutcome) {
        let outcome = if self.steering.is_stopped() { TurnOutcome::Stopped } else { outcome };
        self.facts.end_turn();
        self.emit(SessionEvent::TurnEnded(LastTurn {
            outcome,
            ended_at: self.now.time.as_millisecond(),
            changes: None,
        }));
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
    pub(super) fn settle(&mut self, agent: Option<SubagentId>, unseen_end: CallOutcome) {
        for (id, was_asked) in self.calls.finish_all(&agent) {
            let outcome = if was_asked { CallOutcome::Denied } else { unseen_end };
            self.hear(Piece::CallEnd { id, outcome, reason: None, is_guess: agent.is_none() });
        }
        self.emit(SessionEvent::MovedOn(Sign::Asker(agent)));
        if self.has_form && !self.calls.has_mcp_call() {
            self.has_form = false;
            self.emit(SessionEvent::MovedOn(Sign::Asker(Some(FORM_ASKER.into()))));
        }
    }

    pub(super) fn hear(&mut self, piece: Piece) {
        self.story.hear(piece, self.now.instant);
    }
}

fn ends_turn(payload: &Payload) -> bool {
    matches!(payload.hook_event_name, HookEvent::Stop | HookEvent::StopFailure | HookEvent::Interrupt)
}
