//! May this session's words leave the machine? Every way out asks here, and nowhere else.
//!
//! In the daemon, `services/privacy.rs` runs this, and `services/sessions/gate.rs` withholds the sessions that it refuses.

mod folders;
mod remembered;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use folders::Findings;
pub use folders::PrivateFolders;
use remembered::Remembered;

use crate::config::Config;
use crate::store::pause::Pause;
use crate::store::{Document, Folders};
use clv_core::relay::{Source, Start};

const MOST_CLEARED: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Public,
    Paused,
    /// In a private folder, or not known to be outside one.
    Private,
}

pub struct Privacy {
    store: Folders,
    folders: PrivateFolders,
    remembered: Remembered,
    /// Why `remembered` lacks what was stored.
    damage: Option<String>,
    /// What was inspected, and found in no private folder.
    cleared: HashSet<Source>,
    pub is_paused: bool,
    pub is_unsaved: bool,
}

impl Privacy {
    pub fn new(store: &Folders, paths: Vec<PathBuf>) -> Self {
        let folders = PrivateFolders::new(paths, store.home.clone());
        let (remembered, damage, cleared, is_paused, is_unsaved) = Default::default();
        let mut privacy = Self { store: store.clone(), folders, remembered, damage, cleared, is_paused, is_unsaved };
        if !privacy.folders.is_empty() {
            privacy.restore(privacy.reading()());
        }
        privacy
    }

    /// For a command, which writes nothing: the daemon keeps the record.
    pub fn as_stored(store: &Folders) -> Result<Self> {
        let is_paused = Pause::load(store)?.is_in_force();
        Ok(Self { is_paused, ..Self::new(store, Config::load(store)?.private_folders) })
    }

    pub fn folders(&self) -> PrivateFolders {
        self.folders.clone()
    }

    /// Why only conversations that begin afresh can count as public, if that is so.
    pub fn damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }

    /// The work that gives [`Self::judge`] its findings. It blocks.
    pub fn inspection(&self, source: &Source) -> impl FnOnce() -> Findings + Send + use<> {
        let is_copy = source.start == Start::Copy || self.remembered.is_untraced(&source.conversation);
        let (folders, source) = (self.folders.clone(), source.clone());
        move || folders.inspect(&source, is_copy)
    }

    /// `None` until [`Self::judge`] has had the findings on `source`.
    pub fn verdict(&self, source: &Source) -> Option<Verdict> {
        if self.remembered.folder_of(source.host.as_deref(), &source.conversation).is_some() {
            Some(Verdict::Private)
        } else if self.folders.is_empty() || self.cleared.contains(source) {
            Some(if self.is_paused { Verdict::Paused } else { Verdict::Public })
        } else {
            None
        }
    }

    /// As [`Self::verdict`], but it reads the disk where it must.
    pub fn verdict_blocking(&mut self, source: &Source) -> Verdict {
        self.verdict(source).unwrap_or_else(|| self.judge(source, self.folders.inspect(source, false)))
    }

    pub fn judge(&mut self, source: &Source, findings: Findings) -> Verdict {
        let (host, remembered) = (source.host.as_deref(), &mut self.remembered);
        if source.start == Start::NewProcess {
            self.is_unsaved |= remembered.forget_process(source);
        }
        let mut lineage = findings.ancestors.iter().chain([&source.conversation]);
        let inherited = lineage.find_map(|id| remembered.folder_of(host, id));
        // Another machine's copy never says what it is a copy of.
        let possible = host.filter(|_| source.start == Start::Copy).and_then(|host| remembered.any_folder_on(host));
        let carried = remembered.folder_of_process(source);
        if let Some(folder) = findings.folder.or(inherited.or(possible).or(carried).map(Path::to_owned)) {
            self.is_unsaved |= remembered.add(source, folder);
            return Verdict::Private;
        }
        if host.is_none() && (source.start == Start::Copy || remembered.is_untraced(&source.conversation)) {
            self.is_unsaved |= remembered.set_untraced(&source.conversation, findings.ancestors.is_empty());
            if findings.ancestors.is_empty() {
                return Verdict::Private;
            }
        }
        if self.damage.is_some() && !matches!(source.start, Start::NewProcess | Start::Fresh) {
            return Verdict::Private;
        }
        if self.cleared.len() == MOST_CLEARED {
            self.cleared.clear();
        }
        self.cleared.insert(source.clone());
        if self.is_paused { Verdict::Paused } else { Verdict::Public }
    }

    /// For a session that runs. It is inspected anew, as it may have gone anywhere since.
    pub fn note_running(&mut self, source: &Source) {
        self.cleared.remove(source);
        self.is_unsaved |= self.remembered.note_process(source);
    }

    /// The work that saves what is remembered now. It blocks.
    pub fn saving(&self) -> impl FnOnce() -> Result<()> + Send + use<> {
        let (store, remembered) = (self.store.clone(), self.remembered.clone());
        move || {
            Remembered::update(&store, |stored| {
                *stored = remembered;
                Ok(())
            })
        }
    }

    /// The work that reads the stored record, for [`Self::restore`]. It blocks, as a folder in the record may hang.
    pub fn reading(&self) -> impl FnOnce() -> Result<Remembered> + Send + use<> {
        let (store, folders) = (self.store.clone(), self.folders.clone());
        move || Ok(Remembered::load(&store)?.still_private(|folder| folders.may_contain(folder)))
    }

    pub fn restore(&mut self, stored: Result<Remembered>) {
        self.damage = stored.as_ref().err().map(|error| format!("{error:#}"));
        self.remembered.merge(stored.unwrap_or_default());
    }
}
