//! `get_changes`.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clv_core::present::{hunks, secrets};
use clv_core::protocol::{ChangeSource, ChangedFile, Changes, FileStatus, ReplyBody, Since, Withheld};
use clv_core::relay::SessionId;
use jiff::Timestamp;

use super::Workspace;
use crate::agents::{self, FileEdits};
use crate::git::{Entry, Hidden, Listing, Repository, worktree};
use crate::host::files;
use crate::store::Folders;
use crate::store::identities::StartingPoint;

const MOST_FILES: usize = 2000;
/// Of the new files, to count their lines.
const MOST_READ: usize = 64 << 20;
/// In bytes: all the diffs that come with the list, one of those, and one that is asked for.
const DIFFS_WITH_LIST: usize = 64 << 10;
const SMALL_DIFF: usize = 16 << 10;
const LARGEST_DIFF: usize = 1 << 20;

impl super::WorkReader {
    pub async fn changes(&self, session: SessionId, since: Since, file: Option<String>) -> Result<ReplyBody, String> {
        self.check_output_is_on()?;
        if since == Since::Session {
            self.turns.until_noted(&session).await;
        }
        let (start, folders) = (self.turns.starting_point(&session), self.context.folders.clone());
        let read = move |workspace: &Workspace| {
            find_changes(workspace, &folders, since, start, file.as_deref()).map_err(|error| error.to_string())
        };
        self.read(&session, read).await.map(ReplyBody::Changes)
    }
}

fn find_changes(
    workspace: &Workspace,
    folders: &Folders,
    since: Since,
    start: Option<StartingPoint>,
    file: Option<&str>,
) -> Result<Changes> {
    let folder = workspace.folder.as_ref().context("This session has not said which folder it works in.")?;
    let hidden = super::turns::hidden(workspace.private_folders.clone(), folders, workspace.transcript.as_deref());
    let Some(repository) = Repository::around(folder, &hidden, folders)? else {
        return Ok(own_edits(workspace, folder, &hidden, file));
    };
    let mut remarks = Vec::new();
    let commit = match since {
        Since::Commit => repository.head.clone(),
        Since::Session => first_commit(&repository, start, workspace.transcript.as_deref(), &mut remarks)?,
    };
    let base = repository.base(commit.as_deref());
    let listing = repository.list(&base, file.is_none())?;
    let files = match file {
        Some(name) => Vec::from_iter(one_file(&repository, &base, listing, name)?),
        None => all_files(&repository.root, listing, &mut remarks),
    };
    if repository.scope.is_some() {
        remarks.push("The repository holds your whole home folder, so this is only the session's part of it.".into());
    }
    if repository.holds_own_files {
        remarks.push(format!("The files of {} and of Clairvoyant are never shown.", workspace.agent.product));
    }
    Ok(Changes { files, source: ChangeSource::Git, remark: joined(&remarks) })
}

/// Outside a repository, only what the session's tools have reported is known.
fn own_edits(workspace: &Workspace, folder: &Path, hidden: &Hidden, file: Option<&str>) -> Changes {
    let mut listing = Listing::new();
    for edits in workspace.transcript.iter().flat_map(|transcript| agents::edits(workspace.agent, transcript)) {
        let FileEdits { path, is_new, added, removed, diff } = edits;
        if hidden.covers(&path) || files::resolve(&path).is_none_or(|real| hidden.covers(&real)) {
            continue;
        }
        let status = if is_new { FileStatus::New } else { FileStatus::Changed };
        let hunks = diff.map(String::into_bytes);
        let withheld =
            hunks.as_ref().map_or(Some(Withheld::Huge), |it| worktree::is_binary(it).then_some(Withheld::Binary));
        let hunks = hunks.filter(|_| withheld.is_none());
        let entry = Entry { status, added, removed, withheld, hunks, is_untracked: false };
        listing.insert(path.strip_prefix(folder).unwrap_or(&path).to_owned(), entry);
    }
    let mut remarks = Vec::new();
    let files = match file {
        Some(name) => Vec::from_iter(named(listing, name).map(|(path, entry)| describe_whole(folder, &path, entry))),
        None => all_files(folder, listing, &mut remarks),
    };
    Changes { files, source: ChangeSource::Edits, remark: joined(&remarks) }
}

fn joined(remarks: &[String]) -> Option<String> {
    (!remarks.is_empty()).then(|| remarks.join(" "))
}

