//! Follow-ups, through the socket on which a session takes messages from other sessions.
//!
//! Nothing is written back on it, so we follow each message through the session's transcript, hooks and record.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::json;
use smol::channel::{self, Sender};

use super::follow_up::InboxRequest;
use super::transcript::{Progress, Tail, TranscriptLine};
use clv_core::relay::{Delivery, FollowUpState, Receipt, Tracking};

pub const LONGEST_MESSAGE: usize = 100 << 10;
pub const TOO_LONG: &str = "The message is longer than 100 KiB.";
/// As many as Claude Code itself queues.
const MOST_AWAITED: usize = 50;
/// An old version is only one of the reasons, and we cannot tell which holds.
const NO_INBOX: &str = "This session takes no messages, as Claude Code has opened no inbox for it. Use its terminal.";

/// For a held message that was approved to show up in the transcript.
const TIME_TO_RELEASE: Duration = Duration::from_millis(1500);

const QUEUED: Tracking = Tracking::new(FollowUpState::Queued, "The session has it in its queue.");
const TAKEN: Tracking = Tracking::new(FollowUpState::Taken, "The session has it.");
const BEHIND_PANEL: Tracking =
    Tracking::new(FollowUpState::Held, "Held until a panel that is open in the terminal is closed.");
const AWAITS_APPROVAL: Tracking =
    Tracking::new(FollowUpState::Held, "Held for your approval in the terminal, as this session bypasses permissions.");
const HELD_BY_SETTING: Tracking =
    Tracking::new(FollowUpState::Held, "Held, as your Claude Code settings ask: crossSessionInbound is \"hold\".");
const NOT_APPROVED: Tracking = Tracking::new(FollowUpState::Dropped, "It was not approved in the terminal.");
const STOPPED: Tracking = Tracking::new(FollowUpState::Dropped, "It was not passed on, as you stopped the session.");
const SESSION_ENDED: Tracking = Tracking::new(FollowUpState::Dropped, "The session has ended.");

#[derive(Default)]
pub struct Inbox {
    pub socket: Option<PathBuf>,
    pub token: Option<String>,
    last_sent: String,
    /// Oldest first, until each is taken or dropped.
    sent: Vec<Sent>,
    /// The transcript from when the first of those was sent.
    receipts: Option<Tail>,
    has_panel: bool,
    has_dialog: bool,
    /// A dialog has closed, so what still awaits approval by then was declined.
    pub decline_at: Option<Instant>,
}

struct Sent {
    text: String,
    last_step: Option<Tracking>,
    /// The transcript has shown it in the queue.
    is_queued: bool,
    /// It was sent before a stop, which it must not undo.
    is_held_back: bool,
    steps: Sender<Tracking>,
}

impl Sent {
    fn advance(&mut self, step: Tracking) {
        if self.last_step.replace(step) != Some(step) {
            let _ = self.steps.try_send(step);
        }
    }
}

impl Inbox {
    /// Gives the bytes for the socket, and the steps that the message will take.
    pub fn prepare(&mut self, text: &str, transcript: Option<&Path>) -> Result<InboxRequest, Receipt> {
        let fail = |why| Delivery::Failed.because(why);
        let socket = self.socket.clone().ok_or_else(|| fail(NO_INBOX))?;
        self.forget_abandoned();
        let text = text.trim();
        match text.len() {
            0 => return Err(fail("The message is empty.")),
            length if length > LONGEST_MESSAGE => return Err(fail(TOO_LONG)),
            _ if self.sent.len() == MOST_AWAITED => {
                return Err(fail("Too many messages are on their way; try again."));
            }
            _ => {}
        }
        // Claude Code drops a message that repeats the sender's last one.
        self.last_sent = if self.last_sent == text { format!("{text} ") } else { text.to_owned() };
        let auth = self.token.as_ref().map(|token| json!({"type": "auth", "token": token}));
        let message = json!({"type": "user", "message": {"role": "user", "content": self.last_sent}});
        let bytes =
            auth.into_iter().chain([message]).map(|frame| frame.to_string() + "\n").collect::<String>().into_bytes();

        let (sender, steps) = channel::unbounded();
        let mut sent = Sent {
            text: self.last_sent.clone(),
            last_step: None,
            is_queued: false,
            is_held_back: false,
            steps: sender,
        };
        self.receipts = self.receipts.take().or_else(|| transcript.map(|path| Tail::from_end(path.to_owned())));
        // A session with no transcript yet would give no sign until the panel is closed.
        if self.has_panel {
            sent.advance(BEHIND_PANEL);
        }
        self.sent.push(sent);
        Ok(InboxRequest { socket, bytes, steps })
    }

