//! A tool call in words.

use std::borrow::Cow;

use super::{Action, Argument, Ask, Grant, Lasting, ToolCall, diff, text};

pub const LONGEST_SUMMARY: usize = 120;
const LONGEST_LABEL: usize = 16;

/// All that a person must see before they may allow a call. Not yet safe to show.
pub struct Statement<'a> {
    /// One short word: what kind of call it is.
    pub label: &'a str,
    pub paragraphs: Vec<Cow<'a, str>>,
}

/// What a call acts on: the command, path, URL or MCP tool. Not yet safe to show.
pub fn subject(call: &ToolCall) -> Cow<'_, str> {
    match &call.action {
        Action::Run { command, .. } => command.into(),
        Action::Edit { file, .. } | Action::Write { file, .. } | Action::Read { file } => file.shortest().into(),
        Action::Fetch { url } => url.into(),
        Action::Mcp { server, tool } => format!("{server} {tool}").into(),
        Action::Other => "".into(),
    }
}

/// What makes a call do more than its subject says.
pub fn flags(call: &ToolCall) -> Vec<&'static str> {
    let flags = match call.action {
        Action::Run { unsandboxed, background, .. } => vec![(unsandboxed, "NO SANDBOX"), (background, "background")],
        Action::Edit { everywhere, .. } => vec![(everywhere, "every match")],
        Action::Write { replaces, .. } => {
            vec![(replaces == Some(true), "overwrites"), (replaces.is_none(), "may overwrite")]
        }
        _ => Vec::new(),
    };
    flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect()
}

/// The text that goes and the text that comes, if the call changes a file.
pub fn change(call: &ToolCall) -> Option<(&str, &str)> {
    match &call.action {
        Action::Edit { old, new, .. } => Some((old, new)),
        Action::Write { content, .. } => Some(("", content)),
        _ => None,
    }
}

/// `has_diff`: the device shows an edit's text beside this.
pub fn statement(call: &ToolCall, has_diff: bool) -> Statement<'_> {
    let mut label = call.tool.as_str();
    let flags: String = flags(call).iter().map(|flag| format!("[{flag}] ")).collect();
    let flagged = if flags.is_empty() { subject(call) } else { (flags + &subject(call)).into() };
    let mut paragraphs: Vec<Cow<str>> = match &call.action {
        Action::Edit { .. } | Action::Write { .. } if has_diff => vec![flagged],
        Action::Edit { file, old, new, .. } if file.is_ordinary() => {
            vec![format!("{flagged} {}", diff::counts(old, new)).into()]
        }
        Action::Edit { old, new, .. } => vec![flagged, format!("- {old}").into(), format!("+ {new}").into()],
        Action::Write { file, content, .. } if file.is_ordinary() => {
            vec![format!("{flagged} +{}", content.lines().count()).into()]
        }
        Action::Write { content, .. } => vec![flagged, format!("+ {content}").into()],
        Action::Run { .. } | Action::Read { .. } | Action::Fetch { .. } => vec![flagged],
        Action::Mcp { .. } => {
            label = "MCP";
            vec![flagged]
        }
        Action::Other if (1..=LONGEST_LABEL).contains(&label.len()) && label.bytes().all(|b| b.is_ascii_graphic()) => {
            Vec::new()
        }
        Action::Other => vec![std::mem::replace(&mut label, "Tool").into()],
    };
    paragraphs.extend(call.arguments.iter().map(|Argument { name, value }| format!("{name}: {value}").into()));
    if paragraphs.is_empty() {
        paragraphs.push("(no arguments)".into());
    }
    Statement { label, paragraphs }
}

/// One short, safe line that says what a call is about. Never enough to allow it.
pub fn summary(call: &ToolCall) -> String {
    let gist: Cow<str> = match &call.action {
        Action::Mcp { .. } | Action::Other => {
            let brief = |Argument { name, value }: &Argument| {
                format!("{name}: {}", &value[..value.floor_char_boundary(LONGEST_SUMMARY)])
            };
            call.arguments.iter().take(8).map(brief).collect::<Vec<_>>().join(", ").into()
        }
        _ => subject(call),
    };
    text::clipped(&gist, LONGEST_SUMMARY)
}

/// The safe name of the tool that asks, and a [`summary`].
pub fn headline(ask: &Ask) -> (String, String) {
    match ask {
        Ask::Permission { call, .. } => (text::clipped(&call.tool, LONGEST_SUMMARY), summary(call)),
        Ask::Questions(questions) => {
            ("Question".into(), text::clipped(questions.first().map_or("", |first| &first.text), LONGEST_SUMMARY))
        }
        Ask::Plan(plan) => {
            let heading = plan.trim_start_matches(['#', ' ', '\n']).lines().next().unwrap_or_default();
            ("Plan".into(), text::clipped(heading, LONGEST_SUMMARY))
        }
    }
}

/// What "always" would add. Not yet safe to show.
pub fn grant(grant: &Grant) -> String {
    let (what, lasting) = match grant {
        Grant::Rule(rule, lasting) => (rule.clone(), lasting),
        Grant::Folder(folder, lasting) => (format!("access to {folder}"), lasting),
        Grant::Mode(mode, lasting) if mode == "acceptEdits" => ("accept all edits".into(), lasting),
        Grant::Mode(mode, lasting) => (format!("{mode} mode"), lasting),
    };
    match lasting {
        Lasting::Session => what + " this session",
        Lasting::Project => what,
        Lasting::Everywhere => what + " in every project",
    }
}

#[cfg(test)]
mod tests;
