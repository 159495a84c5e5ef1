//! The framing on the hook socket. A chunk is a big-endian `u32` length and that many bytes.
//!
//! The hook sends [`GREETING`], a [`Mode`] byte, one chunk of `NAME=value\0` pairs, its stdin in
//! chunks, and an empty chunk. To a waiting hook the daemon sends [`Signal`] bytes, and closes
//! the socket to pass.

use std::time::Duration;

/// A magic word and the wire version. The daemon closes on any other, so the hook passes.
pub const GREETING: [u8; 4] = *b"CLV\x01";

/// The argument in settings.json that makes the hook wait for a reply.
pub const WAIT_ARGUMENT: &str = "--wait";

/// The largest payload or reply. A larger prompt passes to the terminal.
pub const LARGEST_PAYLOAD: usize = 32 << 20;

/// How long a [`Signal::Leased`] keeps the hook waiting.
pub const LEASE: Duration = Duration::from_secs(5);

/// All of the environment that leaves the hook. The rest holds the Claude credential.
pub mod variable {
    pub const PID: &str = "CLAUDE_PID";
    pub const ATTENDED: &str = "CLAUDE_CODE_SESSION_ATTENDED";
    pub const ENTRY_POINT: &str = "CLAUDE_CODE_ENTRYPOINT";
    pub const PROJECT: &str = "CLAUDE_PROJECT_DIR";
    pub const CONFIG: &str = "CLAUDE_CONFIG_DIR";
    pub const INBOX: &str = "CLAUDE_CODE_MESSAGING_SOCKET";
    pub const INBOX_TOKEN: &str = "CLAUDE_CODE_MESSAGING_TOKEN";
    pub const JOB: &str = "CLAUDE_JOB_DIR";
    pub const TASK_LIST: &str = "CLAUDE_CODE_TASK_LIST_ID";
    pub const HOLD: &str = "CLV_HOLD";
    pub const TMUX: &str = "TMUX";
    pub const TMUX_PANE: &str = "TMUX_PANE";

    pub const ALL: [&str; 12] =
        [PID, ATTENDED, ENTRY_POINT, PROJECT, CONFIG, INBOX, INBOX_TOKEN, JOB, TASK_LIST, HOLD, TMUX, TMUX_PANE];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Mode {
    Inform = b'I',
    Wait = b'W',
}

impl Mode {
    pub fn from_byte(byte: u8) -> Option<Self> {
        [Self::Inform, Self::Wait].into_iter().find(|mode| *mode as u8 == byte)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Signal {
    /// Wait without limit: the terminal shows its own dialog meanwhile.
    Held = b'H',
    /// Wait for one more [`LEASE`]. Claude Code is blocked, so a frozen daemon must lose its hold.
    Leased = b'L',
    /// One chunk follows, for stdout.
    Reply = b'R',
}

impl Signal {
    pub fn from_byte(byte: u8) -> Option<Self> {
        [Self::Held, Self::Leased, Self::Reply].into_iter().find(|signal| *signal as u8 == byte)
    }
}

/// Appends as one chunk whatever `fill` appends, and returns what `fill` returns.
pub fn push_chunk<T>(buffer: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    buffer.extend([0; 4]);
    let start = buffer.len();
    let result = fill(buffer);
    let length = (buffer.len() - start) as u32;
    buffer[start - 4..start].copy_from_slice(&length.to_be_bytes());
    result
}

/// The length that a chunk announces, unless it is past the limit.
pub fn chunk_length(prefix: [u8; 4]) -> Option<usize> {
    Some(u32::from_be_bytes(prefix) as usize).filter(|&length| length <= LARGEST_PAYLOAD)
}
