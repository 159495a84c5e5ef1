//! A PermissionRequest as a [`Prompt`].

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::calls::OpenCalls;
use super::hook_input::{Environment, Input, Payload};
use super::origin::{Origin, Process};
use super::transcript::Tail;
use super::{always, files, links, modes, tools};
use crate::present::{Ask, Choice, Question};
use crate::relay::{Asker, Dialog, Prompt, PromptId, SessionId};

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
    pub origin: &'a Origin,
    pub config: Option<&'a Path>,
    pub project: Option<&'a Path>,
    pub process: Option<&'a Process>,
    pub cwd: Option<&'a Path>,
    pub transcript: Option<&'a Path>,
    pub calls: &'a OpenCalls,
}

pub fn open(id: &PromptId, asker: Asker, payload: Payload, context: Context) -> Option<(Prompt, Asked)> {
    let Context { session, environment, origin, config, project, process, cwd, transcript, calls } = context;
    let (agent_name, size) = (payload.agent_name(), payload.size);
    let (tool, input) = (payload.tool_name?, payload.tool_input?);
    let transcript = transcript.map(|main| match &asker.agent {
        Some(agent) => files::agent_transcript(main, agent),
        None => main.to_owned(),
    });
    let is_foreground = || transcript.as_deref().is_some_and(|path| calls.is_in_foreground(path));
    let dialog = if !environment.is_attended() {
        Dialog::Absent { opted_in: environment.wants_hold }
    } else if asker.agent.is_none() || environment.is_ide() || is_foreground() {
        Dialog::Shown
    } else {
        Dialog::Hidden { watched: false }
    };

    let mut always = Vec::new();
    let ask = match tool.as_str() {
        "AskUserQuestion" => Ask::Questions(questions(&input)?),
        "ExitPlanMode" => Ask::Plan {
            text: input.get("plan").and_then(|plan| plan.as_str()).unwrap_or_default().to_owned(),
            modes: modes::for_plan(config, project, process),
        },
        _ => {
            let file = ["file_path", "notebook_path"].iter().find_map(|name| input.get(*name)?.as_str()).map(Path::new);
            let offer = always::offer(&tool, file, origin, config, payload.permission_suggestions.unwrap_or_default());
            let always::Offer { grants, updates } = offer.unwrap_or_default();
            always = updates;
            // Its settings are no ordinary files, even to a session that was started among them.
            let is_setting = file.zip(config).is_some_and(|(file, config)| tools::is_within(file, config, origin));
            let mut call = tools::call(&tool, &input, origin, project.filter(|_| !is_setting));
            if let Some(project) = project {
                call.arguments.splice(..0, links::leaving(&input, origin, project, cwd.unwrap_or(project)));
            }
            Ask::Permission { call, always: grants }
        }
    };
    let signs = transcript.filter(|_| dialog == Dialog::Shown).map(Tail::from_end);
    let (session, host) = (session.clone(), origin.host().cloned());
    let prompt = Prompt { id: id.clone(), session, host, asker, ask, dialog, agent_name, tool, input, size };
    Some((prompt, Asked { prompt: id.clone(), always, signs }))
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

fn questions(input: &Input) -> Option<Vec<Question>> {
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
