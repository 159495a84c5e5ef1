//! A PermissionRequest or an Elicitation as a [`Prompt`].

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Asked, FORM_ASKER, Session};
use crate::agents::claude::calls::Signature;
use crate::agents::claude::hook_input::{Environment, Payload};
use crate::agents::claude::transcript::Tail;
use crate::agents::claude::{always, files, form, modes, tools};
use crate::agents::{PromptRequest, Report};
use clv_core::present::form::Form;
use clv_core::present::{Ask, ToolCall, text, words};
use clv_core::relay::{Asker, Dialog, Prompt, PromptId, SessionEvent, SubagentId};

const LONGEST_TASK: usize = 40;

impl Session {
    pub(super) fn on_request(&mut self, id: PromptId, environment: &Environment, payload: Payload) -> Option<()> {
        let (agent, agent_name, size) = (payload.agent(), payload.agent_name(), payload.size);
        let (tool, input) = (payload.tool_name?, payload.tool_input?);
        let suggestions = payload.permission_suggestions.unwrap_or_default();
        self.calls.note_request(&id, Signature::new(&agent, &tool, &input));
        let may_be_refusal = payload.permission_mode.as_deref() == Some("auto") && !tools::always_asks(&tool);
        let warning = if may_be_refusal { self.refusals.warn(&agent, !suggestions.is_empty()) } else { None };
        let time_limit = warning.as_ref().and_then(|warning| warning.time_limit);

        let mut always = Vec::new();
        let ask = match tool.as_str() {
            tool if tools::always_asks(tool) => tools::question_or_plan(tool, &input)?,
            _ => {
                let file = ["file_path", "notebook_path"].iter().find_map(|name| input.get(*name)?.as_str());
                let offer = always::offer(&tool, file.map(Path::new), self.config.as_deref(), suggestions);
                // A rule would let such calls past auto mode for good.
                let always::Offer { grants, updates } = offer.filter(|_| warning.is_none()).unwrap_or_default();
                always = updates;
                let call = ToolCall { warning: warning.map(|it| it.text), ..tools::call(&tool, &input, None) };
                Ask::Permission { call, always: grants }
            }
        };

        let transcript = self.transcript_of(agent.as_ref());
        let is_shown = |path: &Path| files::is_in_workflow(path) || self.calls.is_in_foreground(path);
        let dialog = if environment.is_script {
            Dialog::Absent
        } else if agent.is_none() || environment.is_ide || transcript.as_deref().is_some_and(is_shown) {
            Dialog::Shown
        } else {
            Dialog::Hidden { watched: false }
        };
        let task = transcript.as_deref().filter(|_| agent.is_some()).and_then(files::agent_task);
        let task = task.map(|task| text::clipped(&task, LONGEST_TASK));
        let signs = transcript.filter(|_| dialog == Dialog::Shown).map(Tail::from_end);
        let asker = Asker { agent, call: Some(id.clone()) };
        let (session, host) = (self.id.clone(), self.machine.host().cloned());
        let prompt = Prompt { id, session, host, asker, ask, dialog, agent_name, task, time_limit, tool, input, size };
        self.ask(prompt, always, signs);
        Some(())
    }

    pub(super) fn on_form(&mut self, id: PromptId, environment: &Environment, payload: Payload) {
        self.has_form = true;
        let (asker, agent_name) = (Asker { agent: Some(FORM_ASKER.into()), call: None }, payload.agent_name());
        let author = payload.mcp_server_name.unwrap_or_else(|| "An MCP server".into());
        let form = Form { author, message: payload.message.unwrap_or_default(), fields: Vec::new() };
        let input = payload.requested_schema.filter(|_| payload.mode.as_deref().is_none_or(|mode| mode == "form"));
        let Some((fields, input)) = input.as_ref().and_then(form::fields).zip(input) else {
            if !environment.is_script {
                self.emit(SessionEvent::NeedsTerminal(asker, words::question_of(&form)));
            }
            return;
        };
        let prompt = Prompt {
            id,
            session: self.id.clone(),
            host: self.machine.host().cloned(),
            asker,
            ask: Ask::Form(Form { fields, ..form }),
            dialog: if environment.is_script { Dialog::Absent } else { Dialog::Hidden { watched: false } },
            agent_name,
            task: None,
            time_limit: None,
            tool: "Elicitation".into(),
            input,
            size: payload.size,
        };
        self.ask(prompt, Vec::new(), None);
    }

    fn ask(&mut self, prompt: Prompt, always: Vec<Value>, signs: Option<Tail>) {
        self.asked.push(Asked { prompt: prompt.id.clone(), always, signs });
        let find_modes = self.config.clone().filter(|_| matches!(prompt.ask, Ask::Plan { .. })).map(|config| {
            let (project, pid) = (self.project.clone(), self.pid());
            Box::new(move || modes::further(&config, project.as_deref(), pid)) as Box<_>
        });
        let (cwd, settings_folder) = (self.cwd.clone(), self.config.clone());
        let is_protected = always::has_settings_folder;
        let request = PromptRequest { prompt, cwd, settings_folder, is_protected, find_modes };
        self.reports.push(Report::Request(request.into()));
        self.set_working(true);
    }

    /// `None` is the main thread.
    pub(super) fn transcript_of(&self, agent: Option<&SubagentId>) -> Option<PathBuf> {
        let main = self.story.path()?;
        Some(agent.map_or_else(|| main.to_owned(), |agent| files::agent_transcript(main, agent)))
    }
}
