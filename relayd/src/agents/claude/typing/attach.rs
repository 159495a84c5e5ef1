//! Reaches a background session's screen and keys, through a `claude attach` in a tmux of our own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::agents::claude::launcher::SESSION_VARIABLES;
use crate::agents::claude::{files, settings};
use crate::host::own_terminal::{Launch, OwnTerminal};
use crate::host::process;
use crate::host::random::random_token;
use crate::host::tmux::Pane;
use crate::store::Folders;

#[derive(Clone, PartialEq, Eq)]
pub struct Job {
    pub id: String,
    pub config: PathBuf,
}

/// `daemon.lock`
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Supervisor {
    pid: u32,
    proc_start: Option<String>,
    launch_target: PathBuf,
}

/// `daemon/roster.json`
#[derive(Deserialize)]
struct Roster {
    workers: BTreeMap<String, Worker>,
}

#[derive(Deserialize)]
struct Worker {
    /// How it was asked for. Its own command line may be that of a spare.
    dispatch: Value,
}

/// Dropping it detaches.
pub struct Attachment(OwnTerminal);

impl Job {
    /// The `claude` to attach with. `None` unless the supervisor runs: an attach would start a new one with our
    /// environment, which the user's later background sessions would get. It blocks.
    pub fn executable(&self) -> Option<PathBuf> {
        let supervisor: Supervisor = files::read(&self.config.join("daemon.lock"))?;
        let roster: Roster = files::read(&self.config.join("daemon/roster.json"))?;
        let has_own_settings = roster.workers.get(&self.id)?.dispatch.to_string().contains("\"--settings");
        let is_reachable = settings::config_folder(&Folders::find().ok()?) == self.config
            && process::is_running(supervisor.pid, supervisor.proc_start.as_deref())
            && supervisor.launch_target.is_file()
            && which::which("tmux").is_ok();
        (is_reachable && !has_own_settings).then_some(supervisor.launch_target)
    }

    /// It blocks.
    pub fn attach(&self) -> Result<Attachment> {
        let claude = self.executable().context("the session's supervisor has ended")?;
        let launch =
            Launch { command: vec![claude.into(), "attach".into(), (&self.id).into()], unset: &SESSION_VARIABLES };
        OwnTerminal::open(&format!("clv-attach-{}", &random_token()[..6]), Path::new("/"), &launch).map(Attachment)
    }
}

impl Attachment {
    pub fn pane(&self) -> Pane {
        self.0.pane()
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.0.hang_up();
        self.0.remove_socket();
    }
}
