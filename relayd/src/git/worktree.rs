//! Reads a file of a working tree, through no link.

use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::path::{Component, Path};

use clv_core::protocol::Withheld;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, Stat, openat, statat};

/// A larger file is only named.
pub const LARGEST_FILE: u64 = 8 << 20;

/// A file's bytes, or why it has none to show. `None` if it is gone, cannot be read, or lies behind a link.
pub fn read(root: &Path, path: &Path) -> Option<Result<Vec<u8>, Withheld>> {
    let (folder, name) = (open_parent(root, path)?, path.file_name()?);
    let stat = statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
    match FileType::from_raw_mode(stat.st_mode) {
        FileType::Symlink => return Some(Err(Withheld::Link)),
        // The only folder that git lists is another repository.
        FileType::Directory => return Some(Err(Withheld::Submodule)),
        FileType::RegularFile if size(&stat) > LARGEST_FILE => return Some(Err(Withheld::Huge)),
        FileType::RegularFile => {}
        _ => return None,
    }
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    let file = File::from(openat(&folder, name, flags, Mode::empty()).ok()?);
    let mut bytes = Vec::with_capacity(size(&stat) as usize);
    file.take(LARGEST_FILE).read_to_end(&mut bytes).ok()?;
    Some(Ok(bytes))
}

pub fn stat(root: &Path, path: &Path) -> Option<Stat> {
    statat(open_parent(root, path)?, path.file_name()?, AtFlags::SYMLINK_NOFOLLOW).ok()
}

pub fn size(stat: &Stat) -> u64 {
    stat.st_size.unsigned_abs()
}

pub fn is_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, bytes).is_some()
}

pub fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n')
}

fn open_parent(root: &Path, path: &Path) -> Option<OwnedFd> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let mut folder = rustix::fs::open(root, flags, Mode::empty()).ok()?;
    for component in path.parent()?.components() {
        let Component::Normal(name) = component else { return None };
        folder = openat(&folder, name, flags, Mode::empty()).ok()?;
    }
    Some(folder)
}
