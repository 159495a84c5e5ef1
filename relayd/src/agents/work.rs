//! What an agent has recorded of a session's work. Unless a comment says otherwise, each string is as the session gave
//! it: not masked, and not safe to show.

use std::path::{Path, PathBuf};

use clv_core::present::Ask;
use clv_core::protocol::{History, Image, StoryEvent};
use clv_core::relay::CallOutcome;
use serde_json::{Map, Value};

use crate::store::Folders;

/// In bytes. Of a longer output, devices get the end.
pub const LONGEST_OUTPUT: usize = 48 << 20;

/// Reads one agent's transcripts. All of it blocks.
pub trait WorkRecords: Sync {
    /// A call of the session or of one of its subagents.
    fn call(&self, transcript: &Path, id: &str, calls: &CallFilter) -> Option<RecordedCall>;

    /// The messages before that bookmark, or else the last ones, masked and safe to show. `None` for a bookmark that is
    /// not in this transcript.
    fn history(&self, transcript: &Path, before: Option<&str>, calls: &CallFilter) -> Option<History>;

    fn edits(&self, transcript: &Path) -> Vec<FileEdits>;

    /// Where the agent keeps its own credentials, for that session and for others.
    fn credential_files(&self, folders: &Folders, transcript: &Path) -> Vec<PathBuf>;

    /// Where the agent keeps what was said in the sessions of those projects.
    fn records_of(&self, projects: &[PathBuf], folders: &Folders, transcript: &Path) -> Vec<PathBuf>;
}

type CallInput = Map<String, Value>;

/// How calls are listed among messages.
pub struct CallFilter<'a> {
    /// Paths in it are shortened.
    pub project: Option<&'a Path>,
    /// Is given a call's input and working folder.
    pub is_shown: &'a dyn Fn(&CallInput, Option<&Path>) -> bool,
}

pub struct RecordedCall {
    pub tool: String,
    /// Masked, as is `ask`.
    pub input: CallInput,
    pub ask: Ask,
    /// Of its input, in bytes.
    pub size: usize,
    pub cwd: Option<PathBuf>,
    /// `None` while it runs.
    pub outcome: Option<CallOutcome>,
    pub exit_status: Option<i32>,
    pub output: Option<Vec<u8>>,
    /// With `@@` lines.
    pub diff: Option<String>,
    pub image: Option<Image>,
    /// A subagent's, masked and safe to show.
    pub events: Option<Vec<StoryEvent>>,
    /// Sentences on what is missing.
    pub remarks: Vec<&'static str>,
}

/// All that a session's own tools did to one file.
#[derive(Default)]
pub struct FileEdits {
    /// Absolute.
    pub path: PathBuf,
    /// The session created the file.
    pub is_new: bool,
    pub added: u64,
    pub removed: u64,
    /// Each edit's hunks with their `@@` lines, oldest first. `None` if they are too many to hold.
    pub diff: Option<String>,
}
