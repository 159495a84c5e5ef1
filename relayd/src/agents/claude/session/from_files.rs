//! What a session's record and transcripts say.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;

use super::Session;
use crate::agents::claude::files::{self, Record};
use crate::agents::claude::hook_run::is_usable_id;
use crate::agents::claude::todos;
use crate::agents::claude::transcript::{CatchUp, Progress, Tail, TranscriptLine};
use crate::agents::claude::typing::{Job, Route};
use clv_core::relay::{Note, SessionEvent, Start, TurnOutcome};

/// Bounds what is read in one go, where it cannot wait for its turn.
const MOST_SLICES_AT_ONCE: usize = 64;
/// A record may name a new conversation before its hook does.
const TIME_TO_ANNOUNCE: Duration = Duration::from_secs(2);

impl Session {
    /// The files whose changes matter now.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let transcript = self.story.path().filter(|_| self.story.is_followed);
        let signs = self.asked.iter().filter_map(|asked| asked.signs.as_ref().map(Tail::path));
        [self.record.as_deref(), transcript, self.inbox.file()].into_iter().flatten().chain(signs)
    }

    pub fn follow(&mut self, catch_up: Option<CatchUp>) {
        if catch_up.is_some() {
            self.read_tasks();
        }
        self.story.follow(catch_up);
    }

    /// Reads some of what is new in `path`, and says whether there is more.
    pub fn read(&mut self, path: &Path) -> bool {
        // A receipt depends on what covers the screen.
        if self.record.as_deref() == Some(path) || self.inbox.file() == Some(path) {
            self.read_record_anew();
        }
        let more_signs = self.read_signs(|file| file == path);
        let more_receipts = self.inbox.file() == Some(path) && self.inbox.read();
        let more_story = self.story.path() == Some(path) && self.read_story();
        more_signs || more_receipts || more_story
    }

    /// Looks for signs of an answer at the desk now, without waiting for file events.
    pub fn recheck(&mut self) {
        self.read_record_anew();
        (0..MOST_SLICES_AT_ONCE).take_while(|_| self.read_signs(|_| true)).count();
    }

    pub(super) fn read_record_anew(&mut self) {
        if let Some(record) = self.read_record() {
            self.on_record(record);
        }
    }

    pub fn read_record(&self) -> Option<Record> {
        files::read(self.record.as_ref()?)
    }

    pub fn on_record(&mut self, record: Record) {
        if record.parked_job_id.is_some() {
            return self.await_move();
        }
        self.moving_until = None;
        self.typing.note_record_changed();
        // The gate has not seen that conversation, which may be a private one.
        if record.session_id.as_ref().is_some_and(|id| is_usable_id(id) && !self.aliases.contains(id)) {
            self.switch_due.get_or_insert(self.now.instant + TIME_TO_ANNOUNCE);
            return;
        }
        self.is_process_new |= std::mem::replace(&mut self.is_unwatched, record.unwatched) != record.unwatched;
        self.emit(SessionEvent::DialogOpen(record.is_asking()));
        self.emit(SessionEvent::PanelOpen(record.shows_panel()));
        self.inbox.note_screen(record.shows_panel(), record.is_asking(), self.now.instant);
        if let Some(working) = record.is_working() {
            self.set_working(working);
        }
        if record.is_working() == Some(false) {
            self.facts.note_idle(self.now.time);
            self.background.note_record(record.runs_command());
            if std::mem::take(&mut self.awaits_idle) {
                self.end_turn(TurnOutcome::Finished);
            }
        }
        if let Some(prompted) = record.prompted_at.and_then(|at| Timestamp::from_millisecond(at).ok()) {
            self.hook_check.note_prompted(prompted, self.now);
            // A turn that was under way before we first saw the session.
            if self.described.is_none() && record.is_working() == Some(true) {
                self.facts.begin_turn(prompted);
            }
        }
        self.title.take_from(&record);
        if let Some((id, config)) = record.job_id.filter(|id| is_usable_id(id)).zip(self.config.clone()) {
            self.note_job();
            self.note_typing_route(Route::Background(Job { id, config }));
        }
        self.inbox.socket = self.inbox.socket.take().or(record.messaging_socket_path);
    }

    /// For a /clear or /resume that no hook has reported.
    pub(super) fn switch_by_record(&mut self) {
        let Some(record) = self.read_record() else { return };
        if let Some(id) = record.session_id.as_ref().filter(|id| is_usable_id(id) && !self.aliases.contains(id)) {
            self.begin_conversation(id, Start::Unknown);
            if let Some(transcript) = self.config.as_deref().and_then(|config| record.transcript(config)) {
                self.use_transcript(&transcript, Some(Note::Resumed));
            }
        }
        self.on_record(record);
    }

    /// `note` says why the conversation is another, if it is.
    pub fn use_transcript(&mut self, path: &Path, note: Option<Note>) {
        if self.source.transcript.as_deref() != Some(path) {
            (self.source.transcript, self.is_source_new) = (Some(path.to_owned()), true);
        }
        let Some(before) = self.story.path() else {
            return self.story.move_to(path.to_owned(), None, self.now.instant);
        };
        if before == path {
            return;
        }
        self.read_to_end();
        self.inbox.move_to(path);
        if std::mem::take(&mut self.is_copy_due) && note.is_none() {
            return self.story.move_to_copy(path.to_owned());
        }
        self.story.move_to(path.to_owned(), note, self.now.instant);
        self.turn_to_conversation(note);
    }

    pub(super) fn turn_to_conversation(&mut self, note: Option<Note>) {
        if matches!(note, Some(Note::Cleared | Note::Resumed)) {
            self.title.start_over(self.read_record());
            self.todos.clear();
            self.facts.forget_context();
            self.read_tasks();
        }
    }

    pub(super) fn read_to_end(&mut self) {
        (0..MOST_SLICES_AT_ONCE).take_while(|_| self.read_story()).count();
    }

    pub(super) fn read_tasks(&mut self) {
        if let Some(config) = &self.config {
            self.todos.read_tasks(config, &self.aliases);
        }
    }

    fn read_signs(&mut self, is_wanted: impl Fn(&Path) -> bool) -> bool {
        let (mut settled, mut has_more) = (Vec::new(), false);
        for tail in self.asked.iter_mut().filter_map(|asked| asked.signs.as_mut()).filter(|tail| is_wanted(tail.path()))
        {
            let progress = tail.read_slice(|line| {
                settled.extend(TranscriptLine::parse(line).iter().flat_map(TranscriptLine::settled_calls))
            });
            has_more |= progress == Progress::More;
        }
        for call in settled {
            let closed = self.calls.note_started(&call);
            self.close_prompts(closed);
        }
        has_more
    }

    fn read_story(&mut self) -> bool {
        if !self.story.is_followed {
            return false;
        }
        let mut folders = BTreeSet::new();
        let has_more = self.story.read(self.workplace.as_deref(), self.now, |line| {
            self.title.custom = line.custom_title.clone().or(self.title.custom.take());
            self.title.generated = line.ai_title.clone().or(self.title.generated.take());
            if let Some((call, input)) = line.call_to(todos::WRITING_TOOL) {
                self.todos.read(call, &input);
            }
            self.facts.read(line);
            // A hook may have been missed, or may never run.
            folders.extend(line.cwd.clone());
        });
        folders.iter().for_each(|folder| self.note_folder(folder));
        self.look_for_transcript();
        has_more
    }
}
