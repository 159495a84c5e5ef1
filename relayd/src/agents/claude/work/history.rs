//! A conversation's messages before some point, read backwards. Turns that /rewind has undone are left out.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use crate::agents::CallFilter;
use crate::agents::claude::piece::Piece;
use crate::agents::claude::transcript::{RawLine, TranscriptFile, TranscriptLine, bookmark, find_bookmark};
use crate::agents::claude::{todos, tools};
use clv_core::present::{secrets, text};
use clv_core::protocol::{History, StoryEvent};
use clv_core::relay::{CallId, Entry, Note};

const MESSAGES_IN_PAGE: usize = 30;
/// How far past a page's end reading starts, for a /rewind that has undone the page and for its last calls' results.
const LOOK_AHEAD: u64 = 2 << 20;
/// A result may lie behind the whole files that other calls of its message have read.
const FURTHEST_RESULT: u64 = 64 << 20;

#[derive(Default)]
pub struct Messages {
    /// Oldest first. Each call is followed by its end, if it has one.
    pub pieces: Vec<Piece>,
    /// The bookmark of the first, if there are earlier ones.
    pub before: Option<String>,
    /// The very last message is a call that was left out.
    pub ends_in_hidden_call: bool,
}

/// `None` if `before` is no place in this transcript.
pub fn page(transcript: &Path, before: Option<&str>, calls: &CallFilter) -> Option<History> {
    let Some(file) = TranscriptFile::open(transcript) else { return before.is_none().then(History::default) };
    let end = before.map_or(Some(file.length), |before| find_bookmark(&file, before))?;
    let Messages { pieces, before, .. } = read(&file, end, MESSAGES_IN_PAGE, false, calls);
    Some(History { events: events(pieces), before })
}

/// The last `count` messages before the line at `end`.
pub fn read(file: &TranscriptFile, end: u64, count: usize, is_subagent: bool, calls: &CallFilter) -> Messages {
    let ahead = file.end_of_line(end + LOOK_AHEAD).unwrap_or(end);
    let mut page = Page::default();
    let (mut position, mut awaited_parent) = (ahead, None::<String>);
    while let Some(raw) = file.line_before(position) {
        position = raw.start;
        let Some(line) = TranscriptLine::parse(&raw.bytes) else { continue };
        if let Some(uuid) = line.uuid
            && let Some(parent) = awaited_parent.take().filter(|parent| parent.trim_matches('"') != uuid)
            && let Some(first_undone) = find_user_message(file, 0..raw.end, &parent)
        {
            if raw.start < end && !matches!(page.pieces.last(), Some(Piece::Note(Note::Rewound { .. }))) {
                page.pieces.push(Piece::Note(Note::Rewound { from: 0, until: 0 }));
            }
            // The user may have gone back to the same place more than once.
            (position, awaited_parent) = (first_undone.start, Some(parent));
            continue;
        }
        let pieces = if is_subagent { line.pieces_in_any_thread(None) } else { line.pieces(None) };
        if raw.start < end && page.count >= count && pieces.iter().any(|piece| page.is_another_message(piece)) {
            page.has_earlier = true;
            break;
        }
        for mut piece in pieces.into_iter().rev() {
            match &mut piece {
                Piece::CallEnd { id, .. } => {
                    page.call_ends.insert(id.clone(), piece);
                    continue;
                }
                Piece::User { parent, .. } => awaited_parent = parent.take(),
                _ => {}
            }
            page.has_seen_turn_end |= matches!(piece, Piece::TurnEnd { .. });
            if raw.start >= end {
                continue;
            }
            if let Piece::Call { id, .. } = &piece {
                let Some(shown) = shown_call(&line, id, calls) else {
                    page.ends_in_hidden_call |= page.count == 0;
                    continue;
                };
                let further = ahead..file.length.min(ahead + FURTHEST_RESULT);
                let find_end = || TranscriptLine::parse(&find_result(file, further, id)?.bytes)?.end_of_call(id);
                page.pieces.extend(page.call_ends.remove(id).or_else(|| (!page.has_seen_turn_end).then(find_end)?));
                piece = shown;
            }
            page.add(piece, || bookmark(raw.start, &line, &raw.bytes));
        }
    }
    page.finish()
}

