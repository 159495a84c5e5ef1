//! Every settings file that bears on our hook, read as Claude Code reads it. Nothing is changed.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clv_hook::place::OVERRIDE_VARIABLE;
use serde_json::Value;
use smol::process::Command;

use super::events::{self, PERMISSION_REQUEST};
use super::{ClaudeCode, CommandForm, Version, default_path, entry, file, inspect, registered_files, version};
use crate::store::Folders;

/// Where an administrator puts settings that beat the user's.
pub const MANAGED_FOLDER: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

/// One of these tells a config folder from another tool's `~/.claude-…`.
const CONFIG_FOLDER_MARKS: [&str; 3] = ["settings.json", ".claude.json", "projects"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The user's settings, for a `claude` that is started in this environment.
    User,
    /// Those in another config folder.
    OtherUser,
    /// The current project's.
    Project,
    /// Any other file that we were asked to register in.
    Registered,
    Managed,
}

pub struct SettingsFile {
    pub path: PathBuf,
    pub scope: Scope,
    pub content: Result<HookSettings>,
}

#[derive(Default)]
pub struct HookSettings {
    pub ours: Vec<HookEntry>,
    /// How many other hooks may answer a prompt.
    pub other_prompt_hooks: usize,
    pub node_relay_entries: usize,
    pub disable_all_hooks: Option<bool>,
    pub allow_managed_hooks_only: Option<bool>,
    /// Where its `env` moves the hook socket.
    pub socket: Option<String>,
}

pub struct HookEntry {
    pub event: String,
    pub form: CommandForm,
    pub command: String,
    pub args: Vec<String>,
    /// Claude Code does not wait for it, and ignores its reply.
    pub is_async: bool,
    /// A matcher limits it to some tools.
    pub is_narrowed: bool,
    /// Its command is one that we would write here.
    pub is_standard: bool,
}

/// [`files`], for a `claude` that is started in the current folder.
pub fn files_here(folders: &Folders) -> Vec<SettingsFile> {
    files(folders, env::current_dir().ok().as_deref(), Path::new(MANAGED_FOLDER))
}

/// Weakest first: of two files in force, the later one's switch counts.
pub fn files(folders: &Folders, project: Option<&Path>, managed: &Path) -> Vec<SettingsFile> {
    let is_config_folder = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        (name == ".claude" || name.starts_with(".claude-"))
            && CONFIG_FOLDER_MARKS.iter().any(|it| folder.join(it).exists())
    };
    let mut found = vec![(default_path(folders), Scope::User)];
    for folder in file::list(&folders.home).into_iter().filter(is_config_folder) {
        found.push((folder.join("settings.json"), Scope::OtherUser));
    }
    if let Some(project) = project {
        found.extend(project_files(project).map(|path| (path, Scope::Project)));
    }
    found.extend(managed_files(managed).into_iter().map(|path| (path, Scope::Managed)));
    found.retain(|(path, scope)| matches!(scope, Scope::User | Scope::OtherUser) || path.exists());
    found.extend(registered_files(folders).unwrap_or_default().into_iter().map(|path| (path, Scope::Registered)));

    let mut seen = BTreeSet::new();
    found.retain(|(path, _)| seen.insert(file::resolve(path)));
    found.into_iter().map(|(path, scope)| SettingsFile { content: read(folders, &path), path, scope }).collect()
}

pub fn project_files(project: &Path) -> [PathBuf; 2] {
    ["settings.json", "settings.local.json"].map(|name| project.join(".claude").join(name))
}

pub fn managed_files(managed: &Path) -> Vec<PathBuf> {
    let mut files = file::list(&managed.join("managed-settings.d"));
    files.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".json") && !name.starts_with('.')
    });
    files.insert(0, managed.join("managed-settings.json"));
    files
}

/// Runs `claude --version`, so it can take seconds.
pub fn oldest_claude_code(folders: &Folders, files: &[SettingsFile]) -> Option<ClaudeCode> {
    version::oldest_in_use(&folders.home, &files.iter().filter_map(|file| file.path.parent()).collect::<Vec<_>>())
}

