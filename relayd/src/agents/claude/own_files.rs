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
