//! The lines that are added to a file, a slice at a time so that no prompt waits for them.

use std::fs::Metadata;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::agents::claude::files::open_regular;
use crate::host::memory;

pub const SLICE: u64 = 256 << 10;
/// Longer lines carry whole files or tool output, and are skipped.
pub const LONGEST_LINE: usize = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    CaughtUp,
    More,
    /// Another file, or a shorter one, has taken its place. We are now at the end of that.
    Replaced,
}

pub struct Tail {
    path: PathBuf,
    inode: Option<u64>,
    position: u64,
    /// The start of an unfinished line; `None` inside one that we skip.
    unfinished: Option<Vec<u8>>,
}

impl Tail {
    pub fn from_end(path: PathBuf) -> Self {
        let found = path.metadata().ok();
        Self::at(path, found.as_ref(), found.as_ref().map_or(0, Metadata::len))
    }

    pub fn from(path: PathBuf, position: u64) -> Self {
        Self::at(path, None, position)
    }

    fn at(path: PathBuf, file: Option<&Metadata>, position: u64) -> Self {
        Self { path, inode: file.map(Metadata::ino), position, unfinished: Some(Vec::new()) }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn unread(&self) -> u64 {
        self.path.metadata().map_or(0, |found| found.len().saturating_sub(self.position))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn read_slice(&mut self, mut each_line: impl FnMut(&[u8])) -> Progress {
        self.read_slice_with_offsets(|_, line| each_line(line))
    }

    pub fn read_slice_with_offsets(&mut self, mut each_line: impl FnMut(u64, &[u8])) -> Progress {
        let Some((found, mut file)) = open_regular(&self.path).and_then(|file| Some((file.metadata().ok()?, file)))
        else {
            return Progress::CaughtUp;
        };
        if *self.inode.get_or_insert(found.ino()) != found.ino() || found.len() < self.position {
            *self = Self::at(std::mem::take(&mut self.path), Some(&found), found.len());
            return Progress::Replaced;
        }
        let wanted = SLICE.min(found.len() - self.position);
        let mut bytes = Vec::with_capacity(wanted as usize);
        let read = file.seek(SeekFrom::Start(self.position)).and_then(|_| file.take(wanted).read_to_end(&mut bytes));
        self.position += bytes.len() as u64;

        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &bytes) {
            self.extend(&bytes[start..end]);
            if let Some(line) = self.unfinished.replace(Vec::new()) {
                each_line(self.position - (bytes.len() - end + line.len()) as u64, &line);
                if line.len() > memory::LARGE {
                    drop(line);
                    memory::return_the_rest();
                }
            }
            start = end + 1;
        }
        self.extend(&bytes[start..]);
        if read.is_ok_and(|read| read > 0) && self.position < found.len() { Progress::More } else { Progress::CaughtUp }
    }

    fn extend(&mut self, bytes: &[u8]) {
        self.unfinished.take_if(|line| line.len() + bytes.len() > LONGEST_LINE);
        if let Some(line) = &mut self.unfinished {
            line.extend_from_slice(bytes);
        }
    }
}
