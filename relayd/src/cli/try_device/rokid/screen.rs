//! Draws the glasses as lines of text. Pure.

use std::iter::repeat_n;
use std::time::Instant;

use anstyle::Style;

use super::card::{Card, Kind};
use super::glasses::{Glasses, MOST_ENTRIES};
use crate::cli::output::{BOLD, CAUTION, DIM, GOOD, pad};
use crate::cli::try_device::layout::{self, clip, paint};

/// What the glasses' card holds.
const CARD_COLUMNS: usize = 32;
const CARD_LINES: usize = 3;

/// The heading, the tabs, the card in its box, its keys, a remark and the last line.
const FIXED_ROWS: usize = CARD_LINES + 7;
const FEWEST_COLUMNS: usize = CARD_COLUMNS + 6;

pub fn frame(glasses: &mut Glasses, (columns, rows): (usize, usize), _: Instant) -> Vec<String> {
    glasses.fits_terminal = columns >= FEWEST_COLUMNS && rows >= FIXED_ROWS;
    if !glasses.fits_terminal {
        return layout::too_small(FEWEST_COLUMNS, FIXED_ROWS);
    }
    let room = (rows - FIXED_ROWS).min(MOST_ENTRIES + 2);
    let width = columns - 1;
    let line = |style: Style, words: &str| paint(style, &clip(words, width));

    let tabs: Vec<_> = glasses.sessions.iter().map(|session| (&*session.title, &*session.state)).collect();
    let mut lines = vec![layout::banner(), layout::tabs(&tabs, glasses.front(), width)];
    // Between two blank lines, and of a constant height, so that the card never moves.
    let mut history = vec![String::new(); room];
    if let Some(entries) = glasses.sessions.get(glasses.front()).and_then(|it| glasses.histories.get(&it.id)) {
        let latest = entries.iter().skip(entries.len().saturating_sub(room.saturating_sub(2)));
        for (row, (style, words)) in history.iter_mut().skip(1).zip(latest) {
            *row = line(*style, words);
        }
    }
    lines.extend(history);
    match &glasses.card {
        Some(card) => lines.extend(boxed(&card.description, GOOD).chain([keys(card)])),
        None => lines.extend(boxed("\n       No prompt is open", DIM).chain([String::new()])),
    }
    lines.push(line(CAUTION, glasses.remark));
    let can_switch = glasses.sessions.len() > 1 && glasses.card.is_none();
    lines.push(line(DIM, if can_switch { "Tab next session   q quit" } else { "q quit" }));
    lines
}

fn boxed(words: &str, style: Style) -> impl Iterator<Item = String> {
    let edge = "─".repeat(CARD_COLUMNS + 2);
    let lines = words.split('\n').chain(repeat_n("", CARD_LINES)).take(CARD_LINES);
    let inside = lines.map(|line| format!("│ {} │", pad(&clip(line, CARD_COLUMNS), CARD_COLUMNS)));
    let rows = [format!("┌{edge}┐")].into_iter().chain(inside).chain([format!("└{edge}┘")]);
    rows.map(move |row| format!("{style}{row}{style:#}"))
}

fn keys(card: &Card) -> String {
    let go_on = |last| if has_next_page(&card.description) { "next page" } else { last };
    let keys = match card.kind() {
        Kind::Prompt => {
            [Some(('y', go_on("allow"))), card.can_always_allow.then_some(('a', "always")), Some(('n', "deny"))]
        }
        Kind::Rule => [Some(('y', go_on("confirm"))), None, Some(('n', "back"))],
        Kind::Mode => [None, Some(('a', go_on("confirm"))), Some(('n', "back"))],
        Kind::Question => [Some(('y', go_on("options"))), None, Some(('n', "terminal"))],
        Kind::Choice => [Some(('y', "pick")), None, Some(('n', "next"))],
        Kind::TooLong => {
            [Some(('y', "dismiss")), card.can_always_allow.then_some(('a', "always")), Some(('n', "deny"))]
        }
        Kind::Notice => [Some(('y', "dismiss")), None, None],
    };
    keys.iter().flatten().map(|(key, does)| format!("  {BOLD}{key}{BOLD:#} {does} ")).collect()
}

/// Whether the heading is like "Bash 1/3:", and not "Bash 3/3:".
fn has_next_page(description: &str) -> bool {
    let numbers = description.split_once(':').and_then(|(heading, _)| heading.rsplit_once(' ')?.1.split_once('/'));
    numbers.is_some_and(|(page, pages)| matches!((page.parse::<u8>(), pages.parse::<u8>()), (Ok(a), Ok(b)) if a < b))
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use unicode_width::UnicodeWidthStr;

    use super::*;
    use crate::cli::try_device::device::Device;
    use clv_core::present::text;

    #[test]
    fn no_text_from_a_daemon_escapes_its_place_at_any_size() {
        let hostile = "\u{1b}]0;x\u{7}\r\u{202e}\u{9b}界界界 ".repeat(9);
        let sessions = ["a", "b", "c"].map(|id| json!({"id": id, "title": hostile, "state": hostile}));
        let mut glasses = Glasses::default();
        for message in [
            json!({"type": "session_list", "sessions": sessions}),
            json!({"type": "tool_use", "session": "b", "id": "1", "name": "a\nb", "summary": hostile}),
            json!({"type": "permission_request", "session": "b", "id": "1", "tool": "", "description": hostile, "canAlwaysAllow": false}),
        ] {
            glasses.receive(serde_json::from_value(message).unwrap()).unwrap();
        }
        for (columns, rows) in [(38, 10), (39, 13), (80, 24), (200, 60)] {
            let lines = frame(&mut glasses, (columns, rows), Instant::now());
            assert!(glasses.fits_terminal && lines.len() <= rows);
            for line in lines {
                let styles = [CAUTION, BOLD, DIM, GOOD].map(|style| [format!("{style}"), format!("{style:#}")]);
                let plain = styles.iter().flatten().fold(line, |line, style| line.replace(style, ""));
                assert!(plain.width() < columns && text::exact(&plain) == plain, "{plain:?}");
            }
        }
        assert!([(37, 24), (80, 9)].iter().all(|&size| frame(&mut glasses, size, Instant::now())[0] == "Too small:"));
    }
}