/// While it is being read.
#[derive(Default)]
struct Page {
    /// Latest first.
    pieces: Vec<Piece>,
    /// Of calls that are still to be read.
    call_ends: HashMap<CallId, Piece>,
    count: usize,
    /// The earliest message so far: its bookmark, how many pieces reach up to it, and its id if it is text.
    first: Option<String>,
    pieces_to_first: usize,
    first_text_id: Option<String>,
    has_earlier: bool,
    has_seen_turn_end: bool,
    ends_in_hidden_call: bool,
}

impl Page {
    fn is_another_message(&self, piece: &Piece) -> bool {
        match piece {
            Piece::Block { message: message @ Some(_), .. } => *message != self.first_text_id,
            _ => piece.is_message(),
        }
    }

    fn add(&mut self, piece: Piece, bookmark: impl FnOnce() -> String) {
        if piece.is_message() {
            self.count += usize::from(self.is_another_message(&piece));
            self.first_text_id = if let Piece::Block { message, .. } = &piece { message.clone() } else { None };
            (self.first, self.pieces_to_first) = (Some(bookmark()), self.pieces.len() + 1);
        }
        self.pieces.push(piece);
    }

    fn finish(mut self) -> Messages {
        if self.has_earlier {
            // What lies before the first message ends the next page.
            self.pieces.truncate(self.pieces_to_first);
        }
        self.pieces.reverse();
        let before = self.first.filter(|_| self.has_earlier);
        Messages { pieces: self.pieces, before, ends_in_hidden_call: self.ends_in_hidden_call }
    }
}

fn shown_call(line: &TranscriptLine, id: &str, calls: &CallFilter) -> Option<Piece> {
    let (tool, input) = line.call_with_id(id).filter(|(tool, _)| tool != todos::WRITING_TOOL)?;
    let is_shown = (calls.is_shown)(&input, line.cwd.as_deref());
    is_shown.then(|| tools::piece(id, &tool, &input, calls.project, None))
}

pub fn find_result(file: &TranscriptFile, range: Range<u64>, call: &str) -> Option<RawLine> {
    let is_result = |bytes: &[u8]| TranscriptLine::parse(bytes).is_some_and(|line| line.end_of_call(call).is_some());
    file.find(range, &format!("\"{call}\""), is_result)
}

/// After /rewind, the next message has the parent of the first one that was undone. `parent` is JSON, and may be `null`.
fn find_user_message(file: &TranscriptFile, range: Range<u64>, parent: &str) -> Option<RawLine> {
    let has_parent = |piece: &Piece| matches!(piece, Piece::User { parent: Some(its), .. } if its == parent);
    let is_it = |bytes: &[u8]| TranscriptLine::parse(bytes).is_some_and(|it| it.pieces(None).iter().any(has_parent));
    file.find(range, &format!("\"parentUuid\":{parent}"), is_it)
}

/// Masked and safe to show. Messages are numbered from 1.
pub fn events(pieces: Vec<Piece>) -> Vec<StoryEvent> {
    let shown = |words: &str| {
        let mut words = secrets::masked(words).into_owned();
        text::cut_short(&mut words, Piece::LONGEST_TEXT);
        text::prose(&words).into_owned()
    };
    let (mut entries, mut message, mut last_id) = (Vec::new(), 0, None);
    for piece in pieces {
        let id_before = last_id.take();
        entries.push(match piece {
            Piece::User { text, .. } => {
                message += 1;
                Entry::User { message, text: shown(text.trim()) }
            }
            Piece::Block { message: id, text } => {
                message += u64::from(id.is_none() || id != id_before);
                last_id = id;
                Entry::Text { message, text: shown(&text) }
            }
            Piece::Call { id, tool, summary, agent } => Entry::Call { id: Piece::shown_id(&id), tool, summary, agent },
            Piece::CallEnd { id, outcome, reason, .. } => {
                Entry::CallEnd { id: Piece::shown_id(&id), tool: String::new(), outcome, reason }
            }
            Piece::Failure { kind, text: words } => Entry::Failure { kind: text::line(&kind), text: shown(&words) },
            Piece::TurnEnd { .. } if matches!(entries.last(), Some(Entry::TurnEnd { .. })) => continue,
            Piece::TurnEnd { interrupted, .. } => Entry::TurnEnd { interrupted },
            // The undone turns are not among these, so the note covers no message.
            Piece::Note(Note::Rewound { .. }) => Entry::Note(Note::Rewound { from: message + 1, until: message + 1 }),
            Piece::Note(note) => Entry::Note(note),
            Piece::TakenBack(_) | Piece::TurnStart | Piece::Delta(_) => continue,
        });
    }
    entries.into_iter().map(StoryEvent::from).collect()
}
