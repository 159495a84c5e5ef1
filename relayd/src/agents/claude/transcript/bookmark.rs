//! A line's place in a transcript, as text that a device can hand back: its offset, a dot, and its identity.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::TranscriptLine;
use super::file::TranscriptFile;

const LONGEST_UUID: usize = 64;

pub fn bookmark(offset: u64, line: &TranscriptLine, bytes: &[u8]) -> String {
    format!("{offset}.{}", identity(line, bytes))
}

/// Where that line starts. In a fork, which copies lines with their `uuid`, it has moved.
pub fn find_bookmark(file: &TranscriptFile, bookmark: &str) -> Option<u64> {
    let (offset, wanted) = bookmark.split_once('.').filter(|(_, wanted)| is_plain(wanted))?;
    let is_it = |bytes: &[u8]| TranscriptLine::parse(bytes).is_some_and(|line| identity(&line, bytes) == wanted);
    let in_place = file.line_at(offset.parse().ok()?).filter(|line| is_it(&line.bytes));
    in_place.or_else(|| file.find(0..file.length, &format!("\"{wanted}\""), is_it)).map(|line| line.start)
}

fn identity(line: &TranscriptLine, bytes: &[u8]) -> String {
    if let Some(uuid) = line.uuid.filter(|uuid| is_plain(uuid)) {
        return uuid.to_owned();
    }
    let mut hasher = DefaultHasher::new();
    bytes.trim_ascii_end().hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

fn is_plain(uuid: &str) -> bool {
    (1..=LONGEST_UUID).contains(&uuid.len()) && uuid.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
