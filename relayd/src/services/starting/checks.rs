//! Where, and with what, a device may start a session. What looks at the disk blocks.

use std::path::{Path, PathBuf};

use clv_core::protocol::{Project, Projects};

use crate::agents::{Launcher, StartOrder};
use crate::host::macos;
use crate::privacy::PrivateFolders;
use crate::store::Folders;

const MOST_PROJECTS: usize = 100;
/// In bytes. tmux takes a command of 16 KiB at most.
const LONGEST_TEXT: usize = 12_000;

pub struct Checks {
    pub launcher: &'static dyn Launcher,
    pub folders: Folders,
    pub private: PrivateFolders,
}

impl Checks {
    pub fn projects(&self) -> Projects {
        let trusted = self.launcher.trusted_folders(&self.folders);
        let projects = trusted.iter().filter(|it| self.is_open(it)).filter_map(|folder| {
            let name = folder.file_name().unwrap_or(folder.as_os_str());
            Some(Project { folder: folder.to_str()?.into(), name: name.to_str()?.into() })
        });
        Projects { projects: projects.take(MOST_PROJECTS).collect(), modes: self.launcher.modes(&self.folders, None) }
    }

    /// With `resume`, `folder` is where that conversation ran, which may be a worktree or subfolder of a trusted one.
    pub fn order(
        &self,
        folder: PathBuf,
        resume: Option<String>,
        text: String,
        mode: Option<String>,
    ) -> Result<StartOrder, String> {
        let trusted = self.launcher.trusted_folders(&self.folders);
        let is_trusted = trusted.iter().any(|it| folder == *it || resume.is_some() && folder.starts_with(it));
        // One answer for all three, so that it does not give a private folder away.
        if !is_trusted || !self.is_open(&folder) {
            return Err("No session can start in that folder. It must exist, must not be private, and you must have \
                        trusted it at the desk."
                .into());
        }
        let modes: Vec<_> = self.launcher.modes(&self.folders, Some(&folder)).into_iter().map(|it| it.mode).collect();
        let chosen = modes.iter().find(|it| mode.as_ref().is_none_or(|mode| mode == *it)).cloned();
        let mode = chosen.ok_or_else(|| format!("A session can start there only in: {}.", modes.join(", ")))?;
        Ok(StartOrder { folder, resume, text, mode })
    }

    /// A look at a folder that macOS guards would raise a dialog at the desk.
    fn is_open(&self, folder: &Path) -> bool {
        (self.private.is_empty() || !self.private.may_contain(folder)) && (macos::guards(folder) || folder.is_dir())
    }
}

pub fn first_message(text: &str) -> Result<String, String> {
    let text: String = text.chars().filter(|it| !it.is_control() || matches!(it, '\n' | '\t')).collect();
    match text.trim() {
        "" => Err("Say what the session should do.".into()),
        text if text.len() > LONGEST_TEXT => Err(format!("A first message may have {LONGEST_TEXT} bytes at most.")),
        text => Ok(text.into()),
    }
}
