//! Where a session's words come from: all that is needed to say whether they are private.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A source is stored beside words that we keep, as their folder may be made private later.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    /// `None` is this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    pub conversation: String,
    /// The agent's process, whose subagents, plan and name outlast a conversation.
    #[serde(skip)]
    pub process: Option<String>,
    /// The folders that the conversation has been seen in lately.
    pub folders: BTreeSet<PathBuf>,
    /// The transcript names the earlier folders, and the conversations that this one was copied from.
    pub transcript: Option<PathBuf>,
    /// The conversation that it continues, before its transcript says so.
    #[serde(skip)]
    pub parent: Option<String>,
    #[serde(skip)]
    pub start: Start,
}

/// How a conversation began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Start {
    /// Empty, with its process.
    NewProcess,
    /// With nothing but what its process had.
    Fresh,
    /// As a copy of a conversation that we cannot name.
    Copy,
    #[default]
    Unknown,
}
