//! What a hook run tells us. Lenient: Claude Code adds fields and events with every version.
//!
//! Tool output has no field here, so it is skipped while parsing and never held.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use clv_hook::wire::variable;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::background::Task;
use super::files::is_script_entry_point;
use crate::host::tmux::Pane;
use clv_core::present::text;
use clv_core::relay::SubagentId;

const LONGEST_AGENT_NAME: usize = 30;
const LONGEST_ERROR_KIND: usize = 64;

pub type ToolInput = Map<String, Value>;

/// How the session runs.
pub struct Environment {
    pub is_script: bool,
    /// Only front ends known to show a subagent's dialog at once. For others we assume the worse.
    pub is_ide: bool,
    /// Another tool sets at most the project's folder.
    has_own_variables: bool,
    wants_hold: bool,
}

/// Every path that a hook run names, apart from those in a tool's input. Only `Origin::admit` hands them out.
#[derive(Default)]
pub struct HookPaths {
    pub project: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    pub inbox: Option<PathBuf>,
    pub inbox_token: Option<String>,
    pub task_list: Option<String>,
    /// The name of its background job's folder, which is the job's id.
    pub job: Option<String>,
    pub pane: Option<Pane>,
}

/// From the hook's `NAME=value\0` pairs.
fn lookup<'a>(pairs: &'a [u8], name: &str) -> Option<&'a OsStr> {
    let found = pairs.split(|&byte| byte == 0).find_map(|pair| pair.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
    found.filter(|value| !value.is_empty()).map(OsStr::from_bytes)
}

impl HookPaths {
    /// Also gives the process id.
    pub fn take_from(pairs: &[u8], payload: &mut Payload) -> (Option<u32>, Self) {
        let (text, path) = (|name| lookup(pairs, name)?.to_str(), |name| lookup(pairs, name).map(PathBuf::from));
        let paths = Self {
            project: path(variable::PROJECT),
            cwd: payload.cwd.0.take(),
            config: path(variable::CONFIG),
            transcript: payload.transcript_path.0.take(),
            inbox: path(variable::INBOX),
            inbox_token: text(variable::INBOX_TOKEN).map(str::to_owned),
            task_list: text(variable::TASK_LIST).map(str::to_owned),
            pane: text(variable::TMUX).zip(text(variable::TMUX_PANE)).and_then(|(server, id)| Pane::named(server, id)),
            job: text(variable::JOB).and_then(|folder| Path::new(folder).file_name()?.to_str()).map(str::to_owned),
        };
        (text(variable::PID).and_then(|pid| pid.parse().ok()), paths)
    }

    pub fn project(&self) -> Option<&Path> {
        self.project.as_deref().or(self.cwd.as_deref())
    }
}

impl Environment {
    pub fn parse(pairs: &[u8]) -> Self {
        let text = |name| lookup(pairs, name)?.to_str();
        let entry_point = text(variable::ENTRY_POINT);
        let has_script_entry = entry_point.is_some_and(is_script_entry_point);
        let attended = text(variable::ATTENDED);
        Self {
            is_script: match attended {
                // A background session calls itself unattended too, but its prompts wait for the user.
                Some("0") => text(variable::JOB).is_none() || has_script_entry,
                Some(_) => false,
                // Older versions do not say whether they are attended.
                None => has_script_entry,
            },
            is_ide: matches!(entry_point, Some("claude-vscode" | "claude-desktop")),
            has_own_variables: entry_point.is_some() || attended.is_some() || text(variable::PID).is_some(),
            wants_hold: text(variable::HOLD) == Some("1"),
        }
    }

