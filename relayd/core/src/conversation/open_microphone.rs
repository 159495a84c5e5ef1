//! Gathers the pieces of an open microphone's transcript into the sentence that follows a wake phrase.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use super::{ChannelId, Listening, TranscriptPiece, words};
use crate::agent::Agents;

/// How long a bare wake phrase waits for its words.
const ARMED: Duration = Duration::from_secs(8);
/// On the transcript's clock: words after a longer silence are for somebody else. Sooner, another voice may be the
/// wearer's, mislabelled.
const LONGEST_GAP: Duration = Duration::from_secs(3);
/// From the words whose call carried a prompt, through the transcriber and a notification, to the wearer's eyes.
const TIME_TO_SEE: Duration = Duration::from_secs(3);
/// Longer than a call is retried. Not for ever, as each conversation's clock starts at 0.
const REPEATS_WITHIN: Duration = Duration::from_secs(180);
const MOST_REMEMBERED: usize = 256;

/// Holds no words but those that follow a wake phrase.
#[derive(Default)]
pub struct OpenMicrophone {
    pub sentence: Option<Sentence>,
    /// When the wearer's last piece ended, if it did so in "hey".
    greeted: Option<Duration>,
    /// The hashes of the pieces that counted.
    taken: VecDeque<(u64, Instant)>,
    last_call: Option<TranscriberCall>,
    /// The transcript's clock when the last prompt went out.
    prompted: Duration,
    /// Takes the reply to a sentence that ended between calls.
    pub stand_in: Option<(ChannelId, String)>,
}

#[derive(Clone, Copy)]
struct TranscriberCall {
    hash: u64,
    end: Duration,
    at: Instant,
}

pub struct Sentence {
    pub words: String,
    pub began: Instant,
    end: Duration,
    pub until: Instant,
    /// The sentence may have begun before the prompt was seen, so it answers nothing.
    pub is_early: bool,
    /// A part of the sentence may have been marked as another voice, so it goes nowhere.
    pub may_be_partial: bool,
}

/// What a call's pieces came to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PieceOutcome {
    Nothing,
    Stranger,
    Words,
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl OpenMicrophone {
    /// Whether the device still needs its link to the relay.
    pub fn is_busy(&self) -> bool {
        self.sentence.is_some() || self.stand_in.is_some()
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.sentence.as_ref().map(|sentence| sentence.until)
    }

    pub fn give_up(&mut self) {
        (self.sentence, self.stand_in) = (None, None);
    }

    pub fn words(&self) -> Option<&Sentence> {
        self.sentence.as_ref().filter(|sentence| !sentence.words.is_empty())
    }

    /// Says whether this call repeats the last one.
    pub fn note_call(&mut self, pieces: &[TranscriptPiece], prompted_at: Option<Instant>, now: Instant) -> bool {
        if let Some(call) = self.last_call.filter(|call| prompted_at.is_some_and(|at| at >= call.at)) {
            self.prompted = call.end;
        }
        let Some(end) = pieces.iter().map(|piece| piece.end).max() else { return false };
        let hash = hash_of(pieces);
        self.last_call.replace(TranscriberCall { hash, end, at: now }).is_some_and(|last| last.hash == hash)
    }

    fn is_new(&mut self, piece: &TranscriptPiece, now: Instant) -> bool {
        let hash = hash_of((&piece.text, piece.start));
        self.taken.retain(|(_, at)| now.duration_since(*at) < REPEATS_WITHIN);
        if self.taken.iter().any(|(taken, _)| *taken == hash) {
            return false;
        }
        self.taken.truncate(MOST_REMEMBERED - 1);
        self.taken.push_front((hash, now));
        true
    }

    pub fn take(
        &mut self,
        piece: &TranscriptPiece,
        listening: &Listening,
        agents: Agents,
        now: Instant,
    ) -> PieceOutcome {
        let follows = |end: Duration, gap: Duration| piece.end > end && piece.start.saturating_sub(end) <= gap;
        let is_greeted = piece.is_wearer && self.greeted.take().is_some_and(|end| follows(end, LONGEST_GAP));
        let names: Vec<_> =
            listening.name.as_deref().into_iter().chain(agents.short_names().map(|name| name as &str)).collect();
        let woken = words::after_wake_phrase(&piece.text, &names, is_greeted);
        let gap = if self.words().is_some() { LONGEST_GAP } else { ARMED };
        if !piece.is_wearer {
            if let Some(sentence) = &mut self.sentence {
                sentence.may_be_partial |= follows(sentence.end, gap);
            }
            return if woken.is_some() && self.is_new(piece, now) {
                PieceOutcome::Stranger
            } else {
                PieceOutcome::Nothing
            };
        }
        self.greeted = words::ends_in_greeting(&piece.text).then_some(piece.end);
        let goes_on = self.sentence.as_ref().is_some_and(|sentence| follows(sentence.end, gap));
        if !((woken.is_some() || goes_on) && self.is_new(piece, now)) {
            return PieceOutcome::Nothing;
        }
        // A new wake phrase takes back what still waits.
        let may_be_partial = woken.is_none() && self.sentence.as_ref().is_some_and(|it| it.may_be_partial);
        let mut sentence =
            self.sentence.take().filter(|it| woken.is_none() && !it.words.is_empty()).unwrap_or_else(|| {
                let spoken_for = self.last_call.map_or(piece.end, |call| call.end).saturating_sub(piece.start);
                Sentence {
                    words: String::new(),
                    began: now.checked_sub(spoken_for).unwrap_or(now),
                    end: piece.end,
                    until: now,
                    is_early: piece.start.saturating_sub(self.prompted) < TIME_TO_SEE,
                    may_be_partial,
                }
            });
        sentence.words = format!("{} {}", sentence.words, woken.unwrap_or(&piece.text).trim()).trim().into();
        sentence.end = piece.end;
        sentence.until = now + if sentence.words.is_empty() { ARMED } else { listening.pause };
        self.sentence = Some(sentence);
        PieceOutcome::Words
    }
}
