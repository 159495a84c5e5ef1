//! One Claude Code process: turns its hook runs and files into the relay's events.

mod from_files;
mod from_hooks;

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::Value;

use super::calls::OpenCalls;
use super::files::Record;
use super::inbox::{Inbox, Letter};
use super::modes;
use super::origin::{Origin, Process};
use super::request::Asked;
use super::story::Story;
use super::title::Title;
use super::todos::{self, Todos};
use crate::relay::{Delivery, Description, Entry, Event, PromptId, Receipt, SessionEvent, SessionId, Source, Start};

/// The gate has seen the earlier ones.
const MOST_FOLDERS: usize = 32;

pub struct Session {
    /// Stays the same while the process lives, through /clear, /resume and /branch.
    pub id: SessionId,
    /// Claude Code's ids for its conversations, the present one last.
    pub aliases: Vec<String>,
    pub origin: Origin,
    pub process: Option<Process>,
    /// It has ended one conversation in order to begin another.
    pub is_switching: bool,
    pub last_heard: Instant,
    /// It may have events to take.
    pub is_touched: bool,
    pub project: Option<PathBuf>,
    /// As of its latest hook.
    cwd: Option<PathBuf>,
    pub story: Story,
    pub inbox: Inbox,
    config: Option<PathBuf>,
    record: Option<PathBuf>,
    pub calls: OpenCalls,
    asked: Vec<Asked>,
    title: Title,
    todos: Todos,
    source: Source,
    /// The gate has yet to see `source` as it is now.
    is_source_new: bool,
    has_transcript: bool,
    described: Option<Description>,
    events: Vec<Event>,
}

impl Session {
    pub fn local(id: SessionId, process: Option<Process>, config: PathBuf, project: Option<PathBuf>) -> Self {
        let folder = project.as_deref().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
        let record = process.as_ref().and_then(Process::pid_here).map(|pid| Record::path(&config, pid));
        let mut session =
            Self { project, record, config: Some(config), ..Self::bare(id, Origin::Local, process, folder) };
        session.title.look_at(session.project.as_deref());
        session
    }

    /// One with no files, which only its hooks tell of.
    pub fn bare(id: SessionId, origin: Origin, process: Option<Process>, folder: String) -> Self {
        let mut title = Title::default();
        title.folder = folder;
        Self {
            id,
            aliases: Vec::new(),
            origin,
            process,
            is_switching: false,
            is_touched: true,
            last_heard: Instant::now(),
            project: None,
            cwd: None,
            story: Story::default(),
            inbox: Inbox::default(),
            record: None,
            config: None,
            calls: OpenCalls::default(),
            asked: Vec::new(),
            title,
            todos: Todos::default(),
            source: Source::default(),
            is_source_new: true,
            has_transcript: false,
            described: None,
            events: Vec::new(),
        }
    }

    /// All that follows from what has happened since the last call.
    pub fn take_events(&mut self) -> impl Iterator<Item = Event> + use<> {
        self.is_touched = false;
        let mut told = self.story.take_told();
        if told.iter().any(|entry| matches!(entry, Entry::CallEnd { tool, .. } if todos::TASK_TOOLS.contains(&&**tool)))
        {
            self.read_tasks();
        }
        told.extend(self.todos.take_change().map(Entry::Todos));

        let (title, project) = (self.title.text(), self.title.folder.clone());
        let host = self.origin.host().cloned();
        let description = Description { title, project, host, takes_follow_ups: self.inbox.socket.is_some() };
        let is_new = self.described.replace(description.clone()).as_ref() != Some(&description);
        let news = is_new
            .then_some(SessionEvent::Described(description))
            .into_iter()
            .chain(told.into_iter().map(SessionEvent::Told));
        let id = self.id.clone();
        let source = std::mem::take(&mut self.is_source_new).then(|| Event::Source(id.clone(), self.source.clone()));
        source
            .into_iter()
            .chain(news.map(move |event| Event::Session(id.clone(), event)))
            .chain(std::mem::take(&mut self.events))
    }

    pub fn begin_source(&mut self, conversation: &str, start: Start) {
        if self.source.conversation != conversation {
            let (host, folders) = (self.origin.host().map(ToString::to_string), self.project.iter().cloned().collect());
            let (conversation, process) = (conversation.to_owned(), self.process.as_ref().map(Process::name));
            // The hook that would have said so may have come before we started.
            let is_forked = self.source.conversation.is_empty()
                && start == Start::Unknown
                && self.process.as_ref().is_some_and(|it| it.has_option("--fork-session"));
            let start = if is_forked { Start::Copy } else { start };
            self.source = Source { host, conversation, process, folders, start, transcript: None };
            self.has_transcript = false;
            self.is_source_new = true;
        }
    }

    /// A transcript that has only now appeared may be a copy of another.
    fn look_for_transcript(&mut self) {
        if !self.has_transcript && self.source.transcript.as_ref().is_some_and(|path| path.exists()) {
            (self.has_transcript, self.is_source_new) = (true, true);
        }
    }

    fn note_folder(&mut self, folder: &Path) {
        if !self.source.folders.contains(folder) {
            if self.source.folders.len() >= MOST_FOLDERS && !self.is_source_new {
                self.source.folders.clear();
            }
            self.source.folders.insert(folder.to_owned());
            self.is_source_new = true;
        }
    }

    /// Its last events: a script's session ends before its last words have had their turn.
    pub fn end(mut self) -> impl Iterator<Item = Event> {
        self.finish_story();
        self.emit(SessionEvent::Ended);
        self.take_events()
    }

    /// Takes it off every device, with nothing more told.
    pub fn hide(self) -> Event {
        Event::Session(self.id, SessionEvent::Hidden)
    }

    pub fn is_asking(&self, prompt: &PromptId) -> bool {
        self.asked.iter().any(|asked| asked.prompt == *prompt)
    }

    pub fn open_prompts(&self) -> usize {
        self.asked.len()
    }

    /// Gives the suggestions that "always" echoes.
    pub fn close_prompt(&mut self, prompt: &PromptId) -> Option<Vec<Value>> {
        self.asked.extract_if(.., |asked| asked.prompt == *prompt).next().map(|asked| asked.always)
    }

    pub fn prepare_follow_up(&mut self, text: &str) -> Result<Letter, Receipt> {
        let Some(config) = &self.config else {
            return Err(Delivery::Failed.because("A session on another machine takes no messages from here."));
        };
        let settings = modes::settings_files(config, self.project.as_deref());
        self.inbox.prepare(text, self.story.path(), &settings)
    }

    fn emit(&mut self, event: SessionEvent) {
        self.events.push(Event::Session(self.id.clone(), event));
    }
}
