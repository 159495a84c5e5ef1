//! The formula's service. Only `brew services` touches it, so that both tell the same story.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Backend, Manager, ServiceState, run};
use crate::host::executable;

pub struct Homebrew {
    brew: PathBuf,
    clv: PathBuf,
}

#[derive(Default, Deserialize)]
struct Info {
    loaded: bool,
    /// It starts at login. Older versions of Homebrew do not say.
    registered: Option<bool>,
    pid: Option<u32>,
}

impl Homebrew {
    /// `None` also where Homebrew has no service manager to use.
    pub fn find(clv: &Path) -> Option<Self> {
        let homebrew = Self { brew: executable::homebrew_prefix(clv)?.join("bin/brew"), clv: clv.to_owned() };
        homebrew.info().is_ok().then_some(homebrew)
    }

    fn info(&self) -> Result<Info> {
        let services: Vec<Info> = serde_json::from_str(&run(&self.brew, &["services", "info", "clv", "--json"])?)?;
        services.into_iter().next().context("Homebrew knows no service for clv")
    }
}

impl Backend for Homebrew {
    fn state(&self) -> ServiceState {
        let info = self.info().unwrap_or_default();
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
