//! "Always": those of Claude Code's suggestions that equal the terminal's "don't ask again".

use std::ffi::OsStr;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use clv_core::present::{Grant, Lasting};

#[derive(Debug, Default)]
pub struct Offer {
    pub grants: Vec<Grant>,
    /// The suggestions to echo, exactly as they came.
    pub updates: Vec<Value>,
}

// An unknown field could widen a grant beyond what we show.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", deny_unknown_fields)]
enum Suggestion {
    AddRules { rules: Vec<Rule>, behavior: String, destination: Destination },
    AddDirectories { directories: Vec<String>, destination: Destination },
    SetMode { mode: String, destination: Destination },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Rule {
    tool_name: String,
    rule_content: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Destination {
    Session,
    LocalSettings,
    ProjectSettings,
    UserSettings,
}

impl From<Destination> for Lasting {
    fn from(destination: Destination) -> Self {
        match destination {
            Destination::Session => Self::Session,
            Destination::LocalSettings | Destination::ProjectSettings => Self::Project,
            Destination::UserSettings => Self::Everywhere,
        }
    }
}

/// Nothing is offered unless we understand all of it and the terminal has its equal.
pub fn offer(tool: &str, file: Option<&Path>, config: Option<&Path>, suggestions: Vec<Value>) -> Option<Offer> {
    let edits_a_file = matches!(tool, "Write" | "Edit" | "MultiEdit" | "NotebookEdit");
    let mut offer = Offer::default();
    for update in suggestions {
        match Suggestion::deserialize(&update).ok()? {
            Suggestion::AddRules { rules, behavior, destination } if behavior == "allow" => {
                offer.grants.extend(rules.into_iter().map(|rule| Grant::Rule(rule.into_text(), destination.into())));
            }
            Suggestion::AddRules { .. } => return None,
            Suggestion::AddDirectories { directories, destination } => {
                offer.grants.extend(directories.into_iter().map(|folder| Grant::Folder(folder, destination.into())));
            }
            // For a command, the terminal adds the folder and leaves the mode alone.
            Suggestion::SetMode { .. } if !edits_a_file => continue,
            // There the terminal's choice covers that one folder, which no suggestion does.
            Suggestion::SetMode { .. }
                if file.is_none_or(|file| {
                    config.is_none_or(|config| file.starts_with(config)) || has_settings_folder(file)
                }) =>
            {
                return None;
            }
            Suggestion::SetMode { mode, destination } if mode == "acceptEdits" => {
                offer.grants.push(Grant::Mode("accept all edits".into(), destination.into()));
            }
            Suggestion::SetMode { .. } => return None,
        }
        offer.updates.push(update);
    }
    Some(offer)
}

/// `.claude/worktrees/NAME` is a checkout like any other.
pub fn has_settings_folder(path: &Path) -> bool {
    let parts: Vec<_> = path.iter().collect();
    let holds_checkout =
        |rest: &[&OsStr]| rest.len() > 2 && rest[0] == "worktrees" && !rest.contains(&OsStr::new(".."));
    (0..parts.len()).any(|at| parts[at].eq_ignore_ascii_case(".claude") && !holds_checkout(&parts[at + 1..]))
}

impl Rule {
    fn into_text(self) -> String {
        match self.rule_content {
            Some(content) => format!("{}({content})", self.tool_name),
            None => self.tool_name,
        }
    }
}
