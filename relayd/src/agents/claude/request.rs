//! A PermissionRequest or an Elicitation as a [`Prompt`].

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::auto_mode::Warning;
use super::calls::OpenCalls;
use super::hook_input::{Environment, Payload, ToolInput};
use super::hook_run::Process;
use super::transcript::Tail;
use super::{always, files, form, modes, tools};
use crate::agents::{Machine, PromptRequest};
use clv_core::present::form::Form;
use clv_core::present::{Ask, Choice, Question, ToolCall, text, words};
use clv_core::relay::{Asker, Dialog, Prompt, PromptId, SessionId};

const LONGEST_TASK: usize = 40;

/// What we keep of a prompt while it is open.
pub struct Asked {
    pub prompt: PromptId,
    /// The suggestions that "always" echoes.
    pub always: Vec<Value>,
    /// The asking agent's transcript from then on: the earliest sign of an answer at the desk.
    pub signs: Option<Tail>,
}

/// The session that asks.
pub struct Context<'a> {
    pub session: &'a SessionId,
    pub environment: &'a Environment,
    pub machine: &'a Machine,
    pub config: Option<&'a Path>,
    pub project: Option<&'a Path>,
    pub process: Option<&'a Process>,
    pub cwd: Option<&'a Path>,
    pub transcript: Option<&'a Path>,
    pub calls: &'a OpenCalls,
    pub warning: Option<Warning>,
}

pub fn open(id: &PromptId, asker: Asker, payload: Payload, context: Context) -> Option<(PromptRequest, Asked)> {
    let Context { session, environment, machine, config, project, process, cwd, transcript, calls, warning } = context;
    let (agent_name, size) = (payload.agent_name(), payload.size);
    let (tool, input) = (payload.tool_name?, payload.tool_input?);
    let transcript = transcript.map(|main| match &asker.agent {
        Some(agent) => files::agent_transcript(main, agent),
        None => main.to_owned(),
    });
    let is_foreground = || transcript.as_deref().is_some_and(|path| calls.is_in_foreground(path));
    let dialog = if environment.is_script() {
        Dialog::Absent
    } else if asker.agent.is_none()
        || transcript.as_deref().is_some_and(files::is_in_workflow)
        || environment.is_ide()
        || is_foreground()
    {
        Dialog::Shown
    } else {
        Dialog::Hidden { watched: false }
    };

    let time_limit = warning.as_ref().and_then(|warning| warning.time_limit);
    let mut always = Vec::new();
    let ask = match tool.as_str() {
        "AskUserQuestion" => Ask::Questions(questions(&input)?),
        "ExitPlanMode" => Ask::Plan {
            text: input.get("plan").and_then(|plan| plan.as_str()).unwrap_or_default().to_owned(),
            modes: modes::ALWAYS_OFFERED.into(),
        },
        _ => {
            let file = ["file_path", "notebook_path"].iter().find_map(|name| input.get(*name)?.as_str()).map(Path::new);
            let offer = always::offer(&tool, file, config, payload.permission_suggestions.unwrap_or_default());
            // A rule would let such calls past auto mode for good.
            let always::Offer { grants, updates } = offer.filter(|_| warning.is_none()).unwrap_or_default();
            always = updates;
            let call = ToolCall { warning: warning.map(|warning| warning.text), ..tools::call(&tool, &input, None) };
            Ask::Permission { call, always: grants }
        }
    };
    let task = transcript.as_deref().filter(|_| asker.agent.is_some()).and_then(files::agent_task);
    let task = task.map(|task| text::clipped(&task, LONGEST_TASK));
    let signs = transcript.filter(|_| dialog == Dialog::Shown).map(Tail::from_end);
    let (session, host) = (session.clone(), machine.host().cloned());
    let prompt =
        Prompt { id: id.clone(), session, host, asker, ask, dialog, agent_name, task, time_limit, tool, input, size };
    let find_modes = config.filter(|_| matches!(prompt.ask, Ask::Plan { .. })).map(|config| {
        let (config, project, pid) =
            (config.to_owned(), project.map(Path::to_owned), process.and_then(Process::pid_here));
        Box::new(move || modes::further(&config, project.as_deref(), pid)) as Box<_>
    });
    let (cwd, settings_folder) = (cwd.map(Path::to_owned), config.map(Path::to_owned));
    Some((
        PromptRequest { cwd, settings_folder, find_modes, ..plain_request(prompt) },
        Asked { prompt: id.clone(), always, signs },
    ))
}

fn plain_request(prompt: Prompt) -> PromptRequest {
    PromptRequest {
        prompt,
        cwd: None,
        settings_folder: None,
        is_protected: always::has_settings_folder,
        find_modes: None,
    }
}

/// The error is the question of a form that we cannot draw.
pub fn open_form(
    id: &PromptId,
    asker: Asker,
    payload: Payload,
    context: Context,
) -> Result<(PromptRequest, Asked), String> {
    let (agent_name, size) = (payload.agent_name(), payload.size);
    let author = payload.mcp_server_name.unwrap_or_else(|| "An MCP server".into());
    let mut asked = Form { author, message: payload.message.unwrap_or_default(), fields: Vec::new() };
    let input = payload.requested_schema.filter(|_| payload.mode.as_deref().is_none_or(|mode| mode == "form"));
    let Some((fields, input)) = input.as_ref().and_then(form::fields).zip(input) else {
        return Err(words::question_of(&asked));
    };
    asked.fields = fields;
    let prompt = Prompt {
        id: id.clone(),
        session: context.session.clone(),
        host: context.machine.host().cloned(),
        asker,
        ask: Ask::Form(asked),
        dialog: if context.environment.is_script() { Dialog::Absent } else { Dialog::Hidden { watched: false } },
        agent_name,
        task: None,
        time_limit: None,
        tool: "Elicitation".into(),
        input,
        size,
    };
    Ok((plain_request(prompt), Asked { prompt: id.clone(), always: Vec::new(), signs: None }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawQuestion {
    question: String,
    #[serde(default)]
    header: String,
    #[serde(default)]
    multi_select: bool,
    #[serde(default)]
    options: Vec<RawOption>,
}

#[derive(Deserialize)]
struct RawOption {
    label: String,
    #[serde(default)]
    description: String,
    preview: Option<String>,
}

fn questions(input: &ToolInput) -> Option<Vec<Question>> {
    let question = |raw: RawQuestion| {
        let choice = |RawOption { label, description, preview }| Choice {
            label,
            description,
            preview: preview.filter(|preview| !preview.trim().is_empty()),
        };
        let options = raw.options.into_iter().map(choice).collect();
        Question { text: raw.question, header: raw.header, multiple: raw.multi_select, options }
    };
    let raw = Vec::<RawQuestion>::deserialize(input.get("questions")?).ok()?;
    (!raw.is_empty()).then(|| raw.into_iter().map(question).collect())
}
