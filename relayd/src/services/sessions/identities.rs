//! Keeps each session's id and name on disk, and gives them back after a pause or a restart.

use std::cell::RefCell;

use clv_core::relay::{Event, Name, SessionId, Source};

use crate::host::thread;
use crate::services::context::{Context, keep};
use crate::services::dispatcher::Dispatcher;
use crate::services::saver::Saver;
use crate::store::Document;
use crate::store::identities::{Identities, SessionIdentity, StartingPoint};

const MOST_SESSIONS: usize = 1024;

pub struct SessionIdentities {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    /// Oldest first.
    sessions: RefCell<Vec<SessionIdentity>>,
    saver: Saver,
}

impl SessionIdentities {
    pub fn new(context: &'static Context, dispatcher: &'static Dispatcher) -> &'static Self {
        let stored =
            Identities::load(&context.folders).inspect_err(|error| log::warn!("{error:#}")).unwrap_or_default();
        keep(Self { context, dispatcher, sessions: stored.sessions.into(), saver: Saver::default() })
    }

    /// Has the relay keep the names free. Also gives those whose process has ended, as they may have moved to another.
    pub fn restore(&self) -> Vec<SessionIdentity> {
        let earlier = self.sessions.borrow().clone();
        self.sessions.borrow_mut().retain(|it| it.host.is_some() || it.is_running());
        let running = earlier.iter().filter(|it| it.is_running() || it.host.is_some() && it.name.number > 1);
        self.dispatcher.feed(Event::EarlierNames(running.map(|it| (it.id.as_str().into(), it.name.clone())).collect()));
        earlier
    }

    pub fn note_source(&self, id: &SessionId, Source { host, process, conversation, .. }: &Source) {
        let (name, starting_point) = self.find(id).map(|it| (it.name, it.starting_point)).unwrap_or_default();
        let (host, process, conversation) = (host.clone(), process.clone(), conversation.clone());
        self.set(id, Some(SessionIdentity { id: id.to_string(), name, host, process, conversation, starting_point }));
    }

    pub fn note_name(&self, id: &SessionId, name: Name) {
        self.set(id, self.find(id).map(|known| SessionIdentity { name, ..known }));
    }

    pub fn starting_point(&self, id: &SessionId) -> Option<StartingPoint> {
        self.find(id)?.starting_point
    }

    pub fn note_starting_point(&self, id: &SessionId, start: StartingPoint) {
        self.set(id, self.find(id).map(|known| SessionIdentity { starting_point: Some(start), ..known }));
    }

    /// For a session that has ended, or is private.
    pub fn forget(&self, id: &SessionId) {
        self.set(id, None);
    }

    fn find(&self, id: &str) -> Option<SessionIdentity> {
        self.sessions.borrow().iter().find(|it| it.id == id).cloned()
    }

    fn set(&self, id: &str, identity: Option<SessionIdentity>) {
        if self.find(id) != identity {
            let sessions = &mut *self.sessions.borrow_mut();
            sessions.retain(|it| it.id != id);
            sessions.drain(..sessions.len().saturating_sub(MOST_SESSIONS - 1));
            sessions.extend(identity);
            self.saver.note_change();
        }
    }

    /// It takes no lock, as only the daemon writes the file. Without it, a session at worst gets a new id at a restart.
    pub async fn keep_saved(&self) {
        let save = async || {
            let (folders, stored) =
                (self.context.folders.clone(), Identities { sessions: self.sessions.borrow().clone() });
            thread::run(move || stored.save(&folders)).await.unwrap_or_else(|error| log::debug!("{error:#}"));
            Ok(())
        };
        self.saver.run("the sessions' ids", save).await;
    }

    pub async fn flush(&self) -> bool {
        self.saver.flush().await
    }

    pub fn reset(&self) {
        self.sessions.take();
    }
}
