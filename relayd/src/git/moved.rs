//! Knows a file that was moved out of a hidden folder. Git finds a rename only once it is staged.

use std::collections::HashSet;
use std::path::Path;

use super::program::Printed;
use super::worktree;

/// The lines of the files that were deleted there. `None` if they are too many to know.
pub struct RemovedLines(Option<HashSet<Vec<u8>>>);

impl RemovedLines {
    pub fn new(patch: &Printed) -> Self {
        let removed = worktree::lines(&patch.bytes).filter_map(|line| line.strip_prefix(b"-"));
        Self((!patch.is_cut).then(|| removed.map(|line| line.trim_ascii().to_vec()).collect()))
    }

    /// As for git, half of a file's bytes make it a rename.
    pub fn may_make_up(&self, root: &Path, path: &Path) -> bool {
        let Some(removed) = &self.0 else { return true };
        if removed.is_empty() {
            return false;
        }
        let Some(Ok(bytes)) = worktree::read(root, path) else { return false };
        let lines = || worktree::lines(&bytes).map(<[u8]>::trim_ascii);
        let known: usize = lines().filter(|line| removed.contains(*line)).map(<[u8]>::len).sum();
        known > 0 && 2 * known >= lines().map(<[u8]>::len).sum()
    }
}
