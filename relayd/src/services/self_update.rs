//! The service restarts itself when its executable or its config file changes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use smol::{Timer, future};

use super::context::{SETTLING, settled};
use crate::config::Config;
use crate::host::executable::{self, Stamp};
use crate::host::thread;
use crate::host::watcher::Watcher;
use crate::store::Folders;

/// How long an installer may leave us without an executable. `brew reinstall` does so while it builds.
const ABSENCE: Duration = Duration::from_secs(5);
const ABSENCE_IN_HOMEBREW: Duration = Duration::from_secs(10 * 60);

pub enum Next {
    Exit,
    /// Execute [`SelfUpdate::clv`] in this process.
    Restart,
}

pub struct SelfUpdate {
    folders: Folders,
    /// `clv` and `clv-hook`.
    programs: [PathBuf; 2],
    stamps: [Option<Stamp>; 2],
    longest_absence: Duration,
    /// The file as this process read it. `None` if it was faulty.
    config: Option<Config>,
}

impl SelfUpdate {
    pub fn new(folders: &Folders, config: Option<Config>) -> Result<Self> {
        let clv = executable::stable_path()?;
        let longest_absence = if executable::homebrew_prefix(&clv).is_some() { ABSENCE_IN_HOMEBREW } else { ABSENCE };
        let hook = clv.with_file_name("clv-hook");
        let programs = [clv, hook];
        let stamps = programs.each_ref().map(|program| Stamp::of(program));
        Ok(Self { folders: folders.clone(), programs, stamps, longest_absence, config })
    }

    pub fn clv(&self) -> &PathBuf {
        &self.programs[0]
    }

    /// Ends when this process is out of date. An upgrade first waits for `no_prompt_held`.
    pub async fn watch(&self, no_prompt_held: impl AsyncFn()) -> Next {
        let reconfigured = async {
            self.config_that(|new| Some(new) != self.config.as_ref()).await;
            log::info!("the config has changed; restarting");
            Next::Restart
        };
        future::or(reconfigured, self.upgraded(no_prompt_held)).await
    }

    async fn config_that(&self, is_wanted: impl Fn(&Config) -> bool) {
        let (file, mut reported) = (self.folders.config_file(), None);
        loop {
            // Until our folder exists, a busy one such as HOME is watched in its place.
            let watcher = if self.folders.config.is_dir() { Watcher::default() } else { Watcher::of_names() };
            let change = watcher.first_change(executable::trail(&file));
            match Config::load(&self.folders).map_err(|error| format!("{error:#}")) {
                Ok(config) if is_wanted(&config) => return,
                Ok(_) => reported = None,
                Err(fault) if self.config.is_none() || reported.as_ref() == Some(&fault) => {}
                Err(fault) => log::warn!("the old settings stay: {}", reported.insert(fault)),
            }
            change.await;
            settled(|| Stamp::of(&file)).await;
        }
    }

    async fn upgraded(&self, no_prompt_held: impl AsyncFn()) -> Next {
        loop {
            let Some(stamps) = self.new_programs().await else {
                log::info!("{} has been removed; stopping", self.clv().display());
                return Next::Exit;
            };
            log::info!("clv has been upgraded; restarting once no prompt is held");
            // The new daemon would not start on a faulty file.
            if self.config.is_some() {
                self.config_that(|_| true).await;
            }
            no_prompt_held().await;
            if self.stamps_now() == stamps {
                return Next::Restart;
            }
        }
    }

    /// Waits until the programs are new and whole. `None` if `clv` is gone for good.
    async fn new_programs(&self) -> Option<[Option<Stamp>; 2]> {
        let (mut last_seen, mut pause) = (Instant::now(), SETTLING);
        loop {
            let trails: BTreeSet<_> = self.programs.iter().flat_map(|program| executable::trail(program)).collect();
            let change = Watcher::of_names().first_change(trails);
            if self.stamps_now() == self.stamps {
                change.await;
                (last_seen, pause) = (Instant::now(), SETTLING);
                continue;
            }
            let stamps = settled(|| self.stamps_now()).await;
            if stamps[0].is_some() {
                if stamps != self.stamps && self.programs_run().await {
                    return Some(stamps);
                }
                last_seen = Instant::now();
                // Writes send no event here, so look again, ever more rarely.
                pause = pause.saturating_mul(2).min(ABSENCE_IN_HOMEBREW);
            } else {
                pause = self.longest_absence.checked_sub(last_seen.elapsed())?;
            }
            future::or(change, async { _ = Timer::after(pause).await }).await;
        }
    }

    fn stamps_now(&self) -> [Option<Stamp>; 2] {
        self.programs.each_ref().map(|program| Stamp::of(program))
    }

    async fn programs_run(&self) -> bool {
        let clv = self.clv().clone();
        let runs = |program: PathBuf| {
            let output = Command::new(program).arg("--version").stdin(Stdio::null()).output();
            output.is_ok_and(|output| output.status.success() && output.stdout.starts_with(b"clv"))
        };
        thread::run(move || clv.canonicalize().is_ok_and(|real| runs(real.with_file_name("clv-hook")) && runs(real)))
            .await
    }
}
