//! A tool call in words.

use std::borrow::Cow;

use super::diff::Change;
use super::form::Form;
use super::text::{self, BREAK_MARK, PART_MARK, TAB_MARK};
use super::{Action, Argument, Ask, Flag, Grant, Lasting, ToolCall};

pub const LONGEST_SUMMARY: usize = 120;
pub const MOST_SUMMARISED_ARGUMENTS: usize = 8;
const LONGEST_LABEL: usize = 16;
/// In bytes, and far more than any small screen or voice takes: a text that was cut here never passes for whole.
pub const LONGEST_STATED: usize = 16 << 10;
/// In bytes: how much of one text the history keeps.
pub const LONGEST_RECORDED: usize = 4 << 10;

/// All that a person must see before they may allow a call, apart from its [`change`]. Not yet safe to show.
pub struct Statement<'a> {
    /// One short word: what kind of call it is.
    pub label: &'a str,
    pub paragraphs: Vec<Cow<'a, str>>,
}

impl Statement<'_> {
    /// One safe line for each, for a small screen or a voice.
    pub fn safe_paragraphs(&self) -> impl Iterator<Item = String> {
        self.paragraphs.iter().map(|paragraph| without(&text::line(bounded(paragraph)), PART_MARK))
    }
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
pub fn flags(call: &ToolCall) -> Vec<Flag> {
    let flags = match call.action {
        Action::Run { unsandboxed, background, .. } => {
            vec![(unsandboxed, Flag::NoSandbox), (background, Flag::Background)]
        }
        Action::Edit { everywhere, .. } => vec![(everywhere, Flag::EveryMatch)],
        Action::Write { replaces, .. } => {
            vec![(replaces == Some(true), Flag::Overwrites), (replaces.is_none(), Flag::MayOverwrite)]
        }
        _ => Vec::new(),
    };
    let flags = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag));
    flags.chain(change(call).into_iter().flat_map(Change::flags)).collect()
}

pub fn change(call: &ToolCall) -> Option<Change<'_>> {
    match &call.action {
        Action::Edit { old, new, .. } => Some(Change::Part { old, new }),
        Action::Write { content, .. } => Some(Change::WholeFile(content)),
        _ => None,
    }
}

/// The safe lines of a call's change, for a small screen or a voice.
pub fn changed_lines(call: &ToolCall) -> Vec<String> {
    let change = match change(call) {
        Some(Change::Part { old, new }) => Change::Part { old: bounded(old), new: bounded(new) },
        Some(Change::WholeFile(content)) => Change::WholeFile(bounded(content)),
        None => return Vec::new(),
    };
    let text = without(&without(&change.text(), BREAK_MARK), PART_MARK).replace('\t', &TAB_MARK.to_string());
    text.lines().map(str::to_owned).collect()
}

pub fn bounded(text: &str) -> &str {
    &text[..text.ceil_char_boundary(LONGEST_STATED)]
}

fn without(text: &str, mark: char) -> String {
    text.replace(mark, &text::code_point(mark))
}

pub fn statement(call: &ToolCall) -> Statement<'_> {
    let mut label = call.tool.as_str();
    let flags: String = flags(call).iter().map(|flag| format!("[{flag}] ")).collect();
    let flagged = if flags.is_empty() { subject(call) } else { (flags + &subject(call)).into() };
    let mut paragraphs: Vec<Cow<str>> = match &call.action {
        Action::Mcp { .. } => {
            label = "MCP";
            vec![flagged]
        }
        Action::Other if (1..=LONGEST_LABEL).contains(&label.len()) && label.bytes().all(|b| b.is_ascii_graphic()) => {
            Vec::new()
        }
        Action::Other => vec![std::mem::replace(&mut label, "Tool").into()],
        _ => vec![flagged],
    };
    paragraphs.extend(call.arguments.iter().map(|Argument { name, value }| format!("{name}: {value}").into()));
    if paragraphs.is_empty() {
        paragraphs.push("(no arguments)".into());
    }
    paragraphs.splice(..0, call.warning.as_deref().map(Cow::from));
    Statement { label, paragraphs }
}

/// One short, safe line that says what a call is about. Never enough to allow it.
pub fn summary(call: &ToolCall) -> String {
    let gist: Cow<str> = match &call.action {
        Action::Mcp { .. } | Action::Other => {
            let brief = |Argument { name, value }: &Argument| {
                format!("{name}: {}", &value[..value.floor_char_boundary(LONGEST_SUMMARY)])
            };
            call.arguments.iter().take(MOST_SUMMARISED_ARGUMENTS).map(brief).collect::<Vec<_>>().join(", ").into()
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
        Ask::Plan { text: plan, .. } => {
            let heading = plan.trim_start_matches(['#', ' ', '\n']).lines().next().unwrap_or_default();
            ("Plan".into(), text::clipped(heading, LONGEST_SUMMARY))
        }
        Ask::Form(form) => ("Form".into(), text::clipped(&question_of(form), LONGEST_SUMMARY)),
    }
}

/// As [`headline`], for the history and other places with room: a command or a question keeps its end.
pub fn long_headline(ask: &Ask) -> (String, String) {
    let (tool, short) = headline(ask);
    let whole: Cow<str> = match ask {
        Ask::Permission { call, .. } if matches!(call.action, Action::Mcp { .. } | Action::Other) => {
            let arguments = call.arguments.iter().map(|Argument { name, value }| format!("{name}: {value}"));
            arguments.collect::<Vec<_>>().join(", ").into()
        }
        Ask::Permission { call, .. } => subject(call),
        Ask::Questions(questions) => questions.first().map_or("", |first| &first.text).into(),
        Ask::Form(form) => format!("{} asks: {}", form.author, form.message).into(),
        Ask::Plan { .. } => return (tool, short),
    };
    (tool, text::with_both_ends(&whole, LONGEST_RECORDED))
}

/// Not yet safe to show.
pub fn question_of(form: &Form) -> String {
    format!("{} asks: {}", bounded(&form.author), bounded(&form.message))
}

/// What "always" would add. Not yet safe to show.
pub fn grant(grant: &Grant) -> String {
    let (what, lasting) = match grant {
        Grant::Rule(words, lasting) | Grant::Mode(words, lasting) => (words.clone(), lasting),
        Grant::Folder(folder, lasting) => (format!("access to {folder}"), lasting),
    };
    match lasting {
        Lasting::Session => what + " this session",
        Lasting::Project => what,
        Lasting::Everywhere => what + " in every project",
    }
}

#[cfg(test)]
mod tests;
