//! Notices a session that takes a turn of which no hook tells us, whatever the cause.
//!
//! Its record says when it was last prompted. `!command` and `/command` count there too and fire no hook, so the
//! transcript must show a real message.

use std::path::Path;
use std::time::{Duration, Instant};

use clv_core::conversation::Now;
use jiff::{SignedDuration, Timestamp};

use super::transcript::{Progress, Tail, TranscriptLine};

/// For the hook, and then the transcript, on a busy machine.
const TIME_TO_REPORT: Duration = Duration::from_secs(5);
/// A queued message has had its hook before, and begins its turn right after a Stop.
const HOOK_LEAD: SignedDuration = SignedDuration::from_secs(2);
const MESSAGE_LEAD: SignedDuration = SignedDuration::from_millis(200);
const MOST_SEARCHED: u64 = 4 << 20;

pub struct HookCheck {
    /// A prompt before this was reported, or came while we were not listening.
    explained_until: Timestamp,
    /// A prompt that no hook has followed, and when to stop waiting for one.
    unexplained: Option<(Timestamp, Instant)>,
    pub has_failed: bool,
}

impl HookCheck {
    pub fn since(listening: Timestamp) -> Self {
        Self { explained_until: listening, unexplained: None, has_failed: false }
    }

    pub fn note_hook(&mut self, now: Now) {
        *self = Self::since(now.time + HOOK_LEAD);
    }

    pub fn note_prompted(&mut self, at: Timestamp, now: Now) {
        if at > self.explained_until && !self.has_failed && self.unexplained.is_none() {
            self.unexplained = Some((at, now.instant + TIME_TO_REPORT));
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.unexplained.map(|(_, due)| due)
    }

    /// Call it at the deadline.
    pub fn finish(&mut self, transcript: Option<&Path>) {
        let Some((prompted, _)) = self.unexplained.take() else { return };
        self.explained_until = prompted;
        self.has_failed = transcript.is_some_and(|path| has_message_since(path, prompted - MESSAGE_LEAD));
    }
}

fn has_message_since(transcript: &Path, then: Timestamp) -> bool {
    let length = transcript.metadata().map_or(0, |file| file.len());
    let (mut tail, mut is_found) = (Tail::from(transcript.to_owned(), length.saturating_sub(MOST_SEARCHED)), false);
    let mut look = |bytes: &[u8]| {
        if let Some(line) = TranscriptLine::parse(bytes).filter(TranscriptLine::is_typed_message) {
            is_found |= line.time().is_some_and(|time| time >= then);
        }
    };
    while tail.position() < length && tail.read_slice(&mut look) == Progress::More {}
    is_found
}
