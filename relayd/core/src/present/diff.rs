//! An edit as lines that go and lines that come, safe to show. No two changes look the same.

use std::borrow::Cow;
use std::collections::HashMap;

use memchr::memmem;
use similar::ChangeTag;
use similar::algorithms::{Capture, Compact, Replace, myers};

use super::Flag;
use super::text::{self, NEWLINE_MARK, SPACE_MARK, TAB_MARK};

/// Matching lines up costs their number squared at worst, and one thread serves every prompt.
const MOST_LINES_MATCHED: usize = 2000;
/// Every line of a new file is marked `+`, so the file cannot forge this one.
pub const NO_FINAL_BREAK: &str = " (no final line break)\n";
const BLANKS: [char; 2] = [' ', '\t'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change<'a> {
    /// `old` gives way to `new` somewhere in a file. Neither need begin or end with a line.
    Part {
        old: &'a str,
        new: &'a str,
    },
    WholeFile(&'a str),
}

/// How much of a changed line's white space is drawn, beyond that at its end.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Drawn {
    NoMore,
    Indentation,
    All,
}

impl<'a> Change<'a> {
    /// What the lines do not show by themselves.
    pub fn flags(self) -> impl Iterator<Item = Flag> {
        let joins = match self {
            Self::Part { old, new } if old.ends_with('\n') && lacks_final_break(new) => Some(Flag::JoinsNextLine),
            // An agent may then delete a line break that follows the text, too.
            Self::Part { old, new: "" } if lacks_final_break(old) => Some(Flag::MayJoinNextLine),
            _ => None,
        };
        [joins, self.is_all_crlf().then_some(Flag::Crlf)].into_iter().flatten()
    }

    /// One line for each line of the change, behind its mark: a space, `-` or `+`.
    pub fn text(self) -> String {
        let (old, new) = self.sides();
        let is_crlf = self.is_all_crlf();
        let (old, new) = (visible(old, is_crlf), visible(new, is_crlf));
        if let Self::WholeFile(_) = self {
            return added_lines(&new);
        }
        let lines = matched_lines(&old, &new);
        let respaced = if old.is_empty() { HashMap::new() } else { respaced_lines(&lines) };

        let mut text = String::with_capacity(old.len() + new.len() + 2 * lines.len());
        let last_of = |mark| lines.iter().rposition(|(it, _)| *it == mark || *it == ' ');
        let last_lines = [last_of('-'), last_of('+')];
        for (index, &(mark, line)) in lines.iter().enumerate() {
            let content = line.strip_suffix('\n').unwrap_or(line);
            text.push(mark);
            match mark {
                ' ' => text += content,
                _ => draw_blanks(content, respaced.get(content).copied().unwrap_or(Drawn::NoMore), &mut text),
            }
            if line.ends_with('\n') && last_lines.contains(&Some(index)) {
                text.push(NEWLINE_MARK);
            }
            text.push('\n');
        }
        text
    }

    fn sides(self) -> (&'a str, &'a str) {
        match self {
            Self::Part { old, new } => (old, new),
            Self::WholeFile(content) => ("", content),
        }
    }

    fn is_all_crlf(self) -> bool {
        let (old, new) = self.sides();
        let mut breaks = [old, new]
            .into_iter()
            .flat_map(|side| memchr::memchr_iter(b'\n', side.as_bytes()).map(|at| side[..at].ends_with('\r')))
            .peekable();
        breaks.peek().is_some() && breaks.all(|is_crlf| is_crlf)
    }
}

fn lacks_final_break(text: &str) -> bool {
    !text.is_empty() && !text.ends_with('\n')
}

/// Spells out what cannot be seen, and what could pass for one of our own marks.
pub(super) fn visible(side: &str, is_crlf: bool) -> Cow<'_, str> {
    let mut side = Cow::from(side);
    if is_crlf {
        side = side.replace("\r\n", "\n").into();
    }
    if memmem::find(side.as_bytes(), b"<U+").is_some() {
        side = side.replace("<U+", "<U+003C>U+").into();
    }
    let spelled = match text::exact_without(&side, &[NEWLINE_MARK, SPACE_MARK, TAB_MARK]) {
        Cow::Owned(spelled) => Some(spelled),
        Cow::Borrowed(_) => None,
    };
    spelled.map_or(side, Cow::Owned)
}

/// Keeps no list of the lines, which for a large file takes several times its size.
fn added_lines(file: &str) -> String {
    let mut text = String::with_capacity(file.len());
    for line in file.split_terminator('\n') {
        text.push('+');
        draw_blanks(line, Drawn::NoMore, &mut text);
        text.push('\n');
    }
    if lacks_final_break(file) {
        text += NO_FINAL_BREAK;
    }
    text
}

/// Each line with its mark.
fn matched_lines<'a>(old: &'a str, new: &'a str) -> Vec<(char, &'a str)> {
    // Where a side ends in a line break, lines keep theirs, so that gaining or losing one is a change.
    let keeps_breaks = old.ends_with('\n') || new.ends_with('\n');
    let split = |side: &'a str| -> Vec<_> {
        if keeps_breaks { side.split_inclusive('\n').collect() } else { side.split_terminator('\n').collect() }
    };
    let (old, new) = (split(old), split(new));
    if old.len() + new.len() > MOST_LINES_MATCHED {
        return old.into_iter().map(|line| ('-', line)).chain(new.into_iter().map(|line| ('+', line))).collect();
    }
    let mark = |tag| match tag {
        ChangeTag::Equal => ' ',
        ChangeTag::Delete => '-',
        ChangeTag::Insert => '+',
    };
    // Myers is called by name, as `TextDiff` would link all of its algorithms.
    let mut diff = Compact::new(Replace::new(Capture::new()), &old, &new);
    let Ok(()) = myers::diff(&mut diff, &old, 0..old.len(), &new, 0..new.len());
    let operations = diff.into_inner().into_inner().into_ops();
    operations.iter().flat_map(|it| it.iter_changes(&old, &new)).map(|it| (mark(it.tag()), it.value())).collect()
}

/// The changed lines that differ from another changed line in their white space alone.
fn respaced_lines<'a>(lines: &[(char, &'a str)]) -> HashMap<&'a str, Drawn> {
    let mut alike: HashMap<String, Vec<&str>> = HashMap::new();
    for (_, line) in lines.iter().filter(|(mark, _)| *mark != ' ') {
        let content = line.strip_suffix('\n').unwrap_or(line);
        alike.entry(content.replace(BLANKS, "")).or_default().push(content);
    }
    let mut respaced = HashMap::new();
    for group in alike.into_values() {
        let differ = |part: fn(&str) -> &str| group.iter().any(|line| part(line) != part(group[0]));
        if differ(|line| line.trim_matches(BLANKS)) {
            respaced.extend(group.iter().map(|line| (*line, Drawn::All)));
        } else if differ(|line| line.trim_end_matches(BLANKS)) {
            respaced.extend(group.iter().map(|line| (*line, Drawn::Indentation)));
        }
    }
    respaced
}

fn draw_blanks(line: &str, drawn: Drawn, text: &mut String) {
    let end = if drawn == Drawn::All { 0 } else { line.trim_end_matches(BLANKS).len() };
    let start = if drawn == Drawn::NoMore { 0 } else { end - line[..end].trim_start_matches(BLANKS).len() };
    let draw = |c| match c {
        ' ' => SPACE_MARK,
        '\t' => TAB_MARK,
        other => other,
    };
    text.extend(line[..start].chars().map(draw));
    *text += &line[start..end];
    text.extend(line[end..].chars().map(draw));
}

#[cfg(test)]
mod tests;
