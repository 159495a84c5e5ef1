//! Reads a session's work for a device that asks. Nothing of it is kept, logged or sent unasked.

mod call;
mod changes;
mod colours;
mod history;
mod output;
mod private_paths;
mod turns;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clv_core::agent::AgentNames;
use clv_core::relay::{SessionId, Source};
pub use turns::TurnCounter;

use super::context::{Context, keep};
use super::dispatcher::Dispatcher;
use super::privacy::PrivacyJudge;
use super::recent::RecentSessions;
use super::sessions::gate::Gate;
use crate::host::clock::within;
use crate::host::{memory, thread};
use crate::privacy::Verdict;

const TIME_TO_READ: Duration = Duration::from_secs(20);
/// Each keeps a thread for as long as its disk hangs.
const MOST_AT_ONCE: usize = 16;
/// The same for a private session and an unknown one, so that asking reveals nothing.
const UNKNOWN: &str = "There is no such session.";

pub struct WorkReader {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    privacy: &'static PrivacyJudge,
    gate: &'static Gate,
    recent: &'static RecentSessions,
    turns: &'static TurnCounter,
    /// Each thread that reads holds a clone.
    threads: Arc<()>,
}

/// A session's agent, source and folder.
type Found = (&'static AgentNames, Source, Option<PathBuf>);

/// Where a session's work is, for the thread that reads it.
pub struct Workspace {
    pub agent: &'static AgentNames,
    pub transcript: Option<PathBuf>,
    /// Its project, or the worktree that it has moved to.
    pub folder: Option<PathBuf>,
    /// As configured, and with their links followed. Nothing in them, and no call that names them, may be sent.
    pub private_folders: Vec<PathBuf>,
}

impl WorkReader {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        privacy: &'static PrivacyJudge,
        gate: &'static Gate,
        recent: &'static RecentSessions,
        turns: &'static TurnCounter,
    ) -> &'static Self {
        keep(Self { context, dispatcher, privacy, gate, recent, turns, threads: Arc::default() })
    }

    pub fn check_output_is_on(&self) -> Result<(), String> {
        match self.context.config.show_output {
            Some(false) => Err("Output and changes are turned off, by show_output in config.toml.".into()),
            _ => Ok(()),
        }
    }

    /// Runs `read` beside the executor's thread, if devices may see the session both before and after.
    pub async fn read<T: Send + 'static>(
        &self,
        session: &SessionId,
        read: impl FnOnce(&Workspace) -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let (agent, Source { transcript, .. }, folder) = self.find(session).await?;
        if Arc::strong_count(&self.threads) > MOST_AT_ONCE {
            return Err("Too many requests are under way. Try again in a moment.".into());
        }
        let (private, place) = (self.privacy.folders(), self.threads.clone());
        let reading = thread::run(move || {
            let found = read(&Workspace { agent, transcript, folder, private_folders: private.paths() });
            memory::return_the_rest();
            drop(place);
            found
        });
        let found = within(TIME_TO_READ, reading).await.ok_or("The computer's disk did not answer in time.")?;
        self.find(session).await?;
        found
    }

    async fn find(&self, session: &SessionId) -> Result<Found, String> {
        if self.privacy.is_paused() {
            return Err("Clairvoyant is paused. Run clv resume on your computer.".into());
        }
        let (agent, source, folder) = self.running(session).or_else(|| self.ended(session)).ok_or(UNKNOWN)?;
        let verdict = match self.privacy.verdict(&source) {
            Some(verdict) => verdict,
            None => self.privacy.inspect(source.clone()).await,
        };
        if verdict != Verdict::Public {
            return Err(UNKNOWN.into());
        }
        if let Some(host) = &source.host {
            return Err(format!("This session runs on {host}. Its output, changes and earlier messages stay there."));
        }
        Ok((agent, source, folder))
    }

    fn running(&self, session: &SessionId) -> Option<Found> {
        Some((self.gate.description_of(session)?.agent, self.gate.source_of(session)?, self.gate.folder_of(session)))
    }

    fn ended(&self, session: &SessionId) -> Option<Found> {
        let ended = self.recent.find(session)?;
        let agent = crate::agents::ALL.iter().find(|agent| agent.names.short == ended.agent)?;
        Some((agent.names, ended.source, ended.folder))
    }
}
