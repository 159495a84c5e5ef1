//! Notes where a session and each of its turns began, and counts what a turn has changed once it ends.
//!
//! Nothing waits for this, so git may come too late to see the tree as a turn found it. That turn gets no count.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use clv_core::relay::{Event, SessionEvent, SessionId, Start};
use jiff::Timestamp;

use crate::agents;
use crate::git::{Hidden, Repository, Snapshot};
use crate::host::clock::within;
use crate::host::{memory, thread};
use crate::services::context::{Context, Waiters, keep};
use crate::services::dispatcher::{Dispatcher, TurnStep};
use crate::services::privacy::PrivacyJudge;
use crate::services::recent::RecentSessions;
use crate::services::sessions::Sessions;
use crate::store::Folders;
use crate::store::identities::StartingPoint;

/// Git is stopped before this. A disk that hangs is not.
const TIME_TO_LOOK: Duration = Duration::from_secs(20);
const MOST_AT_ONCE: usize = 8;

pub struct TurnCounter {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    privacy: &'static PrivacyJudge,
    sessions: &'static Sessions,
    recent: &'static RecentSessions,
    turns: RefCell<HashMap<SessionId, Turn>>,
    /// A session for each beginning that git is being asked about.
    noting: RefCell<Vec<SessionId>>,
    noted: Waiters,
    /// Each thread that runs git holds a clone.
    threads: Arc<()>,
}

struct Turn {
    began: SystemTime,
    /// The session has been idle since, so the next message begins another turn. Otherwise it joins this one.
    has_rested: bool,
    /// Of its working tree.
    root: Option<PathBuf>,
    /// Another session has worked in the same tree meanwhile, and we cannot tell who changed what.
    is_shared: bool,
    snapshot: Option<Snapshot>,
}

