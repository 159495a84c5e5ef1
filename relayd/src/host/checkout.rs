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

    /// Where each worktree has its copy of those of `folders` that lie in the main checkout.
    pub fn copies_of(&self, folders: &[PathBuf]) -> Vec<PathBuf> {
        let mut roots = vec![self.root.clone()];
        for entry in self.common_folder.join("worktrees").read_dir().into_iter().flatten().flatten() {
            let git_file = first_line(&entry.path().join("gitdir")).map(|path| entry.path().join(path));
            roots.extend(git_file.and_then(|file| file.parent()?.canonicalize().ok()));
        }
        let mut copies = Vec::new();
        for inner in folders.iter().filter_map(|folder| folder.strip_prefix(&self.repository).ok()) {
            if inner != Path::new("") {
                copies.extend(roots.iter().map(|root| root.join(inner)));
            }
        }
        copies
    }
}

fn first_line(path: &Path) -> Option<String> {
    let mut text = String::new();
    open_regular(path)?.take(4096).read_to_string(&mut text).ok()?;
    text.lines().next().map(str::to_owned)
}
