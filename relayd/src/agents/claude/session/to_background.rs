//! A session's move to the background, by ← or /background. It gets a new process and a new conversation id there, and
//! is still the same session to its user.

use std::path::Path;
use std::time::Duration;

use super::Session;
use crate::agents::claude::calls::OpenCalls;
use crate::agents::claude::files::{self, Record};
use crate::agents::claude::hook_run::Process;
use clv_core::relay::{SessionEvent, Sign, Start};

const TIME_TO_MOVE: Duration = Duration::from_secs(15);

impl Session {
    /// For a process that ends. Says whether the session is about to go on in another.
    pub fn is_moving(&mut self) -> bool {
        let place = self.config.as_deref().zip(self.aliases.last());
        if place.is_some_and(|(config, conversation)| files::is_moved_to_job(config, conversation)) {
            self.await_move();
        }
        self.moving_until.is_some()
    }

    pub(super) fn await_move(&mut self) {
        self.moving_until.get_or_insert(self.now.instant + TIME_TO_MOVE);
    }

    /// Whether the background job `job`, which continues `parent`, is this session. The parent alone proves nothing, as
    /// the user may have resumed that since. `is_starting`: the job has only now made its copy.
    pub fn has_moved_to(&self, job: &str, parent: Option<&String>, is_starting: bool) -> bool {
        let is_parent = parent.is_some() && self.aliases.last() == parent;
        is_parent && (is_starting || self.moving_until.is_some())
            || self.read_record().is_some_and(|record| record.parked_job_id.as_deref() == Some(job))
    }

    pub(super) fn note_job(&mut self) {
        if self.job_since.is_none() {
            (self.job_since, self.is_process_new) = (Some(self.now.instant), true);
        }
    }

    pub fn move_to_process(&mut self, config: &Path, pid: u32, conversation: &str) {
        (self.process, self.record) = (Some(Process::local(pid)), Some(Record::path(config, pid)));
        (self.inbox.socket, self.inbox.token, self.moving_until) = (None, None, None);
        self.is_process_new = true;
        self.typing.set_target(None);
        self.calls = OpenCalls::default();
        self.background.set(Vec::new());
        self.emit(SessionEvent::MovedOn(Sign::Everyone));
        let parent = self.aliases.last().cloned();
        self.begin_conversation(conversation, Start::Fresh);
        self.continue_from(parent);
    }

    /// Claude Code copies the parent's lines only with the next message, so until then the parent has the story.
    pub fn continue_from(&mut self, parent: Option<String>) {
        let transcript =
            self.config.as_deref().zip(parent.as_deref()).and_then(|(it, id)| files::transcript_of(it, id));
        if let Some(transcript) = transcript {
            self.use_transcript(&transcript, None);
            self.is_copy_due = true;
        }
        self.source.parent = parent;
    }
}
