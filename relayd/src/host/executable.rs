//! Where programs are, in a way that outlasts their upgrades.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result};

const MOST_LINKS: usize = 40;

/// The running `clv` by the name that its next version will have too: links stay unresolved.
pub fn stable_path() -> Result<PathBuf> {
    let real = env::current_exe().and_then(fs::canonicalize).context("cannot find the running clv")?;
    if let Some(prefix) = homebrew_prefix(&real) {
        return Ok(prefix.join("opt/clv/bin/clv"));
    }
    let called = PathBuf::from(env::args_os().next().unwrap_or_default());
    let candidates = match called.components().count() {
        1 => env::split_paths(&env::var_os("PATH").unwrap_or_default()).map(|folder| folder.join(&called)).collect(),
        _ => vec![called],
    };
    let mut absolute = candidates.into_iter().filter_map(|path| std::path::absolute(path).ok()).map(|it| tidy(&it));
    Ok(absolute.find(|path| path.canonicalize().is_ok_and(|target| target == real)).unwrap_or(real))
}

/// `/opt/homebrew` for `/opt/homebrew/Cellar/clv/1.0.0/bin/clv`, and for `/opt/homebrew/opt/clv/bin/clv`.
pub fn homebrew_prefix(executable: &Path) -> Option<PathBuf> {
    let real = executable.canonicalize().ok()?;
    let formula = real.ancestors().nth(3).filter(|folder| folder.ends_with("Cellar/clv"))?;
    formula.ancestors().nth(2).map(Path::to_owned)
}

/// The file that `path` leads to and every link on the way: a change to any of them changes what it names.
pub fn trail(path: &Path) -> BTreeSet<PathBuf> {
    let (mut trail, mut path) = (BTreeSet::new(), tidy(path));
    for _ in 0..MOST_LINKS {
        let outermost = path.ancestors().filter_map(|part| Some((part, fs::read_link(part).ok()?))).last();
        let Some((link, target)) = outermost else { break };
        trail.insert(link.to_owned());
        path = tidy(&link.with_file_name("").join(target).join(path.strip_prefix(link).unwrap_or(&path)));
    }
    trail.insert(path);
    trail
}

fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(tidied.pop()),
            _ => tidied.push(component),
        }
    }
    tidied
}

/// Differs once a file has been replaced or written to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp(u64, u64, SystemTime);

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        Some(Self(file.ino(), file.len(), file.modified().ok()?))
    }
}
