//! What an agent has recorded of a session's work. Every string is as the session gave it: not masked, not safe to show.

use std::path::PathBuf;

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
