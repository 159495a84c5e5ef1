//! The end of one session's story, for devices that join late or come back.

use std::collections::VecDeque;
use std::rc::Rc;

use super::{Bookmark, Entry, MessageKey, Note, Numbered};

/// How many messages a newcomer gets.
pub const HISTORY: usize = 20;
/// Beyond this many bytes, all but the history goes.
const USUAL_WEIGHT: usize = 48 << 10;
/// Beyond this many, history goes too.
const MOST_WEIGHT: usize = 1 << 20;

#[derive(Default)]
pub struct Journal {
    /// Each entry, and whether it begins a message.
    entries: VecDeque<(Rc<Numbered>, bool)>,
    weight: usize,
    messages: usize,
    last_text: Option<u64>,
    /// The latest to-do list matters however old it is.
    todos: Option<Rc<Numbered>>,
    dropped_through: u64,
    /// With the `seq` of each one's message, in the transcript's order.
    bookmarks: VecDeque<(u64, Bookmark)>,
}

impl Journal {
    pub fn push(&mut self, numbered: Rc<Numbered>) {
        if numbered.entry == Entry::Note(Note::Gap) {
            self.bookmarks.clear();
        }
        let begins = match numbered.entry {
            Entry::Todos(_) => return self.todos = Some(numbered),
            Entry::Text { message, .. } => self.last_text.replace(message) != Some(message),
            Entry::User { .. } | Entry::Call { .. } | Entry::Failure { .. } => true,
            _ => false,
        };
        self.weight += numbered.entry.weight();
        self.messages += usize::from(begins);
        self.entries.push_back((numbered, begins));
        while self.entries.len() > 1 && self.weight > if self.messages > HISTORY { USUAL_WEIGHT } else { MOST_WEIGHT } {
            let Some((dropped, began)) = self.entries.pop_front() else { break };
            self.weight -= dropped.entry.weight();
            self.messages -= usize::from(began);
            self.dropped_through = dropped.seq;
        }
        while self.bookmarks.pop_front_if(|(seq, _)| *seq <= self.dropped_through).is_some() {}
    }

    /// Gives the `seq` of that message, if it is kept.
    pub fn add_bookmark(&mut self, message: &MessageKey, bookmark: Bookmark) -> Option<u64> {
        let seq = self.entries.iter().rfind(|(it, begins)| *begins && it.entry.is_part_of(message))?.0.seq;
        if self.bookmarks.back().is_none_or(|(last, _)| *last != seq) {
            self.bookmarks.push_back((seq, bookmark));
        }
        Some(seq)
    }

    /// Of the messages from that `seq` on, and after the last gap.
    pub fn first_bookmark_from(&self, first_seq: u64) -> Option<Bookmark> {
        self.bookmarks.iter().find(|(seq, _)| *seq >= first_seq).map(|(_, bookmark)| bookmark.clone())
    }

    pub fn has_messages(&self) -> bool {
        self.messages > 0
    }

    /// If a newcomer does not get the story from its start: the `seq` of the last entry that it lacks.
    pub fn gap_before_history(&self) -> Option<u64> {
        let mut left_out = self.entries.range(..self.start_of_last(HISTORY));
        let last = left_out.clone().next_back().map_or(self.dropped_through, |(it, _)| it.seq);
        let is_missed = left_out.any(|(it, begins)| *begins || it.entry == Entry::Note(Note::Gap));
        (is_missed || self.dropped_through > 0).then_some(last)
    }

    /// About how many bytes it holds.
    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn last_answer(&self) -> Option<String> {
        let mut answer = String::new();
        for (numbered, _) in &self.entries {
            if let Entry::Text { message, text } = &numbered.entry
                && Some(*message) == self.last_text
            {
                answer += text;
            }
        }
        Some(answer).filter(|answer| !answer.is_empty())
    }

    pub fn has_all_after(&self, seq: u64) -> bool {
        self.dropped_through <= seq
    }

    /// The entries after `seq`, of the last `messages` messages only. Not sorted.
    pub fn after(&self, seq: u64, messages: usize) -> impl Iterator<Item = &Rc<Numbered>> {
        let start = self.start_of_last(messages);
        self.entries.range(start..).map(|(numbered, _)| numbered).chain(&self.todos).filter(move |it| it.seq > seq)
    }

    fn start_of_last(&self, messages: usize) -> usize {
        let beginnings = self.entries.iter().enumerate().rev().filter(|(_, (_, begins))| *begins);
        beginnings.map(|(index, _)| index).nth(messages - 1).unwrap_or(0)
    }
}
