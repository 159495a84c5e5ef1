//! Reads any part of a transcript, however long it and its lines are. All of it blocks.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use memchr::memmem::Finder;

use crate::agents::claude::files::open_regular;

/// Small enough to be searched while it is still in the processor's cache.
const CHUNK: u64 = 128 << 10;
/// Most lines are shorter.
const FIRST_READ: u64 = 2 << 10;
const LONGEST_LINE: u64 = 128 << 20;
const BYTES_PER_THREAD: u64 = 8 << 20;
const MOST_THREADS: usize = 4;

pub struct TranscriptFile {
    file: File,
    /// When it was opened.
    pub length: u64,
}

pub struct RawLine {
    pub start: u64,
    /// Where the next line starts.
    pub end: u64,
    /// Empty if it is too long to hold.
    pub bytes: Vec<u8>,
}

impl TranscriptFile {
    pub fn open(path: &Path) -> Option<Self> {
        let file = open_regular(path)?;
        Some(Self { length: file.metadata().ok()?.len(), file })
    }

    /// The line that has the byte at `offset`.
    pub fn line_at(&self, offset: u64) -> Option<RawLine> {
        (offset < self.length).then(|| self.line(self.start_of_line(offset)?..self.end_of_line(offset)?))?
    }

    /// `end` is the start of a line, or the end of the file.
    pub fn line_before(&self, end: u64) -> Option<RawLine> {
        self.line(self.start_of_line(end.checked_sub(1)?)?..end)
    }

    /// Where the line after the one at `offset` starts.
    pub fn end_of_line(&self, offset: u64) -> Option<u64> {
        let (mut start, mut size) = (offset, FIRST_READ);
        while start < self.length {
            let end = self.length.min(start + size);
            if let Some(newline) = memchr::memchr(b'\n', &self.read(start..end)?) {
                return Some(start + newline as u64 + 1);
            }
            (start, size) = (end, CHUNK.min(size * 4));
        }
        Some(self.length)
    }

    /// Any line in `range` that has `needle` and is wanted.
    ///
    /// What is asked for is mostly at one end: a recent call, the first one, or the result that follows a call. So the
    /// search goes from both ends to the middle. Copying from the system's cache is its cost, which threads can share.
    pub fn find(&self, range: Range<u64>, needle: &str, is_wanted: impl Fn(&[u8]) -> bool + Sync) -> Option<RawLine> {
        let (finder, size) = (Finder::new(needle), range.end.saturating_sub(range.start));
        let (chunks, taken, found) = (size.div_ceil(CHUNK), AtomicU64::new(0), OnceLock::new());
        let search = || -> Option<()> {
            let mut buffer = vec![0; CHUNK as usize + needle.len()];
            while found.get().is_none() {
                let turn = Some(taken.fetch_add(1, Ordering::Relaxed)).filter(|turn| *turn < chunks)?;
                let start = range.start + CHUNK * if turn % 2 == 0 { turn / 2 } else { chunks - 1 - turn / 2 };
                let length = (range.end - start).min(buffer.len() as u64) as usize;
                self.file.read_exact_at(&mut buffer[..length], start).ok()?;
                let mut seen_until = 0;
                for offset in finder.find_iter(&buffer[..length]).map(|at| start + at as u64) {
                    if offset >= seen_until {
                        let line = self.line_at(offset)?;
                        seen_until = line.end;
                        if is_wanted(&line.bytes) {
                            return found.set(line).ok();
                        }
                    }
                }
            }
            None
        };
        std::thread::scope(|scope| {
            for _ in 1..threads_for(size) {
                // With no thread to be had, the others do its share.
                let _ = std::thread::Builder::new().spawn_scoped(scope, search);
            }
            search();
        });
        found.into_inner()
    }

    fn start_of_line(&self, offset: u64) -> Option<u64> {
        let (mut end, mut size) = (offset, FIRST_READ);
        while end > 0 {
            let start = end.saturating_sub(size);
            if let Some(newline) = memchr::memrchr(b'\n', &self.read(start..end)?) {
                return Some(start + newline as u64 + 1);
            }
            (end, size) = (start, CHUNK.min(size * 4));
        }
        Some(0)
    }

    fn line(&self, Range { start, end }: Range<u64>) -> Option<RawLine> {
        let bytes = if end - start > LONGEST_LINE { Vec::new() } else { self.read(start..end)? };
        Some(RawLine { start, end, bytes })
    }

    fn read(&self, range: Range<u64>) -> Option<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file.read_exact_at(&mut bytes, range.start).ok().map(|()| bytes)
    }
}

/// One core is left for prompts.
fn threads_for(size: u64) -> usize {
    match (size / BYTES_PER_THREAD) as usize {
        0 | 1 => 1,
        wanted => {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            wanted.min(cores - 1).clamp(1, MOST_THREADS)
        }
    }
}
