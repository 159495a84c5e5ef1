//! A device may hear what it says. That must neither answer a prompt nor reach a session as the wearer's words.

use std::collections::VecDeque;
use std::time::Instant;

use super::Say;
use super::words::{self, Intent, normalise, unaddressed};
use crate::agent::Agents;
use crate::present::spoken::{SPOKEN_ENDING, WRITTEN_ENDING};

const MOST_REMEMBERED: usize = 3;
/// In characters. The beginning is enough to know it by.
const LONGEST_COMPARED: usize = 160;
/// In bytes: over an hour of speech.
const LONGEST_SOUNDING: usize = 64 << 10;
/// A match of fewer words may well be the wearer's own.
const FEWEST_WORDS: usize = 4;
/// This likeness allows for a few misheard words, and not for the wearer picking a phrase out of a question.
const LIKENESS: f64 = 0.8;

#[derive(Default)]
pub struct Echoes {
    agents: Agents,
    /// The beginnings of the last things that we said to one device: as its voice would say each, and as ours would.
    said: VecDeque<[String; 2]>,
    /// All the words that it has played without a break, and when the last of them ends.
    sounding: (String, Option<Instant>),
}

impl Echoes {
    pub fn new(agents: Agents) -> Self {
        Self { agents, ..Self::default() }
    }

    fn beginning(&self, text: &str) -> String {
        let start = &text[..text.floor_char_boundary(4 * LONGEST_COMPARED)];
        unaddressed(start, self.agents).chars().take(LONGEST_COMPARED).collect()
    }

    pub fn expect(&mut self, say: &Say) {
        self.said.truncate(MOST_REMEMBERED - 1);
        self.said.push_front(
            say.utterance().map(|it| [&it.text, it.aloud()].map(|text| self.beginning(text))).unwrap_or_default(),
        );
    }

    pub fn note_sounding(&mut self, words: &str, until: Instant, now: Instant) {
        let (all, end) = &mut self.sounding;
        if end.replace(until) < Some(now) || all.len() > LONGEST_SOUNDING {
            all.clear();
        }
        *all += &format!(" {} ", unaddressed(words, self.agents));
    }

    pub fn is_echo(&self, text: &str, began: Instant) -> bool {
        self.include(text) || self.were_sounding(text, began)
    }

    /// A device with a screen may answer while we speak. Our own "yes" must not pass for that.
    fn were_sounding(&self, text: &str, began: Instant) -> bool {
        let (heard, (sounding, until)) = (unaddressed(text, self.agents), &self.sounding);
        let was_said = |words: &str| sounding.contains(&format!(" {words} "));
        // A piece from the middle of our speech, of which some words were misheard.
        let words: Vec<_> = heard.split(' ').collect();
        let known_pairs = words.windows(2).filter(|pair| was_said(&pair.join(" "))).count();
        Some(began) < *until && (was_said(&heard) || words.len() >= FEWEST_WORDS && 2 * known_pairs >= words.len() - 1)
    }

    fn include(&self, text: &str) -> bool {
        let heard = self.beginning(text);
        let is_like = |said: &String| strsim::normalized_levenshtein(said, &heard) >= LIKENESS;
        let whole = format!(" {}", unaddressed(text, self.agents));
        // Alone, or run together with the answer to it.
        let is_ending = |ending: &&str| {
            let rest = whole.rsplit_once(&normalise(ending)).map(|(_, rest)| rest);
            rest.is_some_and(|rest| {
                rest.is_empty() || matches!(words::intent(rest, self.agents), Intent::Yes | Intent::No)
            })
        };
        // Such as "Allowed", or "your answer".
        let is_scrap = self.said.front().is_some_and(|last| last.contains(&heard))
            || format!(" {}", normalise(SPOKEN_ENDING)).ends_with(&whole);
        heard.split(' ').count() >= FEWEST_WORDS && self.said.iter().flatten().any(is_like)
            || [SPOKEN_ENDING, WRITTEN_ENDING].iter().any(is_ending)
            || is_scrap && matches!(words::intent(text, self.agents), Intent::Message { .. })
    }
}
