//! Estimates how long a device will go on speaking, as it never says so itself.

use std::time::{Duration, Instant};

use crate::present::spoken::Utterance;

/// A phone's voice, at 150 words a minute.
const TIME_PER_WORD: Duration = Duration::from_millis(400);
/// A message straight after a prompt would come between it and its answer.
const TIME_TO_ANSWER: Duration = Duration::from_secs(10);
/// On a new channel, an open prompt is put within this time, and would stop a message that went first.
const TIME_FOR_A_PROMPT: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct SpeakingTime {
    /// The length of what has just been sent, until the time is known.
    undated: Option<Duration>,
    pub ends: Option<Instant>,
}

impl SpeakingTime {
    pub fn begin(&mut self, utterance: &Utterance) {
        let speaking = TIME_PER_WORD * utterance.text.split_whitespace().count() as u32;
        self.undated = Some(if utterance.is_prompt { speaking + TIME_TO_ANSWER } else { speaking });
    }

    pub fn leave_room_for_a_prompt(&mut self) {
        self.undated = Some(TIME_FOR_A_PROMPT);
    }

    pub fn advance_to(&mut self, now: Instant) {
        if let Some(length) = self.undated.take() {
            self.ends = Some(now + length);
        }
        self.ends.take_if(|ends| *ends <= now);
    }
}
