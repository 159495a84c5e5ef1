//! Merges what hooks and the transcript report into one story, each piece once and in order.
//!
//! The transcript has the true order, but lags. Hooks are prompt, but a call can overtake the text
//! before it. So the transcript's pieces are told at once, and a hook's wait in a queue until
//! their turn is certain, the transcript has told them, or it has had its chance.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::texts::{LONGEST_STREAM, News, Texts};
use super::undoing::UserMessages;
use crate::agents::claude::piece::{Delta, Likeness, Piece};
use crate::agents::claude::todos;
use clv_core::present::text;
use clv_core::relay::{CallId, Entry, MessageKey};

/// The transcript usually needs 100 ms.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(700);
/// How long one report of a piece waits to cancel the other, where the same words recur.
const TWIN_LAG: Duration = Duration::from_secs(2);
/// While no device is connected the queue only grows. The transcript has what we drop.
const MOST_QUEUED_WEIGHT: usize = 64 << 10;
const MOST_CALLS: usize = 256;
const MOST_TWINS: usize = 16;
const USUAL_MESSAGES: usize = 8;

#[derive(Default)]
pub struct Narrator {
    queue: VecDeque<(Piece, Instant)>,
    texts: Texts,
    pub user_messages: UserMessages,
    /// The calls that were told, each with its tool until its end is told too.
    calls: VecDeque<(CallId, Option<String>)>,
    /// Pieces that were told, whose other report is still to come.
    twins: VecDeque<Twin>,
    last: Last,
    /// The transcript has skipped ahead. Up to this many more of its calls, the queue may hold what it skipped.
    calls_near_skip: u8,
    pub told: Vec<Entry>,
}

struct Twin {
    likeness: Likeness,
    from: Source,
    until: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Hook,
    Transcript,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    #[default]
    Other,
    Text,
    TurnEnd,
}

impl Narrator {
    pub fn hear(&mut self, mut piece: Piece, now: Instant) {
        piece.cut_short();
        self.expire_twins(Source::Transcript, now);
        if self.take_twin(&piece, Source::Transcript) {
            return;
        }
        if let Piece::Delta(delta) = &piece
            && self.join_to_queued(delta)
        {
            return;
        }
        // Stop can overtake the last delta.
        let is_late = matches!((&piece, self.queue.back()), (Piece::Delta(_), Some((Piece::TurnEnd { .. }, _))));
        self.queue.insert(self.queue.len() - usize::from(is_late), (piece, now));
    }

    /// So that a long reply is one piece while it waits for a device.
    fn join_to_queued(&mut self, delta: &Delta) -> bool {
        for (piece, _) in self.queue.iter_mut().rev() {
            if let Piece::Delta(queued) = piece
                && queued.message == delta.message
                && queued.indexes.end == delta.indexes.start
                && queued.text.len() < LONGEST_STREAM
            {
                queued.text += &delta.text;
                (queued.indexes.end, queued.is_last) = (delta.indexes.end, delta.is_last);
                return true;
            }
        }
        false
    }

    /// The position in the queue of the start of a reply that is still being written, and so is in no transcript.
    fn unfinished_reply(&self) -> Option<usize> {
        for (position, (piece, _)) in self.queue.iter().enumerate().rev() {
            match piece {
                Piece::TurnEnd { .. } | Piece::Delta(Delta { is_last: true, .. }) => return None,
                Piece::Delta(delta) if delta.indexes.start == 0 => return Some(position),
                _ => {}
            }
        }
        None
    }

    /// `is_live`: it has just been written, so its hook may be yet to come. Says which told message it is part of.
    pub fn read(&mut self, mut piece: Piece, is_live: bool, now: Instant) -> Option<MessageKey> {
        piece.cut_short();
        let is_text = matches!(piece, Piece::Block { .. });
        let (key, written) = match &mut piece {
            Piece::User { text, parent } => (None, Some((Likeness::of(text), parent.take()))),
            Piece::Call { id, .. } => (Some(MessageKey::Call(Piece::shown_id(id))), None),
            Piece::Failure { .. } => (Some(MessageKey::LastFailure), None),
            _ => (None, None),
        };
        self.merge(piece, is_live, now);
        if let Some((likeness, parent)) = written {
            let (number, rewound) = self.user_messages.note_written(likeness, parent)?;
            self.told.extend(rewound.map(Entry::Note));
            return Some(MessageKey::Number(number));
        }
        if is_text { Some(MessageKey::Number(self.texts.last_block)) } else { key }
    }