    /// Other tools run the hooks in Claude Code's settings for sessions of their own, and plugins start scripts by
    /// the dozen.
    pub fn belongs_on_list(&self, payload: &Payload) -> bool {
        let is_claude_code =
            self.has_own_variables && payload.foreign_mark.is_none() && payload.cursor_version.is_none();
        is_claude_code && !self.is_script || self.wants_hold
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum HookEvent {
    SessionStart,
    SessionEnd,
    UserPromptSubmit,
    MessageDisplay,
    PreToolUse,
    PermissionRequest,
    PermissionDenied,
    Elicitation,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    Notification,
    Stop,
    StopFailure,
    Interrupt,
    SubagentStop,
    #[serde(other)]
    Other,
}

#[derive(Debug, Deserialize)]
pub struct Payload {
    pub hook_event_name: HookEvent,
    pub session_id: String,
    #[serde(default)]
    pub transcript_path: SealedPath,
    #[serde(default)]
    pub cwd: SealedPath,
    pub session_title: Option<String>,
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
    pub tool_name: Option<String>,
    #[serde(default, deserialize_with = "crate::json::object")]
    pub tool_input: Option<ToolInput>,
    pub tool_use_id: Option<String>,
    pub permission_suggestions: Option<Vec<Value>>,
    /// Why a session started.
    pub source: Option<String>,
    /// Why a session ended, or auto mode refused a call.
    pub reason: Option<String>,
    pub notification_type: Option<String>,
    pub message: Option<String>,
    pub prompt: Option<String>,
    pub message_id: Option<String>,
    pub index: Option<u64>,
    pub delta: Option<String>,
    #[serde(default, rename = "final")]
    pub is_final: bool,
    #[serde(default)]
    pub is_interrupt: bool,
    pub last_assistant_message: Option<String>,
    #[serde(default)]
    pub error: ErrorKind,
    #[serde(default)]
    pub background_tasks: Vec<Task>,
    pub permission_mode: Option<String>,
    #[serde(default, deserialize_with = "if_well_formed")]
    pub model: Option<String>,
    #[serde(default, deserialize_with = "if_well_formed")]
    pub context_window: Option<ContextWindow>,
    pub mcp_server_name: Option<String>,
    /// Of an elicitation: a form, or a page to visit.
    pub mode: Option<String>,
    #[serde(default, deserialize_with = "crate::json::object")]
    pub requested_schema: Option<ToolInput>,
    /// Copilot sends it, and Claude Code does not.
    #[serde(rename = "timestamp")]
    pub foreign_mark: Option<IgnoredAny>,
    pub cursor_version: Option<IgnoredAny>,
    /// In bytes, as it arrived.
    #[serde(skip)]
    pub size: usize,
}

#[derive(Debug, Deserialize)]
pub struct ContextWindow {
    /// In tokens.
    pub context_window_size: u64,
}

/// For a field that is not worth losing a prompt over.
fn if_well_formed<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    Ok(serde_json::from_str(<&RawValue>::deserialize(deserializer)?.get()).ok())
}

/// It can be read only as part of [`HookPaths`].
#[derive(Debug, Default, Deserialize)]
pub struct SealedPath(Option<PathBuf>);

/// A word such as `rate_limit`. A failed call has its output in the same field, which we drop.
#[derive(Debug, Default)]
pub struct ErrorKind(pub Option<String>);

impl<'de> Deserialize<'de> for ErrorKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = <&RawValue>::deserialize(deserializer)?.get().trim_matches('"');
        let is_kind = word.len() <= LONGEST_ERROR_KIND && word.bytes().all(|it| it.is_ascii_lowercase() || it == b'_');
        Ok(Self(is_kind.then(|| word.to_owned())))
    }
}

impl Payload {
    pub fn agent(&self) -> Option<SubagentId> {
        self.agent_id.as_deref().map(SubagentId::from)
    }

    /// The subagent's name, safe to show.
    pub fn agent_name(&self) -> Option<String> {
        let name = self.agent_type.as_deref().filter(|name| !name.is_empty()).unwrap_or("subagent");
        self.agent_id.as_ref().map(|_| text::clipped(name, LONGEST_AGENT_NAME))
    }
}
