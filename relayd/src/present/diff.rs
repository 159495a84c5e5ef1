//! An edit as lines that go and lines that come.

use similar::{ChangeTag, TextDiff};

/// Matching lines up costs their number squared at worst, and one thread serves every prompt.
const MOST_LINES_MATCHED: usize = 2000;

/// Each line with its mark: ` `, `-` or `+`.
fn lines<'a>(old: &'a str, new: &'a str) -> Vec<(char, &'a str)> {
    let split = |text: &'a str| text.split_terminator('\n').collect::<Vec<_>>();
    let (old, new) = (split(old), split(new));
    if old.len() + new.len() > MOST_LINES_MATCHED {
        return old.into_iter().map(|line| ('-', line)).chain(new.into_iter().map(|line| ('+', line))).collect();
    }
    let mark = |tag| match tag {
        ChangeTag::Equal => ' ',
        ChangeTag::Delete => '-',
        ChangeTag::Insert => '+',
    };
    let diff = TextDiff::from_slices(&old, &new);
    diff.ops()
        .iter()
        .flat_map(|op| op.iter_changes(&old, &new))
        .map(|change| (mark(change.tag()), change.value()))
        .collect()
}

/// The marked lines as one text.
pub fn text(old: &str, new: &str) -> String {
    let mut text = String::with_capacity(old.len() + new.len());
    for (mark, line) in lines(old, new) {
        text.push(mark);
        // Files with CRLF are common, and a carriage return at a line's end hides nothing.
        text.push_str(line.strip_suffix('\r').unwrap_or(line));
        text.push('\n');
    }
    text
}

/// Such as `+3 -1`.
pub fn counts(old: &str, new: &str) -> String {
    let lines = lines(old, new);
    let count = |wanted| lines.iter().filter(|(mark, _)| *mark == wanted).count();
    format!("+{} -{}", count('+'), count('-'))
}
