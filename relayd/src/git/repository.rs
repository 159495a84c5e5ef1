//! Opens a repository so that git runs none of its programs, and writes nothing in it.
//!
//! In the real `.git`, git only reads settings and `HEAD`. All else runs in a scratch git folder, with the real objects
//! and working tree, a copy of the index, and only the settings in [`HARMLESS_SETTINGS`]. No filter, hook, monitor, diff
//! program or remote exists there, whatever the attributes name, and whatever later versions of git add.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::program::{Git, both};
use super::worktree::LARGEST_FILE;
use crate::host::checkout::Checkout;
use crate::host::files::open_regular;
use crate::host::macos;
use crate::store::Folders;

/// Those that decide what counts as changed or ignored.
const HARMLESS_SETTINGS: &str = "^(core\\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|trustctime|\
    checkstat|excludesfile|attributesfile|sparsecheckout|sparsecheckoutcone)|index\\.sparse|extensions\\.objectformat)$";
const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

/// What is never listed, counted or shown. Each path is given with its links followed, too.
#[derive(Default)]
pub struct Hidden {
    pub private_folders: Vec<PathBuf>,
    /// The agents' files and ours, which hold credentials, and the words of private sessions.
    pub own_files: Vec<PathBuf>,
}

impl Hidden {
    pub fn covers(&self, path: &Path) -> bool {
        is_in_any(path, &self.private_folders) || is_in_any(path, &self.own_files)
    }
}

pub struct Repository {
    pub root: PathBuf,
    /// `None` before the first commit.
    pub head: Option<String>,
    /// The part of the tree that is looked at, if not all. These paths are relative to `root`.
    pub scope: Option<PathBuf>,
    pub(super) hidden: Vec<PathBuf>,
    /// Some of [`Hidden::own_files`] are in it.
    pub holds_own_files: bool,
    pub(super) git: Git,
    checkout: Checkout,
    scratch: TempDir,
    /// Each as `name=value`.
    settings: Vec<OsString>,
    is_sha256: bool,
}

impl Repository {
    /// `None` if `folder` is in no repository, or in one that ignores it.
    pub fn around(folder: &Path, hidden: &Hidden, folders: &Folders) -> Result<Option<Self>> {
        let folder =
            folder.canonicalize().map_err(|error| anyhow::anyhow!("Cannot read the session's folder: {error}."))?;
        let Some(checkout) = Checkout::around(&folder) else { return Ok(None) };
        let (root, git) = (checkout.root.clone(), Git::find()?);
        // `.git` may lead anywhere.
        for place in [&root, &checkout.git_folder, &checkout.common_folder.join("objects")] {
            let place = place.canonicalize().unwrap_or_else(|_| place.clone());
            let is_private = is_in_any(&place, &hidden.private_folders);
            ensure!(!is_private, "This session's repository is in a private folder.");
        }
        ensure!(!hidden.own_files.contains(&root), "This repository holds credentials, so it is never shown.");

        let ask = |args: &[&str]| {
            let mut command = git.command(&root);
            git.run(command.env("GIT_CEILING_DIRECTORIES", root.parent().unwrap_or(&root)).args(args))
        };
        let (head, settings) = both(
            || ask(&["rev-parse", "--quiet", "--verify", "HEAD"]),
            || ask(&["config", "--null", "--get-regexp", HARMLESS_SETTINGS]),
        )?;
        let settings = read_settings(&settings, &folders.home);
        let is_sha256 = settings.iter().any(|setting| setting == "extensions.objectformat=sha256");
        let scratch = make_scratch(&checkout, is_sha256, &folders.data);
        let scratch = scratch.map_err(|error| anyhow::anyhow!("Cannot copy git's index: {error}."))?;

        let inner = folder.strip_prefix(&root).ok().filter(|inner| *inner != Path::new(""));
        // The rest of a home folder is none of a session's work.
        let is_home = folders.home.canonicalize().is_ok_and(|home| home.starts_with(&root));
        let scope = inner.filter(|_| is_home).map(Path::to_owned);
        let inside = |paths: &[PathBuf], root: &Path| -> Vec<PathBuf> {
            let relative = paths.iter().filter_map(|path| path.strip_prefix(root).ok());
            let counts = |path: &&Path| *path != Path::new("") && scope.as_ref().is_none_or(|it| path.starts_with(it));
            relative.filter(counts).map(Path::to_owned).collect()
        };
        let own_files = inside(&hidden.own_files, &root);
        let holds_own_files = !own_files.is_empty();
        let private = [&hidden.private_folders[..], &checkout.copies_of(&hidden.private_folders)].concat();
        let (head, hidden) = (commit_in(&head), [own_files, inside(&private, &root)].concat());
        let repository =
            Self { root, head, scope, hidden, holds_own_files, git, checkout, scratch, settings, is_sha256 };
        if let Some(inner) = inner {
            // With `./`, a name such as `:(top)` is no pattern.
            let mut check = repository.command();
            if !repository.git.run(check.args(["check-ignore", "--"]).arg(Path::new(".").join(inner)))?.is_empty() {
                return Ok(None);
            }
        }
        Ok(Some(repository))
    }

