//! What a session says and does, for devices to watch.

mod narrator;
#[cfg(test)]
mod tests;
mod texts;
mod undoing;

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::{replace, take};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::piece::Piece;
use clv_core::conversation::Now;

use super::transcript::{CatchUp, Reader, Reading, TranscriptLine, bookmark};
use clv_core::relay::{Note, SessionEvent};
use narrator::Narrator;
use undoing::UserMessages;

/// How long after a first message its transcript may take to appear.
const FILE_LAG: Duration = Duration::from_secs(2);
const HOOK_LAG: Duration = Duration::from_secs(2);
const MOST_REMEMBERED_LINES: usize = 128;

#[derive(Default)]
pub struct Story {
    narrator: Narrator,
    reader: Option<Reader>,
    /// A device is connected. Otherwise we read nothing and tell nothing.
    pub is_followed: bool,
    first_heard: Option<Instant>,
    /// The latest lines that told something, to know them again in a copy of the file.
    lines_told: VecDeque<u64>,
    /// The time stamp of the latest of those.
    told_until: Option<String>,
    /// In a fork, what is no newer than this was copied.
    copied_until: Option<String>,
    /// Whether reading began in the middle of a new conversation, until its first message is told.
    opening: Opening,
    /// What was told, with each message's bookmark. The narrator may have told more since.
    events: Vec<SessionEvent>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Opening {
    Unread,
    Skipped,
    #[default]
    Past,
}

impl Story {
    pub fn path(&self) -> Option<&Path> {
        self.reader.as_ref().map(Reader::path)
    }

    /// Goes on in another transcript. `note` says why, unless this is the first.
    pub fn move_to(&mut self, path: PathBuf, note: Option<Note>, now: Instant) {
        if note == Some(Note::Forked) && !self.is_followed {
            // The copy will tell it.
            self.narrator.drop_queue();
        } else {
            self.narrator.release_all(now);
        }
        if let Some(note) = note {
            self.narrator.hear(Piece::Note(note), now);
            self.narrator.release_all(now);
        }
        if matches!(note, Some(Note::Cleared | Note::Resumed)) {
            self.narrator.user_messages = UserMessages::default();
        }
        self.copied_until = self.told_until.clone().filter(|_| note == Some(Note::Forked));
        self.opening = if self.copied_until.is_none() { Opening::Unread } else { Opening::Past };
        (self.reader, self.first_heard) = (Some(Reader::new(path)), None);
    }

    /// Goes on in a copy of the transcript, which to the user is the same conversation.
    pub fn move_to_copy(&mut self, path: PathBuf) {
        self.copied_until = self.told_until.clone();
        (self.reader, self.first_heard) = (Some(Reader::new(path)), None);
    }

    /// `None` pauses.
    pub fn follow(&mut self, catch_up: Option<CatchUp>) {
        self.is_followed = catch_up.is_some();
        if let Some((reader, catch_up)) = self.reader.as_mut().zip(catch_up) {
            reader.end_pause(catch_up);
        }
    }

    pub fn hear(&mut self, piece: Piece, now: Instant) {
        if matches!(piece, Piece::User { .. } | Piece::TurnStart) {
            self.first_heard.get_or_insert(now);
        }
        self.narrator.hear(piece, now);
        if self.is_followed { self.release(now) } else { self.narrator.trim() }
    }

    /// Reads a slice of the transcript, shows each line to `also`, and says whether there is more.
    pub fn read(&mut self, project: Option<&Path>, now: Now, mut also: impl FnMut(&TranscriptLine)) -> bool {
        let Now { instant: now, time: today } = now;
        let Some(mut reader) = self.reader.take() else { return false };
        let has_more = reader.read_slice(|reading| match reading {
            Reading::Skipped { is_gap } => {
                self.narrator.skip_ahead(now);
                if is_gap {
                    self.narrator.read(Piece::Note(Note::Gap), false, now);
                } else if self.opening == Opening::Unread {
                    self.opening = Opening::Skipped;
                }
            }
            Reading::TranscriptLine { offset, bytes, is_live } => {
                let Some(line) = TranscriptLine::parse(bytes) else { return };
                also(&line);
                let pieces = line.pieces(project);
                let is_first = !pieces.is_empty() && replace(&mut self.opening, Opening::Past) == Opening::Skipped;
                if !pieces.is_empty() && self.is_news(&line, bytes, is_live) {
                    // A line can overtake its hook even before we have caught up.
                    let is_live = is_live || line.time().is_some_and(|time| time > today - HOOK_LAG);
                    if is_first {
                        self.narrator.read(Piece::Note(Note::Gap), false, now);
                    }
                    for piece in pieces {
                        if let Some(message) = self.narrator.read(piece, is_live, now) {
                            self.collect_told();
                            self.events.push(SessionEvent::Bookmarked(message, bookmark(offset, &line, bytes).into()));
                        }
                    }
                }
            }
        });
        self.reader = Some(reader);
        self.release(now);
        has_more
    }

    pub fn release(&mut self, now: Instant) {
        if self.may_release() {
            let is_coming = self.first_heard.is_some_and(|heard| now < heard + FILE_LAG);
            let has_transcript = self.reader.as_ref().is_some_and(|reader| reader.has_file() || is_coming);
            self.narrator.release(has_transcript, now);
        }
    }

    pub fn release_all(&mut self, now: Instant) {
        self.narrator.release_all(now);
    }

    pub fn next_release(&self) -> Option<Instant> {
        self.narrator.next_release().filter(|_| self.may_release())
    }

    pub fn take_told(&mut self) -> Vec<SessionEvent> {
        self.collect_told();
        take(&mut self.events)
    }

    fn collect_told(&mut self) {
        self.events.extend(take(&mut self.narrator.told).into_iter().map(SessionEvent::Entry));
    }

    fn may_release(&self) -> bool {
        self.is_followed && self.reader.as_ref().is_none_or(Reader::is_caught_up)
    }

    fn is_news(&mut self, line: &TranscriptLine, bytes: &[u8], is_live: bool) -> bool {
        let mut hasher = DefaultHasher::new();
        line.uuid.map_or(bytes, str::as_bytes).hash(&mut hasher);
        let identity = hasher.finish();
        // Time stamps have one length and one zone, so they sort as text.
        let is_copied = line.timestamp.zip(self.copied_until.as_deref()).is_some_and(|(time, until)| time <= until);
        if is_copied || (line.uuid.is_some() || !is_live) && self.lines_told.contains(&identity) {
            return false;
        }
        self.lines_told.drain(..self.lines_told.len().saturating_sub(MOST_REMEMBERED_LINES - 1));
        self.lines_told.push_back(identity);
        self.told_until = line.timestamp.map(str::to_owned);
        true
    }
}
