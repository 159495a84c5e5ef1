//! Our entries as text, for a user whose settings file is generated and read-only, as under Nix.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::{ClaudeCode, CommandForm, absolute, entry, events, hook_copy, oldest_reader};
use crate::store::Folders;

/// Whatever generates the file may do so on other machines too.
pub(super) const FORM: CommandForm = CommandForm::Shell;

pub struct Entries {
    /// A settings file that has nothing else.
    pub settings: Value,
    /// The oldest one found.
    pub claude_code: Option<ClaudeCode>,
    /// Events that this Claude Code may not know.
    pub left_out: Vec<&'static str>,
}

/// The entries for the file at `path`, which stays as it is. This makes the hook's copy, which the entries name.
pub fn entries(folders: &Folders, path: &Path) -> Result<Entries> {
    let claude_code = oldest_reader(folders, &absolute(path)?)?;
    let (known, unknown) = events::split(claude_code.as_ref().map(|found| found.version));
    hook_copy::update(folders)?;
    let mut hooks = Map::new();
    for event in known {
        hooks.insert(event.name.into(), json!([{"hooks": [entry::build(folders, FORM, event)?]}]));
    }
    let left_out = unknown.iter().map(|event| event.name).collect();
    Ok(Entries { settings: json!({"hooks": hooks}), claude_code, left_out })
}