    fn merge(&mut self, piece: Piece, is_live: bool, now: Instant) {
        if self.take_twin(&piece, Source::Hook) {
            return;
        }
        if let Some(likeness) = piece.likeness() {
            match self.queue.iter().position(|(queued, _)| queued.likeness() == Some(likeness)) {
                Some(position) => drop(self.queue.remove(position)),
                None if is_live => self.await_twin(likeness, Source::Transcript, Some(now + TWIN_LAG)),
                None => {}
            }
        } else if let Piece::Call { id, .. } = &piece {
            // What was heard before this call came before it, be it in the transcript or not.
            let is_it = |(queued, _): &(Piece, _)| matches!(queued, Piece::Call { id: other, .. } if other == id);
            let earlier = self.queue.iter().position(is_it).unwrap_or(0);
            if self.calls_near_skip > 0 {
                self.calls_near_skip -= 1;
                self.queue.drain(..earlier);
            } else {
                (0..earlier).for_each(|_| self.tell_next(now));
            }
        }
        self.tell(piece, now);
        self.texts.keep_last(USUAL_MESSAGES + self.queue.len());
    }

    /// Tells what need not wait any longer. Call it only once the transcript has been read to its end.
    pub fn release(&mut self, has_transcript: bool, now: Instant) {
        self.calls_near_skip = 0;
        self.expire_twins(Source::Hook, now);
        while self
            .queue
            .front()
            .is_some_and(|(piece, at)| *at + TRANSCRIPT_LAG <= now || self.is_ready(piece, has_transcript))
        {
            self.tell_next(now);
        }
        self.texts.keep_last(USUAL_MESSAGES + self.queue.len());
    }

    pub fn release_all(&mut self, now: Instant) {
        (0..self.queue.len()).for_each(|_| self.tell_next(now));
    }

    pub fn next_release(&self) -> Option<Instant> {
        self.queue.front().map(|(_, at)| *at + TRANSCRIPT_LAG)
    }

    /// Bounds a queue that nothing releases.
    pub fn trim(&mut self) {
        let (reply, mut weight) = (self.unfinished_reply(), 0);
        for position in (0..self.queue.len()).rev().filter(|position| Some(*position) != reply) {
            weight += self.queue[position].0.weight();
            if weight > MOST_QUEUED_WEIGHT {
                self.queue.remove(position);
            }
        }
    }

    pub fn drop_queue(&mut self) {
        self.queue.clear();
    }

    /// The transcript's reader has skipped ahead, so old pieces would now come out of order.
    pub fn skip_ahead(&mut self, now: Instant) {
        // Two, as the first call may have overtaken the skipped text before it.
        self.calls_near_skip = 2;
        let reply = self.unfinished_reply().and_then(|position| self.queue.remove(position));
        self.queue.retain(|(_, at)| now < *at + TRANSCRIPT_LAG);
        if let Some(reply) = reply {
            self.queue.push_front(reply);
        }
    }

    fn is_ready(&self, piece: &Piece, has_transcript: bool) -> bool {
        match piece {
            Piece::Call { id, agent: None, .. } => !has_transcript || self.calls.iter().any(|(told, _)| told == id),
            Piece::CallEnd { id, is_guess: true, .. } => !has_transcript || self.calls.contains(&(id.clone(), None)),
            Piece::TurnEnd { last_text: Some(text), .. } => self.last == Last::Text && self.texts.ends_as(text),
            // The text that was cut short is in the transcript alone.
            Piece::TurnEnd { interrupted: true, .. } => !has_transcript,
            _ => true,
        }
    }

