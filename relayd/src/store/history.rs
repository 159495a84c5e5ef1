//! Who answered what. One JSON object per line, in two files of bounded size.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::document::Versioned;
use super::{Folders, rolling};
use clv_core::relay::Source;

const VERSION: u32 = 1;

/// One answered prompt, or one thing that a device did to a session. Its text is safe to print.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub time: Timestamp,
    pub session: String,
    pub project: String,
    pub tool: String,
    pub summary: String,
    pub outcome: Ending,
    /// The denial also stopped the turn.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopped: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<AnsweredQuestion>,
    /// The name of the device that answered, if one did.
    pub device: Option<String>,
    pub waited_ms: u64,
    /// The id of a prompt that was denied, for [`append_overruled`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct AnsweredQuestion {
    pub question: String,
    pub answer: String,
}

impl Record {
    /// Who answered, and when, stays.
    pub fn remove_words(&mut self) {
        [self.project, self.summary] = ["(hidden)"; 2].map(String::from);
        self.answers.clear();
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
    /// Denied on a device, but it had been allowed already, and ran.
    Overruled,
    /// Answered at the desk, or its session ended.
    Elsewhere,
    /// Left to the terminal.
    Terminal,
    // What a user did with no prompt.
    StoppedTurn,
    EndedCommand,
    Typed,
    StartedSession,
    EndedSession,
}

/// A correction is a line of its own, as the files are only ever added to.
#[derive(Serialize, Deserialize)]
struct Correction {
    overruled: String,
}

/// The older and the newer.
fn files(folders: &Folders) -> [PathBuf; 2] {
    ["history.1.jsonl", "history.jsonl"].map(|name| folders.data.join(name))
}

pub fn append_overruled(folders: &Folders, prompt: &str) -> Result<()> {
    append(folders, &Correction { overruled: prompt.to_owned() })
}

/// The file is not synced: that would cost more than the prompt's whole trip.
pub fn append(folders: &Folders, record: &impl Serialize) -> Result<()> {
    let files = files(folders);
    let write = || -> Result<()> {
        // With the line break in front, a record that was cut short cannot spoil the next.
        let text = format!("\n{}", serde_json::to_string(&Versioned { version: VERSION, content: record })?);
        Folders::make_private(&folders.data)?;
        Ok(rolling::append(&files, &text)?)
    };
    write().with_context(|| format!("cannot write {}", files[1].display()))
}

/// Oldest first.
pub fn load(folders: &Folders) -> Result<Vec<Record>> {
    let mut records = Vec::<Record>::new();
    for path in files(folders) {
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        for line in bytes.split(|&byte| byte == b'\n') {
            if let Ok(Versioned { version: VERSION, content: record }) = serde_json::from_slice(line) {
                records.push(record);
            } else if let Ok(Correction { overruled }) = serde_json::from_slice(line)
                && let Some(record) = records.iter_mut().rfind(|record| record.prompt.as_ref() == Some(&overruled))
            {
                record.outcome = Ending::Overruled;
            }
        }
    }
    Ok(records)
}
