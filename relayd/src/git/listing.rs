//! The files that differ from a commit, with their counts and hunks.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clv_core::protocol::{FileStatus, Withheld};
use memchr::memmem;

use super::moved::RemovedLines;
use super::program::{Printed, both};
use super::repository::Repository;
use super::worktree::{self, LARGEST_FILE};

/// Of the list and the hunks together. The hunks that come after this have to be asked for.
const MOST_WITH_HUNKS: usize = 4 << 20;
const LINK_MODE: &str = "120000";
const SUBMODULE_MODE: &str = "160000";

/// By each file's path from the repository's root.
pub type Listing = BTreeMap<PathBuf, Entry>;

#[derive(Default)]
pub struct Entry {
    pub status: FileStatus,
    pub added: u64,
    pub removed: u64,
    pub withheld: Option<Withheld>,
    /// As git prints them, if they have been read.
    pub hunks: Option<Vec<u8>>,
    /// Git does not track it, so the fields above wait for [`Self::read_untracked`].
    pub is_untracked: bool,
}

impl Entry {
    /// Fills in the entry, and gives the file's size. `None` if it has gone.
    pub fn read_untracked(&mut self, root: &Path, path: &Path, most_hunks: usize) -> Option<usize> {
        let bytes = worktree::read(root, path)?.unwrap_or_else(|why| {
            self.withheld = Some(why);
            Vec::new()
        });
        if worktree::is_binary(&bytes) {
            self.withheld = Some(Withheld::Binary);
        } else if self.withheld.is_none() {
            self.added = worktree::lines(&bytes).count() as u64;
            self.hunks = (bytes.len() <= most_hunks).then(|| all_added(&bytes, self.added));
        }
        Some(bytes.len())
    }
}

impl Repository {
    /// Leaves out what is ignored or hidden.
    pub fn list(&self, base: &str, with_hunks: bool) -> Result<Listing> {
        let mut paths: Vec<_> = self.scope.iter().map(|scope| pathspec("literal", scope)).collect();
        paths.extend(self.hidden.iter().map(|hidden| pathspec("literal,exclude", hidden)));
        let untracked = || {
            self.git.run(self.command().args(["ls-files", "-z", "--others", "--exclude-standard", "--"]).args(&paths))
        };
        let (mut listing, untracked) = both(|| self.list_tracked(base, &paths, with_hunks), untracked)?;
        for name in untracked.split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
            let path = OsStr::from_bytes(name.strip_suffix(b"/").unwrap_or(name));
            let entry = Entry { status: FileStatus::New, is_untracked: true, ..Entry::default() };
            listing.entry(path.into()).or_insert(entry);
        }
        listing.retain(|path, _| !self.hides(path));

        if !self.hidden.is_empty() && listing.values().any(|entry| entry.status == FileStatus::New) {
            let mut deletions = self.diff(base, &["--patch", "--text", "--diff-filter=D"]);
            deletions.args(self.hidden.iter().map(|hidden| pathspec("literal", hidden)));
            let removed = RemovedLines::new(&self.git.run_until(&mut deletions, LARGEST_FILE as usize)?);
            listing.retain(|path, entry| entry.status != FileStatus::New || !removed.may_make_up(&self.root, path));
        }
        Ok(listing)
    }

    /// For a tracked file of a listing: its entry with its hunks, unless they are too long. `None` if it no longer differs.
    pub fn read_tracked(&self, base: &str, path: &Path) -> Result<Option<Entry>> {
        // The name may also be that of a folder, whose files are not asked for.
        Ok(self.list_tracked(base, &[pathspec("literal", path)], true)?.remove(path))
    }

    /// Without `--ignore-submodules`, git would run in each submodule, under its configuration.
    fn diff(&self, base: &str, options: &[&str]) -> Command {
        let mut command = self.command();
        command.args(["diff", "--no-renames", "--no-prefix", "--ignore-submodules=dirty"]).args(options);
        command.args([base, "--"]);
        command
    }

    fn list_tracked(&self, base: &str, paths: &[OsString], with_hunks: bool) -> Result<Listing> {
        let options = ["-z", "--raw", "--numstat", "--patch"];
        let (mut listing, printed);
        if with_hunks {
            printed = self.git.run_until(self.diff(base, &options).args(paths), MOST_WITH_HUNKS)?;
            // An empty field ends the list.
            let Some(end) = memmem::find(&printed.bytes, b"\0\0") else {
                return if printed.bytes.is_empty() {
                    Ok(Listing::new())
                } else {
                    self.list_tracked(base, paths, false)
                };
            };
            listing = read_list(&printed.bytes[..=end]).context("Git's list of files is not understood.")?;
            add_hunks(&mut listing, &printed, end + 2);
        } else {
            let printed = self.git.run(self.diff(base, &options[..3]).args(paths))?;
            listing = read_list(&printed).context("Git's list of files is not understood.")?;
        }
        // Git calls a file binary that is too large to compare.
        for (path, entry) in listing.iter_mut().filter(|(_, entry)| entry.withheld == Some(Withheld::Binary)) {
            if worktree::stat(&self.root, path).is_some_and(|stat| worktree::size(&stat) > LARGEST_FILE) {
                entry.withheld = Some(Withheld::Huge);
            }
        }
        Ok(listing)
    }
}

