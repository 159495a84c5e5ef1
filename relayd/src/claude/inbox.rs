//! Follow-ups, through the socket on which a session takes messages from other sessions.
//!
//! Nothing is written back on it, so the receipt comes from the session's transcript or hooks.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use smol::channel::{self, Receiver, Sender};

use super::files;
use super::transcript::{Line, Progress, Tail};
use crate::relay::{Delivery, Receipt};

const LONGEST_MESSAGE: usize = 100 << 10;
/// As many as Claude Code itself queues.
const MOST_AWAITED: usize = 50;
const TIME_TO_CONFIRM: Duration = Duration::from_secs(5);
/// A refusal leaves no sign, so there we only wait in case another settings file overrides it.
const TIME_TO_OVERRIDE: Duration = Duration::from_millis(1500);
/// An old version is only one of the reasons, and we cannot tell which holds.
const NO_INBOX: &str = "This session takes no messages, as Claude Code has opened no inbox for it. Use its terminal.";

#[derive(Default)]
pub struct Inbox {
    pub socket: Option<PathBuf>,
    pub token: Option<String>,
    last_sent: String,
    awaited: Vec<(String, Sender<Receipt>)>,
    /// The transcript from when the first of those was sent.
    receipts: Option<Tail>,
}

/// Write `bytes` to `socket`, then wait `patience` for `receipt`.
pub struct Letter {
    pub socket: PathBuf,
    pub bytes: Vec<u8>,
    pub receipt: Receiver<Receipt>,
    pub patience: Duration,
    /// The receipt if none comes.
    pub otherwise: Receipt,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    cross_session_inbound: String,
}

impl Inbox {
    pub fn prepare(&mut self, text: &str, transcript: Option<&Path>, settings: &[PathBuf]) -> Result<Letter, Receipt> {
        let fail = |why| Delivery::Failed.because(why);
        let socket = self.socket.clone().ok_or_else(|| fail(NO_INBOX))?;
        self.forget_abandoned();
        let text = text.trim();
        match text.len() {
            0 => return Err(fail("The message is empty.")),
            length if length > LONGEST_MESSAGE => return Err(fail("The message is longer than 100 KiB.")),
            _ if self.awaited.len() == MOST_AWAITED => {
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

        let (sender, receipt) = channel::bounded(1);
        self.awaited.push((self.last_sent.clone(), sender));
        self.receipts = self.receipts.take().or_else(|| transcript.map(|path| Tail::from_end(path.to_owned())));
        let refuses =
            |path: &PathBuf| files::read::<Settings>(path).is_some_and(|it| it.cross_session_inbound == "refuse");
        let (patience, otherwise) = if settings.iter().any(refuses) {
            (
                TIME_TO_OVERRIDE,
                Delivery::Refused.because("Your Claude Code settings refuse it: crossSessionInbound is \"refuse\"."),
            )
        } else {
            (TIME_TO_CONFIRM, Delivery::Unconfirmed.because("The session did not confirm it. It may still arrive."))
        };
        Ok(Letter { socket, bytes, receipt, patience, otherwise })
    }

    pub fn confirm(&mut self, text: &str) {
        // Exactly: a repeat differs from the message before it by a space alone.
        let position = self.awaited.iter().position(|(awaited, _)| awaited == text);
        self.settle(position, Delivery::Delivered.because("The session has it."));
    }

    pub fn file(&self) -> Option<&Path> {
        self.receipts.as_ref().map(Tail::path)
    }

    /// Says whether there is more to read.
    pub fn read(&mut self) -> bool {
        let Some(mut tail) = self.receipts.take() else { return false };
        let progress = tail.read_slice(|bytes| Line::parse(bytes).into_iter().for_each(|line| self.on_line(&line)));
        self.receipts = Some(tail);
        self.forget_abandoned();
        progress == Progress::More
    }

    pub fn forget_abandoned(&mut self) {
        self.awaited.retain(|(_, sender)| !sender.is_closed());
        self.receipts.take_if(|_| self.awaited.is_empty());
    }

    fn on_line(&mut self, line: &Line) {
        if let Some(text) = line.enqueued() {
            self.confirm(&text);
        } else if let Some(notice) = line.held_notice() {
            let is_ours = notice.contains(&format!("pid {}]", std::process::id())) || !notice.contains("pid ");
            let why = if notice.contains("bypasses prompts") {
                "Held for your approval in the terminal, as this session bypasses permissions."
            } else {
                "Held, as your Claude Code settings ask: crossSessionInbound is \"hold\"."
            };
            self.settle((is_ours && !self.awaited.is_empty()).then_some(0), Delivery::Held.because(why));
        }
    }

    fn settle(&mut self, position: Option<usize>, receipt: Receipt) {
        if let Some(position) = position {
            let _ = self.awaited.remove(position).1.try_send(receipt);
        }
    }
}