    pub(super) fn command(&self) -> Command {
        let mut command = self.git.command(&self.root);
        command.env("GIT_DIR", self.scratch.path()).env("GIT_WORK_TREE", &self.root);
        command.env("GIT_OBJECT_DIRECTORY", self.checkout.common_folder.join("objects"));
        // The user's own settings have filters too, which the repository's attributes could call.
        command.env("HOME", self.scratch.path()).env_remove("XDG_CONFIG_HOME").env("GIT_CONFIG_NOSYSTEM", "1");
        for setting in &self.settings {
            command.arg("-c").arg(setting);
        }
        command
    }

    /// What to compare with, for a commit or for the time before the first.
    pub fn base(&self, commit: Option<&str>) -> String {
        commit.unwrap_or(if self.is_sha256 { EMPTY_TREE_SHA256 } else { EMPTY_TREE }).to_owned()
    }

    /// The latest commit that both `HEAD` and `commit` come from.
    pub fn common_ancestor(&self, commit: &str) -> Result<Option<String>> {
        let head = self.head.as_ref().context("There are no commits.")?;
        let commit = commit_in(commit.as_bytes()).context("That is no commit.")?;
        Ok(commit_in(&self.git.run(self.command().args(["merge-base", head, &commit]))?))
    }

    /// The last commit of the present branch up to that time, in seconds since 1970.
    pub fn commit_before(&self, time: i64) -> Result<Option<String>> {
        let Some(head) = &self.head else { return Ok(None) };
        let args = ["rev-list", "--max-count=1", "--first-parent", &format!("--min-age={time}"), head, "--"];
        Ok(commit_in(&self.git.run(self.command().args(args))?))
    }

    /// Whether there has been a commit, a checkout or a reset since then.
    pub fn has_head_moved(&self, since: SystemTime) -> bool {
        let is_later = |log| self.checkout.git_folder.join(log).metadata()?.modified().map(|time| time > since);
        ["logs/HEAD", "reftable/tables.list"].into_iter().any(|log| is_later(log).unwrap_or(false))
    }

    pub(super) fn hides(&self, path: &Path) -> bool {
        is_in_any(path, &self.hidden)
    }
}

fn is_in_any(path: &Path, folders: &[PathBuf]) -> bool {
    // The disk of a Mac usually ignores case.
    let folded = |path: &Path| PathBuf::from(path.as_os_str().to_ascii_lowercase());
    folders.iter().any(|it| path.starts_with(it) || macos::is_host() && folded(path).starts_with(folded(it)))
}

fn commit_in(printed: &[u8]) -> Option<String> {
    let id = printed.trim_ascii();
    (!id.is_empty() && id.iter().all(u8::is_ascii_hexdigit)).then(|| String::from_utf8_lossy(id).into_owned())
}

/// Git gets no home folder, so the paths that lie there are spelled out.
fn read_settings(printed: &[u8], home: &Path) -> Vec<OsString> {
    let setting = |name: &[u8], value: &OsStr| OsStr::from_bytes(&[name, b"=", value.as_bytes()].concat()).to_owned();
    let chosen = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty());
    let usual = chosen.map_or_else(|| home.join(".config"), PathBuf::from).join("git");
    let mut settings = vec![
        setting(b"core.excludesfile", usual.join("ignore").as_os_str()),
        setting(b"core.attributesfile", usual.join("attributes").as_os_str()),
        format!("core.bigfilethreshold={LARGEST_FILE}").into(),
    ];
    for entry in printed.split(|byte| *byte == 0).filter(|entry| !entry.is_empty()) {
        let mut parts = entry.splitn(2, |byte| *byte == b'\n');
        let (name, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or(b"true"));
        settings.push(match value.strip_prefix(b"~/") {
            Some(rest) => setting(name, home.join(OsStr::from_bytes(rest)).as_os_str()),
            None => setting(name, OsStr::from_bytes(value)),
        });
    }
    settings
}

/// Not in `/tmp`, where an agent's sandbox could give it a configuration.
fn make_scratch(checkout: &Checkout, is_sha256: bool, data: &Path) -> io::Result<TempDir> {
    let scratch = TempDir::with_prefix_in(".git-", data)?;
    let own = |name: &str| scratch.path().join(name);
    fs::create_dir(own("refs"))?;
    fs::write(own("HEAD"), "ref: refs/heads/none\n")?;
    if is_sha256 {
        fs::write(own("config"), "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n")?;
    }
    // `git diff` would spend a second walk on refreshing the index, but gives way to a lock.
    fs::write(own("index.lock"), "")?;
    for name in ["info", "shallow"] {
        symlink(checkout.common_folder.join(name), own(name))?;
    }
    for entry in fs::read_dir(&checkout.git_folder)? {
        let name = entry?.file_name();
        if name == "index" || name.as_bytes().starts_with(b"sharedindex.") {
            let mut original = open_regular(&checkout.git_folder.join(&name)).ok_or(io::ErrorKind::InvalidData)?;
            let mut copy = File::create(scratch.path().join(name))?;
            io::copy(&mut original, &mut copy)?;
            // By this time git knows which files may have changed within the same tick.
            copy.set_modified(original.metadata()?.modified()?)?;
        }
    }
    Ok(scratch)
}
