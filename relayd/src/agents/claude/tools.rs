//! Claude Code's tools as [`ToolCall`]s.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::hook_input::ToolInput;
use super::modes;
use super::piece::Piece;
use clv_core::present::{Action, Argument, Ask, Choice, FilePath, Question, ToolCall, secrets, text, words};

/// Of each text in a call's input: far more than a summary shows, and little enough to mask on the executor's thread.
const BYTES_FOR_SUMMARY: usize = 4096;

/// With a `project`, paths are shortened as they read, which is good only for a summary.
pub fn call(tool: &str, input: &ToolInput, project: Option<&Path>) -> ToolCall {
    // ToolInput of an unexpected shape is shown as that of an unknown tool: all of it.
    let (action, covered) = known_action(tool, input, project).unwrap_or((Action::Other, &[]));
    let argument = |(name, value): (&String, &Value)| {
        let value = match value {
            Value::String(text) if !text.is_empty() => text.clone(),
            other => other.to_string(),
        };
        Argument { name: name.clone(), value }
    };
    let arguments = input.iter().filter(|(name, _)| !covered.contains(&name.as_str())).map(argument).collect();
    let reason = match action {
        Action::Run { .. } => input.get("description"),
        Action::Fetch { .. } => input.get("prompt"),
        _ => None,
    };
    ToolCall {
        tool: tool.to_owned(),
        action,
        arguments,
        reason: reason.and_then(Value::as_str).map(str::to_owned),
        warning: None,
    }
}

pub fn always_asks(tool: &str) -> bool {
    matches!(tool, "AskUserQuestion" | "ExitPlanMode")
}

/// `None` for any other tool, and for questions of an unexpected shape.
pub fn question_or_plan(tool: &str, input: &ToolInput) -> Option<Ask> {
    match tool {
        "AskUserQuestion" => questions(input).map(Ask::Questions),
        "ExitPlanMode" => Some(Ask::Plan {
            text: input.get("plan").and_then(Value::as_str).unwrap_or_default().to_owned(),
            modes: modes::ALWAYS_OFFERED.into(),
        }),
        _ => None,
    }
}

/// A call as one line of the session's story.
pub fn piece(id: &str, tool: &str, input: &ToolInput, project: Option<&Path>, agent: Option<String>) -> Piece {
    // Masking comes first, as clipping could cut a secret out of its shape.
    let input = &secrets::masked_starts(input, BYTES_FOR_SUMMARY);
    let gist = match tool {
        "Agent" | "Task" => input.get("description"),
        "AskUserQuestion" => input.get("questions").map(|questions| &questions[0]["question"]),
        "ExitPlanMode" => input.get("plan"),
        "Glob" | "Grep" => input.get("pattern"),
        "WebSearch" | "ToolSearch" => input.get("query"),
        "TaskCreate" => input.get("subject"),
        _ => None,
    };
    let summary = match gist.and_then(Value::as_str) {
        Some(gist) => text::clipped(gist.lines().next().unwrap_or_default(), words::LONGEST_SUMMARY),
        None => words::summary(&call(tool, input, project)),
    };
    Piece::Call { id: id.into(), tool: text::clipped(tool, words::LONGEST_SUMMARY), summary, agent }
}

/// The action, and the fields that it shows or that cannot change what is being allowed.
fn known_action(tool: &str, input: &ToolInput, project: Option<&Path>) -> Option<(Action, &'static [&'static str])> {
    let text = |name| Some(input.get(name)?.as_str()?.to_owned());
    let flag = |name| input.get(name).is_some_and(|value| !matches!(value, Value::Bool(false) | Value::Null));
    let file = || text("file_path").map(|given| FilePath { in_project: as_written(&given, project), given });
    Some(match tool {
        "Bash" => (
            Action::Run {
                command: text("command")?,
                unsandboxed: flag("dangerouslyDisableSandbox"),
                background: flag("run_in_background"),
            },
            &["command", "dangerouslyDisableSandbox", "run_in_background", "description", "timeout"],
        ),
        "Edit" => (
            Action::Edit {
                file: file()?,
                old: text("old_string")?,
                new: text("new_string")?,
                everywhere: flag("replace_all"),
            },
            &["file_path", "old_string", "new_string", "replace_all"],
        ),
        "Write" => {
            // We never open the file for a diff: it could be the Claude credential.
            (Action::Write { file: file()?, content: text("content")?, replaces: None }, &["file_path", "content"])
        }
        "Read" => (Action::Read { file: file()? }, &["file_path", "offset", "limit", "pages"]),
        "WebFetch" => (Action::Fetch { url: text("url")? }, &["url", "prompt"]),
        _ => {
            let (server, tool) = tool.strip_prefix("mcp__")?.split_once("__")?;
            (Action::Mcp { server: server.to_owned(), tool: tool.to_owned() }, &[])
        }
    })
}

fn as_written(file: &str, project: Option<&Path>) -> Option<String> {
    let inside = Path::new(file).strip_prefix(project.filter(|project| project.parent().is_some())?).ok()?;
    Some(inside.to_str()?.to_owned()).filter(|inside| !inside.is_empty() && !inside.contains(".."))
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
