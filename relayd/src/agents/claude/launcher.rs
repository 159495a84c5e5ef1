//! How to start Claude Code for a device.
//!
//! It does not use `claude --bg`. The first of those starts a supervisor that keeps its starter's environment, so ours
//! would take a key that is set in the user's shell from every background session that the user starts later.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use clv_core::protocol::StartMode;
use serde::Deserialize;
use smol::process::Command;

use super::hook_run::is_usable_id;
use super::{files, modes, settings};
use crate::agents::{Launcher, StartOrder};
use crate::host::own_terminal::Launch;
use crate::host::program;
use crate::host::random::random_token;
use crate::store::Folders;

const LARGEST_STATE: u64 = 64 << 20;
const MODES: [(&str, &str); 4] =
    [("default", "Ask first"), ("acceptEdits", "Accept edits"), ("plan", "Plan first"), ("auto", "Auto mode")];
/// A daemon that was started from within a session has these, and they would make the new one its child.
pub const SESSION_VARIABLES: [&str; 8] = [
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_JOB_DIR",
    "CLAUDE_PID",
];

/// All that we take from `.claude.json`, which may also hold a key.
#[derive(Default, Deserialize)]
struct State {
    #[serde(default)]
    projects: BTreeMap<PathBuf, ProjectState>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProjectState {
    has_trust_dialog_accepted: Option<bool>,
}

pub struct ClaudeLauncher;

impl Launcher for ClaudeLauncher {
    fn trusted_folders(&self, folders: &Folders) -> Vec<PathBuf> {
        let mut bytes = Vec::new();
        if let Some(file) = files::open_regular(&settings::mcp::servers_path(folders)) {
            let _ = file.take(LARGEST_STATE).read_to_end(&mut bytes);
        }
        let state: State = serde_json::from_slice(files::without_bom(&bytes)).unwrap_or_default();
        let trusted = state.projects.into_iter().filter(|(_, it)| it.has_trust_dialog_accepted == Some(true));
        let mut trusted: Vec<_> = trusted.map(|(folder, _)| folder).filter(|it| it.is_absolute()).collect();
        let config = settings::config_folder(folders);
        let last_used = |folder: &Path| files::transcript_folder(&config, folder)?.metadata().ok()?.modified().ok();
        trusted.sort_by_cached_key(|folder| Reverse(last_used(folder)));
        trusted
    }

    fn modes(&self, folders: &Folders, project: Option<&Path>) -> Vec<StartMode> {
        let further = modes::further(&settings::config_folder(folders), project, None);
        let offered = MODES.iter().filter(|(mode, _)| *mode != "auto" || further.contains(mode));
        offered.map(|&(mode, label)| StartMode { mode: mode.into(), label: label.into() }).collect()
    }

    fn prepare(&self, folders: &Folders, order: &StartOrder) -> Result<(String, Launch), String> {
        if order.text.starts_with(['!', '/']) {
            return Err("Begin with words: Claude Code would take a leading ! or / for a command.".into());
        }
        let claude = settings::executables(&folders.home).into_iter().next();
        let claude = claude.ok_or("Cannot find `claude`. Run `clv setup` in a terminal where that command works.")?;
        if is_logged_out(&claude, &order.folder) {
            return Err("Claude Code is not logged in. Run `claude auth login` at the desk: a key that is set only \
                        in your shell does not reach a session that is started from here."
                .into());
        }
        let (option, conversation) = match &order.resume {
            Some(conversation) if is_usable_id(conversation) => ("--resume", conversation.clone()),
            Some(_) => return Err("That conversation cannot be resumed.".into()),
            None => ("--session-id", random_uuid()),
        };
        // Even after `--`, a word such as "update" would be a subcommand. With the space, no text is one, or a flag.
        let text = format!(" {}", order.text);
        let arguments = [&format!("{option}={conversation}"), "--permission-mode", &order.mode, "--", &text];
        let command = [claude.into()].into_iter().chain(arguments.map(Into::into)).collect();
        Ok((conversation, Launch { command, unset: &SESSION_VARIABLES }))
    }
}

/// False unless Claude Code says so. A login that fails later shows in the session's story.
fn is_logged_out(claude: &Path, folder: &Path) -> bool {
    let Ok(output) = program::run(Command::new(claude).args(["auth", "status"]).current_dir(folder), b"") else {
        return false;
    };
    serde_json::from_slice::<serde_json::Value>(&output.stdout).is_ok_and(|status| status["loggedIn"] == false)
}

fn random_uuid() -> String {
    let hex = random_token();
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}
