//! A versioned JSON file that several processes may change at once.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Folders, atomic, lock};

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

#[derive(Deserialize)]
struct VersionOnly {
    version: u32,
}

pub trait Document: Default + Serialize + DeserializeOwned {
    const FILE: &str;
    const VERSION: u32;

    fn path(folders: &Folders) -> PathBuf {
        folders.data.join(Self::FILE)
    }

    /// A missing file is an empty document. An unreadable one is an error, and stays as it is.
    fn load(folders: &Folders) -> Result<Self> {
        let path = Self::path(folders);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let text = text.trim_start_matches('\u{feff}');
        let damaged = || format!("{} is damaged; repair it, or move it away to start afresh", path.display());
        let VersionOnly { version } = serde_json::from_str(text).with_context(damaged)?;
        ensure!(version == Self::VERSION, "{} has format {version}, from a newer clv; upgrade clv", path.display());
        Ok(serde_json::from_str::<Versioned<Self>>(text).with_context(damaged)?.content)
    }

    /// Loads, changes and saves under a lock. Nothing is saved if `change` fails.
    fn update<T>(folders: &Folders, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        Folders::make_private(&folders.data)?;
        let _lock = lock::take(&folders.data)?;
        let mut content = Self::load(folders)?;
        let result = change(&mut content)?;
        let text = serde_json::to_string_pretty(&Versioned { version: Self::VERSION, content })? + "\n";
        atomic::write(&Self::path(folders), text.as_bytes(), atomic::PRIVATE)?;
        Ok(result)
    }
}
