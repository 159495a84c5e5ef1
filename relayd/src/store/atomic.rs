//! The one way in which we write a file: a reader, or a crash, sees the old bytes or the new.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{PoisonError, RwLock};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::host::process;

pub const PRIVATE: u32 = 0o600;
/// The writer's process id follows.
const DRAFT: &str = ".clv-draft-";

/// Each write holds this for reading.
static HAS_STOPPED: RwLock<bool> = RwLock::new(false);

/// For a process that is about to end, so that none of its threads leaves a draft. Waits for the writes under way.
pub fn stop_writing() {
    *HAS_STOPPED.write().unwrap_or_else(PoisonError::into_inner) = true;
}

/// Replaces `path` itself: resolve a symbolic link first to keep it.
pub fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    replace(path, bytes, mode).with_context(|| format!("cannot write {}", path.display()))
}

/// Deletes a file, or a folder with all in it. Says whether it was there.
pub fn delete(path: &Path) -> Result<bool> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        deleted => deleted.map(|()| true).with_context(|| format!("cannot delete {}", path.display())),
    }
}

/// Also removes the drafts that killed writers have left there.
pub fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    let writer = |file: &fs::DirEntry| file.file_name().to_str()?.strip_prefix(DRAFT)?.split_once('-')?.0.parse().ok();
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    for orphan in files.filter(|file| writer(file).is_some_and(|pid| !process::is_running(pid, None))) {
        let _ = fs::remove_file(orphan.path());
    }
    NamedTempFile::with_prefix_in(format!("{DRAFT}{}-", std::process::id()), folder)
}

fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let has_stopped = HAS_STOPPED.read().unwrap_or_else(PoisonError::into_inner);
    if *has_stopped {
        return Err(io::Error::other("the daemon is stopping"));
    }
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    let mut draft = draft_in(folder)?;
    draft.write_all(bytes)?;
    draft.as_file().set_permissions(Permissions::from_mode(mode))?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    // Without this, a power cut could undo the rename and bring a revoked token back.
    File::open(folder)?.sync_all()
}
