//! A decision as the stdout of a PermissionRequest or Elicitation hook.

use serde_json::{Map, Value, json};

use clv_core::present::Ask;
use clv_core::relay::{Decision, Prompt};

/// `always` is the suggestions to echo for [`Decision::Always`].
pub fn encode(prompt: &Prompt, decision: &Decision, always: Vec<Value>) -> Vec<u8> {
    let decision = match decision {
        Decision::Values(values) => return form_reply(json!({"action": "accept", "content": values})),
        Decision::Deny { stop, .. } if matches!(prompt.ask, Ask::Form(_)) => {
            return form_reply(json!({"action": if *stop { "cancel" } else { "decline" }}));
        }
        // No `updatedInput`: with it Claude Code checks its ask rules again and ignores the allow.
        Decision::Allow => json!({"behavior": "allow"}),
        Decision::Always => json!({"behavior": "allow", "updatedPermissions": always}),
        // Without `updatedInput`, it ignores an allow for a question or a plan.
        Decision::Answers(answers) => {
            let mut input = prompt.input.clone();
            input.insert("answers".into(), by_question(&prompt.ask, answers).into());
            json!({"behavior": "allow", "updatedInput": input})
        }
        Decision::Approve { mode: None } => json!({"behavior": "allow", "updatedInput": prompt.input}),
        Decision::Approve { mode: Some(mode) } => json!({
            "behavior": "allow",
            "updatedInput": prompt.input,
            "updatedPermissions": [{"type": "setMode", "mode": mode, "destination": "session"}],
        }),
        Decision::Deny { message, stop } => {
            let message = message.as_deref().unwrap_or("The user denied this from their device.");
            let mut denial = json!({"behavior": "deny", "message": message});
            if *stop {
                denial["interrupt"] = true.into();
            }
            denial
        }
    };
    json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}).to_string().into_bytes()
}

fn form_reply(mut output: Value) -> Vec<u8> {
    output["hookEventName"] = "Elicitation".into();
    json!({"hookSpecificOutput": output}).to_string().into_bytes()
}

fn by_question(ask: &Ask, answers: &[(usize, Vec<String>)]) -> Map<String, Value> {
    let Ask::Questions(questions) = ask else { return Map::new() };
    answers.iter().map(|(position, choices)| (questions[*position].text.clone(), choices.join(", ").into())).collect()
}
