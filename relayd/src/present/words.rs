//! A tool call in words.

use std::borrow::Cow;

use super::{Action, Argument, Ask, Grant, Lasting, ToolCall, diff, text};

const LONGEST_SUMMARY: usize = 120;
const LONGEST_LABEL: usize = 16;

/// All that a person must see before they may allow a call. Not yet safe to show.
pub struct Statement<'a> {
    /// One short word: what kind of call it is.
    pub label: &'a str,
    pub paragraphs: Vec<Cow<'a, str>>,
}

pub fn statement(call: &ToolCall) -> Statement<'_> {
    let mut label = call.tool.as_str();
    let mut paragraphs: Vec<Cow<str>> = match &call.action {
        Action::Run { command, unsandboxed, background } => {
            let flags = [(unsandboxed, "[NO SANDBOX] "), (background, "[background] ")];
            let flags: String = flags.into_iter().filter_map(|(set, words)| set.then_some(words)).collect();
            vec![if flags.is_empty() { command.into() } else { (flags + command).into() }]
        }
        Action::Edit { file, old, new, everywhere } => {
            let place = format!("{}{}", file.shortest(), if *everywhere { " (every match)" } else { "" });
            if file.is_ordinary() {
                vec![format!("{place} {}", diff::counts(old, new)).into()]
            } else {
                vec![place.into(), format!("- {old}").into(), format!("+ {new}").into()]
            }
        }
        Action::Write { file, content, replaces } => {
            let place = format!("{}{}", file.shortest(), if *replaces { " (overwrites)" } else { "" });
            if file.is_ordinary() {
                vec![format!("{place} +{}", content.lines().count()).into()]
            } else {
                vec![place.into(), format!("+ {content}").into()]
            }
        }
        Action::Read { file } => vec![file.shortest().into()],
        Action::Fetch { url } => vec![url.into()],
        Action::Mcp { server, tool } => {
            label = "MCP";
            vec![format!("{server} {tool}").into()]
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
        Action::Run { command, .. } => command.into(),
        Action::Edit { file, .. } | Action::Write { file, .. } | Action::Read { file } => file.shortest().into(),
        Action::Fetch { url } => url.into(),
        Action::Mcp { .. } | Action::Other => {
            let brief = |Argument { name, value }: &Argument| {
                format!("{name}: {}", &value[..value.floor_char_boundary(LONGEST_SUMMARY)])
            };
            call.arguments.iter().take(8).map(brief).collect::<Vec<_>>().join(", ").into()
        }
    };
    text::clipped(&gist, LONGEST_SUMMARY)
}

/// The safe name of the tool that asks, and a [`summary`].
pub fn headline(ask: &Ask) -> (String, String) {
    match ask {
        Ask::Permission { call, .. } => (tool_name(call), summary(call)),
    }
}

pub fn tool_name(call: &ToolCall) -> String {
    text::clipped(&call.tool, LONGEST_SUMMARY)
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
