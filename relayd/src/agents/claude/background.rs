//! What a turn has left running. Agents keep the session at work; a command is only named.

use serde::Deserialize;

use clv_core::present::text::cut_short;

const MOST_COMMANDS: usize = 16;
const LONGEST_COMMAND: usize = 256;

/// An item of a Stop event's `background_tasks`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Task {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    status: String,
    command: Option<String>,
    description: Option<String>,
}

#[derive(Default)]
pub struct Background {
    /// Each task's id, and its command.
    commands: Vec<(String, String)>,
    is_changed: bool,
    /// The session's record has said that a command runs.
    was_in_record: bool,
}

impl Task {
    fn is_running(&self) -> bool {
        matches!(self.status.as_str(), "running" | "pending")
    }

    pub fn is_working_agent(&self) -> bool {
        self.is_running() && matches!(self.kind.as_str(), "subagent" | "workflow" | "teammate")
    }
}

impl Background {
    pub fn set(&mut self, tasks: Vec<Task>) {
        let mut commands = Vec::new();
        for task in tasks.into_iter().filter(|task| task.is_running() && !task.is_working_agent()).take(MOST_COMMANDS) {
            if let Some(mut command) = task.command.or(task.description) {
                cut_short(&mut command, LONGEST_COMMAND);
                commands.push((task.id, command));
            }
        }
        self.is_changed |= commands != self.commands;
        self.commands = commands;
    }

    /// For a `<task-notification>`. One without a status is news from a monitor that goes on.
    pub fn note_notification(&mut self, message: &str) {
        if message.contains("<status>") {
            let ended = self.commands.extract_if(.., |(id, _)| message.contains(&format!("<task-id>{id}</task-id>")));
            self.is_changed |= ended.count() > 0;
        }
    }

    /// For an idle session: a command that the user ends at the desk fires no hook.
    pub fn note_record(&mut self, runs_command: bool) {
        if std::mem::replace(&mut self.was_in_record, runs_command) && !runs_command {
            self.set(Vec::new());
        } else if runs_command && self.commands.is_empty() {
            // Its turn ended before we started, or during a pause.
            self.commands.push((String::new(), "a command".into()));
            self.is_changed = true;
        }
    }

    pub fn take_change(&mut self) -> Option<Vec<String>> {
        std::mem::take(&mut self.is_changed).then(|| self.commands.iter().map(|(_, command)| command.clone()).collect())
    }
}
