//! Makes a session's text safe to show: nothing in it can hide, reorder or restyle the rest.

use std::borrow::Cow;

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

/// Stands for a line break where text must stay on one line.
pub const NEWLINE_MARK: char = '↵';
pub const TAB_MARK: char = '⇥';
pub const SPACE_MARK: char = '␣';
/// Stands between the parts of a call where they share a line.
pub const PART_MARK: char = '·';
/// Ends a screen line that we had to break inside a word.
pub const BREAK_MARK: char = '¬';

/// As many as any script puts on one letter.
const MOST_MARKS: usize = 4;

/// For what the user approves. Line breaks and tabs stay; all that cannot be seen is spelled out.
pub fn exact(text: &str) -> Cow<'_, str> {
    spell_out(text, is_unseen)
}

/// As [`exact`], and `marks` are spelled out too, so that the text cannot forge them.
pub fn exact_without<'a>(text: &'a str, marks: &[char]) -> Cow<'a, str> {
    spell_out(text, |c| is_unseen(c) || marks.contains(&c))
}

/// For what is only read. It keeps the joiners and spaces that emoji and many scripts need.
pub fn prose(text: &str) -> Cow<'_, str> {
    let belongs = |c| matches!(c, '\u{200c}' | '\u{200d}' | '\u{fe0e}' | '\u{fe0f}') || is_space(c);
    let hides = |c| !belongs(c) && is_unseen(c);
    if text.contains("\r\n") {
        spell_out(&text.replace("\r\n", "\n"), hides).into_owned().into()
    } else {
        spell_out(text, hides)
    }
}

/// As [`exact`], on one line. Our own marks are spelled out, so that text cannot forge them.
pub fn line(text: &str) -> String {
    let mark = |c| match c {
        '\n' => NEWLINE_MARK,
        '\t' => TAB_MARK,
        other => other,
    };
    exact_without(text, &[NEWLINE_MARK, TAB_MARK, BREAK_MARK]).chars().map(mark).collect()
}

/// A [`line`] in quotes, for a message. `{:?}` would escape the vowels of Thai and Hindi.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", line(text))
}

/// Such as `<U+202E>`.
pub fn code_point(c: char) -> String {
    format!("<U+{:04X}>", c as u32)
}

/// A [`line`] of at most `limit` characters. Never for what is to be approved.
pub fn clipped(text: &str, limit: usize) -> String {
    let start: String = text.chars().take(limit + 1).collect();
    let shown = line(&start);
    if shown.chars().count() <= limit { shown } else { shown.chars().take(limit - 1).chain(['…']).collect() }
}

/// A [`line`] that always has its end. Past about `bytes` it lacks its middle, and says so.
pub fn with_both_ends(text: &str, bytes: usize) -> String {
    match ends(text, bytes / 2, bytes / 2) {
        Some((start, end)) => format!("{} [… middle left out …] {}", line(start), line(end)),
        None => line(text),
    }
}

/// To about `start` and `end` bytes, in memory too. Never for what is to be approved.
pub fn cut_middle(text: &mut String, start: usize, end: usize) {
    if let Some((start, end)) = ends(text, start, end) {
        *text = format!("{start}…{end}");
    }
}

/// `None` if nothing lies between them.
fn ends(text: &str, start: usize, end: usize) -> Option<(&str, &str)> {
    let (start, end) = (text.ceil_char_boundary(start), text.floor_char_boundary(text.len().saturating_sub(end)));
    (start < end).then(|| (&text[..start], &text[end..]))
}

/// To about `bytes`, in memory too. Never for what is to be approved.
pub fn cut_short(text: &mut String, bytes: usize) {
    if text.len() > bytes {
        *text = format!("{}…", &text[..text.floor_char_boundary(bytes)]);
    }
}

/// Also spells out marks that pile up on one letter, as they paint over the lines around it.
/// `is_hidden` is not asked about printable ASCII, line breaks and tabs.
fn spell_out(text: &str, is_hidden: impl Fn(char) -> bool) -> Cow<'_, str> {
    let (mut shown, mut copied, mut seen, mut marks) = (String::new(), 0, 0, 0);
    // Looking a character up is slow, and most come again.
    let mut known_plain = ['a'; 256];
    while let Some(skipped) = text.as_bytes()[seen..].iter().position(|it| !matches!(it, b' '..=b'~' | b'\n' | b'\t')) {
        let (start, c) = (seen + skipped, text[seen + skipped..].chars().next().unwrap_or_default());
        seen = start + c.len_utf8();
        let known = &mut known_plain[c as usize % 256];
        marks = if *known == c || !is_mark(c) {
            0
        } else if skipped > 0 {
            1
        } else {
            marks + 1
        };
        if marks > MOST_MARKS || *known != c && is_hidden(c) {
            shown += &text[copied..start];
            shown += &code_point(c);
            copied = seen;
        } else if marks == 0 {
            *known = c;
        }
    }
    if copied == 0 { text.into() } else { (shown + &text[copied..]).into() }
}

fn is_mark(c: char) -> bool {
    !c.is_ascii() && matches!(c.general_category(), GeneralCategory::NonspacingMark | GeneralCategory::EnclosingMark)
}

fn is_space(c: char) -> bool {
    !c.is_ascii() && c.general_category() == GeneralCategory::SpaceSeparator
}

fn is_unseen(c: char) -> bool {
    use GeneralCategory::*;
    if c.is_ascii() {
        return c.is_ascii_control();
    }
    // Letters, marks and symbols by category, yet drawn as nothing.
    let is_blank = matches!(c, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{fffc}' | '\u{e0100}'..='\u{e01ef}');
    is_blank
        || matches!(
            c.general_category(),
            Control | Format | PrivateUse | Unassigned | SpaceSeparator | LineSeparator | ParagraphSeparator
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_hide_or_reorder_is_spelled_out() {
        assert_eq!(exact("ls\r\u{1b}[2K\u{202e}\u{200b}\u{a0}\u{3164}é"), {
            "ls<U+000D><U+001B>[2K<U+202E><U+200B><U+00A0><U+3164>é"
        });
    }

    #[test]
    fn marks_may_adorn_a_letter_but_not_pile_up() {
        assert_eq!(exact("e\u{323}\u{302} हिंदी"), "e\u{323}\u{302} हिंदी");
        assert_eq!(prose(&format!("a{}", "\u{30d}".repeat(6))), format!("a{}<U+030D><U+030D>", "\u{30d}".repeat(4)));
    }

    #[test]
    fn a_character_is_judged_by_itself_and_marks_by_their_letter() {
        assert_eq!(exact("Į\u{202e}Į\u{202e}\u{7f}"), "Į<U+202E>Į<U+202E><U+007F>");
        let four = "\u{30d}".repeat(4);
        assert_eq!(
            exact(&format!("a{four}b{four}é{four}é{four}\u{30d}")),
            format!("a{four}b{four}é{four}é{four}<U+030D>")
        );
    }

    #[test]
    fn prose_keeps_emoji_whole() {
        assert_eq!(prose("👩\u{200d}💻 ok\r\n\u{202e}"), "👩\u{200d}💻 ok\n<U+202E>");
    }

    #[test]
    fn a_line_tells_a_break_from_its_mark() {
        assert_eq!(line("a\nb\tc↵"), "a↵b⇥c<U+21B5>");
    }

    #[test]
    fn clipping_counts_what_is_shown() {
        assert_eq!(clipped("abcde", 5), "abcde");
        assert_eq!(clipped("abcdef", 5), "abcd…");
        assert_eq!(clipped("ab\0", 5), "ab<U…");
    }
}
