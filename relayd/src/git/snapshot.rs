//! Remembers a working tree well enough to count what changes in it later. It keeps hashes, and no text.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use clv_core::relay::ChangeCount;
use rustix::fs::{FileType, Stat};
use similar::DiffTag;
use similar::algorithms::{Capture, myers};

use super::repository::Repository;
use super::worktree;

const MOST_FILES: usize = 5000;
/// The bytes whose lines are remembered.
const MOST_REMEMBERED: u64 = 4 << 20;
const MOST_READ_AT_THE_END: usize = 64 << 20;

pub struct Snapshot {
    root: PathBuf,
    /// All files but the `uncommitted` ones were as in this commit.
    base: String,
    uncommitted: BTreeMap<PathBuf, FileState>,
}

struct FileState {
    /// `None` if it is absent.
    stamp: Option<Stamp>,
    content: Content,
}

#[derive(PartialEq)]
enum Content {
    /// A hash for each. An absent file has none.
    Lines(Vec<u32>),
    Binary(u32),
    /// A link, a huge file or another repository.
    Uncounted,
    Unread,
}

/// A file's inode, size, and time of change since 1970.
type Stamp = (u64, u64, Duration);

impl Snapshot {
    /// Of the tree as it was at `moment`, a little earlier. `None` if it has changed since, or too much is uncommitted.
    pub fn take(repository: &Repository, moment: SystemTime) -> Option<Self> {
        let (root, base) = (repository.root.clone(), repository.base(repository.head.as_deref()));
        let listing = repository.list(&base, false).ok().filter(|listing| listing.len() <= MOST_FILES)?;
        // The small files are the likely ones to be edited.
        let mut paths: Vec<_> = listing.into_keys().collect();
        paths.sort_by_cached_key(|path| stamp_of(&root, path).map(|(_, size, _)| size));
        let (mut uncommitted, mut room) = (BTreeMap::new(), MOST_REMEMBERED);
        for path in paths {
            let stamp = stamp_of(&root, &path);
            let left = room.checked_sub(stamp.map_or(0, |(_, size, _)| size));
            room = left.unwrap_or(0);
            let content = if left.is_some() { content_of(&root, &path) } else { Content::Unread };
            if SystemTime::UNIX_EPOCH + last_change(&root, &path)? > moment {
                return None;
            }
            uncommitted.insert(path, FileState { stamp, content });
        }
        (!repository.has_head_moved(moment)).then_some(Self { root, base, uncommitted })
    }

    /// What differs now, committed or not. `None` where that cannot be known.
    pub fn count_changes(&self, repository: &Repository) -> Option<ChangeCount> {
        if repository.root != self.root {
            return None;
        }
        let (mut total, mut room) = (ChangeCount::default(), MOST_READ_AT_THE_END);
        let mut add = |(added, removed): (u64, u64)| {
            total =
                ChangeCount { files: total.files + 1, added: total.added + added, removed: total.removed + removed };
        };
        for (path, mut entry) in repository.list(&self.base, false).ok()? {
            if self.uncommitted.contains_key(&path) {
                continue;
            }
            if entry.is_untracked {
                let Some(size) = entry.read_untracked(&self.root, &path, 0) else { continue };
                room = room.checked_sub(size)?;
            }
            add((entry.added, entry.removed));
        }
        for (path, before) in self.uncommitted.iter().filter(|(path, _)| !repository.hides(path)) {
            let stamp = stamp_of(&self.root, path);
            if stamp == before.stamp {
                continue;
            }
            match (&before.content, &content_of(&self.root, path)) {
                (Content::Unread, Content::Lines(_)) | (_, Content::Unread) => return None,
                (Content::Uncounted, _) => add((0, 0)),
                (old, new) if old == new && stamp.is_some() == before.stamp.is_some() => {}
                (Content::Lines(old), Content::Lines(new)) => add(count_lines(old, new, repository.git.deadline)?),
                _ => add((0, 0)),
            }
        }
        Some(total)
    }
}

fn stamp_of(root: &Path, path: &Path) -> Option<Stamp> {
    let stat = worktree::stat(root, path)?;
    // What happens inside another repository is not counted.
    let is_folder = FileType::from_raw_mode(stat.st_mode) == FileType::Directory;
    Some(if is_folder { Stamp::default() } else { (stat.st_ino, worktree::size(&stat), time_of(&stat)?) })
}

fn time_of(stat: &Stat) -> Option<Duration> {
    Some(Duration::new(stat.st_ctime.try_into().ok()?, stat.st_ctime_nsec as u32))
}

/// A deletion shows in the nearest folder that is left.
fn last_change(root: &Path, path: &Path) -> Option<Duration> {
    if let Some((_, _, time)) = stamp_of(root, path) {
        return Some(time);
    }
    let folder = path.ancestors().find_map(|folder| worktree::stat(root, folder));
    time_of(&folder.or_else(|| rustix::fs::stat(root).ok())?)
}

fn content_of(root: &Path, path: &Path) -> Content {
    let hash = |bytes: &[u8]| BuildHasherDefault::<DefaultHasher>::default().hash_one(bytes) as u32;
    match worktree::read(root, path) {
        Some(Ok(bytes)) if worktree::is_binary(&bytes) => Content::Binary(hash(&bytes)),
        Some(Ok(bytes)) => Content::Lines(worktree::lines(&bytes).map(hash).collect()),
        Some(Err(_)) => Content::Uncounted,
        None if worktree::stat(root, path).is_some() => Content::Unread,
        None => Content::Lines(Vec::new()),
    }
}

/// Those added, and those removed.
fn count_lines(old: &[u32], new: &[u32], deadline: Instant) -> Option<(u64, u64)> {
    let mut diff = Capture::new();
    let Ok(()) = myers::diff_deadline(&mut diff, old, 0..old.len(), new, 0..new.len(), Some(deadline));
    let kept: usize = diff.ops().iter().filter(|it| it.tag() == DiffTag::Equal).map(|it| it.old_range().len()).sum();
    (Instant::now() < deadline).then_some(((new.len() - kept) as u64, (old.len() - kept) as u64))
}
