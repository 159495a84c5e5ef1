//! Which of some files have changed. A file may not exist yet, nor its folder, and may be replaced.
//!
//! inotify names the file that came or went. kqueue, on macOS, only reports a write to its folder.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use notify::event::{DataChange, ModifyKind};
use notify::{Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use smol::channel::{self, Receiver, Sender};

use super::macos;

/// Nothing tells us when the system has room for a watch again.
const RETRY: Duration = Duration::from_secs(2);
const LIMITS: &str = if cfg!(target_os = "linux") {
    "the sysctls fs.inotify.max_user_watches and max_user_instances, or the limit of open files"
} else {
    "the limit of open files"
};

pub struct Watcher {
    /// Made on first use, as it costs a thread.
    system: Option<RecommendedWatcher>,
    kinds: EventKindMask,
    /// A file that exists is watched by itself, and not through its folder.
    is_direct: bool,
    events: (Sender<Change>, Receiver<Change>),
    files: BTreeSet<PathBuf>,
    /// Those of `files` that are folders. One counts as changed with any file in it that is not among `files`.
    pub folders: BTreeSet<PathBuf>,
    /// What we asked the system to watch for the sake of `files`.
    targets: BTreeSet<PathBuf>,
    /// Those of `targets` that it had no room for.
    refused: BTreeSet<PathBuf>,
    is_retry_due: bool,
}

pub enum Change {
    Reported(notify::Result<Event>),
    TimeToRetry,
}

impl Default for Watcher {
    fn default() -> Self {
        let kinds = EventKindMask::CORE - EventKindMask::MODIFY_META;
        Self {
            system: None,
            kinds,
            is_direct: false,
            events: channel::unbounded(),
            files: BTreeSet::new(),
            folders: BTreeSet::new(),
            targets: BTreeSet::new(),
            refused: BTreeSet::new(),
            is_retry_due: false,
        }
    }
}

impl Watcher {
    /// Hears only of files that come, go or are replaced, so writes in a busy folder do not wake it.
    pub fn of_names() -> Self {
        let mut kinds = EventKindMask::CREATE | EventKindMask::REMOVE | EventKindMask::MODIFY_NAME;
        kinds.set(EventKindMask::MODIFY_DATA, macos::is_host());
        Self { kinds, ..Self::default() }
    }

    /// Also hears of a change of mode or owner, which can make a file readable or not.
    pub fn with_permissions() -> Self {
        Self { kinds: EventKindMask::CORE, ..Self::default() }
    }

    /// For a few files in a busy folder, whose other files must not wake it. It misses a move of that folder.
    pub fn of_few_files() -> Self {
        Self { is_direct: true, ..Self::with_permissions() }
    }

    /// Watches from the call on, not from the first poll, so nothing is missed by looking at the files in between.
    pub fn first_change(mut self, files: BTreeSet<PathBuf>) -> impl Future<Output = ()> {
        self.watch_only(files);
        async move { self.next_change().await }
    }

    pub async fn next_change(&mut self) {
        while let Ok(change) = self.events.1.recv().await
            && self.changed_files(change).is_empty()
        {}
    }

    pub fn files(&self) -> &BTreeSet<PathBuf> {
        &self.files
    }

    pub fn watch_only(&mut self, files: BTreeSet<PathBuf>) {
        self.files = files;
        self.retarget();
    }

    /// Give each of these to [`Self::changed_files`].
    pub fn changes(&self) -> Receiver<Change> {
        self.events.1.clone()
    }

    pub fn changed_files(&mut self, change: Change) -> Vec<PathBuf> {
        let event = match change {
            Change::Reported(Ok(event)) if !event.need_rescan() => event,
            Change::TimeToRetry => return self.retry(),
            Change::Reported(_) => {
                self.retarget();
                return self.files.iter().cloned().collect();
            }
        };
        let event = if macos::is_host() && !cfg!(target_os = "macos") { self.as_kqueue_reports(event) } else { event };
        let is_own_content = |path: &PathBuf| self.files.contains(path) && !(macos::is_host() && path.is_dir());
        if matches!(event.kind, EventKind::Modify(ModifyKind::Data(_))) && event.paths.iter().all(is_own_content) {
            return event.paths;
        }
        let is_touched = |file: &&PathBuf| event.paths.iter().any(|path| file.starts_with(path));
        let mut changed: Vec<_> = self.files.iter().filter(is_touched).cloned().collect();
        if !changed.is_empty() {
            // Whatever was watched under these names, or in these folders, may be gone, and its watch with it.
            let is_stale =
                |target: &PathBuf| target.ancestors().take(2).any(|it| event.paths.iter().any(|path| path == it));
            for target in self.targets.extract_if(.., is_stale).collect::<Vec<_>>() {
                self.unwatch(&target);
            }
            self.retarget();
        }
        for path in event.paths.iter().filter(|path| !self.files.contains(*path)) {
            changed.extend(path.parent().and_then(|folder| self.folders.get(folder)).cloned());
        }
        changed
    }

    /// For tests: takes from an event of inotify all that kqueue would not have told.
    fn as_kqueue_reports(&self, mut event: Event) -> Event {
        let is_loss = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        if event.kind.is_create() || is_loss && !event.paths.iter().any(|path| self.targets.contains(path)) {
            event.kind = EventKind::Modify(ModifyKind::Data(DataChange::Any));
            for path in &mut event.paths {
                path.pop();
            }
        }
        event.paths.retain(|path| self.targets.contains(path) && self.kinds.matches(&event.kind));
        event
    }

    fn retarget(&mut self) {
        // A folder may appear between looking for it and watching its parent, so look again.
        loop {
            let mut wanted = BTreeSet::new();
            for file in &self.files {
                let is_plain_file = || file.symlink_metadata().is_ok_and(|found| found.is_file());
                if self.folders.contains(file) && file.is_dir() || self.is_direct && is_plain_file() {
                    wanted.insert(file.clone());
                } else {
                    wanted.extend(targets_for(file).map(Path::to_owned));
                }
            }
            if wanted == self.targets {
                return;
            }
            let before = std::mem::replace(&mut self.targets, wanted.clone());
            for path in wanted.difference(&before) {
                match self.watch(path) {
                    Ok(()) => {}
                    Err(error) if is_shortage(&error) => {
                        log::warn!("cannot watch files, so changes go unseen; raise {LIMITS}");
                        self.retry_later(path.clone());
                    }
                    Err(error) => log::warn!("cannot watch {}: {error}", path.display()),
                }
            }
            before.difference(&wanted).for_each(|path| self.unwatch(path));
        }
    }

    fn retry_later(&mut self, target: PathBuf) {
        self.refused.insert(target);
        if !std::mem::replace(&mut self.is_retry_due, true) {
            let sender = self.events.0.clone();
            std::thread::spawn(move || {
                std::thread::sleep(RETRY);
                drop(sender.try_send(Change::TimeToRetry));
            });
        }
    }

    /// Gives the files that are watched again, as any of them may have changed.
    fn retry(&mut self) -> Vec<PathBuf> {
        self.is_retry_due = false;
        let mut unseen = Vec::new();
        for target in std::mem::take(&mut self.refused) {
            if self.watch(&target).is_err_and(|error| is_shortage(&error)) {
                self.retry_later(target);
            } else {
                unseen.extend(self.files.iter().filter(|file| file.starts_with(&target)).cloned());
            }
        }
        self.retarget();
        unseen
    }

    fn watch(&mut self, path: &Path) -> notify::Result<()> {
        let system = match &mut self.system {
            Some(system) => system,
            none => {
                let sender = self.events.0.clone();
                let forward = move |event| drop(sender.try_send(Change::Reported(event)));
                none.insert(RecommendedWatcher::new(forward, Config::default().with_event_kinds(self.kinds))?)
            }
        };
        system.watch(path, RecursiveMode::NonRecursive)
    }

    fn unwatch(&mut self, path: &Path) {
        self.refused.remove(path);
        if let Some(system) = &mut self.system {
            // It fails only where the watch has already gone.
            let _ = system.unwatch(path);
        }
    }
}

fn is_shortage(error: &notify::Error) -> bool {
    match &error.kind {
        ErrorKind::Io(error) => !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied),
        kind => matches!(kind, ErrorKind::MaxFilesWatch),
    }
}

fn targets_for(file: &Path) -> impl Iterator<Item = &Path> {
    let folder = file.ancestors().skip(1).find(|folder| folder.is_dir());
    // kqueue tells a folder's watcher nothing of writes to its files.
    folder.into_iter().chain((macos::is_host() && file.is_file()).then_some(file))
}
