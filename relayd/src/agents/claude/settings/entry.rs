//! Our entry in a list of hooks: how it is written, and how it is recognised.

use std::path::Path;

use anyhow::{Context, Result};
use clv_hook::wire::WAIT_ARGUMENT;
use serde::Serialize;
use serde_json::{Value, json};

use super::events::HookEvent;
use super::version::Version;
use crate::store::Folders;

const WAIT_SECONDS: u32 = 12 * 60 * 60;
/// Older versions drop `args` and hand `command` to a shell.
const EXEC_FORM_SINCE: Version = Version(2, 1, 139);
const SHELL_FORM_START: &str = "for clv_hook in ";
/// The copy's place under HOME on Linux and on macOS. Naming both gives every machine the same text.
const USUAL_PLACES: [&str; 2] =
    [".local/share/clairvoyant/clv-hook", "Library/Application Support/clairvoyant/clv-hook"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandForm {
    /// The command is the hook's path, and no shell runs.
    Exec,
    /// The command is a script that finds the hook, and is silent where there is none.
    Shell,
}

impl CommandForm {
    pub(super) fn choose(folders: &Folders, version: Option<Version>, file_is_shared: bool) -> Self {
        let is_plain = |c: char| c.is_alphanumeric() || "/._-".contains(c);
        let exec_is_safe = match version {
            Some(version) => version >= EXEC_FORM_SINCE,
            // Should a shell get the path after all, it must at least run the hook and nothing else.
            None => folders.hook_copy().to_string_lossy().chars().all(is_plain),
        };
        if exec_is_safe && !file_is_shared { Self::Exec } else { Self::Shell }
    }

    /// `None` for an entry that is not ours, such as a user's script that merely mentions the hook.
    pub(super) fn of(entry: &Value) -> Option<Self> {
        let command = entry["command"].as_str()?;
        let is_hook = |program: &str| Path::new(program).ends_with("clv-hook");
        if entry["args"].is_array() {
            return is_hook(command).then_some(Self::Exec);
        }
        let is_bare_call = match command.split_whitespace().collect::<Vec<_>>()[..] {
            [program] | [program, WAIT_ARGUMENT] => is_hook(program),
            _ => false,
        };
        (is_bare_call || command.starts_with(SHELL_FORM_START)).then_some(Self::Shell)
    }
}

pub fn is_node_relay(entry: &Value) -> bool {
    entry["command"].as_str().is_some_and(|command| command.contains("clairvoyant-hook.mjs"))
}

pub fn build(folders: &Folders, form: CommandForm, event: HookEvent) -> Result<Value> {
    let copy = folders.hook_copy();
    let arguments = if event.waits { &[WAIT_ARGUMENT][..] } else { &[] };
    let mut entry = match form {
        CommandForm::Exec => json!({"type": "command", "command": as_text(&copy)?, "args": arguments}),
        CommandForm::Shell => json!({"type": "command", "command": script(&folders.home, &copy, arguments)?}),
    };
    if event.waits {
        entry["timeout"] = WAIT_SECONDS.into();
    }
    Ok(entry)
}

/// `exec` keeps the hook a child of Claude Code, and `cat` spares Claude Code a broken pipe.
fn script(home: &Path, copy: &Path, arguments: &[&str]) -> Result<String> {
    let mut places = USUAL_PLACES.map(|place| format!("~/{}", quote(place))).to_vec();
    let here = match copy.strip_prefix(home) {
        Ok(place) => format!("~/{}", quote(as_text(place)?)),
        Err(_) => quote(as_text(copy)?),
    };
    if !places.contains(&here) {
        places.insert(0, here);
    }
    let (places, call) = (places.join(" "), [&[r#""$clv_hook""#], arguments].concat().join(" "));
    Ok(format!(r#"{SHELL_FORM_START}{places}; do [ -x "$clv_hook" ] && exec {call}; done; cat >/dev/null; exit 0"#))
}

fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

pub fn as_text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8, so JSON cannot name it; rename it", path.display()))
}
