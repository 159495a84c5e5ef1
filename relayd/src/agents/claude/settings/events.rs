//! The events that we register. One that Claude Code does not know blocks its start-up.

use super::version::Version;

#[derive(Clone, Copy, Debug)]
pub struct HookEvent {
    pub name: &'static str,
    /// The oldest Claude Code that is known to have it.
    pub since: Version,
    /// Whether the hook waits for a reply.
    pub waits: bool,
}

/// The event that nothing works without. It and all older ones count as long-standing.
pub const PERMISSION_REQUEST: HookEvent =
    HookEvent { name: "PermissionRequest", since: Version(2, 0, 45), waits: true };

const ALL: [HookEvent; 16] = [
    PERMISSION_REQUEST,
    HookEvent { name: "Elicitation", since: Version(2, 1, 76), waits: true },
    informs("PermissionDenied", Version(2, 1, 89)),
    informs("PreToolUse", Version(1, 0, 38)),
    informs("PostToolUse", Version(1, 0, 38)),
    informs("PostToolUseFailure", Version(2, 1, 119)),
    informs("PostToolBatch", Version(2, 1, 145)),
    informs("SessionStart", Version(1, 0, 62)),
    informs("SessionEnd", Version(1, 0, 85)),
    informs("UserPromptSubmit", Version(1, 0, 54)),
    informs("Stop", Version(1, 0, 38)),
    informs("StopFailure", Version(2, 1, 78)),
    informs("Interrupt", Version(2, 1, 358)),
    informs("SubagentStop", Version(1, 0, 41)),
    informs("Notification", Version(1, 0, 38)),
    informs("MessageDisplay", Version(2, 1, 152)),
];

const fn informs(name: &'static str, since: Version) -> HookEvent {
    HookEvent { name, since, waits: false }
}

/// The events that `version` knows, and those that it may not know.
pub fn split(version: Option<Version>) -> (Vec<HookEvent>, Vec<HookEvent>) {
    ALL.into_iter().partition(|event| event.since <= version.unwrap_or(PERMISSION_REQUEST.since))
}
