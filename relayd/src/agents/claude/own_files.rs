//! Where Claude Code keeps its credential and its transcripts.

use std::fs;
use std::path::{Path, PathBuf};

use super::settings;
use crate::store::Folders;

/// It opens none of them. `transcript` leads to the config folder of a session that has chosen its own.
pub fn own_files(folders: &Folders, transcript: Option<&Path>) -> Vec<PathBuf> {
    let mut paths = vec![settings::config_folder(folders), folders.home.join(".claude")];
    let projects = transcript.and_then(|it| it.ancestors().nth(2)).filter(|folder| folder.ends_with("projects"));
    paths.extend(projects.and_then(Path::parent).map(Path::to_owned));
    // Other config folders, `.claude.json` with its API key, and the backups of that.
    let in_home = fs::read_dir(&folders.home).into_iter().flatten().flatten();
    paths.extend(in_home.filter(|it| it.file_name().as_encoded_bytes().starts_with(b".claude")).map(|it| it.path()));
    // Each of these may be a link into a repository of dotfiles.
    let within = |folder: &PathBuf| [".credentials.json", ".claude.json", "projects"].map(|name| folder.join(name));
    let files: Vec<_> = paths.iter().flat_map(within).filter(|path| path.is_symlink()).collect();
    [paths, files].concat()
}

/// Of every config folder. `.claude.json` and its backups hold an API key, and the keys of MCP servers.
pub fn credential_files(folders: &Folders, transcript: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in own_files(folders, Some(transcript)) {
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".claude.json")) {
            files.push(path);
        } else if !path.is_file() {
            files.extend([".credentials.json", ".claude.json", "backups"].map(|name| path.join(name)));
        }
    }
    files
}

/// The transcripts of sessions in or under `projects`, and the list of all that was typed in any session.
pub fn records_of(projects: &[PathBuf], folders: &Folders, transcript: &Path) -> Vec<PathBuf> {
    if projects.is_empty() {
        return Vec::new();
    }
    let folder_name = |project: &PathBuf| project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let names: Vec<_> = projects.iter().map(|project| folder_name(project) + "-").collect();
    let mut records = Vec::new();
    for config in own_files(folders, Some(transcript)).into_iter().filter(|path| path.is_dir()) {
        records.push(config.join("history.jsonl"));
        for entry in fs::read_dir(config.join("projects")).into_iter().flatten().flatten() {
            let name = format!("{}-", entry.file_name().display());
            // The names of `pay/roll` and of the public `pay-roll` are the same.
            if names.iter().any(|it| name.starts_with(it)) && !transcript.starts_with(entry.path()) {
                records.push(entry.path());
            }
        }
    }
    records
}
