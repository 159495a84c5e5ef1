//! An edit as lines that go and lines that come.

use similar::ChangeTag;
use similar::algorithms::{Capture, Compact, Replace, myers};

/// Matching lines up costs their number squared at worst, and one thread serves every prompt.
const MOST_LINES_MATCHED: usize = 2000;

/// Shows `each` every line with its mark: ` `, `-` or `+`.
fn walk<'a>(old: &'a str, new: &'a str, each: impl FnMut((char, &'a str))) {
    let (old, new) = (old.split_terminator('\n'), new.split_terminator('\n'));
    if old.clone().chain(new.clone()).nth(MOST_LINES_MATCHED).is_some() {
        return old.map(|line| ('-', line)).chain(new.map(|line| ('+', line))).for_each(each);
    }
    let (old, new): (Vec<_>, Vec<_>) = (old.collect(), new.collect());
    let mark = |tag| match tag {
        ChangeTag::Equal => ' ',
        ChangeTag::Delete => '-',
        ChangeTag::Insert => '+',
    };
    // By name, as `TextDiff` would link all of its algorithms.
    let mut diff = Compact::new(Replace::new(Capture::new()), &old, &new);
    let Ok(()) = myers::diff(&mut diff, &old, 0..old.len(), &new, 0..new.len());
    diff.into_inner()
        .into_inner()
        .ops()
        .iter()
        .flat_map(|op| op.iter_changes(&old, &new))
        .map(|change| (mark(change.tag()), change.value()))
        .for_each(each);
}

/// The marked lines as one text.
pub fn text(old: &str, new: &str) -> String {
    let mut text = String::with_capacity(old.len() + new.len());
    walk(old, new, |(mark, line)| {
        text.push(mark);
        // Files with CRLF are common, and a carriage return at a line's end hides nothing.
        text.push_str(line.strip_suffix('\r').unwrap_or(line));
        text.push('\n');
    });
    text
}

/// Such as `+3 -1`.
pub fn counts(old: &str, new: &str) -> String {
    let (mut added, mut removed) = (0, 0);
    walk(old, new, |(mark, _)| {
        added += usize::from(mark == '+');
        removed += usize::from(mark == '-');
    });
    format!("+{added} -{removed}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_there_with_its_mark() {
        assert_eq!(text("a\r\nb\r\n", "a\r\nc\rd\r\n"), " a\n-b\n+c\rd\n");
    }

    #[test]
    fn past_the_limit_all_lines_go_and_come() {
        let lines = |count| "a\n".repeat(count);
        assert_eq!(counts(&lines(999), &lines(1001)), "+2 -0");
        assert_eq!(counts(&lines(1000), &lines(1001)), "+1001 -1000");
        assert_eq!(counts(&lines(1000), &lines(2000)), "+2000 -1000");
    }
}
