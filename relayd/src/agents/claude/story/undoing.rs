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
}

impl UserMessages {
    pub fn note_told(&mut self, number: u64, likeness: Likeness) {
        self.0.drain(..self.0.len().saturating_sub(MOST_MESSAGES - 1));
        self.0.push_back(Told { number, likeness, parent: None });
    }

    /// After /rewind, the next message has the parent of the first one that was undone.
    pub fn note_written(&mut self, likeness: Likeness, parent: String) -> Option<Note> {
        let position = self.unwritten(likeness)?;
        let undone = self.0.iter().take(position).rfind(|told| told.parent.as_ref() == Some(&parent));
        let note = undone.map(|undone| Note::Rewound { from: undone.number, until: self.0[position].number });
        self.0[position].parent = Some(parent);
        note
    }

    pub fn take_back(&mut self, likeness: Likeness) -> Option<Note> {
        let told = self.0.remove(self.unwritten(likeness)?)?;
        Some(Note::TakenBack { from: told.number })
    }

    fn unwritten(&self, likeness: Likeness) -> Option<usize> {
        self.0.iter().rposition(|told| told.likeness == likeness && told.parent.is_none())
    }
}