fn read(folders: &Folders, path: &Path) -> Result<HookSettings> {
    // `inspect` is called for its errors, which name the line and the fix.
    inspect(path)?;
    let root: Value = serde_json::from_str(&file::read(path)?.unwrap_or_default()).unwrap_or_default();
    let mut content = HookSettings {
        disable_all_hooks: root["disableAllHooks"].as_bool(),
        allow_managed_hooks_only: root["allowManagedHooksOnly"].as_bool(),
        socket: root["env"][OVERRIDE_VARIABLE].as_str().map(str::to_owned),
        ..HookSettings::default()
    };
    let standard = standard_entries(folders);
    for (event, groups) in root["hooks"].as_object().into_iter().flatten() {
        for (group, hook) in items(groups).flat_map(|group| items(&group["hooks"]).map(move |hook| (group, hook))) {
            match CommandForm::of(hook) {
                Some(form) => content.ours.push(HookEntry {
                    event: event.clone(),
                    form,
                    command: hook["command"].as_str().unwrap_or_default().to_owned(),
                    args: items(&hook["args"]).filter_map(Value::as_str).map(str::to_owned).collect(),
                    is_async: hook["async"] == true,
                    is_narrowed: group["matcher"].as_str().is_some_and(|matcher| !["", "*", ".*"].contains(&matcher)),
                    is_standard: standard
                        .iter()
                        .any(|it| it["command"] == hook["command"] && it["args"] == hook["args"]),
                }),
                None if entry::is_node_relay(hook) => content.node_relay_entries += 1,
                None => content.other_prompt_hooks += usize::from(event == PERMISSION_REQUEST.name),
            }
        }
    }
    Ok(content)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn standard_entries(folders: &Folders) -> Vec<Value> {
    let build = |event| [CommandForm::Exec, CommandForm::Shell].map(|form| entry::build(folders, form, event).ok());
    events::split(None).0.into_iter().flat_map(build).flatten().collect()
}

impl HookSettings {
    /// The entry that carries prompts.
    pub fn prompt_entry(&self) -> Option<&HookEntry> {
        self.ours.iter().find(|entry| entry.carries_prompts())
    }

    /// Events that `version` knows and that lack our entry. `None` counts only the long-standing ones.
    pub fn missing_events(&self, version: Option<Version>) -> Vec<&'static str> {
        events::split(version).0.into_iter().map(|event| event.name).filter(|name| !self.has(name)).collect()
    }

    /// What `version` would not understand.
    pub fn too_new_for(&self, folders: &Folders, version: Version) -> Vec<&'static str> {
        let drops_args = CommandForm::choose(folders, Some(version), false) == CommandForm::Shell
            && self.ours.iter().any(|entry| entry.form == CommandForm::Exec);
        let events = events::split(Some(version)).1.into_iter().map(|event| event.name);
        events.filter(|name| self.has(name)).chain(drops_args.then_some("\"args\"")).collect()
    }

    fn has(&self, event: &str) -> bool {
        self.ours.iter().any(|entry| entry.event == event)
    }
}

impl HookEntry {
    pub fn carries_prompts(&self) -> bool {
        self.event == PERMISSION_REQUEST.name
    }

    /// The executable that it should end up running.
    pub fn program(&self, folders: &Folders) -> PathBuf {
        match (self.form, self.command.split_whitespace().next()) {
            (CommandForm::Exec, _) => self.command.clone().into(),
            (CommandForm::Shell, Some(bare_call)) if bare_call.starts_with('/') => bare_call.into(),
            (CommandForm::Shell, _) => folders.hook_copy(),
        }
    }

    /// The command, as Claude Code starts it.
    pub fn to_command(&self) -> Command {
        let (program, args) = match self.form {
            CommandForm::Exec => (self.command.as_str(), self.args.iter().map(String::as_str).collect()),
            CommandForm::Shell => ("/bin/sh", vec!["-c", &self.command]),
        };
        let mut command = Command::new(program);
        command.args(args);
        command
    }
}
