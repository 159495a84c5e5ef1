//! The formula's service. Only `brew services` touches it, so that both tell the same story.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

use super::{Backend, Manager, ServiceState, instance, launchd, run};
use crate::host::executable;
use crate::store::Folders;

/// Below the home folder, for launchd and for systemd. `brew services start` makes one, and `stop` removes it.
const DEFINITIONS: [&str; 2] =
    ["Library/LaunchAgents/homebrew.mxcl.clv.plist", ".config/systemd/user/homebrew.clv.service"];

pub struct Homebrew {
    brew: PathBuf,
    clv: PathBuf,
    folders: Folders,
}

#[derive(Deserialize)]
struct Info {
    loaded: bool,
    /// It starts at login. Older versions of Homebrew do not say.
    registered: Option<bool>,
    pid: Option<u32>,
}

/// Whether Homebrew starts a service of ours at login, told without running `brew`.
pub fn is_registered(folders: &Folders) -> bool {
    DEFINITIONS.iter().any(|file| folders.home.join(file).exists())
}

impl Homebrew {
    /// `None` unless Homebrew installed `clv`.
    pub fn find(folders: &Folders, clv: &Path) -> Option<Self> {
        let brew = executable::homebrew_prefix(clv)?.join("bin/brew");
        Some(Self { brew, clv: clv.to_owned(), folders: folders.clone() })
    }

    fn info(&self) -> Result<Info> {
        let printed = run(&self.brew, &["services", "info", "clv", "--json"]).map_err(|refusal| {
            anyhow!("the service is Homebrew's, but {refusal:#}\nRun this where `brew services` works, such as outside tmux.")
        })?;
        let services: Vec<Info> = serde_json::from_str(&printed).context("cannot read what `brew services` prints")?;
        services.into_iter().next().context("Homebrew knows no service for clv")
    }
}

impl Backend for Homebrew {
    fn state(&self) -> ServiceState {
        let info = self.info().unwrap_or_else(|_| Info {
            loaded: is_registered(&self.folders),
            registered: None,
            pid: instance::find(&self.folders).map(|instance| instance.pid),
        });
        let enabled = info.registered.unwrap_or(info.loaded);
        ServiceState {
            manager: Manager::Homebrew,
            installed: true,
            enabled,
            is_current: enabled,
            pid: info.pid.filter(|&pid| pid != 0),
            executable: Some(self.clv.clone()),
            ..ServiceState::default()
        }
    }

    fn ensure_reachable(&self) -> Result<()> {
        self.info().map(drop)
    }

    /// An agent from an earlier installation would start beside Homebrew's.
    fn install(&self) -> Result<()> {
        launchd::remove(&self.folders).map(drop)
    }

    fn start(&self) -> Result<()> {
        run(&self.brew, &["services", "start", "clv"]).map(drop)
    }

    /// This also keeps it from starting at login.
    fn stop(&self) -> Result<()> {
        let info = self.info()?;
        if info.loaded || info.registered == Some(true) {
            run(&self.brew, &["services", "stop", "clv"])?;
        }
        Ok(())
    }
}
