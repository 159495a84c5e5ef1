//! A changed file's name and hunks, safe to show.

use super::diff::visible;
use super::{secrets, text};

/// No two names look the same, unless they hold a secret.
pub fn name(path: &[u8]) -> String {
    let mut shown = String::new();
    for chunk in path.utf8_chunks() {
        let valid = secrets::masked(chunk.valid()).replace("<U+", "<U+003C>U+").replace("<0x", "<U+003C>0x");
        shown += &text::line(&valid);
        shown.extend(chunk.invalid().iter().map(spelled_byte));
    }
    shown
}

/// `file_has_key` says whether the file holds a private key, whose first line the hunks may lack. It is seldom asked.
pub fn shown(hunks: &[u8], file_has_key: impl FnOnce() -> bool) -> String {
    let mut decoded = String::with_capacity(hunks.len());
    for chunk in hunks.utf8_chunks() {
        decoded += chunk.valid();
        decoded.extend(chunk.invalid().iter().map(spelled_byte));
    }
    let has_key = decoded.contains(secrets::KEY_LABEL) || secrets::may_hold_key_lines(&decoded) && file_has_key();

    // Each hunk's `@@` line and body. What git adds to that line is text from outside the hunk.
    let mut parts = vec![("", String::new())];
    for line in decoded.split_inclusive('\n') {
        let numbers = line.strip_prefix("@@ ").and_then(|rest| rest.split_once(" @@"));
        match (numbers, parts.last_mut()) {
            (None, Some((_, body))) => *body += line,
            _ => parts.push((numbers.unwrap_or_default().0, String::new())),
        }
    }
    let mut lines = parts.iter().flat_map(|(_, body)| body.split_inclusive('\n'));
    let is_crlf = lines.all(|line| line.ends_with("\r\n") || line.starts_with('\\'));

    let mut shown = String::with_capacity(hunks.len());
    for (numbers, body) in parts {
        if !numbers.is_empty() {
            shown += &format!("@@ {} @@\n", text::line(numbers));
        }
        let body = if has_key { secrets::without_key_lines(&body) } else { body };
        shown += &visible(&secrets::masked(&body), is_crlf);
    }
    shown
}

/// For a byte that is not UTF-8.
fn spelled_byte(byte: &u8) -> String {
    format!("<0x{byte:02X}>")
}
