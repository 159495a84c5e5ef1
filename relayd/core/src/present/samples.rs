//! Prompts for tests, here and in the device adapters.

use super::{Action, Ask, Choice, Grant, Lasting, Question, Request, ToolCall};

pub fn request(ask: &Ask) -> Request<'_> {
    Request { ask, size: 0, asker: Some("app"), question: 0 }
}

pub fn call(tool: &str, action: Action) -> ToolCall {
    ToolCall { tool: tool.into(), action, arguments: Vec::new(), reason: Some("Harmless".into()), warning: None }
}

pub fn run(command: &str, rule: &str) -> Ask {
    let action = Action::Run { command: command.into(), unsandboxed: false, background: false };
    Ask::Permission { call: call("Bash", action), always: vec![Grant::Rule(rule.into(), Lasting::Project)] }
}

pub fn plan(text: &str) -> Ask {
    Ask::Plan { text: text.into(), modes: Vec::new() }
}

pub fn question(text: &str, labels: &[&str]) -> Question {
    let choice = |&label: &&str| Choice { label: label.into(), description: String::new(), preview: None };
    Question { text: text.into(), header: String::new(), multiple: false, options: labels.iter().map(choice).collect() }
}
