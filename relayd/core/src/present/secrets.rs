//! Masks credentials by their shape. A secret of any other shape, or one that is split or encoded, passes.

use std::borrow::Cow;

use serde_json::{Map, Value};

const MASK: &str = "[masked]";
pub const KEY_LABEL: &str = "PRIVATE KEY";
/// Each line of a private key but its last has more characters than this.
const SHORTEST_KEY_LINE: usize = 40;

/// How each kind of token begins, and how many characters must follow, which spares ordinary words.
#[rustfmt::skip]
const TOKENS: [(&str, usize); 27] = [
    ("sk-ant-", 1), ("sk-proj-", 8), ("sk-", 32), ("sk_live_", 8), ("rk_live_", 8), ("whsec_", 16),
    ("ghp_", 16), ("gho_", 16), ("ghu_", 16), ("ghs_", 16), ("ghr_", 16), ("github_pat_", 16), ("glpat-", 16),
    ("xoxb-", 8), ("xoxp-", 8), ("xapp-", 8), ("AKIA", 16), ("ASIA", 16), ("AIza", 32), ("ya29.", 16),
    ("npm_", 36), ("pypi-", 32), ("hf_", 32), ("tskey-", 16), ("dop_v1_", 32), ("AGE-SECRET-KEY-", 16), ("eyJ", 40),
];

/// Keeps each token's start, which says what it was, and every line break.
pub fn masked(text: &str) -> Cow<'_, str> {
    let (mut kept, mut copied, mut at) = (String::new(), 0, 0);
    while at < text.len() {
        let Some((start, end)) = secret_at(text, at) else {
            at += 1;
            continue;
        };
        kept += &text[copied..start];
        for (number, line) in text[start..end].split('\n').enumerate() {
            // In a diff, a line's first character is its sign.
            let sign = line.get(..1).filter(|sign| number > 0 && matches!(*sign, "+" | "-" | " "));
            kept += if number > 0 { "\n" } else { "" };
            kept += sign.unwrap_or_default();
            kept += if line.len() > sign.map_or(0, str::len) { MASK } else { "" };
        }
        (copied, at) = (end, end);
    }
    if copied == 0 { text.into() } else { (kept + &text[copied..]).into() }
}

pub fn may_hold_key_lines(text: &str) -> bool {
    text.split(|c| !is_base64(c)).any(|run| run.len() >= SHORTEST_KEY_LINE)
}

/// For a hunk of a file that holds a private key: masks each line that could be a part of it.
pub fn without_key_lines(hunk: &str) -> String {
    let lines: Vec<_> = hunk.split_inclusive('\n').collect();
    let (mut kept, mut follows_key) = (String::new(), false);
    for (number, line) in lines.iter().enumerate() {
        let (sign, content) = line.split_at(line.ceil_char_boundary(1));
        let is_long = may_hold_key_lines(content);
        let precedes_end = lines.get(number + 1).is_some_and(|next| next.contains("-----END"));
        let is_one_word = content.split_whitespace().count() == 1 && !content.contains("-----");
        if is_long || is_one_word && (follows_key || precedes_end) {
            kept.extend([sign, MASK, &content[content.trim_end_matches(['\r', '\n']).len()..]]);
        } else {
            kept += line;
        }
        // A key's short last line may come twice, removed and added.
        follows_key = is_long || follows_key && is_one_word;
    }
    kept
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}

/// For a tool's input, at any depth.
pub fn masked_fields(fields: &Map<String, Value>) -> Map<String, Value> {
    masked_starts(fields, usize::MAX)
}

/// As [`masked_fields`], with each text cut to that many bytes.
pub fn masked_starts(fields: &Map<String, Value>, bytes: usize) -> Map<String, Value> {
    fields.iter().map(|(name, value)| (masked(name).into(), masked_value(value, bytes))).collect()
}

fn masked_value(value: &Value, bytes: usize) -> Value {
    match value {
        Value::String(text) => masked(&text[..text.floor_char_boundary(bytes)]).into(),
        Value::Array(items) => items.iter().map(|item| masked_value(item, bytes)).collect(),
        Value::Object(fields) => masked_starts(fields, bytes).into(),
        other => other.clone(),
    }
}

