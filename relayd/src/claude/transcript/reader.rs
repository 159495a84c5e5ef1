//! Reads a transcript for devices: its last few messages, and then whatever is added.

use std::path::{Path, PathBuf};

use super::history::Search;
use super::{Progress, Tail};
use crate::claude::files::open_regular;

/// After a pause in which more than this was written, we go on from the last few messages.
const LONGEST_CATCH_UP: u64 = 64 << 20;

pub enum Reading<'a> {
    /// `is_live`: it was written while we were following.
    Line { bytes: &'a [u8], is_live: bool },
    /// What follows is not the file's start. `is_gap`: nor does it join on to what we read before.
    Skipped { is_gap: bool },
}

pub struct Reader {
    path: PathBuf,
    stage: Stage,
    is_caught_up: bool,
    is_paused: bool,
}

enum Stage {
    NoFile,
    Searching { search: Search, is_gap: bool },
    Following(Tail),
}

impl Reader {
    pub fn new(path: PathBuf) -> Self {
        Self { path, stage: Stage::NoFile, is_caught_up: false, is_paused: false }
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

    pub fn pause(&mut self) {
        (self.is_caught_up, self.is_paused) = (false, true);
    }

    /// Says whether there is more to read.
    pub fn read_slice(&mut self, mut each: impl FnMut(Reading)) -> bool {
        let was_paused = std::mem::take(&mut self.is_paused);
        let has_more = match &mut self.stage {
            Stage::NoFile => self.search(false),
            Stage::Following(tail) if was_paused && tail.unread() > LONGEST_CATCH_UP => self.search(true),
            Stage::Following(tail) => {
                match tail.read_slice(|bytes| each(Reading::Line { bytes, is_live: self.is_caught_up })) {
                    Progress::CaughtUp => false,
                    Progress::More => true,
                    Progress::Replaced => self.search(false),
                }
            }
            Stage::Searching { search, is_gap } => {
                let start = open_regular(&self.path).map_or(Some(0), |file| search.step(&file));
                if let Some(start) = start {
                    if start > 0 {
                        each(Reading::Skipped { is_gap: *is_gap });
                    }
                    self.stage = Stage::Following(Tail::from(self.path.clone(), start));
                }
                true
            }
        };
        self.is_caught_up |= !has_more;
        has_more
    }

    fn search(&mut self, is_gap: bool) -> bool {
        let Some(found) = self.path.metadata().ok().filter(|found| found.is_file()) else { return false };
        (self.stage, self.is_caught_up) = (Stage::Searching { search: Search::back_from(found.len()), is_gap }, false);
        true
    }
}
