//! The coding agents, one folder each.

pub mod claude;
pub mod hook_flag;
pub mod installer;
mod interface;
mod launcher;
pub mod probe;
mod work;

use std::path::Path;
use std::sync::LazyLock;

use clv_core::agent::{AgentNames, Agents};
use clv_core::conversation::Now;
use clv_core::relay::Source;
use installer::Installer;
pub use interface::*;
pub use launcher::*;
pub use work::*;

use crate::store::Folders;

/// All that the rest of the program may know of one agent.
pub struct AgentKind {
    pub names: &'static AgentNames,
    pub installer: &'static dyn Installer,
    pub launcher: &'static dyn Launcher,
    /// The modes that its plans may offer, each with what it means.
    pub plan_modes: &'static [(&'static str, &'static str)],
    pub start: fn(&Folders, Now) -> Box<dyn Agent>,
    /// Where it keeps credentials and transcripts, given one of those. It blocks.
    pub own_files: fn(&Folders, Option<&Path>) -> Vec<std::path::PathBuf>,
    /// Reads a transcript. It blocks.
    trace: fn(&Path) -> Trace,
    work: &'static dyn WorkRecords,
    /// The session that has started this process.
    caller: fn(&Folders) -> Option<Source>,
    /// A conversation of which only the id is known.
    find_conversation: fn(&Folders, &str) -> Option<Source>,
}

/// To add an agent, add its folder and a row here.
pub static ALL: [AgentKind; 1] = [AgentKind {
    names: &claude::NAMES,
    installer: &claude::installer::ClaudeInstaller,
    launcher: &claude::launcher::ClaudeLauncher,
    plan_modes: &claude::PLAN_MODES,
    start: claude::start,
    own_files: claude::own_files,
    trace: claude::trace,
    work: &claude::work::Transcripts,
    caller: claude::caller,
    find_conversation: claude::find_conversation,
}];

/// A mode that no agent lists keeps its name.
pub fn mode_in_words(mode: &str) -> &str {
    let known = ALL.iter().flat_map(|agent| agent.plan_modes).find(|(name, _)| *name == mode);
    known.map_or(mode, |(_, words)| words)
}

pub fn names() -> Agents {
    static NAMES: LazyLock<Vec<&AgentNames>> = LazyLock::new(|| ALL.iter().map(|agent| agent.names).collect());
    Agents(&NAMES)
}

/// It blocks, for as long as reading the transcripts takes.
pub fn trace(transcript: &Path) -> Trace {
    let mut whole = Trace::default();
    for Trace { folders, ancestors } in ALL.iter().map(|agent| (agent.trace)(transcript)) {
        whole.folders.extend(folders);
        whole.ancestors.extend(ancestors);
    }
    whole
}

pub fn work_records(agent: &AgentNames) -> Option<&'static dyn WorkRecords> {
    ALL.iter().find(|kind| kind.names == agent).map(|kind| kind.work)
}

/// What a session's own tools have changed, by file. It blocks, for as long as reading its transcripts takes.
pub fn edits(agent: &AgentNames, transcript: &Path) -> Vec<FileEdits> {
    work_records(agent).map(|records| records.edits(transcript)).unwrap_or_default()
}

/// The session that has started this process. Where no agent knows of one, its folder must do.
pub fn caller(folders: &Folders) -> Source {
    let mut source = ALL.iter().find_map(|agent| (agent.caller)(folders)).unwrap_or_default();
    source.folders.extend(std::env::current_dir());
    source
}

pub fn find_conversation(folders: &Folders, id: &str) -> Source {
    let found = ALL.iter().find_map(|agent| (agent.find_conversation)(folders, id));
    found.unwrap_or_else(|| Source { conversation: id.to_owned(), ..Source::default() })
}
