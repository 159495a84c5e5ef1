//! What `--auto` and a person at the keys need of an app. An app does no I/O and reads no keys itself.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::terminal::Input;
use clv_core::present::accidental_input::Timing;
use clv_core::protocol::{ClientMessage, Decision};

/// A card ignores keys for this long, as the daemon does for the glasses.
pub const READING_TIME: Duration = Timing::ROKID.settle;
pub const TOO_QUICK: &str = "Too quick: read it, then press again.";

/// The lines of an app's screen, for a terminal of so many columns and rows.
pub type Draw<D> = fn(&mut D, (usize, usize), Instant) -> Vec<String>;

pub trait Device: Default {
    type Incoming: DeserializeOwned;
    /// Whether any session's card keeps the others' out of sight.
    const SHOWS_ONE_CARD: bool;

    fn receive(&mut self, message: Self::Incoming) -> Result<Option<News>>;
    fn take_outgoing(&mut self) -> Vec<ClientMessage>;
    /// Each session's id and title.
    fn sessions(&self) -> Vec<(&str, &str)>;
    /// Answers a prompt of a session that `is_ours`, or says when it can.
    fn answer_next(&mut self, decision: Decision, is_ours: impl Fn(&str) -> bool, now: Instant) -> Option<Instant>;

    fn press(&mut self, input: Input, now: Instant);
    fn has_quit(&self) -> bool;
    /// When to call [`Self::wake`].
    fn wake_at(&self) -> Option<Instant> {
        None
    }
    fn wake(&mut self) {}
}

/// What a message from the daemon meant. Every text is safe to print, on one line.
pub enum News {
    /// The session with this id waits for the user.
    Waiting(String, Need),
    /// A prompt went after we answered it. `is_decided` is false if it was only left to the terminal.
    Settled {
        is_decided: bool,
        report: String,
    },
    Refused(String),
    /// A prompt ended without our answer.
    Overtaken(String),
}

pub enum Need {
    Decision,
    AnswerToQuestion,
    Terminal,
}
