//! Free text for the wearer, from a script or from the agent.

use super::text;

/// Hermes Glasses clients display no more.
pub const LONGEST: usize = 500;
const SIGNATURE: &str = "Claude says: ";
pub const LONGEST_FROM_AGENT: usize = LONGEST - SIGNATURE.len();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    User,
    Agent,
}

/// Safe to show. The agent's words are signed and on one line, so that no part can pass for a prompt or for ours.
pub fn compose(words: &str, author: Author) -> Result<String, String> {
    let words = words.trim_start_matches('\u{feff}').trim();
    let (signature, words, limit) = match author {
        Author::User => ("", words.to_owned(), LONGEST),
        Author::Agent => (SIGNATURE, words.split_whitespace().collect::<Vec<_>>().join(" "), LONGEST_FROM_AGENT),
    };
    let safe = text::prose(&words);
    match safe.chars().count() {
        0 => Err("the text is empty; say what to show".into()),
        length if length > limit => Err(format!("the text has {length} characters; shorten it to {limit}")),
        _ => Ok(format!("{signature}{safe}")),
    }
}

pub fn is_from_agent(text: &str) -> bool {
    text.starts_with(SIGNATURE)
}
