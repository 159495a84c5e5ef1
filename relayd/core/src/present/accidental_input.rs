//! An input that may be an accident allows nothing. This is the one rule; each device brings its own timing.

use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// An input that begins sooner after the prompt was presented was meant for something else.
    pub settle: Duration,
    /// An allow needs this long without another input, both before and after it.
    pub quiet: Duration,
    /// This long after its last press, the device may still send the same spoken word again.
    pub repeat: Duration,
    /// For each word of a prompt, where it is only heard and we cannot tell when the voice has ended.
    pub per_word: Duration,
    /// After this long the prompt is out of the user's mind. `None` where it stays in view.
    pub expiry: Option<Duration>,
}

#[derive(Clone, Copy)]
pub struct UserInput {
    /// When the prompt was put before the user.
    pub presented: Instant,
    pub began: Instant,
    /// The device's input before this one, whether or not that counted.
    pub previous: Option<Instant>,
    /// The input may not be the user's whole and clear word: a murmur, or a sentence that was cut.
    pub is_unclear: bool,
}

impl Timing {
    pub const SPEECH: Self = Self {
        settle: Duration::from_secs(1),
        quiet: Duration::ZERO,
        repeat: Duration::ZERO,
        per_word: Duration::ZERO,
        expiry: Some(Duration::from_secs(60)),
    };

    /// A swipe also sends an allow. Voice control sends one for each partial transcript with a "yes" in it, and one for
    /// the final transcript after 1.5 s of silence.
    pub const ROKID: Self = Self {
        settle: Duration::from_millis(600),
        quiet: Duration::from_millis(600),
        repeat: Duration::from_millis(2500),
        per_word: Duration::ZERO,
        expiry: None,
    };

    /// Whether the input is an answer to that prompt. This is all that a deny needs.
    pub fn is_answer(self, input: UserInput) -> bool {
        !input.is_unclear
            && input.began >= input.presented + self.settle
            && !self.has_expired(input.presented, input.began)
    }

    /// When the input allows, unless another comes first. `None` if it never does.
    pub fn allows_at(self, input: UserInput) -> Option<Instant> {
        let was_quiet = input.previous.is_none_or(|previous| input.began >= previous + self.quiet);
        (self.is_answer(input) && was_quiet).then(|| input.began + self.quiet)
    }

    pub fn has_expired(self, presented: Instant, now: Instant) -> bool {
        self.expiry.is_some_and(|expiry| now > presented + expiry)
    }
}
