//! Every settings file that bears on our hook, read as Claude Code reads it. Nothing is changed.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Registration, default_path, file, inspect, registered_files};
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
    pub content: Result<Registration>,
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
    found.into_iter().map(|(path, scope)| SettingsFile { content: inspect(&path), path, scope }).collect()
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
