//! Free text for the wearer, from a script or from the agent.

use super::text;
use crate::agent::Agents;

/// Hermes Glasses clients display no more.
pub const LONGEST: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    User,
    /// With the name that signs its words.
    Agent(&'static str),
}

impl Author {
    fn signature(self) -> String {
        if let Self::Agent(name) = self { format!("{name} says: ") } else { String::new() }
    }

    /// In characters.
    pub fn longest_text(self) -> usize {
        LONGEST - self.signature().chars().count()
    }
}

/// Safe to show. The agent's words are signed and on one line, so that no part can pass for a prompt or for ours.
pub fn compose(words: &str, author: Author) -> Result<String, String> {
    let words = words.trim_start_matches('\u{feff}').trim();
    let (signature, limit) = (author.signature(), author.longest_text());
    let words = match author {
        Author::User => words.to_owned(),
        Author::Agent(_) => words.split_whitespace().collect::<Vec<_>>().join(" "),
    };
    let safe = text::prose(&words);
    match safe.chars().count() {
        0 => Err("the text is empty; say what to show".into()),
        length if length > limit => Err(format!("the text has {length} characters; shorten it to {limit}")),
        _ => Ok(format!("{signature}{safe}")),
    }
}

pub fn is_signed(text: &str, agents: Agents) -> bool {
    agents.short_names().any(|name| text.starts_with(&Author::Agent(name).signature()))
}
