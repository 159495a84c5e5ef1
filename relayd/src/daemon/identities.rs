//! Keeps each session's id and name on disk, and gives them back after a pause or a restart.

use super::Daemon;
use crate::host::thread;
use crate::store::identities::{Identities, Identity};
use crate::store::{Document, Folders};
use clv_core::relay::{Event, Name, SessionId};

const MOST_SESSIONS: usize = 1024;

#[derive(Default)]
pub struct Keeping {
    stored: Identities,
    /// Counts changes, and says up to which one the disk has them.
    version: u64,
    saved_version: u64,
}

impl Keeping {
    pub fn load(folders: &Folders) -> Self {
        let stored = Identities::load(folders).inspect_err(|error| log::warn!("{error:#}")).unwrap_or_default();
        Self { stored, ..Self::default() }
    }
}

impl Daemon {
    /// Call it before sessions are discovered.
    pub(super) fn restore_identities(&'static self) {
        let earlier = self.identities.borrow().stored.sessions.clone();
        self.identities.borrow_mut().stored.sessions.retain(|it| it.host.is_some() || it.is_running());
        let running = earlier.iter().filter(|it| it.is_running() || it.host.is_some() && it.name.number > 1);
        self.feed(Event::EarlierNames(running.map(|it| (it.id.as_str().into(), it.name.clone())).collect()));
        // One whose process has ended may have moved to the background.
        self.claude.borrow_mut().earlier = earlier;
    }

    /// For a session that has a new name, or with `None` a new conversation or process.
    pub(super) fn note_identity(&'static self, id: &SessionId, name: Option<Name>) {
        let Some(source) = self.gate.borrow().source_of(id).cloned() else { return };
        let before = self.identities.borrow().stored.sessions.iter().find(|it| *it.id == **id).cloned();
        let Some(name) = name.or_else(|| Some(before.as_ref()?.name.clone())) else { return };
        let identity = Identity {
            id: id.to_string(),
            name,
            host: source.host,
            process: source.process,
            conversation: source.conversation,
        };
        if before.as_ref() != Some(&identity) {
            self.change_identity(id, Some(identity));
        }
    }

    /// For a session that has ended, or is private.
    pub(super) fn forget_identity(&'static self, id: &SessionId) {
        if self.identities.borrow().stored.sessions.iter().any(|it| *it.id == **id) {
            self.change_identity(id, None);
        }
    }

    fn change_identity(&'static self, id: &SessionId, identity: Option<Identity>) {
        let keeping = &mut *self.identities.borrow_mut();
        let sessions = &mut keeping.stored.sessions;
        sessions.retain(|it| *it.id != **id);
        sessions.drain(..sessions.len().saturating_sub(MOST_SESSIONS - 1));
        sessions.extend(identity);
        keeping.version += 1;
        self.wake_identities.send();
    }

    pub(super) async fn keep_identities_saved(&self) {
        loop {
            self.wake_identities.wait().await;
            let (stored, version) = (self.identities.borrow().stored.clone(), self.identities.borrow().version);
            let folders = self.folders.clone();
            thread::run(move || save(&stored, &folders)).await;
            self.identities.borrow_mut().saved_version = version;
        }
    }

    /// For a daemon that stops, perhaps in the middle of a write.
    pub(super) fn save_identities(&self) {
        let keeping = self.identities.borrow();
        if keeping.saved_version != keeping.version {
            save(&keeping.stored, &self.folders);
        }
    }
}

/// It needs no lock, as only the daemon writes it. Without the file, a session at worst gets a new id at a restart.
fn save(stored: &Identities, folders: &Folders) {
    if let Err(error) = stored.save(folders) {
        log::debug!("{error:#}");
    }
}
