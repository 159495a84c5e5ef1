//! A decision as the stdout of a PermissionRequest hook.

use serde_json::{Value, json};

use crate::relay::Decision;

/// What a reply may need from its request.
#[derive(Debug, Default)]
pub struct Echo {
    pub always: Vec<Value>,
}

pub fn encode(decision: &Decision, echo: Echo) -> Vec<u8> {
    // No `updatedInput`: with it Claude Code checks its ask rules again and ignores the allow.
    let decision = match decision {
        Decision::Allow => json!({"behavior": "allow"}),
        Decision::Always => json!({"behavior": "allow", "updatedPermissions": echo.always}),
        Decision::Deny => json!({"behavior": "deny", "message": "The user denied this from their device."}),
    };
    json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}).to_string().into_bytes()
}
