//! Looks at files that somebody else has named.

use std::fs::File;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{Mode, OFlags};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A pipe or a device under that name would block the daemon's only thread.
pub fn open_regular(path: &Path) -> Option<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    file.metadata().ok()?.is_file().then_some(file)
}

/// Follows links as far as the path exists. `None` where its end is in doubt.
pub fn resolve(path: &Path) -> Option<PathBuf> {
    path.is_absolute().then(|| follow_links(path, MOST_LINKS))?
}

fn follow_links(path: &Path, links_left: usize) -> Option<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let rest =
        path.strip_prefix(existing).ok().filter(|rest| rest.components().all(|it| it != Component::ParentDir))?;
    let mut resolved = match existing.canonicalize() {
        Ok(resolved) => resolved,
        // A write through a link to nothing creates its target.
        Err(_) => follow_links(&existing.parent()?.join(existing.read_link().ok()?), links_left.checked_sub(1)?)?,
    };
    resolved.extend(rest);
    Some(resolved)
}
