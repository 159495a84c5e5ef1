//! Registers `clv mcp` with Claude Code, adds the allow rules for it, and takes both out again.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clv_hook::wire::variable;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::item::{Before, ItemName, JsonItem};
use super::{absolute, change, entry, file};
use crate::store::{Document, Folders, photos};

const SERVER: &str = "clv";
/// Not `capture_photo`: each use of the camera is the user's to allow.
const HARMLESS_TOOLS: [&str; 3] = ["show_text", "buzz", "remind"];

/// What we added, oldest first. A rule that the user had already is not here, and so stays.
#[derive(Default, Serialize, Deserialize)]
struct Additions {
    added: Vec<Addition>,
}

impl Document for Additions {
    const FILE: &str = "mcp-registrations.json";
}

#[derive(Serialize, Deserialize)]
struct Addition {
    path: PathBuf,
    item: JsonItem,
    before: Before,
    made_file: bool,
}

/// Where `claude mcp add --scope user` writes.
pub fn servers_path(folders: &Folders) -> PathBuf {
    let chosen = env::var_os(variable::CONFIG).filter(|folder| !folder.is_empty());
    chosen.map_or_else(|| folders.home.clone(), PathBuf::from).join(".claude.json")
}

/// Says whether anything changed. What the user has added to our entry stays.
pub fn register(folders: &Folders, path: &Path, clv: &Path) -> Result<bool> {
    let item = JsonItem { keys: vec!["mcpServers".into()], name: ItemName::Key(SERVER.into()) };
    let command = json!(entry::as_text(clv)?);
    put(folders, path, item, |found| {
        let mut server = found.unwrap_or_else(|| json!({"type": "stdio", "command": "", "args": ["mcp"], "env": {}}));
        ensure!(
            is_ours(&server),
            "another MCP server is called {SERVER:?}; run `claude mcp remove --scope user {SERVER}`"
        );
        server["command"] = command.clone();
        Ok(server)
    })
}

pub fn missing_rules(folders: &Folders, settings: &Path) -> Result<Vec<String>> {
    let photos = photos::folder(folders);
    // In a rule, `//` begins an absolute path. One from `~` also suits other machines that share the file.
    let (start, rest) = photos.strip_prefix(&folders.home).map_or(("/", &*photos), |rest| ("~/", rest));
    let tools = HARMLESS_TOOLS.map(|tool| format!("mcp__{SERVER}__{tool}"));
    let (text, mut missing) = (file::read(settings)?.unwrap_or_default(), Vec::new());
    for rule in tools.into_iter().chain([format!("Read({start}{}/**)", entry::as_text(rest)?)]) {
        if rule_item(&rule).read(&text).with_context(|| format!("cannot read {}", settings.display()))?.is_none() {
            missing.push(rule);
        }
    }
    Ok(missing)
}

pub fn allow(folders: &Folders, settings: &Path, rules: &[String]) -> Result<()> {
    for rule in rules {
        put(folders, settings, rule_item(rule), |_| Ok(json!(rule)))?;
    }
    Ok(())
}

/// Gives the files that changed.
pub fn uninstall(folders: &Folders) -> Result<Vec<PathBuf>> {
    let mut changed = Vec::new();
    // Undo one addition at a time, so that a file that cannot be changed leaves the record true.
    while !Additions::load(folders)?.added.is_empty() {
        Additions::update(folders, |additions| {
            let Some(Addition { path, item, before, made_file }) = additions.added.pop() else { return Ok(()) };
            let is_changed = change(&path, |text| {
                let Some(text) = text else { return Ok(None) };
                if item.read(text)?.is_some_and(|found| found.is_object() && !is_ours(&found)) {
                    return Ok(Some(text.to_owned()));
                }
                Ok(Some(item.remove(text, &before)?).filter(|rest| !(made_file && rest.is_empty())))
            })?;
            if is_changed && !changed.contains(&path) {
                changed.push(path);
            }
            Ok(())
        })?;
    }
    Ok(changed)
}

fn is_ours(server: &Value) -> bool {
    server["args"] == json!(["mcp"])
}

fn rule_item(rule: &str) -> JsonItem {
    JsonItem { keys: vec!["permissions".into(), "allow".into()], name: ItemName::Element(rule.into()) }
}

fn put(
    folders: &Folders,
    path: &Path,
    item: JsonItem,
    wanted: impl Fn(Option<Value>) -> Result<Value>,
) -> Result<bool> {
    let path = absolute(path)?;
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", path.display()))?;
    }
    Additions::update(folders, |Additions { added }| {
        let (mut before, mut made_file) = (None, false);
        let is_changed = change(&path, |old| {
            let (text, found) = (old.unwrap_or_default(), item.read(old.unwrap_or_default())?);
            let value = wanted(found.clone())?;
            let new;
            (new, before) = if found.as_ref() == Some(&value) { (text.into(), None) } else { item.put(text, &value)? };
            made_file = old.is_none();
            Ok(Some(new))
        })?;
        let is_it = |known: &Addition| known.path == path && known.item == item;
        if before.is_some() || !added.iter().any(is_it) {
            added.retain(|known| !is_it(known));
            added.push(Addition { path, item, before: before.unwrap_or_default(), made_file });
        }
        Ok(is_changed)
    })
}
