//! What to call a session: the user's name for it, else Claude's, else its folder and branch.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::files::{Record, open_regular};

#[derive(Default)]
pub struct Title {
    pub custom: Option<String>,
    pub generated: Option<String>,
    pub folder: String,
    branch: Option<String>,
    /// The session's record keeps the name of a conversation that it has left.
    outdated: Option<String>,
}

impl Title {
    pub fn look_at(&mut self, project: Option<&Path>) {
        self.branch = project.and_then(branch);
    }

    pub fn take_from(&mut self, record: &Record) {
        match record.name_source.as_deref() {
            _ if record.name == self.outdated => {}
            Some("user") => self.custom.clone_from(&record.name),
            Some("auto") => self.generated.clone_from(&record.name),
            _ => {}
        }
    }

    /// For another conversation, whose own titles will come from its hooks and transcript.
    pub fn start_over(&mut self, record: Option<Record>) {
        // The record may be in the middle of a rewrite.
        self.outdated = record.and_then(|record| record.name).or(self.custom.take()).or(self.generated.take());
        (self.custom, self.generated) = (None, None);
    }

    pub fn text(&self) -> String {
        let own = [&self.custom, &self.generated].into_iter().flatten().find(|title| !title.trim().is_empty());
        match (own, &self.branch) {
            (Some(own), _) => own.clone(),
            (None, Some(branch)) => format!("{} ({branch})", self.folder),
            (None, None) => self.folder.clone(),
        }
    }
}

/// Running git would cost a process, and could run the repository's own configuration.
fn branch(project: &Path) -> Option<String> {
    let dot_git = project.ancestors().map(|folder| folder.join(".git")).find(|path| path.exists())?;
    let folder: PathBuf = match first_line(&dot_git) {
        // A worktree or a submodule.
        Some(pointer) => dot_git.parent()?.join(pointer.strip_prefix("gitdir: ")?),
        None => dot_git,
    };
    let head = first_line(&folder.join("HEAD"))?;
    // A repository in the reftable format has a placeholder here.
    head.strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid").map(str::to_owned)
}

fn first_line(path: &Path) -> Option<String> {
    let mut text = String::new();
    open_regular(path)?.take(4096).read_to_string(&mut text).ok()?;
    text.lines().next().map(str::to_owned)
}
