//! A device may hear what it says. That must neither answer a prompt nor reach a session as the wearer's words.

use std::collections::VecDeque;

use super::words::{self, Intent, normalise};
use super::{Conversations, LineId, Say};
use crate::present::spoken::{CLIPPED, SPOKEN_ENDING, WRITTEN_ENDING};
use crate::relay::DeviceId;

const MOST_REMEMBERED: usize = 3;
/// In characters. The beginning is enough to know it by.
const LONGEST_COMPARED: usize = 160;
/// Fewer may well be the wearer's own.
const FEWEST_WORDS: usize = 4;
/// It allows for a few misheard words, and not for the wearer picking a phrase out of a question.
const LIKENESS: f64 = 0.8;

/// The beginnings of the last things that we said to one device.
#[derive(Default)]
pub struct Echoes(VecDeque<String>);

fn beginning(text: &str) -> String {
    normalise(&text[..text.floor_char_boundary(4 * LONGEST_COMPARED)]).chars().take(LONGEST_COMPARED).collect()
}

impl Echoes {
    pub fn expect(&mut self, say: &Say) {
        self.0.truncate(MOST_REMEMBERED - 1);
        self.0.push_front(say.utterance().map(|utterance| beginning(utterance.aloud())).unwrap_or_default());
    }

    fn include(&self, text: &str) -> bool {
        let heard = beginning(text);
        let is_like = |said: &String| strsim::normalized_levenshtein(said, &heard) >= LIKENESS;
        let whole = format!(" {}", normalise(text));
        // Alone, or run together with the answer to it.
        let is_ending = |ending: &&str| {
            let rest = whole.rsplit_once(&normalise(ending)).map(|(_, rest)| rest);
            rest.is_some_and(|rest| rest.is_empty() || matches!(words::intent(rest), Intent::Yes | Intent::No))
        };
        // Such as "Allowed", or "your answer".
        let is_scrap = self.0.front() == Some(&heard) || format!(" {}", normalise(SPOKEN_ENDING)).ends_with(&whole);
        heard.split(' ').count() >= FEWEST_WORDS && self.0.iter().any(is_like)
            || [SPOKEN_ENDING, WRITTEN_ENDING].iter().any(is_ending)
            || is_scrap && matches!(words::intent(text), Intent::Message { .. })
    }
}

/// Whether a recording that seems to allow may hold no such thing. "Do it" is the end of "don't do it".
pub fn is_doubtful(text: &str) -> bool {
    let may_end_refusal = words::intent(text) == Intent::Yes && !normalise(text).starts_with("yes");
    words::may_be_misheard(text) || text.starts_with(CLIPPED) && may_end_refusal
}

impl Conversations {
    /// Says whether a recording's words were ours, and so have been dealt with.
    pub(super) fn take_as_echo(&mut self, line: LineId, device: &DeviceId, turn: &str, text: &str) -> bool {
        let is_echo = self.talker(device).echoes.include(text);
        if is_echo && self.manner(line).is_some_and(|manner| manner.has_open_microphone) {
            self.say(line, Say::Idle);
        } else if is_echo {
            self.remark(line, turn, "That was my own voice, so I ignored it.");
        }
        is_echo
    }
}
