//! Where a session works: its project, or the worktree of that project that it has moved to.

use std::path::{Path, PathBuf};

use super::checkout::Checkout;

pub struct Workplace {
    pub folder: PathBuf,
    /// The folder's name, or for a worktree its repository's.
    pub name: String,
    pub branch: Option<String>,
}

impl Workplace {
    /// `CLAUDE_PROJECT_DIR` stays where the session was started, so only `cwd` shows a move.
    pub fn find(project: &Path, cwd: Option<&Path>) -> Self {
        let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let Some(own) = Checkout::around(project) else {
            return Self { folder: project.to_owned(), name: name_of(project), branch: None };
        };
        let is_sibling =
            |other: &Checkout| !is_same(&other.root, &own.root) && is_same(&other.repository, &own.repository);
        let (folder, checkout) = match cwd.filter(|cwd| *cwd != project).and_then(Checkout::around).filter(is_sibling) {
            Some(sibling) => (sibling.root.clone(), sibling),
            None => (project.to_owned(), own),
        };
        let name = name_of(if folder == checkout.root { &checkout.repository } else { &folder });
        Self { folder, name, branch: checkout.branch }
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|real| other.canonicalize().is_ok_and(|other| real == other))
}
