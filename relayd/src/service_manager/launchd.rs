//! A launchd agent in the user's desktop session.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clv_hook::place;

use super::{Backend, Manager, ServiceState, as_text, field, run, wait_for, write_definition};
use crate::store::{Folders, atomic};

const LABEL: &str = "local.clairvoyant.clv";
const TEMPLATE: &str = include_str!("../../service/clv.plist");
const TEMPLATES_CLV: &str = "/usr/local/bin/clv";

pub struct Launchd {
    clv: PathBuf,
    plist: PathBuf,
    domain: String,
    target: String,
}

fn launchctl(args: &[&str]) -> Result<String> {
    run("launchctl", args)
}

fn plist(folders: &Folders) -> PathBuf {
    folders.home.join(format!("Library/LaunchAgents/{LABEL}.plist"))
}

impl Launchd {
    /// `None` also on a Mac that the user reaches only by SSH.
    pub fn find(folders: &Folders, clv: &Path) -> Option<Self> {
        let domain = format!("gui/{}", place::own_uid());
        launchctl(&["print", &domain]).ok()?;
        Some(Self { clv: clv.to_owned(), plist: plist(folders), target: format!("{domain}/{LABEL}"), domain })
    }

    fn definition(&self) -> Result<String> {
        let clv = as_text(&self.clv)?.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        Ok(TEMPLATE.replace(TEMPLATES_CLV, &clv))
    }

    /// `None` unless it is loaded.
    fn describe(&self) -> Option<String> {
        launchctl(&["print", &self.target]).ok()
    }

    fn is_disabled(&self) -> bool {
        let overrides = launchctl(&["print-disabled", &self.domain]).unwrap_or_default();
        // Before macOS 13, the word is `true`.
        matches!(field(&overrides, &format!("\"{LABEL}\" => ")), Some("disabled" | "true"))
    }
}

impl Backend for Launchd {
    fn state(&self) -> ServiceState {
        let (job, installed) = (self.describe().unwrap_or_default(), self.plist.exists());
        let enabled = installed && !self.is_disabled();
        ServiceState {
            manager: Manager::Launchd,
            installed,
            enabled,
            is_current: enabled && fs::read_to_string(&self.plist).ok() == self.definition().ok(),
            pid: field(&job, "pid = ").and_then(|pid| pid.parse().ok()),
            executable: field(&job, "program = ").map(PathBuf::from),
            ..ServiceState::default()
        }
    }

    fn install(&self) -> Result<()> {
        write_definition(&self.plist, &self.definition()?)
    }

    fn start(&self) -> Result<()> {
        // A disabled service cannot be loaded.
        launchctl(&["enable", &self.target])?;
        launchctl(&["bootstrap", &self.domain, as_text(&self.plist)?])?;
        // launchd may put off a start that only `RunAtLoad` asks for.
        launchctl(&["kickstart", &self.target]).map(drop)
    }

    fn stop(&self) -> Result<()> {
        if self.describe().is_none() {
            return Ok(());
        }
        // `bootout` may return, even with an error, while the job is still ending. Until then it cannot be
        // loaded again.
        let asked = launchctl(&["bootout", &self.target]);
        wait_for(|| self.describe().is_none().then_some(())).with_context(|| match asked {
            Ok(_) => format!("launchd does not let go of {}; log out and in again", self.target),
            Err(error) => error.to_string(),
        })
    }
}

/// Says whether it was there.
pub fn remove(folders: &Folders) -> Result<bool> {
    atomic::delete(&plist(folders))
}
