//! How an agent is connected to us: an installer detects, registers, removes and diagnoses.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clv_core::relay::Problem;
use serde::Serialize;

use crate::finding::Finding;
use crate::store::Folders;

/// Every method reads files and may run the agent, so the daemon's own thread must call none of them.
pub trait Installer: Sync {
    /// The variables that move the agent's files. `clv setup` hands them on to the service.
    fn variables(&self) -> &'static [&'static str];

    /// For `clv status`.
    fn status(&self, folders: &Folders) -> InstallStatus;

    /// For `clv setup`, which is safe to repeat. Writes what it did to `out`.
    fn register(&self, folders: &Folders, options: &SetupOptions, out: &mut dyn Write) -> Result<()>;

    /// For `clv uninstall`. Tries every step, and gives a sentence or an error for each that had work to do.
    fn remove(&self, folders: &Folders) -> Vec<Result<String>>;

    /// For `clv doctor`. Changes nothing. `daemon_pid` is `None` if no daemon answers.
    fn diagnose(&self, folders: &Folders, daemon_pid: Option<u32>) -> Vec<Finding>;

    /// At each start of the daemon: updates our own files that the agent runs.
    fn refresh(&self, folders: &Folders) -> Result<()>;

    /// The files that appear, vanish or are replaced when the agent is installed or updated.
    fn installation_files(&self, folders: &Folders) -> Vec<PathBuf>;

    /// For the service, whenever [`Self::installation_files`] change. It never undoes what the user did.
    fn register_unasked(&self, folders: &Folders) -> UnaskedOutcome;

    /// The files that hold our registration.
    fn registration_files(&self, folders: &Folders) -> Vec<PathBuf>;

    /// What now keeps prompts from reaching us. The daemon asks whenever [`Self::registration_files`] change.
    fn problems(&self, folders: &Folders) -> Vec<Problem>;
}

pub struct SetupOptions<'a> {
    pub dry_run: bool,
    /// Also register `clv mcp`.
    pub mcp: bool,
    /// Asks the user a question that grants access.
    pub accepts: &'a dyn Fn(&str) -> Result<bool>,
}

#[derive(Serialize)]
pub struct InstallStatus {
    /// The user's own settings file, and whether we are registered there.
    pub settings: PathBuf,
    pub installed: bool,
    /// The same in a sentence, with the fix.
    #[serde(skip)]
    pub summary: String,
    /// Whether any settings file that we know of sends us prompts.
    #[serde(skip)]
    pub reports_prompts: bool,
    #[serde(skip)]
    pub problems: Vec<String>,
}

#[derive(Default)]
pub struct UnaskedOutcome {
    /// The agent did not say its version, so another try may do better.
    pub is_unsure: bool,
    /// Old versions, such as running sessions, that limit what is registered. Register again when one is gone.
    pub held_back_by: Vec<PathBuf>,
}