fn pathspec(magic: &str, path: &Path) -> OsString {
    let mut pathspec = OsString::from(format!(":({magic})"));
    pathspec.push(path);
    pathspec
}

/// First `:OLD_MODE NEW_MODE ID ID STATUS` and a path for each file, and then `ADDED\tREMOVED\tPATH` for each.
fn read_list(printed: &[u8]) -> Option<Listing> {
    let mut listing = Listing::new();
    let mut fields = printed.split(|byte| *byte == 0).filter(|field| !field.is_empty());
    while let Some(field) = fields.next() {
        if let Some(words) = field.strip_prefix(b":") {
            let words: Vec<_> = str::from_utf8(words).ok()?.split(' ').collect();
            let (modes, letter) = (words.get(..2)?, *words.last()?);
            let status = match letter {
                "A" => FileStatus::New,
                "D" => FileStatus::Deleted,
                _ => FileStatus::Changed,
            };
            let link = modes.contains(&LINK_MODE).then_some(Withheld::Link);
            let withheld = link.or(modes.contains(&SUBMODULE_MODE).then_some(Withheld::Submodule));
            listing.insert(OsStr::from_bytes(fields.next()?).into(), Entry { status, withheld, ..Entry::default() });
            continue;
        }
        let mut parts = field.splitn(3, |byte| *byte == b'\t');
        let mut count = || str::from_utf8(parts.next()?).ok()?.parse::<u64>().ok();
        let counts = count().zip(count());
        let entry = listing.get_mut(Path::new(OsStr::from_bytes(parts.next()?)))?;
        match counts {
            _ if entry.withheld.is_some() => {}
            Some(counts) => (entry.added, entry.removed) = counts,
            None => entry.withheld = Some(Withheld::Binary),
        }
    }
    Some(listing)
}

/// Every line of a hunk begins with its sign, so no file can forge the header of another.
fn add_hunks(listing: &mut Listing, printed: &Printed, start: usize) {
    let patch = &printed.bytes[start..];
    let mut ends: Vec<_> = memmem::find_iter(patch, b"\ndiff --git ").map(|at| at + 1).collect();
    ends.extend((!printed.is_cut).then_some(patch.len()));
    let (mut by_header, mut start) = (HashMap::new(), 0);
    for end in ends {
        let section = &patch[std::mem::replace(&mut start, end)..end];
        let hunks = memmem::find(section, b"\n@@ ").map_or(&[][..], |at| &section[at + 1..]);
        by_header.insert(worktree::lines(section).next().unwrap_or_default(), hunks);
    }
    for (path, entry) in listing.iter_mut().filter(|(_, entry)| entry.withheld.is_none()) {
        let name = quoted(path);
        match by_header.get(format!("diff --git {name} {name}\n").as_bytes()) {
            // Git looks only at a file's start, and an attribute can call anything text.
            Some(hunks) if worktree::is_binary(hunks) => entry.withheld = Some(Withheld::Binary),
            hunks => entry.hunks = hunks.map(|hunks| hunks.to_vec()),
        }
    }
}

/// As git writes a name in a header.
fn quoted(path: &Path) -> String {
    let mut name = String::new();
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b'"' | b'\\' => name.extend(['\\', byte.into()]),
            b' '..=b'~' => name.push(byte.into()),
            7..=13 => name.extend(['\\', b"abtnvfr"[usize::from(byte) - 7].into()]),
            _ => name += &format!("\\{byte:03o}"),
        }
    }
    if name.contains('\\') { format!("\"{name}\"") } else { name }
}

fn all_added(bytes: &[u8], count: u64) -> Vec<u8> {
    let mut hunk = match count {
        0 => return Vec::new(),
        1 => b"@@ -0,0 +1 @@\n".to_vec(),
        _ => format!("@@ -0,0 +1,{count} @@\n").into_bytes(),
    };
    for line in worktree::lines(bytes) {
        hunk.push(b'+');
        hunk.extend_from_slice(line);
    }
    if !bytes.ends_with(b"\n") {
        hunk.extend_from_slice(b"\n\\ No newline at end of file\n");
    }
    hunk
}
