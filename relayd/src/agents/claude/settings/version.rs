//! Finds the oldest Claude Code that may read a settings file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt};

use futures_util::future::join_all;
use serde::{Deserialize, Serialize, Serializer};
use smol::process::Command;

use super::file;
use crate::agents::claude::files;
use crate::host::clock::within;
use crate::host::{process, program};

const PATIENCE: Duration = Duration::from_secs(5);
const INSTALL_FOLDERS: [&str; 5] = [".local/bin", ".claude/local", ".npm-global/bin", ".bun/bin", ".volta/bin"];
const EDITOR_FOLDERS: [&str; 7] =
    [".vscode", ".vscode-insiders", ".vscode-oss", ".vscode-server", ".cursor", ".cursor-server", ".windsurf"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// Reads the start of `2.1.358 (Claude Code)` or `2.1.358-linux-x64`.
    fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(|c: char| c != '.' && !c.is_ascii_digit()).next()?.split('.');
        let mut next = || numbers.next()?.parse().ok();
        Some(Self(next()?, next()?, next()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ClaudeCode {
    pub version: Version,
    /// The executable, session record or editor extension that gave the version.
    pub source: PathBuf,
}

/// `None` if there is none, or if one took too long to say its version: that might be the oldest.
pub fn oldest_in_use(home: &Path, config_folders: &[&Path]) -> Option<ClaudeCode> {
    let installed = smol::block_on(within(PATIENCE, join_all(executables(home).into_iter().map(ask))))?;
    let running = config_folders.iter().flat_map(|folder| file::list(&folder.join("sessions"))).map(live_session);
    let in_editors = EDITOR_FOLDERS.iter().map(|editor| newest_extension(&home.join(editor).join("extensions")));
    installed.into_iter().chain(running).chain(in_editors).flatten().min()
}

/// The files that an installation or an update of Claude Code replaces, in the folders that exist.
pub fn installation_files(home: &Path) -> Vec<PathBuf> {
    let extension_lists = EDITOR_FOLDERS.map(|editor| home.join(editor).join("extensions/extensions.json"));
    places(home).into_iter().chain(extension_lists).filter(|file| file.parent().is_some_and(Path::is_dir)).collect()
}

fn places(home: &Path) -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    // A relative entry would run whatever the current project calls `claude`.
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.chain(INSTALL_FOLDERS.map(|folder| home.join(folder))).map(|folder| folder.join("claude")).collect()
}

pub fn executables(home: &Path) -> Vec<PathBuf> {
    let mut seen = BTreeSet::new();
    places(home)
        .into_iter()
        .filter(|executable| executable.canonicalize().is_ok_and(|target| seen.insert(target)))
        .collect()
}

async fn ask(executable: PathBuf) -> Option<ClaudeCode> {
    let output = program::output(Command::new(&executable).arg("--version"), b"").await.ok()?;
    let version = String::from_utf8_lossy(&output.stdout).lines().find_map(Version::parse)?;
    Some(ClaudeCode { version, source: executable })
}

/// A session that was killed leaves its record behind.
fn live_session(record: PathBuf) -> Option<ClaudeCode> {
    #[derive(Deserialize)]
    struct SessionRecord {
        pid: u32,
        version: String,
    }
    record.extension().filter(|&extension| extension == "json")?;
    let session = files::read::<SessionRecord>(&record).filter(|session| process::is_running(session.pid, None))?;
    Some(ClaudeCode { version: Version::parse(&session.version)?, source: record })
}

/// An editor keeps superseded extensions for a while, and runs the newest.
fn newest_extension(extensions: &Path) -> Option<ClaudeCode> {
    let found = file::list(extensions).into_iter().filter_map(|source| {
        let name = source.file_name()?.to_str()?.to_lowercase();
        Some(ClaudeCode { version: Version::parse(name.strip_prefix("anthropic.claude-code-")?)?, source })
    });
    found.max()
}
