//! The git checkout around a folder. Running git would cost a process, and could run the repository's own configuration.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::files::open_regular;

pub struct Checkout {
    pub root: PathBuf,
    /// The main checkout's root, which is another for a worktree.
    pub repository: PathBuf,
    pub branch: Option<String>,
    /// Holds its `HEAD` and its index.
    pub git_folder: PathBuf,
    /// Holds what all worktrees share, such as the objects.
    pub common_folder: PathBuf,
}

impl Checkout {
    pub fn around(folder: &Path) -> Option<Self> {
        let root = folder.ancestors().find(|ancestor| ancestor.join(".git").exists())?;
        let git = match first_line(&root.join(".git")) {
            // A worktree or a submodule.
            Some(pointer) => root.join(pointer.strip_prefix("gitdir: ")?),
            None => root.join(".git"),
        };
        let common = first_line(&git.join("commondir")).and_then(|common| git.join(common).canonicalize().ok());
        let repository = match &common {
            Some(common) if common.ends_with(".git") => common.parent()?,
            Some(bare) => bare,
            None => root,
        };
        let head = first_line(&git.join("HEAD")).unwrap_or_default();
        // A repository in the reftable format has a placeholder here.
        let branch = head.strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid").map(str::to_owned);
        let (root, repository) = (root.to_owned(), repository.to_owned());
        Some(Self { root, repository, branch, common_folder: common.unwrap_or_else(|| git.clone()), git_folder: git })
    }
}

fn first_line(path: &Path) -> Option<String> {
    let mut text = String::new();
    open_regular(path)?.take(4096).read_to_string(&mut text).ok()?;
    text.lines().next().map(str::to_owned)
}
