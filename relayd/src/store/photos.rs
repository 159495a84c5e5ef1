//! Photos from a device, kept just long enough for a session to read them.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};

use super::{Folders, atomic};
use crate::host::random::random_token;

pub const LARGEST: usize = 6 << 20;
pub const LIFETIME: Duration = Duration::from_secs(3600);
const MOST_KEPT: usize = 20;

pub fn folder(folders: &Folders) -> PathBuf {
    folders.data.join("photos")
}

/// The kind of picture, which is both its file ending and its MIME subtype.
pub fn kind(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0xff, 0xd8, 0xff, ..] => Some("jpeg"),
        [0x89, b'P', b'N', b'G', ..] => Some("png"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("webp"),
        _ => None,
    }
}

pub fn save(folders: &Folders, bytes: &[u8]) -> Result<PathBuf> {
    ensure!(bytes.len() <= LARGEST, "The photo is larger than {} MiB.", LARGEST >> 20);
    let kind = kind(bytes).context("The photo is not JPEG, PNG or WebP.")?;
    let path = folder(folders).join(format!("{}.{kind}", &random_token()[..12]));
    Folders::make_private(&folder(folders))?;
    atomic::write(&path, bytes, atomic::PRIVATE)?;
    prune(folders);
    Ok(path)
}

/// Removes the old and the surplus, and says whether any are left.
pub fn prune(folders: &Folders) -> bool {
    // A photo from the future was taken before the clock went back.
    let distance = |time: SystemTime| time.elapsed().unwrap_or_else(|ahead| ahead.duration());
    let age = |file: &fs::DirEntry| file.metadata().and_then(|found| found.modified()).map(distance);
    let files = fs::read_dir(folder(folders)).into_iter().flatten().flatten();
    let mut photos: Vec<_> = files.map(|file| (age(&file).unwrap_or_default(), file.path())).collect();
    photos.sort();
    let kept = photos.partition_point(|(age, _)| *age < LIFETIME).min(MOST_KEPT);
    for (_, path) in &photos[kept..] {
        let _ = fs::remove_file(path);
    }
    kept > 0
}