impl TurnCounter {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        privacy: &'static PrivacyJudge,
        sessions: &'static Sessions,
        recent: &'static RecentSessions,
    ) -> &'static Self {
        let (turns, noting, noted, threads) = Default::default();
        keep(Self { context, dispatcher, privacy, sessions, recent, turns, noting, noted, threads })
    }

    pub fn starting_point(&self, id: &SessionId) -> Option<StartingPoint> {
        self.sessions.identities.starting_point(id).or_else(|| self.recent.find(id)?.starting_point)
    }

    /// Ends once it is known where the session and its turn began.
    pub async fn until_noted(&self, id: &SessionId) {
        while self.noting.borrow().contains(id) {
            self.noted.wait().await;
        }
    }

    /// Call it once the session's folder is known. Only the first call counts.
    pub fn note_session(&'static self, id: &SessionId) {
        let identities = self.sessions.identities;
        let Some(source) = self.sessions.gate.source_of(id).filter(|_| identities.starting_point(id).is_none()) else {
            return;
        };
        let (moment, seen_at) = (SystemTime::now(), Timestamp::now().as_second());
        identities.note_starting_point(id, StartingPoint::Unknown { seen_at });
        let look = self.look(id, move |repository| {
            let has_past = source.transcript.and_then(|path| path.metadata().ok()).is_some_and(|file| file.len() > 0);
            if has_past && source.start != Start::NewProcess || repository.has_head_moved(moment) {
                return None;
            }
            Some(repository.head.clone().map_or(StartingPoint::NoCommit, |id| StartingPoint::Commit { id, seen_at }))
        });
        self.note(id, look, move |id, start| identities.note_starting_point(id, start));
    }

    pub fn note_step(&'static self, id: &SessionId, step: TurnStep) {
        match step {
            TurnStep::Began if self.turns.borrow().get(id).is_some_and(|turn| !turn.has_rested) => {}
            TurnStep::Began => self.begin(id),
            TurnStep::Rested => {
                if let Some(turn) = self.turns.borrow_mut().get_mut(id) {
                    turn.has_rested = true;
                }
            }
            TurnStep::Ended { at } => self.end(id, at),
            TurnStep::Gone => drop(self.turns.borrow_mut().remove(id)),
        }
    }

    fn begin(&'static self, id: &SessionId) {
        let began = SystemTime::now();
        self.turns.borrow_mut().remove(id);
        let look = self.look(id, move |repository| Some((repository.root.clone(), Snapshot::take(repository, began))));
        if look.is_some() {
            let turn = Turn { began, has_rested: false, root: None, is_shared: false, snapshot: None };
            self.turns.borrow_mut().insert(id.clone(), turn);
        }
        self.note(id, look, move |id, (root, snapshot)| {
            let turns = &mut *self.turns.borrow_mut();
            let mut is_shared = false;
            for other in turns.values_mut().filter(|it| !it.has_rested && it.root.as_ref() == Some(&root)) {
                (other.is_shared, is_shared) = (true, true);
            }
            if let Some(turn) = turns.get_mut(id).filter(|turn| turn.began == began) {
                (turn.root, turn.is_shared, turn.snapshot) = (Some(root), is_shared, snapshot);
            }
        });
    }

    fn end(&'static self, id: &SessionId, ended_at: i64) {
        let turn = self.turns.borrow_mut().remove(id).filter(|turn| !turn.is_shared);
        let Some(snapshot) = turn.and_then(|turn| turn.snapshot) else { return };
        let Some(look) = self.look(id, move |repository| snapshot.count_changes(repository)) else { return };
        let id = id.clone();
        self.context.spawn(async move {
            if let Some(changes) = look.await.filter(|changes| changes.files > 0) {
                self.dispatcher.feed(Event::Session(id, SessionEvent::TurnCounted { ended_at, changes }));
            }
        });
    }

    fn note<T>(
        &'static self,
        id: &SessionId,
        look: Option<impl Future<Output = Option<T>> + 'static>,
        then: impl FnOnce(&SessionId, T) + 'static,
    ) {
        let (Some(look), id) = (look, id.clone()) else { return };
        self.noting.borrow_mut().push(id.clone());
        self.context.spawn(async move {
            if let Some(found) = look.await {
                then(&id, found);
            }
            self.noting.borrow_mut().extract_if(.., |other| *other == id).next();
            drop(self.noted.take());
        });
    }

    /// Runs `work` on the session's repository, beside the executor's thread. `None` if nobody could be told of it.
    fn look<T: Send + 'static, W: FnOnce(&Repository) -> Option<T> + Send + 'static>(
        &self,
        id: &SessionId,
        work: W,
    ) -> Option<impl Future<Output = Option<T>> + use<T, W>> {
        let is_wanted = self.context.config.show_output != Some(false) && self.dispatcher.relay().has_paired();
        if !is_wanted || Arc::strong_count(&self.threads) > MOST_AT_ONCE {
            return None;
        }
        let (folder, source) = (self.sessions.gate.repository_folder_of(id)?, self.sessions.gate.source_of(id)?);
        let (private, folders, place) = (self.privacy.folders(), self.context.folders.clone(), self.threads.clone());
        let run = move || {
            let hidden = hidden(private.paths(), &folders, source.transcript.as_deref());
            let repository = Repository::around(&folder, &hidden, &folders).ok().flatten();
            let found = repository.and_then(|repository| work(&repository));
            drop((hidden, place));
            memory::return_the_rest();
            found
        };
        Some(async move { within(TIME_TO_LOOK, thread::run(run)).await? })
    }
}

/// It blocks.
pub fn hidden(private_folders: Vec<PathBuf>, folders: &Folders, transcript: Option<&Path>) -> Hidden {
    let mut own_files = vec![folders.data.clone(), folders.config.clone(), folders.fixed()];
    own_files.extend(agents::ALL.iter().flat_map(|agent| (agent.own_files)(folders, transcript)));
    let resolved: Vec<_> = own_files.iter().filter_map(|path| path.canonicalize().ok()).collect();
    Hidden { private_folders, own_files: [own_files, resolved].concat() }
}