/// The part to mask of a secret that begins at that byte.
fn secret_at(text: &str, at: usize) -> Option<(usize, usize)> {
    let (bytes, rest) = (text.as_bytes(), &text.as_bytes()[at..]);
    match rest[0] {
        b':' if rest.starts_with(b"://") => return password_in_url(text, at + "://".len()),
        b'P' if rest.starts_with(b"PRIVATE KEY") => return private_key(text, at),
        first if !first.is_ascii_alphabetic() => return None,
        _ => {}
    }
    // Anthropic's keys are masked wherever they stand. Others must begin a word, which may follow an escape such as `\n`.
    let follows_escape = at >= 2 && bytes[at - 2] == b'\\';
    if at > 0 && bytes[at - 1].is_ascii_alphanumeric() && !follows_escape && !rest.starts_with(b"sk-ant-") {
        return None;
    }
    let (prefix, least) = TOKENS.iter().find(|(prefix, _)| rest.starts_with(prefix.as_bytes()))?;
    let is_dotted = matches!(*prefix, "eyJ" | "ya29.");
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte) || is_dotted && **byte == b'.';
    let (start, length) = (at + prefix.len(), rest[prefix.len()..].iter().take_while(is_part).count());
    (length >= *least).then_some((start, start + length))
}

fn password_in_url(text: &str, start: usize) -> Option<(usize, usize)> {
    let authority = text[start..].split(|c: char| c == '/' || c == '"' || c.is_whitespace()).next()?;
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let start = start + user.len() + 1;
    (!password.is_empty()).then_some((start, start + password.len()))
}

/// All between a `BEGIN` line and its `END`. Code and errors may only mention the first, so it also ends with its lines.
fn private_key(text: &str, at: usize) -> Option<(usize, usize)> {
    const LONGEST_LABEL: usize = 32;
    /// In a row, such as a key's headers.
    const MOST_OTHER_LINES: usize = 6;
    let before = &text.as_bytes()[at.saturating_sub(LONGEST_LABEL)..at];
    let label = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"].into_iter().find(|it| text[at..].starts_with(it))?;
    before.windows("BEGIN ".len()).any(|window| window == b"BEGIN ").then_some(())?;
    let start = at + label.len();
    let (mut end, mut position, mut other_lines) = (start, start, 0);
    for line in text[start..].split_inclusive('\n') {
        if let Some(length) = line.find("-----END") {
            return Some((start, position + length));
        }
        let is_short_part = other_lines == 0 && line.split_whitespace().nth(1).is_none();
        if position == start || is_short_part || may_hold_key_lines(line) {
            (end, other_lines) = (position + line.len(), 0);
        } else if other_lines == MOST_OTHER_LINES {
            break;
        } else {
            other_lines += 1;
        }
        position += line.len();
    }
    Some((start, end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_shapes_are_masked() {
        for (text, expected) in [
            ("KEY=sk-ant-api03-Ab_c1 é", "KEY=sk-ant-[masked] é"),
            ("xsk-ant-a", "xsk-ant-[masked]"),
            (r#""a\nghp_0123456789abcdef01""#, r#""a\nghp_[masked]""#),
            ("postgres://app:p@ss@db/shop", "postgres://app:[masked]@db/shop"),
            (
                "+-----BEGIN RSA PRIVATE KEY-----\n+MIIE\n+é\n+-----END RSA PRIVATE KEY-----\n+rest",
                "+-----BEGIN RSA PRIVATE KEY-----\n+[masked]\n+[masked]\n+-----END RSA PRIVATE KEY-----\n+rest",
            ),
        ] {
            assert_eq!(masked(text), expected);
        }
    }

    #[test]
    fn a_key_with_no_end_hides_only_its_own_lines() {
        let (begin, line) = ("-----BEGIN PRIVATE KEY-----", "MIIE".repeat(16));
        let cut_short = format!("{begin}\nProc-Type: 4,ENCRYPTED\n2 {line}\nAb==\n3 failed");
        assert_eq!(masked(&cut_short), format!("{begin}\n[masked]\n[masked]\n[masked]\n3 failed"));
        let mention = format!("no {begin}\n{}-----END", "3 failed\n".repeat(7));
        assert_eq!(masked(&mention), mention);
    }

    #[test]
    fn ordinary_text_stays() {
        let text = "task-0123456789012345678901234567890123 sk-learn npm_config_cache ASIA http://db:5432/a@b é";
        assert_eq!(masked(text), text);
    }
}
