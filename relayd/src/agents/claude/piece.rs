//! A piece of a session as a hook or the transcript reports it. Most are reported by both.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use clv_core::relay::{CallId, CallOutcome, Note};

#[derive(Debug)]
pub enum Piece {
    /// `parent` is the line before it, which only the transcript knows.
    User {
        text: String,
        parent: Option<String>,
    },
    /// The user has withdrawn this queued message.
    TakenBack(String),
    /// A turn that nobody typed.
    TurnStart,
    /// Streamed text, from a hook.
    Delta(Delta),
    /// Whole text, from the transcript. A message may have several blocks.
    Block {
        message: Option<String>,
        text: String,
    },
    Call {
        id: CallId,
        tool: String,
        summary: String,
        agent: Option<String>,
    },
    /// `is_guess`: the transcript may know better.
    CallEnd {
        id: CallId,
        outcome: CallOutcome,
        reason: Option<String>,
        is_guess: bool,
    },
    Failure {
        kind: String,
        text: String,
    },
    TurnEnd {
        interrupted: bool,
        last_text: Option<String>,
    },
    Note(Note),
}

#[derive(Debug)]
pub struct Delta {
    pub message: String,
    /// More than one where deltas were joined.
    pub indexes: Range<u64>,
    pub text: String,
    pub is_last: bool,
}

/// What the two reports of a piece with no id have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    Words(u64),
    TurnEnd,
}

impl Likeness {
    pub fn of(text: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        text.trim().hash(&mut hasher);
        Self::Words(hasher.finish())
    }
}

impl Piece {
    /// More than a model writes in one message, and far less than may wait for a device.
    pub const LONGEST_TEXT: usize = 512 << 10;

    /// A call's id is the session's text like any other.
    pub fn shown_id(id: &str) -> CallId {
        const LONGEST: usize = 256;
        clv_core::present::text::clipped(id, LONGEST).into()
    }

    pub fn cut_short(&mut self) {
        if let Self::User { text, .. }
        | Self::TakenBack(text)
        | Self::Delta(Delta { text, .. })
        | Self::Block { text, .. }
        | Self::Failure { text, .. }
        | Self::TurnEnd { last_text: Some(text), .. } = self
        {
            clv_core::present::text::cut_short(text, Self::LONGEST_TEXT);
        }
    }

    pub fn likeness(&self) -> Option<Likeness> {
        match self {
            Self::User { text, .. } | Self::Failure { text, .. } => Some(Likeness::of(text)),
            Self::Note(note) => Some(Likeness::of(note.text())),
            Self::TurnEnd { .. } => Some(Likeness::TurnEnd),
            _ => None,
        }
    }

    pub fn is_message(&self) -> bool {
        matches!(self, Self::User { .. } | Self::Block { .. } | Self::Call { .. } | Self::Failure { .. })
    }

    /// About how many bytes it holds.
    pub fn weight(&self) -> usize {
        const FIXED: usize = 256;
        match self {
            Self::User { text, .. }
            | Self::Delta(Delta { text, .. })
            | Self::Failure { text, .. }
            | Self::TurnEnd { last_text: Some(text), .. } => FIXED + text.len(),
            _ => FIXED,
        }
    }
}
