//! What an agent must tell, so that a device can start one of its sessions.

use std::path::{Path, PathBuf};

use clv_core::protocol::StartMode;

use crate::host::own_terminal::Launch;
use crate::store::Folders;

/// Each of these blocks.
pub trait Launcher: Sync {
    /// Where the user has run the agent and trusted it. Most lately used first.
    fn trusted_folders(&self, folders: &Folders) -> Vec<PathBuf>;

    /// Those that the settings leave, for `project` or for any. The first is the default.
    fn modes(&self, folders: &Folders, project: Option<&Path>) -> Vec<StartMode>;

    /// Gives the id of the conversation, and what to run. An error is for the user to read.
    fn prepare(&self, folders: &Folders, order: &StartOrder) -> Result<(String, Launch), String>;
}

pub struct StartOrder {
    pub folder: PathBuf,
    /// The conversation to go on with.
    pub resume: Option<String>,
    pub text: String,
    pub mode: String,
}
