//! What several checks need, looked up once.

use std::path::Path;

use anyhow::Result;

use crate::agents::claude::settings::survey::{self, Content, Scope, SettingsFile};
use crate::agents::claude::settings::{ClaudeCode, Version};
use crate::cli::running;
use crate::config::Config;
use crate::control::Status;
use crate::service_manager::{self as service, ServiceState};
use crate::store::devices::Devices;
use crate::store::{Document, Folders};

pub struct Facts {
    pub folders: Folders,
    pub config: Result<Config>,
    /// `None` when no daemon runs.
    pub daemon: Result<Option<Status>>,
    pub service: ServiceState,
    pub devices: Result<Devices>,
    pub settings: Vec<SettingsFile>,
    pub claude_code: Option<ClaudeCode>,
}

impl Facts {
    pub fn gather(folders: &Folders, project: Option<&Path>, managed: &Path) -> Self {
        let settings = survey::files(folders, project, managed);
        Self {
            folders: folders.clone(),
            config: Config::load(folders),
            daemon: running::status(folders),
            service: service::inspect(folders),
            devices: Devices::load(folders),
            claude_code: survey::oldest_claude_code(folders, &settings),
            settings,
        }
    }

    pub fn status(&self) -> Option<&Status> {
        self.daemon.as_ref().ok()?.as_ref()
    }

    pub fn claude_code_version(&self) -> Option<Version> {
        self.claude_code.as_ref().map(|found| found.version)
    }

    /// The port that devices dial, if any is paired.
    pub fn paired_port(&self) -> Option<u16> {
        self.devices.as_ref().ok().filter(|stored| !stored.devices.is_empty())?.port
    }

    /// The settings files that could be read.
    pub fn contents(&self) -> impl Iterator<Item = (&SettingsFile, &Content)> + Clone {
        self.settings.iter().filter_map(|file| Some((file, file.content.as_ref().ok()?)))
    }

    /// Those that a `claude` started here would read, weakest first.
    pub fn in_force(&self) -> impl Iterator<Item = (&SettingsFile, &Content)> + Clone {
        self.contents().filter(|(file, _)| matches!(file.scope, Scope::User | Scope::Project | Scope::Managed))
    }

    /// The command that repairs our entries in `file`, fit to paste into a shell.
    pub fn reinstall(&self, file: &SettingsFile) -> String {
        if file.scope == Scope::User {
            return "run `clv install-hook`".into();
        }
        let (start, rest) = file.path.strip_prefix(&self.folders.home).map_or(("", &*file.path), |rest| ("~/", rest));
        let escape = |c: char| if c.is_alphanumeric() || "/._-".contains(c) { c.into() } else { format!("\\{c}") };
        format!("run `clv install-hook {start}{}`", rest.to_string_lossy().chars().map(escape).collect::<String>())
    }
}
