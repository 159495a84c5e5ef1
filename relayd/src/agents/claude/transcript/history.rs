//! Finds where the last few messages of a transcript begin, reading backwards a slice at a time.

use std::fs::File;
use std::os::unix::fs::FileExt;

use super::TranscriptLine;
use super::tail::{LONGEST_LINE, SLICE};
use clv_core::relay::HISTORY;

/// Messages further back than this are no longer recent.
const MOST_SEARCHED: u64 = 256 << 20;

pub struct Search {
    end: u64,
    /// All before this is unread.
    position: u64,
    /// The end of a line whose start is unread; `None` inside one that we skip.
    unfinished: Option<Vec<u8>>,
    found: usize,
    /// Of the earliest message found, or else of the last line.
    start: Option<u64>,
}

impl Search {
    pub fn back_from(end: u64) -> Self {
        Self { end, position: end, unfinished: None, found: 0, start: None }
    }

    /// The offset to read forward from, once it is known.
    pub fn step(&mut self, file: &File) -> Option<u64> {
        let mut bytes = vec![0; SLICE.min(self.position) as usize];
        self.position -= bytes.len() as u64;
        if file.read_exact_at(&mut bytes, self.position).is_err() {
            return Some(self.start.unwrap_or(self.end));
        }
        let mut end = bytes.len();
        for newline in memchr::memrchr_iter(b'\n', &bytes) {
            self.prepend(&bytes[newline + 1..end]);
            let line = self.unfinished.replace(Vec::new()).unwrap_or_default();
            let is_message = TranscriptLine::parse(&line)
                .is_some_and(|line| line.pieces(None).iter().any(|piece| piece.is_message()));
            // Only a message beyond them shows that they are not the whole conversation.
            if is_message && self.found == HISTORY {
                return self.start;
            }
            if is_message || self.start.is_none() {
                self.start = Some(self.position + newline as u64 + 1);
            }
            self.found += usize::from(is_message);
            end = newline;
        }
        self.prepend(&bytes[..end]);
        match self.position {
            0 => Some(0),
            position => (self.end - position >= MOST_SEARCHED).then(|| self.start.unwrap_or(self.end)),
        }
    }

    fn prepend(&mut self, bytes: &[u8]) {
        self.unfinished.take_if(|line| line.len() + bytes.len() > LONGEST_LINE);
        if let Some(line) = &mut self.unfinished {
            line.splice(..0, bytes.iter().copied());
        }
    }
}
