//! Fits paragraphs to a small screen that cannot scroll.
//!
//! We break the lines ourselves: a device that wrapped them differently would cut off the end.

use unicode_width::UnicodeWidthChar;

use super::text::{self, BREAK_MARK};
use super::words;

/// Past this many pages, nobody reads what they approve.
pub const MOST_PAGES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Screen {
    pub columns: usize,
    pub lines: usize,
}

/// One safe line of text, which may take several lines of the screen.
#[derive(Clone)]
pub enum Paragraph {
    /// Broken at a space where that is possible.
    Prose(String),
    /// Each break has its [`BREAK_MARK`], so that the rest cannot pass for the next line of the code.
    Code(String),
}

impl Paragraph {
    /// From text that is not yet safe to show.
    pub fn prose(text: &str) -> Self {
        Self::Prose(text::line(words::bounded(text)))
    }
}

impl Screen {
    /// Pages that begin `label: `, or `label 1/3: `, and show every character. `None` if too long.
    pub fn pages(self, label: &str, paragraphs: &[Paragraph]) -> Option<Vec<String>> {
        let heading = format!("{label}: ");
        if let [only] = &self.fill(width(&heading), paragraphs)?[..] {
            return Some(vec![heading + only]);
        }
        let pages = self.fill(width(&heading) + " 1/2".len(), paragraphs)?;
        Some(pages.iter().zip(1..).map(|(page, number)| format!("{label} {number}/{}: {page}", pages.len())).collect())
    }

    /// [`Self::pages`], if that is one.
    pub fn page(self, label: &str, paragraphs: &[Paragraph]) -> Option<String> {
        self.pages(label, paragraphs).filter(|pages| pages.len() == 1)?.pop()
    }

    /// One page with `message` whole, then as much of the safe line `detail` as fits. To read, not to approve.
    pub fn glimpse(self, message: &str, detail: &str) -> String {
        self.fill_up(self.fill(0, &[Paragraph::prose(message)]).unwrap_or_default().concat(), detail)
    }

    /// Adds as much of the safe line `detail` as `page` has lines to spare for.
    pub fn fill_up(self, mut page: String, detail: &str) -> String {
        let spare = self.lines.saturating_sub(page.split('\n').count());
        let mut rest = detail;
        for remaining in (0..spare).rev() {
            if rest.is_empty() {
                break;
            }
            let line;
            (line, rest) = take_words(rest, self.columns);
            page.push('\n');
            if remaining == 0 && !rest.is_empty() {
                let line = line.trim_end_matches(BREAK_MARK);
                page += &line[..fitting(line, self.columns - columns('…'))];
                page.push('…');
            } else {
                page += &line;
            }
        }
        page
    }

    fn fill(self, indent: usize, paragraphs: &[Paragraph]) -> Option<Vec<String>> {
        let mut lines = Vec::new();
        for paragraph in paragraphs {
            let (Paragraph::Prose(text) | Paragraph::Code(text)) = paragraph;
            let take_line = if matches!(paragraph, Paragraph::Code(_)) { take_characters } else { take_words };
            let mut rest = text.as_str();
            while !rest.is_empty() {
                if lines.len() == MOST_PAGES * self.lines {
                    return None;
                }
                let room =
                    if lines.len() % self.lines == 0 { self.columns.saturating_sub(indent) } else { self.columns };
                let line;
                (line, rest) = take_line(rest, room);
                lines.push(line);
            }
        }
        if lines.is_empty() {
            lines.push(String::new());
        }
        Some(lines.chunks(self.lines).map(|page| page.join("\n")).collect())
    }
}

/// A line that ends without [`BREAK_MARK`] stands for exactly one space.
fn take_words(text: &str, room: usize) -> (String, &str) {
    let end = fitting(text, room);
    if end == text.len() {
        return (text.to_owned(), "");
    }
    let space = if text[end..].starts_with(' ') { Some(end) } else { text[..end].rfind(' ') };
    // Moving a long word down would waste a line and still break it.
    let worth_it =
        |&space: &usize| space * 2 >= end || text[space + 1..].split(' ').next().is_some_and(|w| width(w) <= room);
    match space.filter(worth_it) {
        Some(space) => (text[..space].to_owned(), &text[space + 1..]),
        None => take_characters(text, room),
    }
}