    /// For a UserPromptSubmit hook.
    pub fn note_taken(&mut self, text: &str) {
        // The transcript lags, and may still have steps before this one.
        self.read();
        // Exactly: a repeat differs from the message before it by a space alone.
        self.advance_first(|sent| sent.text == text, TAKEN);
    }

    pub fn hold_back_sent(&mut self) {
        for sent in &mut self.sent {
            sent.is_held_back = true;
        }
    }

    /// For a UserPromptSubmit hook of a stopped session. Says whether the message was sent before the stop.
    pub fn drop_if_held_back(&mut self, text: &str) -> bool {
        let is_it = |sent: &Sent| sent.is_held_back && sent.text == text;
        let was_held_back = self.sent.iter().any(is_it);
        self.advance_first(is_it, STOPPED);
        was_held_back
    }

    pub fn note_screen(&mut self, has_panel: bool, has_dialog: Option<bool>, now: Instant) {
        self.has_panel = has_panel;
        let queued = self.queued();
        for sent in self.sent.iter_mut().filter(|sent| sent.is_queued) {
            sent.advance(queued);
        }
        if let Some(has_dialog) = has_dialog {
            let has_closed = std::mem::replace(&mut self.has_dialog, has_dialog) && !has_dialog;
            if has_dialog {
                self.decline_at = None;
            } else if has_closed && self.sent.iter().any(|sent| sent.last_step == Some(AWAITS_APPROVAL)) {
                self.decline_at = Some(now + TIME_TO_RELEASE);
            }
        }
    }

    /// Call it at `decline_at`.
    pub fn drop_declined(&mut self) {
        self.decline_at = None;
        self.read();
        self.sent
            .extract_if(.., |it| it.last_step == Some(AWAITS_APPROVAL))
            .for_each(|mut it| it.advance(NOT_APPROVED));
    }

    pub fn note_session_end(&mut self) {
        self.read();
        self.sent.drain(..).for_each(|mut sent| sent.advance(SESSION_ENDED));
    }

    pub fn move_to(&mut self, transcript: &Path) {
        self.read();
        if self.receipts.is_some() {
            self.receipts = Some(Tail::from_end(transcript.to_owned()));
        }
    }

    pub fn file(&self) -> Option<&Path> {
        self.receipts.as_ref().map(Tail::path)
    }

    /// Says whether there is more to read.
    pub fn read(&mut self) -> bool {
        let Some(mut tail) = self.receipts.take() else { return false };
        let progress =
            tail.read_slice(|bytes| TranscriptLine::parse(bytes).into_iter().for_each(|line| self.on_line(&line)));
        self.receipts = Some(tail);
        self.forget_abandoned();
        progress == Progress::More
    }

    pub fn forget_abandoned(&mut self) {
        self.sent.retain(|sent| !sent.steps.is_closed());
        self.receipts.take_if(|_| self.sent.is_empty());
    }

    fn queued(&self) -> Tracking {
        if self.has_panel { BEHIND_PANEL } else { QUEUED }
    }

    fn on_line(&mut self, line: &TranscriptLine) {
        if let Some(text) = line.queue_operation("enqueue") {
            let queued = self.queued();
            if let Some(sent) = self.sent.iter_mut().find(|sent| sent.text == text && !sent.is_queued) {
                sent.is_queued = true;
                sent.advance(queued);
            }
        } else if let Some(notice) = line.held_notice() {
            let is_ours = notice.contains(&format!("pid {}]", std::process::id())) || !notice.contains("pid ");
            let step = if notice.contains("bypasses prompts") { AWAITS_APPROVAL } else { HELD_BY_SETTING };
            self.advance_first(
                |sent| is_ours && !sent.is_queued && matches!(sent.last_step, None | Some(BEHIND_PANEL)),
                step,
            );
        } else if let Some(text) = line.taken_message() {
            self.advance_first(|sent| sent.is_queued && sent.text.trim() == text, TAKEN);
        }
    }

    fn advance_first(&mut self, which: impl Fn(&Sent) -> bool, step: Tracking) {
        if let Some(position) = self.sent.iter().position(which) {
            self.sent[position].advance(step);
            if step.state.is_final() {
                self.sent.remove(position);
            }
        }
    }
}
