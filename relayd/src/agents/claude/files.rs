//! The small files in which Claude Code describes itself. All are internal, and may be missing.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use crate::host::files::open_regular;

const LARGEST: u64 = 256 << 10;

/// `sessions/<pid>.json`
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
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
    /// In milliseconds since 1970.
    pub prompted_at: Option<i64>,
    /// Of a background session.
    pub job_id: Option<String>,
    /// The job that its conversation has moved to. This process now only shows the list of agents.
    pub parked_job_id: Option<String>,
    /// An empty background session, started in advance.
    #[serde(default)]
    pub spare: bool,
    /// A background session that no terminal is attached to.
    #[serde(default)]
    pub unwatched: bool,
    kind: Option<String>,
    entrypoint: Option<String>,
    status: Option<String>,
    waiting_for: Option<String>,
}

impl Record {
    pub fn folder(config: &Path) -> PathBuf {
        config.join("sessions")
    }

    pub fn path(config: &Path, pid: u32) -> PathBuf {
        Self::folder(config).join(format!("{pid}.json"))
    }

    pub fn of(config: &Path, pid: u32) -> Option<Self> {
        read(&Self::path(config, pid))
    }

    /// For a background job whose record cannot be read, as Claude Code rewrites it in place just as the first hook
    /// runs. Until the record says otherwise, the job may be a spare.
    pub fn assumed_for_job(job: &str, conversation: &str) -> Self {
        Self { job_id: Some(job.into()), session_id: Some(conversation.into()), spare: true, ..Self::default() }
    }

    pub fn pids_in(config: &Path) -> impl Iterator<Item = u32> + use<> {
        let files = fs::read_dir(Self::folder(config)).into_iter().flatten().flatten();
        files.filter_map(|file| file.file_name().to_str()?.strip_suffix(".json")?.parse().ok())
    }

    /// Whether a person works with it. A script's `kind` is "interactive" too.
    pub fn belongs_on_list(&self) -> bool {
        let is_script = self.entrypoint.as_deref().is_some_and(is_script_entry_point);
        let is_session = matches!(self.kind.as_deref(), None | Some("interactive" | "bg"));
        is_session && !is_script && !self.spare && self.parked_job_id.is_none()
    }

    /// Where its transcript is, or else is likely to appear.
    pub fn transcript(&self, config: &Path) -> Option<PathBuf> {
        let conversation = self.session_id.as_ref()?;
        transcript_of(config, conversation)
            .or_else(|| Some(transcript_folder(config, self.cwd.as_ref()?)?.join(format!("{conversation}.jsonl"))))
    }

    /// It is idle, but for a command in the background.
    pub fn runs_command(&self) -> bool {
        self.status.as_deref() == Some("shell")
    }

    /// `None` under a panel, which says nothing of the turn.
    pub fn is_working(&self) -> Option<bool> {
        self.status.as_ref().filter(|_| !self.shows_panel()).map(|status| status != "idle" && !self.runs_command())
    }

    /// `None` under a panel such as /config: a prompt may lie behind it.
    pub fn is_asking(&self) -> Option<bool> {
        match self.status.as_deref()? {
            "waiting" => (!self.shows_panel()).then_some(true),
            "idle" | "busy" | "shell" => Some(false),
            _ => None,
        }
    }

    pub fn shows_panel(&self) -> bool {
        self.status.as_deref() == Some("waiting") && self.waiting_for.as_deref() == Some("dialog open")
    }
}

pub fn is_script_entry_point(entry_point: &str) -> bool {
    entry_point.starts_with("sdk-")
}

/// `agent-<id>.meta.json`
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct AgentMeta {
    request_shape: Option<String>,
    tool_use_id: Option<String>,
    description: Option<String>,
}

/// `jobs/<id>/state.json`
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JobState {
    moved_from_session_id: String,
}

/// The conversation that a background job continues.
pub fn job_parent(config: &Path, job: impl AsRef<Path>) -> Option<String> {
    read::<JobState>(&config.join("jobs").join(job).join("state.json")).map(|state| state.moved_from_session_id)
}

pub fn is_moved_to_job(config: &Path, conversation: &str) -> bool {
    let mut jobs = fs::read_dir(config.join("jobs")).into_iter().flatten().flatten();
    jobs.any(|job| job_parent(config, job.file_name()).is_some_and(|parent| parent == conversation))
}

/// Where the transcripts of the sessions that start in `project` are likely to be.
pub fn transcript_folder(config: &Path, project: &Path) -> Option<PathBuf> {
    Some(config.join("projects").join(project.to_str()?.replace(|c: char| !c.is_ascii_alphanumeric(), "-")))
}

pub fn transcript_of(config: &Path, conversation: &str) -> Option<PathBuf> {
    let folders = fs::read_dir(config.join("projects")).ok()?.flatten();
    folders.map(|folder| folder.path().join(format!("{conversation}.jsonl"))).find(|path| path.exists())
}

pub fn agent_transcript(session_transcript: &Path, agent: &str) -> PathBuf {
    let (folder, name) = (session_transcript.with_extension("").join("subagents"), format!("agent-{agent}.jsonl"));
    let workflows = fs::read_dir(folder.join("workflows")).into_iter().flatten().flatten();
    let mut in_workflows = workflows.map(|workflow| workflow.path().join(&name));
    in_workflows.find(|path| path.with_extension("meta.json").exists()).unwrap_or_else(|| folder.join(&name))
}

/// Those of all its subagents, in workflows too. The one that was written last comes last.
pub fn agent_transcripts(session_transcript: &Path) -> Vec<PathBuf> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let folder = session_transcript.with_extension("").join("subagents");
    let mut paths: Vec<_> = list(&folder).collect();
    for workflow in list(&folder.join("workflows")) {
        paths.extend(list(&workflow));
    }
    paths.retain(|path| path.extension().is_some_and(|it| it == "jsonl"));
    paths.sort_by_cached_key(|path| path.metadata().and_then(|it| it.modified()).ok());
    paths
}

/// The terminal shows the dialog of a workflow's agent at once.
pub fn is_in_workflow(agent_transcript: &Path) -> bool {
    agent_transcript.ancestors().nth(2).is_some_and(|folder| folder.ends_with("subagents/workflows"))
}

/// The call that started this agent, if it did so in the foreground.
pub fn foreground_call(agent_transcript: &Path) -> Option<String> {
    let meta: AgentMeta = read(&agent_transcript.with_extension("meta.json"))?;
    meta.tool_use_id.filter(|_| meta.request_shape.as_deref() == Some("foreground"))
}

pub fn starting_call(agent_transcript: &Path) -> Option<String> {
    read::<AgentMeta>(&agent_transcript.with_extension("meta.json"))?.tool_use_id
}

/// The few words with which a subagent was started.
pub fn agent_task(agent_transcript: &Path) -> Option<String> {
    read::<AgentMeta>(&agent_transcript.with_extension("meta.json"))?.description.filter(|it| !it.trim().is_empty())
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
