//! Fits text to a terminal. All text from a session passes through here, and comes out safe to print.

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::cli::output::{BOLD, DIM};
use clv_core::present::text;

pub const NO_SESSIONS: &str = "No sessions yet. Run `claude` in another terminal.";
const LONGEST_TAB: usize = 24;

pub fn paint(style: Style, safe: &str) -> String {
    format!("{style}{safe}{style:#}")
}

/// On one line, and within `width` columns.
pub fn clip(words: &str, width: usize) -> String {
    let safe = text::exact(words).replace(['\n', '\t'], " ");
    if fitting(&safe, width) == safe.len() {
        return safe;
    }
    safe[..fitting(&safe, width.saturating_sub(1))].chars().chain((width > 0).then_some('…')).collect()
}

/// Rows for what is only read. The first begins with `lead`, and the others are indented to match.
pub fn paragraph(style: Style, lead: &str, words: &str, width: usize) -> Vec<String> {
    let (indent, safe) = (" ".repeat(lead.width()), text::prose(words).replace('\t', "    "));
    let rows = safe.split('\n').flat_map(|line| {
        let without_break = |(at, row)| if at == 0 { row } else { str::trim_start(row) };
        break_up(line, width - indent.len()).enumerate().map(without_break)
    });
    rows.enumerate().map(|(at, row)| paint(style, &format!("{}{row}", if at == 0 { lead } else { &indent }))).collect()
}

/// Rows for what is approved. No space is lost, a break of ours differs from one in the text, and the
/// bar keeps the text from passing for our own words.
pub fn quoted(words: &str, width: usize, style_of: impl Fn(&str) -> Style) -> Vec<String> {
    let safe = text::exact(words).replace('\t', "    ");
    let rows = safe.split_terminator('\n').flat_map(|line| {
        let style = style_of(line);
        let barred = move |(at, row)| paint(DIM, if at == 0 { "│ " } else { "↳ " }) + &paint(style, row);
        break_up(line, width - 2).enumerate().map(barred)
    });
    rows.collect()
}

/// Pieces that join up to `line` again, broken before a space where there is one.
fn break_up(line: &str, width: usize) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let end = fitting(text, width);
        if end == text.len() {
            return Some(text);
        }
        let space = text[..text.ceil_char_boundary(end + 1)].rfind(' ').filter(|space| space * 2 > end);
        let (row, after) = text.split_at(space.unwrap_or(end).max(text.ceil_char_boundary(1)));
        rest = Some(after);
        Some(row)
    })
}

/// How many bytes of `safe` fit in `width` columns.
fn fitting(safe: &str, width: usize) -> usize {
    let mut used = 0;
    let overflows = |c: char| {
        // This selector widens the symbol before it to an emoji.
        used += if c == '\u{fe0f}' { 1 } else { c.width().unwrap_or(0) };
        used > width
    };
    safe.find(overflows).unwrap_or(safe.len())
}

/// Keys and what they do, in as few rows as hold them.
pub fn keys(keys: &[(&str, &str)], width: usize) -> Vec<String> {
    let mut rows: Vec<(String, usize)> = Vec::new();
    for (key, does) in keys {
        let (shown, columns) = (format!("{} {does}", paint(BOLD, key)), key.width() + 1 + does.width());
        match rows.last_mut().filter(|(_, used)| used + 2 + columns <= width) {
            Some((row, used)) => (*row, *used) = (format!("{row}  {shown}"), *used + 2 + columns),
            None => rows.push((shown, columns)),
        }
    }
    rows.into_iter().map(|(row, _)| row).collect()
}

/// Each session's title and state, without the first ones if the one in front would not fit.
pub fn tabs(sessions: &[(&str, &str)], front: usize, width: usize) -> String {
    let Some((title, state)) = sessions.get(front) else { return clip(NO_SESSIONS, width) };
    let label = |title, state| {
        let state = clip(state, LONGEST_TAB);
        format!("{} · {state}", clip(title, LONGEST_TAB.min(width.saturating_sub(state.width() + 5))))
    };
    let tabs: Vec<_> = sessions.iter().map(|(title, state)| format!(" {} ", label(title, state))).collect();
    let chosen = clip(&format!("[{}]", label(title, state)), width);
    let room = width.saturating_sub(chosen.width());
    let before = (0..=front).map(|first| tabs[first..front].concat()).find(|it| it.width() <= room).unwrap_or_default();
    let after = clip(&tabs[front + 1..].concat(), room - before.width());
    paint(DIM, &before) + &paint(BOLD, &chosen) + &paint(DIM, &after)
}

pub fn banner() -> String {
    paint(BOLD, "Clairvoyant") + &paint(DIM, " · connected")
}

pub fn too_small(columns: usize, rows: usize) -> Vec<String> {
    vec!["Too small:".into(), format!("needs {columns}×{rows}")]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn breaking_a_line_loses_nothing() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let line: String = (0..random.usize(..90)).filter_map(|_| random.choice([' ', 'a', 'b', '界'])).collect();
            let width = random.usize(2..30);
            let rows: Vec<_> = break_up(&line, width).collect();
            assert!(rows.concat() == line && rows.iter().all(|row| row.width() <= width), "{rows:?} in {width}");
        }
    }
}
