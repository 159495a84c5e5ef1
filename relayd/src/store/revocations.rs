//! The record of every revoke, kept apart from the list of devices so that no mended or restored list undoes one.
//!
//! Each is an empty file with all its data in its name. Such a file needs no lock, cannot be damaged, and usually
//! fits on a full disk.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::token_hash::TokenHash;
use super::{Folders, atomic, device_name};
use crate::host::clock::unix_time;

const FOLDER: &str = "revoked";

/// Stored as a file called `SUBJECT.AT`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revocation {
    /// `token-HASH` or `name-HASH`.
    subject: String,
    /// Seconds since 1970.
    at: u64,
}

impl Revocation {
    pub fn of_token(token: &TokenHash) -> Self {
        Self { subject: token_subject(token.as_str()), at: unix_time() }
    }

    /// Covers every device that has been paired under `name` so far, for when the list cannot be read.
    pub fn of_name(name: &str) -> Self {
        Self { subject: name_subject(name), at: unix_time() }
    }

    fn from_file_name(name: &str) -> Option<Self> {
        let (subject, at) = name.split_once('.')?;
        Some(Self { subject: subject.into(), at: at.parse().ok()? })
    }
}

/// A list that was edited by hand may hold any text as a hash, and this becomes a file's name.
fn token_subject(hash: &str) -> String {
    format!("token-{}", hash.chars().filter(char::is_ascii_hexdigit).take(64).collect::<String>())
}

fn name_subject(name: &str) -> String {
    format!("name-{}", TokenHash::of(&device_name::key(name)).as_str())
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revocations(BTreeSet<Revocation>);

impl FromIterator<Revocation> for Revocations {
    fn from_iter<All: IntoIterator<Item = Revocation>>(all: All) -> Self {
        Self(all.into_iter().collect())
    }
}

impl Revocations {
    /// The usual place, and a spare for when the data folder cannot be written.
    pub fn folders(folders: &Folders) -> [PathBuf; 2] {
        [folders.data.join(FOLDER), folders.fixed().join(FOLDER)]
    }

    /// Makes the usual folder ahead of need, as a full disk would refuse it.
    pub fn make_room(folders: &Folders) {
        let _ = Folders::make_private(&folders.data.join(FOLDER));
    }

    /// Reads both the usual and the spare folder.
    pub fn load(folders: &Folders) -> Result<Self> {
        let [usual, spare] = Self::folders(folders);
        let mut all = Self::read(&usual)?;
        all.add(&Self::read(&spare)?);
        Ok(all)
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let failed = || format!("cannot read {}; check its mode and its owner", folder.display());
        let files = match fs::read_dir(folder) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Self::default());
            }
            listed => listed.with_context(failed)?,
        };
        let mut found = BTreeSet::new();
        for file in files {
            found.extend(file.with_context(failed)?.file_name().to_str().and_then(Revocation::from_file_name));
        }
        Ok(Self(found))
    }

    /// Writes in the usual folder, or else in the spare one.
    pub fn record(&self, folders: &Folders) -> Result<()> {
        let [usual, spare] = Self::folders(folders);
        self.write(&usual).or_else(|error| self.write(&spare).map_err(|_| error))
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        Folders::make_private(folder)?;
        let write = || {
            for Revocation { subject, at } in &self.0 {
                let path = folder.join(format!("{subject}.{at}"));
                File::options().create(true).append(true).mode(atomic::PRIVATE).open(path)?;
            }
            // The folder may be new, too.
            folder.ancestors().take(2).try_for_each(|folder| File::open(folder)?.sync_all())
        };
        write().with_context(|| format!("cannot write in {}", folder.display()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, more: &Self) {
        self.0.extend(more.0.iter().cloned());
    }

    pub fn without(&self, others: &Self) -> Self {
        Self(&self.0 - &others.0)
    }

    pub fn latest_of_token(&self, hash: &str) -> Option<u64> {
        self.latest(token_subject(hash))
    }

    pub fn latest_of_name(&self, name: &str) -> Option<u64> {
        self.latest(name_subject(name))
    }

    fn latest(&self, subject: String) -> Option<u64> {
        let first = Revocation { subject: subject.clone(), at: 0 };
        self.0.range(first..=Revocation { subject, at: u64::MAX }).next_back().map(|revocation| revocation.at)
    }
}
