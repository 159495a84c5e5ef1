//! A session's to-do list. Claude Code keeps it in one of two ways, depending on its settings.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::files;
use super::hook_input::ToolInput;
use clv_core::present::text;
use clv_core::relay::{CallId, Todo, TodoState};

/// Takes the whole list as its input.
pub const WRITING_TOOL: &str = "TodoWrite";
/// These keep a file for each item.
pub const TASK_TOOLS: [&str; 2] = ["TaskCreate", "TaskUpdate"];

const MOST_ITEMS: usize = 200;
const LONGEST_ITEM: usize = 200;

#[derive(Deserialize)]
struct Item {
    #[serde(alias = "subject")]
    content: String,
    status: TodoState,
}

#[derive(Default)]
pub struct Todos {
    /// `CLAUDE_CODE_TASK_LIST_ID`
    pub list_id: Option<String>,
    list: Vec<Todo>,
    is_changed: bool,
    /// The latest list came by this call's hook, so the transcript's are older up to there.
    ahead_at: Option<CallId>,
}

impl Todos {
    pub fn hear(&mut self, call: &str, input: &ToolInput) {
        self.ahead_at = Some(call.into());
        self.set_from(input);
    }

    pub fn read(&mut self, call: &str, input: &ToolInput) {
        self.ahead_at.take_if(|ahead| **ahead == *call);
        if self.ahead_at.is_none() {
            self.set_from(input);
        }
    }

    /// `conversations` are the session's, the present one last.
    pub fn read_tasks(&mut self, config: &Path, conversations: &[String]) {
        let names = match &self.list_id {
            Some(id) => vec![id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-")],
            None => {
                // With agent teams, the list is the team's.
                let team_lists = conversations.iter().rev().filter_map(|id| Some(format!("session-{}", id.get(..8)?)));
                conversations.last().cloned().into_iter().chain(team_lists).collect()
            }
        };
        let Some(folder) = names.iter().find_map(|name| fs::read_dir(config.join("tasks").join(name)).ok()) else {
            return;
        };
        let numbered =
            |path: &Path| Some((path.file_stem()?.to_str()?.parse::<u64>().ok()?, files::read::<Item>(path)?));
        let mut items: Vec<_> = folder.flatten().take(MOST_ITEMS).filter_map(|file| numbered(&file.path())).collect();
        items.sort_by_key(|(number, _)| *number);
        self.set(items.into_iter().map(|(_, item)| item));
    }

    pub fn clear(&mut self) {
        self.ahead_at = None;
        self.set([]);
    }

    pub fn take_change(&mut self) -> Option<Vec<Todo>> {
        std::mem::take(&mut self.is_changed).then(|| self.list.clone())
    }

    fn set_from(&mut self, input: &ToolInput) {
        if let Some(items) = input.get("todos").and_then(|todos| Vec::<Item>::deserialize(todos).ok()) {
            self.set(items);
        }
    }

    fn set(&mut self, items: impl IntoIterator<Item = Item>) {
        let todo = |item: Item| Todo { text: text::clipped(&item.content, LONGEST_ITEM), state: item.status };
        let list: Vec<_> = items.into_iter().take(MOST_ITEMS).map(todo).collect();
        self.is_changed |= list != self.list;
        self.list = list;
    }
}
