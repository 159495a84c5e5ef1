//! How commands print. Colour is dropped where the stream is no terminal.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

pub use crate::host::when::{local_time, roughly};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();

/// Unlike `println!`, returns a closed pipe as an error.
pub fn say(text: impl Display) -> Result<()> {
    Ok(writeln!(anstream::stdout(), "{text}")?)
}

pub fn json(report: &impl Serialize) -> Result<()> {
    say(serde_json::to_string_pretty(report)?)
}

/// Prints on stderr, so that a script that reads stdout does not get it.
pub fn note(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn warn(text: impl Display) {
    note(format_args!("{CAUTION}warning:{CAUTION:#} {text}"));
}

/// Quoted where a shell needs that, for a command that we advise.
pub fn shell_word(text: &str) -> String {
    if is_plain(text) { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// Whether it needs no quotes, in a shell or in a config file.
pub fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
}

/// `text`, with spaces added to fill `width` columns.
pub fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Prints a table under its heading.
pub fn say_table<const COLUMNS: usize>(
    heading: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> Result<()> {
    say(table([heading.map(String::from)].into_iter().chain(rows)).join("\n"))
}

/// One line for each row, with the columns aligned.
pub fn table<const COLUMNS: usize>(rows: impl IntoIterator<Item = [String; COLUMNS]>) -> Vec<String> {
    let rows: Vec<_> = rows.into_iter().collect();
    let widths: [_; COLUMNS] = std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    let line = |row: &[String; COLUMNS]| {
        row.iter().zip(widths).map(|(cell, width)| pad(cell, width + 2)).collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
