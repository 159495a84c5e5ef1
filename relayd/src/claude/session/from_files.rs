//! What a session's record and transcripts say.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use super::Session;
use crate::claude::files::{self, Record};
use crate::claude::todos;
use crate::claude::transcript::{CatchUp, Line, Progress, Tail};
use crate::relay::{Note, SessionEvent, Sign};

/// Bounds what is read in one go, where it cannot wait for its turn.
const MOST_SLICES_AT_ONCE: usize = 64;

impl Session {
    /// The files whose changes matter now.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let is_followed = self.story.is_followed();
        let record = self.record.as_deref().filter(|_| is_followed || !self.asked.is_empty());
        let signs = self.asked.iter().filter_map(|asked| asked.signs.as_ref().map(Tail::path));
        [record, self.story.path().filter(|_| is_followed), self.inbox.file()].into_iter().flatten().chain(signs)
    }

    pub fn follow(&mut self, catch_up: Option<CatchUp>) {
        if catch_up.is_some() {
            self.read_tasks();
        }
        self.story.follow(catch_up);
    }

    /// Reads some of what is new in `path`, and says whether there is more.
    pub fn read(&mut self, path: &Path) -> bool {
        if self.has_record_at(path) {
            self.read_record().into_iter().for_each(|record| self.on_record(record));
        }
        let more_signs = self.read_signs(|file| file == path);
        let more_receipts = self.inbox.file() == Some(path) && self.inbox.read();
        let more_story = self.story.path() == Some(path) && self.read_story();
        more_signs || more_receipts || more_story
    }

    /// Looks for signs of an answer at the desk now, without waiting for file events.
    pub fn recheck(&mut self) {
        self.read_record().into_iter().for_each(|record| self.on_record(record));
        (0..MOST_SLICES_AT_ONCE).take_while(|_| self.read_signs(|_| true)).count();
    }

    /// Says once whether a dialog is open, where nothing follows the record.
    pub fn glance(&mut self) {
        if !self.files().any(|file| self.has_record_at(file)) {
            self.emit(SessionEvent::DialogOpen(self.read_record().and_then(|record| record.is_asking())));
            self.forget_record();
        }
    }

    pub fn has_record_at(&self, path: &Path) -> bool {
        self.record.as_deref() == Some(path)
    }

    /// What we last read from a record that we no longer follow must not pass for the present.
    pub fn forget_record(&mut self) {
        self.emit(SessionEvent::DialogOpen(None));
    }

    pub fn read_record(&self) -> Option<Record> {
        files::read(self.record.as_ref()?)
    }

    pub fn on_record(&mut self, record: Record) {
        self.emit(SessionEvent::DialogOpen(record.is_asking()));
        if let Some(working) = record.is_working() {
            self.emit(SessionEvent::Working(working));
        }
        self.title.take_from(&record);
        self.inbox.socket = self.inbox.socket.take().or(record.messaging_socket_path);
    }

    /// `note` says why the conversation is another, if it is.
    pub fn use_transcript(&mut self, path: &Path, note: Option<Note>) {
        if self.source.transcript.as_deref() != Some(path) {
            (self.source.transcript, self.is_source_new) = (Some(path.to_owned()), true);
        }
        let Some(before) = self.story.path() else { return self.story.move_to(path.to_owned(), None, Instant::now()) };
        if before == path {
            return;
        }
        self.read_to_end();
        self.story.move_to(path.to_owned(), note, Instant::now());
        self.turn_to_conversation(note);
    }

    pub(super) fn turn_to_conversation(&mut self, note: Option<Note>) {
        if matches!(note, Some(Note::Cleared | Note::Resumed)) {
            self.title.start_over(self.read_record());
            self.todos.clear();
            self.read_tasks();
        }
    }

    /// Tells all that is left of the present conversation.
    pub(super) fn finish_story(&mut self) {
        self.read_to_end();
        self.story.release_all(Instant::now());
    }

    fn read_to_end(&mut self) {
        (0..MOST_SLICES_AT_ONCE).take_while(|_| self.read_story()).count();
    }

    pub(super) fn read_tasks(&mut self) {
        if let Some((config, conversation)) = self.config.as_ref().zip(self.aliases.last()) {
            self.todos.read_tasks(config, conversation);
        }
    }

    fn read_signs(&mut self, is_wanted: impl Fn(&Path) -> bool) -> bool {
        let (mut settled, mut has_more) = (Vec::new(), false);
        for tail in self.asked.iter_mut().filter_map(|asked| asked.signs.as_mut()).filter(|tail| is_wanted(tail.path()))
        {
            let progress =
                tail.read_slice(|line| settled.extend(Line::parse(line).iter().flat_map(Line::settled_calls)));
            has_more |= progress == Progress::More;
        }
        settled.into_iter().for_each(|call| self.emit(SessionEvent::MovedOn(Sign::Call(call))));
        has_more
    }

    fn read_story(&mut self) -> bool {
        if !self.story.is_followed() {
            return false;
        }
        let mut folders = BTreeSet::new();
        let has_more = self.story.read(self.project.as_deref(), Instant::now(), |line| {
            self.title.custom = line.custom_title.clone().or(self.title.custom.take());
            self.title.generated = line.ai_title.clone().or(self.title.generated.take());
            if let Some((call, input)) = line.call_to(todos::WRITING_TOOL) {
                self.todos.read(call, &input);
            }
            // A hook may have been missed, or may never run.
            folders.extend(line.cwd.clone());
        });
        folders.iter().for_each(|folder| self.note_folder(folder));
        self.look_for_transcript();
        has_more
    }
}
