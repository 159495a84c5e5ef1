//! The event with which `clv doctor` tests the hook. It reaches no session, device or history.

use super::Machine;

/// Matched byte for byte, so no event from an agent can be taken for it.
pub const EVENT: &[u8] = br#"{"hook_event_name":"ClairvoyantProbe"}"#;

/// The reply is no JSON, so it can never be read as a decision.
const REPLY_START: &str = "probe heard by daemon ";
/// For another machine, where our process id would mean nothing.
pub const REMOTE_REPLY: &[u8] = b"probe heard on another machine\n";

pub fn reply(machine: &Machine) -> Vec<u8> {
    match machine {
        Machine::Local => format!("{REPLY_START}{}\n", std::process::id()).into(),
        Machine::Remote(_) => REMOTE_REPLY.into(),
    }
}

/// The process id of the daemon that wrote this to the hook's stdout.
pub fn answered_by(stdout: &[u8]) -> Option<u32> {
    str::from_utf8(stdout).ok()?.strip_prefix(REPLY_START)?.trim_end().parse().ok()
}
