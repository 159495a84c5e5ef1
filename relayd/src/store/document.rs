//! A versioned JSON file that several processes may change at once.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Folders, atomic, lock};

#[derive(Serialize, Deserialize)]
pub(super) struct Versioned<T> {
    pub version: u32,
    #[serde(flatten)]
    pub content: T,
}

pub trait Document: Default + Serialize + DeserializeOwned {
    const FILE: &str;
    const VERSION: u32 = 1;
    /// What to do with a damaged file.
    const REMEDY: &str = "repair it, or move it away to start afresh";

    fn path(folders: &Folders) -> PathBuf {
        folders.data.join(Self::FILE)
    }

    /// A missing file is an empty document. An unreadable one is an error, and stays as it is.
    fn load(folders: &Folders) -> Result<Self> {
        Ok(read(&Self::path(folders))?.unwrap_or_default())
    }

    /// Only [`Self::update`] calls this, as it needs the lock.
    fn save(&self, folders: &Folders) -> Result<()> {
        write(self, &Self::path(folders))
    }

    /// Loads, changes and saves under a lock. Nothing is saved if `change` fails.
    fn update<T>(folders: &Folders, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        Folders::make_private(&folders.data)?;
        let _lock = lock::take(&folders.data)?;
        let mut content = Self::load(folders)?;
        let result = change(&mut content)?;
        content.save(folders)?;
        Ok(result)
    }
}

/// `None` if there is no such file.
pub(super) fn read<D: Document>(path: &Path) -> Result<Option<D>> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let text = text.trim_start_matches('\u{feff}');
    let damaged = || format!("{} is damaged; {}", path.display(), D::REMEDY);
    let Versioned { version, content: () } = serde_json::from_str(text).with_context(damaged)?;
    ensure!(version == D::VERSION, "{} has format {version}, from a newer clv; upgrade clv", path.display());
    Ok(Some(serde_json::from_str::<Versioned<D>>(text).with_context(damaged)?.content))
}

pub(super) fn write<D: Document>(content: &D, path: &Path) -> Result<()> {
    let text = serde_json::to_string_pretty(&Versioned { version: D::VERSION, content })? + "\n";
    atomic::write(path, text.as_bytes(), atomic::PRIVATE)
}
