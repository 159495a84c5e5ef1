//! The small files in which Claude Code describes itself. All are internal, and may be missing.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use serde::Deserialize;
use serde::de::DeserializeOwned;

const LARGEST: u64 = 256 << 10;

/// `sessions/<pid>.json`
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub pid: Option<u32>,
    /// When the process started, in the operating system's own terms.
    pub proc_start: Option<String>,
    pub session_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub name: Option<String>,
    pub name_source: Option<String>,
    /// When it got that name, and when its present conversation replaced another.
    pub name_since: Option<u64>,
    pub session_since: Option<u64>,
    pub messaging_socket_path: Option<PathBuf>,
    status: Option<String>,
    waiting_for: Option<String>,
}

impl Record {
    pub fn path(config: &Path, pid: u32) -> PathBuf {
        config.join(format!("sessions/{pid}.json"))
    }

    pub fn all_in(config: &Path) -> impl Iterator<Item = Self> + use<> {
        let paths = fs::read_dir(config.join("sessions")).into_iter().flatten().flatten().map(|file| file.path());
        paths.filter(|path| path.extension().is_some_and(|it| it == "json")).filter_map(|path| read(&path))
    }

    /// Where its transcript is, or else is likely to appear.
    pub fn transcript(&self, config: &Path) -> Option<PathBuf> {
        let conversation = self.session_id.as_ref()?;
        transcript_of(config, conversation).or_else(|| {
            let folder = self.cwd.as_ref()?.to_str()?.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            Some(config.join(format!("projects/{folder}/{conversation}.jsonl")))
        })
    }

    /// `None` under a dialog of the user's own, which says nothing of the turn.
    pub fn is_working(&self) -> Option<bool> {
        self.status.as_ref().filter(|_| !self.shows_own_dialog()).map(|status| status != "idle")
    }

    /// `None` under a dialog of the user's own, such as /config: a prompt may lie behind it.
    pub fn is_asking(&self) -> Option<bool> {
        match self.status.as_deref()? {
            "waiting" => (!self.shows_own_dialog()).then_some(true),
            "idle" | "busy" => Some(false),
            _ => None,
        }
    }

    fn shows_own_dialog(&self) -> bool {
        self.status.as_deref() == Some("waiting") && self.waiting_for.as_deref() == Some("dialog open")
    }
}

/// `agent-<id>.meta.json`
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct AgentMeta {
    request_shape: String,
    tool_use_id: String,
}

pub fn transcript_of(config: &Path, conversation: &str) -> Option<PathBuf> {
    let folders = fs::read_dir(config.join("projects")).ok()?.flatten();
    folders.map(|folder| folder.path().join(format!("{conversation}.jsonl"))).find(|path| path.exists())
}

pub fn agent_transcript(session_transcript: &Path, agent: &str) -> PathBuf {
    session_transcript.with_extension("").join(format!("subagents/agent-{agent}.jsonl"))
}

/// The call that started this agent, if it did so in the foreground.
pub fn foreground_call(agent_transcript: &Path) -> Option<String> {
    let meta: AgentMeta = read(&agent_transcript.with_extension("meta.json"))?;
    (meta.request_shape == "foreground").then_some(meta.tool_use_id)
}

/// `None` also in the middle of a rewrite, which is done in place.
pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let mut bytes = Vec::with_capacity(2048);
    open_regular(path)?.take(LARGEST).read_to_end(&mut bytes).ok()?;
    serde_json::from_slice(without_bom(&bytes)).ok()
}

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// A pipe or a device under that name would block the daemon's only thread.
pub fn open_regular(path: &Path) -> Option<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    file.metadata().ok()?.is_file().then_some(file)
}
