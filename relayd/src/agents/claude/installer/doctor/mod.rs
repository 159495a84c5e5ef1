//! Claude Code's part of `clv doctor`.

mod hook;
mod settings;

use crate::agents::claude::settings::survey::{self, Scope, SettingsFile};
use crate::agents::claude::settings::{ClaudeCode, Registration, oldest_in_use};
use crate::finding::{Check, Finding, run_checks};
use crate::store::Folders;

const CHECKS: &[Check<ClaudeFacts>] = &[
    ("claude-code", settings::claude_code),
    ("registration", settings::registration),
    ("events", settings::events),
    ("hook", hook::round_trip),
    ("hook-version", hook::version),
    ("policy", settings::policy),
    ("other-hooks", settings::other_hooks),
    ("node-relay", settings::node_relay),
];

pub fn findings(folders: &Folders, daemon_pid: Option<u32>) -> Vec<Finding> {
    let settings = survey::files_here(folders);
    let config_folders: Vec<_> = settings.iter().filter_map(|file| file.path.parent()).collect();
    let claude_code = oldest_in_use(&folders.home, &config_folders);
    run_checks(CHECKS, &ClaudeFacts { folders: folders.clone(), daemon_pid, settings, claude_code })
}

/// What several checks need, looked up once.
struct ClaudeFacts {
    folders: Folders,
    daemon_pid: Option<u32>,
    settings: Vec<SettingsFile>,
    claude_code: Option<ClaudeCode>,
}

impl ClaudeFacts {
    /// The settings files that could be read.
    fn contents(&self) -> impl Iterator<Item = (&SettingsFile, &Registration)> + Clone {
        self.settings.iter().filter_map(|file| Some((file, file.content.as_ref().ok()?)))
    }

    /// The settings files that a `claude` started here would read, weakest first.
    fn in_force(&self) -> impl Iterator<Item = (&SettingsFile, &Registration)> + Clone {
        self.contents().filter(|(file, _)| matches!(file.scope, Scope::User | Scope::Project | Scope::Managed))
    }

    /// The command that repairs our entries in `file`, fit to paste into a shell.
    fn reinstall(&self, file: &SettingsFile) -> String {
        if file.scope == Scope::User {
            return "run `clv install-hook`".into();
        }
        let (start, rest) = file.path.strip_prefix(&self.folders.home).map_or(("", &*file.path), |rest| ("~/", rest));
        let escape = |c: char| if c.is_alphanumeric() || "/._-".contains(c) { c.into() } else { format!("\\{c}") };
        format!("run `clv install-hook {start}{}`", rest.to_string_lossy().chars().map(escape).collect::<String>())
    }
}
