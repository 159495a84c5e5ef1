//! Where a session works: its project, or the worktree of that project that it has moved to.

use std::path::{Path, PathBuf};

use crate::host::checkout::Checkout;

#[derive(Clone, PartialEq)]
pub struct Workplace {
    pub folder: PathBuf,
    /// The folder's name, or for a worktree its repository's.
    pub name: String,
    pub branch: Option<String>,
    /// The root of the checkout around it, if one has been seen.
    pub checkout: Option<PathBuf>,
}

impl Workplace {
    /// Without a look at the disk.
    pub fn assumed(project: &Path) -> Self {
        Self { folder: project.to_owned(), name: name_of(project), branch: None, checkout: None }
    }

    /// It blocks. `project` stays where the session was started, so only `cwd` shows a move.
    pub fn find(project: &Path, cwd: Option<&Path>) -> Self {
        let Some(own) = Checkout::around(project) else {
            return Self::assumed(project);
        };
        let is_sibling =
            |other: &Checkout| !is_same(&other.root, &own.root) && is_same(&other.repository, &own.repository);
        let (folder, checkout) = match cwd.filter(|cwd| *cwd != project).and_then(Checkout::around).filter(is_sibling) {
            Some(sibling) => (sibling.root.clone(), sibling),
            None => (project.to_owned(), own),
        };
        let name = name_of(if folder == checkout.root { &checkout.repository } else { &folder });
        Self { folder, name, branch: checkout.branch, checkout: Some(checkout.root) }
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_same(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|real| other.canonicalize().is_ok_and(|other| real == other))
}
