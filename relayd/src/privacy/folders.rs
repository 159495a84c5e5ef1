//! Whether a conversation has been in a private folder. Any folder may be on a mount that hangs.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use clv_core::relay::Source;

use crate::agents::{self, Trace};

/// Past this, a private folder is compared by its last known path.
const TIME_TO_RESOLVE: Duration = Duration::from_millis(200);
/// An agent writes a copy's transcript a moment after it tells us of the copy.
const TIME_TO_COPY: Duration = Duration::from_secs(2);
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct PrivateFolders {
    folders: Arc<[Arc<PrivateFolder>]>,
    home: PathBuf,
}

struct PrivateFolder {
    /// As configured.
    path: PathBuf,
    resolution: Mutex<Resolution>,
    resolved: Condvar,
}

struct Resolution {
    /// With links followed, as last known.
    real: PathBuf,
    /// A thread is following them now, and we wait for it until then.
    pending_until: Option<Instant>,
}

/// What the disk says of a conversation.
pub struct Findings {
    /// A private folder that it, or a conversation that it was copied from, has been in.
    pub folder: Option<PathBuf>,
    /// The conversations that it was copied from.
    pub ancestors: Vec<String>,
}

impl PrivateFolders {
    pub fn new(paths: Vec<PathBuf>, home: PathBuf) -> Self {
        let folder = |path: PathBuf| {
            let resolution = Mutex::new(Resolution { real: path.clone(), pending_until: None });
            Arc::new(PrivateFolder { path, resolution, resolved: Condvar::new() })
        };
        Self { folders: paths.into_iter().map(folder).collect(), home }
    }

    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    /// Whether a folder that was found private earlier still counts. It does if that cannot be checked in time.
    pub fn may_contain(&self, place: &Path) -> bool {
        if self.folders.iter().any(|folder| place.starts_with(&folder.path)) {
            return true;
        }
        let (folders, place, (sender, answer)) = (self.clone(), place.to_owned(), std::sync::mpsc::channel());
        std::thread::spawn(move || sender.send(folders.containing([&place]).is_some()));
        answer.recv_timeout(2 * TIME_TO_RESOLVE).unwrap_or(true)
    }

    /// It blocks: a transcript may be long, and the session's own folder may hang.
    pub fn inspect(&self, source: &Source, is_copy: bool) -> Findings {
        if source.host.is_some() {
            let folder = self.folders.iter().find(|folder| self.covers_remote(&folder.path, source));
            return Findings { folder: folder.map(|folder| folder.path.clone()), ancestors: Vec::new() };
        }
        let (mut trace, began) = (Trace::default(), Instant::now());
        while let Some(transcript) = &source.transcript {
            trace = agents::trace(transcript);
            if !is_copy || source.parent.is_some() || !trace.ancestors.is_empty() || began.elapsed() > TIME_TO_COPY {
                break;
            }
            std::thread::sleep(BETWEEN_LOOKS);
        }
        trace.ancestors.extend(source.parent.clone());
        Findings { folder: self.containing(source.folders.iter().chain(&trace.folders)), ancestors: trace.ancestors }
    }

    /// Each as configured, and with its links followed. It blocks.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.folders.iter().flat_map(|folder| [folder.path.clone(), folder.real_path()]).collect()
    }

    /// Links are followed each time, as a folder or a link may appear after we start.
    fn containing<'a>(&self, places: impl IntoIterator<Item = &'a PathBuf>) -> Option<PathBuf> {
        let real_folders: Vec<_> = self.folders.iter().map(PrivateFolder::real_path).collect();
        let find = |place: &Path| {
            let mut pairs = self.folders.iter().zip(&real_folders);
            pairs
                .find(|(it, real)| place.starts_with(&it.path) || place.starts_with(real))
                .map(|(it, _)| it.path.clone())
        };
        places.into_iter().find_map(|place| find(place).or_else(|| find(&place.canonicalize().ok()?)))
    }

    /// By the paths' text alone. We do not know that machine's home, so `~/a/b` stands for `a/b` anywhere.
    fn covers_remote(&self, private: &Path, source: &Source) -> bool {
        let in_home = private.strip_prefix(&self.home).ok();
        let is_inside = |place: &Path| in_home.is_some_and(|rest| place.ancestors().any(|it| it.ends_with(rest)));
        source.folders.iter().any(|place| place.starts_with(private) || is_inside(place))
    }
}

impl PrivateFolder {
    /// A folder that hangs costs one thread, and only the first to ask for it has to wait.
    fn real_path(self: &Arc<Self>) -> PathBuf {
        let mut resolution = self.resolution.lock().unwrap_or_else(PoisonError::into_inner);
        let deadline = *resolution.pending_until.get_or_insert_with(|| {
            let folder = self.clone();
            std::thread::spawn(move || folder.resolve());
            Instant::now() + TIME_TO_RESOLVE
        });
        let patience = deadline.saturating_duration_since(Instant::now());
        let waited = self.resolved.wait_timeout_while(resolution, patience, |it| it.pending_until == Some(deadline));
        waited.unwrap_or_else(PoisonError::into_inner).0.real.clone()
    }

    fn resolve(&self) {
        let real = self.path.canonicalize();
        let mut resolution = self.resolution.lock().unwrap_or_else(PoisonError::into_inner);
        if let Ok(real) = real {
            resolution.real = real;
        }
        resolution.pending_until = None;
        self.resolved.notify_all();
    }
}
