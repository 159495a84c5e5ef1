use std::io::{BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use clv_hook::wire::{self, Mode, Signal};
use serde_json::Value;

use super::{Claude, PATIENCE, bash_event};

/// Asks as the hook does, but does not give up after a second. On a busy machine a debug build needs longer than that
/// for a prompt of megabytes.
pub struct PatientHook(UnixStream);

impl PatientHook {
    pub fn ask_to_run(claude: &Claude, command: &str) -> Self {
        let opening = [&wire::GREETING[..], &[Mode::Wait as u8]].concat();
        let mut socket = UnixStream::connect(claude.home.hook_socket()).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.write_all(&claude.frame(&opening, bash_event("PermissionRequest", None, "", command))).unwrap();
        Self(socket)
    }

    /// `allow` or `deny`.
    #[track_caller]
    pub fn behavior(self) -> String {
        let bytes = BufReader::new(self.0).bytes().map(Result::unwrap);
        let frame: Vec<_> = bytes.skip_while(|&signal| signal != Signal::Reply as u8).collect();
        // After the signal and the chunk's length.
        let reply: Value = serde_json::from_slice(frame.get(5..).expect("it passed")).unwrap();
        reply["hookSpecificOutput"]["decision"]["behavior"].as_str().unwrap().into()
    }
}
