//! Prompts to test with.

use crate::present::pages::Screen;
use crate::present::{Action, Ask, Choice, Grant, Question, ToolCall};
use crate::relay::{Dialog, Prompt};

pub const GLASSES: Screen = Screen { columns: 32, lines: 3 };

pub fn prompt(ask: Ask) -> Prompt {
    let (host, asker, agent_name, tool, input, size) = Default::default();
    Prompt {
        id: "p".into(),
        session: "s".into(),
        host,
        asker,
        ask,
        dialog: Dialog::Shown,
        agent_name,
        tool,
        input,
        size,
    }
}

pub fn run(command: &str, always: Vec<Grant>) -> Ask {
    let action = Action::Run { command: command.into(), unsandboxed: false, background: false };
    Ask::Permission { call: ToolCall { tool: "Bash".into(), action, arguments: Vec::new(), reason: None }, always }
}

pub fn question(text: &str, multiple: bool, labels: &[&str]) -> Question {
    let options = labels.iter().map(|&label| Choice { label: label.into(), description: String::new() }).collect();
    Question { text: text.into(), header: String::new(), multiple, options }
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}
