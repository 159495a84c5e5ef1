//! Finds the sessions that no hook announces, by their records.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::files::Record;
use crate::host::process;

/// A record appears before the first hook runs, and only that hook says whether the session is a copy of a private one.
const TIME_TO_ANNOUNCE: Duration = Duration::from_secs(5);
const MOST_FOLDERS: usize = 16;

#[derive(Default)]
pub struct Discovery {
    /// The `sessions` folder of each config folder.
    pub folders: BTreeSet<PathBuf>,
    /// Those of [`Self::folders`] that only a session's hook has named.
    from_hooks: BTreeSet<PathBuf>,
    /// By pid: its config folder, and when to stop waiting for its hook.
    unannounced: BTreeMap<u32, (PathBuf, Instant)>,
    /// The processes of private or paused sessions.
    withheld: BTreeSet<u32>,
}

impl Discovery {
    pub fn add_config(&mut self, config: &Path) {
        let folder = Record::folder(config);
        self.from_hooks.remove(&folder);
        self.folders.insert(folder);
    }

    /// Watches it until [`Self::note_config_unused`].
    pub fn add_config_of_session(&mut self, config: &Path) {
        let folder = Record::folder(config);
        if self.from_hooks.len() < MOST_FOLDERS && self.folders.insert(folder.clone()) {
            self.from_hooks.insert(folder);
        }
    }

    pub fn note_config_unused(&mut self, config: &Path) {
        let folder = Record::folder(config);
        if self.from_hooks.remove(&folder) {
            self.folders.remove(&folder);
        }
    }

    /// For a change in one of [`Self::folders`].
    pub fn look_in(&mut self, folder: &Path, now: Instant, is_known: impl Fn(u32) -> bool) {
        let Some(config) = folder.parent() else { return };
        self.withheld.retain(|&pid| process::is_running(pid, None));
        for pid in Record::pids_in(config).filter(|pid| !is_known(*pid) && !self.withheld.contains(pid)) {
            self.unannounced.entry(pid).or_insert_with(|| (config.to_owned(), now + TIME_TO_ANNOUNCE));
        }
    }

    pub fn note_listed(&mut self, pid: u32) {
        self.unannounced.remove(&pid);
        self.withheld.remove(&pid);
    }

    pub fn note_withheld(&mut self, pid: u32) {
        self.withheld.insert(pid);
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.unannounced.values().map(|(_, due)| *due).min()
    }

    /// Each pid with its config folder.
    pub fn take_due(&mut self, now: Instant) -> Vec<(u32, PathBuf)> {
        self.unannounced.extract_if(.., |_, (_, due)| *due <= now).map(|(pid, (config, _))| (pid, config)).collect()
    }
}
