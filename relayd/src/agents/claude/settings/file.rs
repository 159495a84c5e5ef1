//! A settings file on disk. Its link, mode, owner and byte order mark all survive a change.

use std::fmt;
use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{Access, access};
use rustix::io::Errno;

use super::splice;
use crate::store::atomic;

const BOM: &str = "\u{feff}";
const LARGEST_MIB: u64 = 8;
const MOST_LINKS: usize = 40;
const ATTEMPTS: usize = 5;

#[derive(Debug)]
pub struct ReadOnly;

impl fmt::Display for ReadOnly {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("it or its folder is read-only; run `chmod u+w` on that, or change whatever generates it")
    }
}

/// By its mode too, which root could ignore. The folder counts, as a change is a rename.
pub fn is_read_only(path: &Path) -> bool {
    resolve(path).ancestors().take(2).any(|part| {
        fs::metadata(part).is_ok_and(|found| found.permissions().readonly())
            || matches!(access(part, Access::WRITE_OK), Err(Errno::ACCESS | Errno::PERM | Errno::ROFS))
    })
}

/// Where writing to `path` lands, whether or not anything is there yet.
pub fn resolve(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    let existing = path.ancestors().find_map(|part| Some((part.canonicalize().ok()?, path.strip_prefix(part).ok()?)));
    existing.map_or_else(|| path.clone(), |(real, rest)| real.components().chain(rest.components()).collect())
}

/// What `folder` holds, in order. Nothing, if it cannot be read.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The text without a byte order mark, or `None` if there is no file.
pub fn read(path: &Path) -> Result<Option<String>> {
    Ok(Snapshot::take(path)?.map(|snapshot| snapshot.text))
}

/// Replaces the text by what `change` makes of it, where `None` is no file, and says whether that differed.
///
/// Claude Code and editors take no lock. If one writes meanwhile, `change` runs again on the new text.
pub fn rewrite(path: &Path, mut change: impl FnMut(Option<&str>) -> Result<Option<String>>) -> Result<bool> {
    let target = resolve(path);
    for _ in 0..ATTEMPTS {
        let before = Snapshot::take(&target)?;
        let old = before.as_ref().map(|before| before.text.as_str());
        let new = change(old)?;
        if new.as_deref() == old {
            return Ok(false);
        }
        ensure!(!is_read_only(&target), ReadOnly);
        let draft = new.map(|text| draft(&target, &text, before.as_ref())).transpose()?;
        if read(&target)?.as_deref() == old {
            match draft {
                Some(draft) => draft.persist(&target).context("cannot replace it")?,
                None => fs::remove_file(&target).context("cannot remove it")?,
            }
            return Ok(true);
        }
    }
    bail!("another program keeps changing it; try again when that has finished")
}

/// The slow part of the write, done first, so that little time lies between the last look and the rename.
fn draft(target: &Path, text: &str, before: Option<&Snapshot>) -> Result<tempfile::TempPath> {
    let folder = target.parent().context("it is not a file")?;
    let draft = atomic::draft_in(folder)
        .with_context(|| format!("cannot write in {}; check that it exists and is yours", folder.display()))?
        .into_temp_path();
    let (bom, mode) = before.map_or(("", atomic::PRIVATE), |before| (before.bom, before.metadata.mode() & 0o7777));
    atomic::write(&draft, [bom, text].concat().as_bytes(), mode)?;
    if let Some(Snapshot { metadata, .. }) = before {
        chown(&draft, Some(metadata.uid()), Some(metadata.gid()))
            .context("cannot keep its owner and group; run clv as its owner")?;
    }
    Ok(draft)
}

struct Snapshot {
    bom: &'static str,
    text: String,
    metadata: Metadata,
}

impl Snapshot {
    fn take(path: &Path) -> Result<Option<Self>> {
        let metadata = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            found => found?,
        };
        ensure!(metadata.is_file(), "it is not a file; name the settings.json itself");
        ensure!(metadata.len() <= LARGEST_MIB << 20, "it is over {LARGEST_MIB} MiB; is it really a settings file?");
        let bytes = fs::read(path)?;
        let bom = if bytes.starts_with(BOM.as_bytes()) { BOM } else { "" };
        let bytes = &bytes[bom.len()..];
        let text = str::from_utf8(bytes).map_err(|error| {
            splice::fault(&String::from_utf8_lossy(bytes), error.valid_up_to(), "not UTF-8; save the file as UTF-8")
        })?;
        Ok(Some(Self { bom, text: text.to_owned(), metadata }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_another_program_writes_meanwhile_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        let changed = rewrite(&path, |text| {
            fs::write(&path, "theirs")?;
            Ok(Some(format!("{} and ours", text.unwrap_or_default())))
        });
        assert!(changed.unwrap());
        assert_eq!(fs::read_to_string(&path).unwrap(), "theirs and ours");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_program_that_never_stops_writing_wins() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        let changed = rewrite(&path, |text| {
            fs::write(&path, format!("{}x", text.unwrap_or_default()))?;
            Ok(Some("ours".into()))
        });
        assert!(changed.unwrap_err().to_string().contains("keeps changing"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "x".repeat(ATTEMPTS));
    }
}
