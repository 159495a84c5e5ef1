//! Prompts to test with.

use std::time::Duration;

use crate::agent::{AgentNames, Agents};
use crate::present::accidental_input::Timing;
use crate::present::pages::Screen;
use crate::present::{Action, Ask, Grant, Question, ToolCall};
use crate::relay::{Description, Dialog, PagedDevice, Prompt};

pub const AGENTS: Agents = Agents(&[&AgentNames { short: "Claude", product: "Claude Code" }]);
/// How long a card must be up before a press counts, and how long an allow needs without another press.
pub const READING_TIME: Duration = Duration::from_millis(600);
pub const GLASSES: PagedDevice = PagedDevice { screen: Screen { columns: 32, lines: 3 }, timing: Timing::ROKID };

pub fn prompt(ask: Ask) -> Prompt {
    let (host, asker, agent_name, tool, input, size) = Default::default();
    Prompt {
        task: None,
        time_limit: None,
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
    Ask::Permission {
        call: ToolCall { tool: "Bash".into(), action, arguments: Vec::new(), reason: None, warning: None },
        always,
    }
}

pub fn question(text: &str, multiple: bool, labels: &[&str]) -> Question {
    Question { multiple, ..crate::present::samples::question(text, labels) }
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

pub fn description(title: &str, project: &str) -> Description {
    Description::new(AGENTS.0[0], title, project)
}
