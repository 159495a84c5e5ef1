//! The hook's end of its socket.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use clv::agents::Machine;
use clv::agents::probe;
use clv::daemon::embedded::Embedded;
use clv_hook::wire::{self, Mode, Signal};
use serde_json::Value;
use smol::Async;

use super::json;

pub struct Hook {
    socket: UnixStream,
    pub payload: Value,
    pub since: Instant,
    /// Of its prompt, and of the cards that may be about it.
    pub ids: Vec<String>,
}

pub fn frame(variables: &[u8], payload: &[u8]) -> Vec<u8> {
    let mode = if json(payload)["hook_event_name"] == "PermissionRequest" { Mode::Wait } else { Mode::Inform };
    let mut frame = [&wire::GREETING[..], &[mode as u8]].concat();
    for chunk in [variables, payload, &[]] {
        wire::push_chunk(&mut frame, |frame| frame.extend(chunk));
    }
    frame
}

impl Hook {
    pub fn run(daemon: &mut Embedded, origin: Machine, frame: &[u8], payload: Value) -> Self {
        let (mut socket, theirs) = UnixStream::pair().unwrap();
        socket.set_nonblocking(true).unwrap();
        // What the socket cannot hold is never sent, as from a hook that stalls.
        let _ = socket.write_all(frame);
        daemon.serve_hook(Async::new(theirs).unwrap(), origin);
        Self { socket, payload, since: Instant::now(), ids: Vec::new() }
    }

    /// The decision that has just arrived, and whether the socket is still open.
    pub fn poll(&mut self) -> (Option<Value>, bool) {
        let mut bytes = Vec::new();
        let is_open = self.socket.read_to_end(&mut bytes).is_err_and(|it| it.kind() == std::io::ErrorKind::WouldBlock);
        let is_hold = |byte: &u8| matches!(Signal::from_byte(*byte), Some(Signal::Held | Signal::Leased));
        let Some(start) = bytes.iter().position(|byte| !is_hold(byte)) else { return (None, is_open) };
        assert_eq!(Signal::from_byte(bytes[start]), Some(Signal::Reply));
        let stdout = &bytes[start + 5..];
        let decision = json(stdout)["hookSpecificOutput"]["decision"].clone();
        let is_probe = probe::answered_by(stdout).is_some() || stdout == probe::REMOTE_REPLY;
        assert!(is_probe || decision.is_object(), "the hook would print {:?}", String::from_utf8_lossy(stdout));
        ((!is_probe).then_some(decision), false)
    }
}