fn take_characters(text: &str, room: usize) -> (String, &str) {
    if fitting(text, room) == text.len() {
        return (text.to_owned(), "");
    }
    let end = fitting(text, room.saturating_sub(columns(BREAK_MARK)));
    (format!("{}{BREAK_MARK}", &text[..end]), &text[end..])
}

/// How many bytes of `text` fit in `room` columns.
fn fitting(text: &str, room: usize) -> usize {
    let mut used = 0;
    let overflows = |c| {
        used += columns(c);
        used > room
    };
    text.find(overflows).unwrap_or(text.len())
}

pub fn width(text: &str) -> usize {
    text.chars().map(columns).sum()
}

/// Errs on the wide side: beyond the alphabets of a monospace font, glyphs come from other fonts.
fn columns(c: char) -> usize {
    match c {
        ..'\u{530}' => 1,
        // Single characters as wide as several words.
        '\u{fdfa}'..='\u{fdfd}' | '\u{2e3a}' | '\u{2e3b}' | '\u{a9c5}' | '\u{12000}'..='\u{1254f}' => 16,
        _ => c.width().unwrap_or(0).max(2),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SEEDS: usize = if option_env!("FEW_SEEDS").is_some() { 300 } else { 2000 };
    const GLASSES: Screen = Screen { columns: 32, lines: 3 };

    #[test]
    fn lines_break_at_spaces_or_say_that_they_did_not() {
        assert_eq!(
            GLASSES.pages("Bash", &["git push --force-with-lease origin main"].map(Paragraph::prose)).unwrap(),
            { ["Bash: git push\n--force-with-lease origin main"] }
        );
        assert_eq!(
            GLASSES.pages("Bash", &["rm -rf /tmp/a-rather-long-folder-name/inside"].map(Paragraph::prose)).unwrap(),
            { ["Bash: rm -rf /tmp/a-rather-long¬\n-folder-name/inside"] }
        );
    }

    #[test]
    fn a_glimpse_keeps_its_message_and_clips_the_rest() {
        assert_eq!(GLASSES.glimpse("Bash: too long: answer in the terminal", &"x".repeat(99)), {
            format!("Bash: too long: answer in the\nterminal\n{}…", "x".repeat(30))
        });
    }

    #[test]
    fn pages_fit_the_screen_and_lose_nothing() {
        let pieces =
            ["a", "rm", " ", " ", "  ", "\n", "\t", "界", "é", "\u{202e}", "¬", "﷽", "--some-long-option=value"];
        let mut paged = 0;
        for seed in 0..SEEDS as u64 {
            let mut random = fastrand::Rng::with_seed(seed);
            let command: String = (0..random.usize(1..90)).map(|_| random.choice(pieces).unwrap()).collect();
            let command = command + "end";
            let Some(pages) = GLASSES.pages("Bash", &[&*command].map(Paragraph::prose)) else { continue };
            paged += usize::from(pages.len() > 1);
            assert!(pages.len() <= MOST_PAGES, "seed {seed}");
            let mut read = String::new();
            for page in &pages {
                assert!(page.split('\n').count() <= 3 && page.split('\n').all(|line| width(line) <= 32), "seed {seed}");
                for line in page.split_once(": ").unwrap().1.split('\n') {
                    read += &line.strip_suffix(BREAK_MARK).map_or(format!("{line} "), str::to_owned);
                }
            }
            assert_eq!(read, text::line(&command) + " ", "seed {seed}");
        }
        assert!(paged > SEEDS / 4);
    }

    #[test]
    fn six_pages_are_the_most_and_one_page_is_all_or_nothing() {
        assert_eq!(GLASSES.pages("Bash", &["twenty letters or so"; 18].map(Paragraph::prose)).unwrap().len(), 6);
        assert_eq!(GLASSES.pages("Bash", &["x"; 19].map(Paragraph::prose)), None);
        assert_eq!(GLASSES.page("Pick", &["a", "b", "c"].map(Paragraph::prose)).unwrap(), "Pick: a\nb\nc");
        assert_eq!(GLASSES.page("Pick", &["a", "b", "c", "d"].map(Paragraph::prose)), None);
    }

    #[test]
    fn width_errs_on_the_wide_side() {
        assert_eq!(["a", "é", "→", "界", "﷽"].map(width), [1, 1, 2, 2, 16]);
    }
}