    fn tell_next(&mut self, now: Instant) {
        let Some((piece, heard)) = self.queue.pop_front() else { return };
        if let Some(likeness) = piece.likeness() {
            // A message typed mid-turn reaches the transcript only when the running tool ends.
            self.await_twin(likeness, Source::Hook, (likeness == Likeness::TurnEnd).then(|| now + TWIN_LAG));
        }
        self.tell(piece, heard);
    }

    fn tell(&mut self, piece: Piece, now: Instant) {
        match piece {
            Piece::User { text: words, .. } => {
                let message = self.texts.next_number();
                self.user_messages.note_told(message, Likeness::of(&words));
                self.emit(Entry::User { message, text: text::prose(words.trim()).into() });
            }
            Piece::TakenBack(words) => self.take_back(Likeness::of(&words)),
            Piece::TurnStart => self.last = Last::Other,
            Piece::Delta(delta) => {
                let news = self.texts.delta(delta, now);
                self.emit_text(news);
            }
            Piece::Block { message, text } => {
                let news = self.texts.block(message, &text, now);
                self.emit_text(news);
            }
            Piece::Call { id, .. } if self.calls.iter().any(|(told, _)| *told == id) => {}
            Piece::Call { id, tool, summary, agent } => {
                self.calls.drain(..self.calls.len().saturating_sub(MOST_CALLS - 1));
                // The list itself says all that there is to say of the call that writes it.
                let is_silent = tool == todos::WRITING_TOOL;
                self.calls.push_back((id.clone(), (!is_silent).then(|| tool.clone())));
                self.emit(Entry::Call { id: Piece::shown_id(&id), tool, summary, agent });
                self.told.pop_if(|_| is_silent);
            }
            Piece::CallEnd { id, outcome, reason, .. } => {
                if let Some(tool) =
                    self.calls.iter_mut().find(|(told, _)| *told == id).and_then(|(_, tool)| tool.take())
                {
                    self.emit(Entry::CallEnd { id: Piece::shown_id(&id), tool, outcome, reason });
                }
            }
            Piece::Failure { kind, text: words } => {
                self.emit(Entry::Failure { kind: text::line(&kind), text: text::prose(&words).into() });
            }
            Piece::TurnEnd { .. } if self.last == Last::TurnEnd => {}
            Piece::TurnEnd { interrupted, last_text } => {
                let news = last_text.and_then(|text| self.texts.complete(&text, self.last == Last::Text, now));
                self.emit_text(news);
                self.emit(Entry::TurnEnd { interrupted });
            }
            Piece::Note(note) => self.emit(Entry::Note(note)),
        }
    }

    fn take_back(&mut self, likeness: Likeness) {
        if let Some(position) = self.queue.iter().position(|(queued, _)| queued.likeness() == Some(likeness)) {
            self.queue.remove(position);
        } else if let Some(note) = self.user_messages.take_back(likeness) {
            self.twins.retain(|twin| twin.likeness != likeness);
            self.told.push(Entry::Note(note));
        }
    }

    fn emit_text(&mut self, news: News) {
        if let Some((message, words)) = news {
            self.emit(Entry::Text { message, text: text::prose(&words).into() });
        }
    }

    fn emit(&mut self, entry: Entry) {
        self.last = match entry {
            Entry::Text { .. } => Last::Text,
            Entry::TurnEnd { .. } => Last::TurnEnd,
            // Background agents carry on through the main thread's turns.
            Entry::Call { agent: Some(_), .. } | Entry::CallEnd { .. } => self.last,
            _ => Last::Other,
        };
        self.told.push(entry);
    }

    fn await_twin(&mut self, likeness: Likeness, from: Source, until: Option<Instant>) {
        self.twins.drain(..self.twins.len().saturating_sub(MOST_TWINS - 1));
        self.twins.push_back(Twin { likeness, from, until });
    }

    fn expire_twins(&mut self, from: Source, now: Instant) {
        self.twins.retain(|twin| twin.from != from || twin.until.is_none_or(|until| now < until));
    }

    fn take_twin(&mut self, piece: &Piece, from: Source) -> bool {
        let Some(likeness) = piece.likeness() else { return false };
        let position = self.twins.iter().position(|twin| twin.likeness == likeness && twin.from == from);
        position.and_then(|position| self.twins.remove(position)).is_some()
    }
}
