//! Output that Claude Code keeps in a file: all of a long one, and that of a command in the background.
//!
//! A tool's words can name any path, so a file is read only where Claude Code keeps such files, and never through a link.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use crate::agents::LONGEST_OUTPUT;
use crate::agents::claude::files::open_regular;

/// The path in the words that stand in for a long output.
pub fn named_in(result: &str) -> Option<&Path> {
    let (_, rest) = result.strip_prefix("<persisted-output>")?.split_once("saved to: ")?;
    rest.lines().next().map(Path::new)
}

/// From `tool-results` of this conversation, or of the one that it was forked from.
pub fn read_long(path: &Path, transcript: &Path) -> Option<Vec<u8>> {
    let (folder, projects) = (path.parent()?.canonicalize().ok()?, transcript.ancestors().nth(2)?.canonicalize().ok()?);
    (folder.starts_with(projects) && folder.ends_with("tool-results")).then(|| read_end(path))?
}

/// From `CONVERSATION/tasks/TASK.output`, in a temporary folder.
pub fn read_background(result: &str, task: &str) -> Option<Vec<u8>> {
    let (_, rest) = result.rsplit_once("written to: ")?;
    let name = format!("/tasks/{task}.output");
    read_end(Path::new(&rest[..rest.find(&name)? + name.len()]))
}

fn read_end(path: &Path) -> Option<Vec<u8>> {
    let found = path.symlink_metadata().ok().filter(|found| found.is_file() && path.is_absolute())?;
    let (mut file, mut bytes) = (open_regular(path)?, Vec::new());
    // One byte more than may be shown tells the caller that there is more.
    let most = LONGEST_OUTPUT as u64 + 1;
    file.seek(SeekFrom::Start(found.len().saturating_sub(most))).ok()?;
    bytes.reserve_exact(found.len().min(most) as usize);
    file.take(most).read_to_end(&mut bytes).ok().map(|_| bytes)
}
