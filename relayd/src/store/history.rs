//! Who answered what. One JSON object per line, in two files of bounded size.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Folders, rolling};
use crate::relay::Source;

const VERSION: u32 = 1;

/// Its text is safe to print.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub time: Timestamp,
    pub session: String,
    pub project: String,
    pub tool: String,
    pub summary: String,
    pub outcome: Ending,
    /// The name of the device that answered, if one did.
    pub device: Option<String>,
    pub waited_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

impl Record {
    /// Who answered, and when, stays.
    pub fn remove_words(&mut self) {
        [self.project, self.summary] = ["(hidden)"; 2].map(String::from);
        self.source = None;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Allowed,
    AlwaysAllowed,
    Answered,
    Denied,
    /// Answered at the desk, or its session ended.
    Elsewhere,
    /// Left to the terminal.
    Terminal,
}

#[derive(Serialize, Deserialize)]
struct Line<R> {
    version: u32,
    #[serde(flatten)]
    record: R,
}

/// The older and the newer.
fn files(folders: &Folders) -> [PathBuf; 2] {
    ["history.1.jsonl", "history.jsonl"].map(|name| folders.data.join(name))
}

/// Not synced: that would cost more than the prompt's whole trip.
pub fn append(folders: &Folders, record: &Record) -> Result<()> {
    let files = files(folders);
    let write = || -> Result<()> {
        // With the line break in front, a record that was cut short cannot spoil the next.
        let text = format!("\n{}", serde_json::to_string(&Line { version: VERSION, record })?);
        Folders::make_private(&folders.data)?;
        Ok(rolling::append(&files, &text)?)
    };
    write().with_context(|| format!("cannot write {}", files[1].display()))
}

/// Oldest first.
pub fn load(folders: &Folders) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for path in files(folders) {
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let lines =
            bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Line<Record>>(line).ok());
        records.extend(lines.filter(|line| line.version == VERSION).map(|line| line.record));
    }
    Ok(records)
}
