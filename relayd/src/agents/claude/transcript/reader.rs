//! Reads a transcript for devices: its last few messages, and then whatever is added.

use std::path::{Path, PathBuf};

use super::history::Search;
use super::{Progress, Tail};
use crate::agents::claude::files::open_regular;

/// After a pause in which more than this was written, even [`CatchUp::All`] skips ahead.
const LONGEST_CATCH_UP: u64 = 64 << 20;

/// How much of what was written during a pause is read after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CatchUp {
    All,
    LastMessages,
}

pub enum Reading<'a> {
    /// `is_live`: it was written while we were following.
    TranscriptLine { offset: u64, bytes: &'a [u8], is_live: bool },
    /// What follows is not the file's start. `is_gap`: nor does it join on to what we read before.
    Skipped { is_gap: bool },
}

pub struct Reader {
    path: PathBuf,
    stage: Stage,
    is_caught_up: bool,
    is_live: bool,
    /// With more than this unread we skip ahead. Set from the end of a pause until the first read.
    most_unread: Option<u64>,
}

enum Stage {
    NoFile,
    /// `paused` is where we had got to, if we may go on from there.
    Searching {
        search: Search,
        paused: Option<Tail>,
    },
    Following(Tail),
}

impl Reader {
    pub fn new(path: PathBuf) -> Self {
        Self { path, stage: Stage::NoFile, is_caught_up: false, is_live: false, most_unread: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn has_file(&self) -> bool {
        !matches!(self.stage, Stage::NoFile)
    }

    /// Whether all that was written before we began to follow has been read.
    pub fn is_caught_up(&self) -> bool {
        self.is_caught_up
    }

    pub fn end_pause(&mut self, catch_up: CatchUp) {
        (self.is_caught_up, self.is_live) = (false, false);
        self.most_unread = Some(if catch_up == CatchUp::All { LONGEST_CATCH_UP } else { 0 });
    }

    /// Says whether there is more to read.
    pub fn read_slice(&mut self, mut each: impl FnMut(Reading)) -> bool {
        let most_unread = self.most_unread.take();
        let has_more = match std::mem::replace(&mut self.stage, Stage::NoFile) {
            Stage::NoFile => self.search(None),
            Stage::Following(tail) if most_unread.is_some_and(|most| tail.unread() > most) => self.search(Some(tail)),
            Stage::Following(mut tail) => {
                let progress = tail.read_slice_with_offsets(|offset, bytes| {
                    each(Reading::TranscriptLine { offset, bytes, is_live: self.is_live })
                });
                self.stage = Stage::Following(tail);
                self.is_live &= progress != Progress::Replaced;
                progress == Progress::More || progress == Progress::Replaced && self.search(None)
            }
            Stage::Searching { mut search, paused } => {
                let start = open_regular(&self.path).map_or(Some(0), |file| search.step(&file));
                self.stage = match (start, paused) {
                    (None, paused) => Stage::Searching { search, paused },
                    (Some(start), Some(tail)) if start <= tail.position() => Stage::Following(tail),
                    (Some(start), paused) => {
                        if start > 0 {
                            each(Reading::Skipped { is_gap: paused.is_some() });
                        }
                        Stage::Following(Tail::from(self.path.clone(), start))
                    }
                };
                true
            }
        };
        self.is_caught_up |= !has_more;
        self.is_live |= !has_more;
        has_more
    }

    fn search(&mut self, paused: Option<Tail>) -> bool {
        let Some(found) = self.path.metadata().ok().filter(|found| found.is_file()) else { return false };
        (self.stage, self.is_caught_up) = (Stage::Searching { search: Search::back_from(found.len()), paused }, false);
        true
    }
}
