//! What a device may be called, and when two spellings are one name.

use anyhow::{Result, ensure};
use clv_core::present::text::{self, quoted};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const LONGEST: usize = 40;

/// Persian and Sinhala, among others, need these inside a word.
fn is_joiner(c: char) -> bool {
    matches!(c, '\u{200c}' | '\u{200d}')
}

/// The form in which a name is stored: "é" is one character, however it was typed.
pub fn composed(name: &str) -> String {
    name.nfc().collect()
}

/// Equal for all spellings of one name.
pub fn key(name: &str) -> String {
    name.to_lowercase().chars().filter(|&c| !is_joiner(c)).nfc().collect()
}

pub fn are_same(one: &str, other: &str) -> bool {
    key(one) == key(other)
}

pub fn check(name: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_alphanumeric() || is_combining_mark(c) || is_joiner(c) || " -_.'’".contains(c);
    ensure!(
        (1..=LONGEST).contains(&name.chars().count())
            && name.chars().all(is_allowed)
            && name == name.trim()
            && text::prose(name) == name,
        "{} is no device name; use up to {LONGEST} letters, digits, spaces and - _ . '",
        quoted(name)
    );
    // After a dash, the commands that we advise would take the name for an option.
    let begins_badly = name.starts_with(|c| c == '-' || is_combining_mark(c) || is_joiner(c));
    ensure!(!begins_badly, "{} is no device name; begin it with a letter or a digit", quoted(name));
    Ok(())
}

/// The first of `usual`, `usual-2`, `usual-3` and so on that is not taken.
pub fn first_free(usual: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut name, mut number) = (usual.to_owned(), 1);
    while is_taken(&name) {
        number += 1;
        name = format!("{usual}-{number}");
    }
    name
}
