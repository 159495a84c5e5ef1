//! Finds which of the user's messages were undone. Neither /rewind nor taking a queued message back fires a hook.

use std::collections::VecDeque;

use crate::agents::claude::piece::Likeness;
use clv_core::relay::Note;

const MOST_MESSAGES: usize = 64;

#[derive(Default)]
pub struct UserMessages(VecDeque<Told>);

struct Told {
    number: u64,
    likeness: Likeness,
    /// The line before it, once it is in the transcript.
    parent: Option<String>,
    is_written: bool,
}

impl UserMessages {
    pub fn note_told(&mut self, number: u64, likeness: Likeness) {
        self.0.drain(..self.0.len().saturating_sub(MOST_MESSAGES - 1));
        self.0.push_back(Told { number, likeness, parent: None, is_written: false });
    }

    /// Gives the message's number, and a note if it follows a /rewind: then it has the parent of the first undone one.
    pub fn note_written(&mut self, likeness: Likeness, parent: Option<String>) -> Option<(u64, Option<Note>)> {
        let position = self.unwritten(likeness)?;
        let number = self.0[position].number;
        let undone = self.0.iter().take(position).rfind(|told| parent.is_some() && told.parent == parent);
        let note = undone.map(|undone| Note::Rewound { from: undone.number, until: number });
        (self.0[position].parent, self.0[position].is_written) = (parent, true);
        Some((number, note))
    }

    pub fn take_back(&mut self, likeness: Likeness) -> Option<Note> {
        let told = self.0.remove(self.unwritten(likeness)?)?;
        Some(Note::TakenBack { from: told.number })
    }

    fn unwritten(&self, likeness: Likeness) -> Option<usize> {
        self.0.iter().rposition(|told| told.likeness == likeness && !told.is_written)
    }
}