/// The commit that the session's work starts from. `None` is the time before the first.
fn first_commit(
    repository: &Repository,
    start: Option<StartingPoint>,
    transcript: Option<&Path>,
    remarks: &mut Vec<String>,
) -> Result<Option<String>> {
    let seen_at = match start {
        Some(StartingPoint::NoCommit) => return Ok(None),
        Some(StartingPoint::Commit { id, .. }) if repository.head.as_ref() == Some(&id) => return Ok(Some(id)),
        Some(StartingPoint::Commit { id, seen_at }) => match repository.common_ancestor(&id) {
            Ok(Some(ancestor)) => {
                if ancestor != id {
                    remarks.push("The branch has changed or been rewritten since the session began.".into());
                    remarks.push("This counts from the last commit that then and now have in common.".into());
                }
                return Ok(Some(ancestor));
            }
            _ => seen_at,
        },
        Some(StartingPoint::Unknown { seen_at }) => seen_at,
        None => Timestamp::now().as_second(),
    };
    let created = transcript.and_then(|path| Timestamp::try_from(path.metadata().ok()?.created().ok()?).ok());
    remarks.push("The commit that the session began on is not known, so this goes by the dates of commits.".into());
    repository.commit_before(created.map_or(seen_at, |created| seen_at.min(created.as_second())))
}

fn all_files(root: &Path, listing: Listing, remarks: &mut Vec<String>) -> Vec<ChangedFile> {
    // A flood of new files must not push an edit off the list.
    let (untracked, tracked): (Vec<_>, Vec<_>) = listing.into_iter().partition(|(_, entry)| entry.is_untracked);
    let mut entries = tracked.into_iter().chain(untracked);
    let (mut files, mut room, mut read) = (Vec::new(), DIFFS_WITH_LIST, 0);
    while files.len() < MOST_FILES
        && read < MOST_READ
        && let Some((path, mut entry)) = entries.next()
    {
        let most = room.min(SMALL_DIFF);
        if entry.is_untracked {
            let Some(size) = entry.read_untracked(root, &path, most) else { continue };
            read += size;
        }
        let file = describe(root, &path, entry, most);
        room -= file.diff.as_ref().map_or(0, String::len);
        files.push(file);
    }
    match entries.count() {
        0 => {}
        1 => remarks.push("1 more file is not listed.".into()),
        more => remarks.push(format!("{more} more files are not listed.")),
    }
    files.sort_unstable_by(|one, other| one.path.cmp(&other.path));
    files
}

/// `name` is only compared with the list, and never becomes a path.
fn named(listing: Listing, name: &str) -> Option<(PathBuf, Entry)> {
    listing.into_iter().find(|(path, _)| hunks::name(path.as_os_str().as_bytes()) == name)
}

fn one_file(repository: &Repository, base: &str, listing: Listing, name: &str) -> Result<Option<ChangedFile>> {
    let Some((path, mut entry)) = named(listing, name) else { return Ok(None) };
    let entry = if entry.is_untracked {
        entry.read_untracked(&repository.root, &path, LARGEST_DIFF).map(|_| entry)
    } else {
        repository.read_tracked(base, &path)?
    };
    Ok(entry.map(|entry| describe_whole(&repository.root, &path, entry)))
}

fn describe_whole(root: &Path, path: &Path, entry: Entry) -> ChangedFile {
    let file = describe(root, path, entry, LARGEST_DIFF);
    ChangedFile { withheld: file.withheld.or(file.diff.is_none().then_some(Withheld::Huge)), ..file }
}

/// With its diff, if that has at most `most` bytes.
fn describe(root: &Path, path: &Path, entry: Entry, most: usize) -> ChangedFile {
    let Entry { status, added, removed, withheld, hunks, .. } = entry;
    let has_key = || match worktree::read(root, path) {
        Some(Ok(bytes)) => memchr::memmem::find(&bytes, secrets::KEY_LABEL.as_bytes()).is_some(),
        // All of a deleted file is in its hunk.
        _ => status != FileStatus::Deleted,
    };
    let diff = hunks.filter(|hunks| hunks.len() <= most).map(|hunks| hunks::shown(&hunks, has_key));
    let diff = diff.filter(|diff| diff.len() <= most);
    ChangedFile { path: hunks::name(path.as_os_str().as_bytes()), status, added, removed, diff, withheld }
}
