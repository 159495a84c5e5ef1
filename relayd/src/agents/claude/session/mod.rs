//! One Claude Code session: turns its hook runs and files into the relay's events.

mod from_files;
mod from_hooks;
mod moving;

use std::path::{Path, PathBuf};
use std::time::Instant;

use jiff::Timestamp;
use serde_json::Value;

use super::auto_mode::Refusals;
use super::background::Background;
use super::calls::OpenCalls;
use super::files::Record;
use super::hook_check::HookCheck;
use super::inbox::{Inbox, InboxRequest};
use super::modes;
use super::origin::{Machine, Process};
use super::request::Asked;
use super::story::Story;
use super::title::Title;
use super::todos::{self, Todos};
use super::workplace::Workplace;
use clv_core::relay::{Delivery, Description, Entry, Event, PromptId, Receipt, SessionEvent, SessionId, Source, Start};

/// The gate has seen the earlier ones.
const MOST_FOLDERS: usize = 32;
/// A subagent may still speak under an id from before a /clear.
const MOST_ALIASES: usize = 8;

pub struct Session {
    /// Stays the same through /clear, /resume, /branch and a move to the background.
    pub id: SessionId,
    /// Claude Code's ids for its conversations, the present one last.
    pub aliases: Vec<String>,
    pub origin: Machine,
    pub process: Option<Process>,
    /// It has ended one conversation in order to begin another.
    pub is_switching: bool,
    pub last_heard: Instant,
    /// It may have events to take.
    pub is_touched: bool,
    /// Where it was started.
    project: Option<PathBuf>,
    /// The project, or the worktree that it has moved to.
    pub workplace: Option<PathBuf>,
    /// Its process has handed it to a background job, which has until then to appear.
    pub moving_until: Option<Instant>,
    /// It has moved, and its new transcript has no lines yet.
    is_copy_due: bool,
    /// Its turn has left agents at work, so only its record can say when all is done.
    awaits_agents: bool,
    background: Background,
    refusals: Refusals,
    pub hook_check: HookCheck,
    /// The relay has been told that `hook_check` failed.
    is_unreported: bool,
    /// As of its latest hook.
    cwd: Option<PathBuf>,
    /// As of its main thread's latest hook.
    main_cwd: Option<PathBuf>,
    pub story: Story,
    pub inbox: Inbox,
    pub config: Option<PathBuf>,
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
        let record = process.as_ref().and_then(Process::pid_here).map(|pid| Record::path(&config, pid));
        let mut session =
            Self { project, record, config: Some(config), ..Self::bare(id, Machine::Local, process, String::new()) };
        session.find_workplace();
        session
    }

    /// One with no files, which only its hooks tell of.
    pub fn bare(id: SessionId, origin: Machine, process: Option<Process>, folder: String) -> Self {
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
            workplace: None,
            moving_until: None,
            is_copy_due: false,
            awaits_agents: false,
            background: Background::default(),
            refusals: Refusals::default(),
            hook_check: HookCheck::since(Timestamp::now()),
            is_unreported: false,
            cwd: None,
            main_cwd: None,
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
        if let Some(commands) = self.background.take_change() {
            self.emit(SessionEvent::Background(commands));
        }
        if self.is_unreported != self.hook_check.has_failed {
            self.is_unreported = self.hook_check.has_failed;
            self.emit(SessionEvent::Unreported(self.is_unreported));
        }

        let (title, project) = (self.title.text(), self.title.folder.clone());
        let host = self.origin.host().cloned();
        let description =
            Description { agent: &super::NAMES, title, project, host, takes_follow_ups: self.inbox.socket.is_some() };
        let is_new = self.described.replace(description.clone()).as_ref() != Some(&description);
        let news = is_new
            .then_some(SessionEvent::Described(description))
            .into_iter()
            .chain(told.into_iter().map(SessionEvent::Entry));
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
            self.source = Source { host, conversation, process, folders, start, ..Source::default() };
            self.has_transcript = false;
            self.is_source_new = true;
        } else if start == Start::Copy && self.source.start == Start::Unknown {
            // We found its record before its first hook came.
            (self.source.start, self.is_source_new) = (start, true);
        }
    }

    /// Makes `conversation` the present one.
    pub fn add_alias(&mut self, conversation: &str) {
        self.aliases.retain(|alias| alias != conversation);
        self.aliases.push(conversation.to_owned());
        self.aliases.drain(..self.aliases.len().saturating_sub(MOST_ALIASES));
        self.is_switching = false;
    }

    fn find_workplace(&mut self) {
        if let Some(project) = &self.project {
            let Workplace { folder, name, branch } = Workplace::find(project, self.main_cwd.as_deref());
            (self.workplace, self.title.folder, self.title.branch) = (Some(folder), name, branch);
        }
    }

    /// When to call [`Self::tick`], or to end it if it is still moving.
    pub fn next_deadline(&self) -> Option<Instant> {
        [self.story.next_release(), self.inbox.decline_at, self.hook_check.deadline(), self.moving_until]
            .into_iter()
            .flatten()
            .min()
    }

    /// `is_hook_wanted`: the user has not removed it from that config folder.
    pub fn tick(&mut self, now: Instant, is_hook_wanted: impl Fn(&Path) -> bool) {
        self.story.release(now);
        if self.inbox.decline_at.is_some_and(|due| due <= now) {
            self.inbox.drop_declined();
        }
        if self.hook_check.deadline().is_some_and(|due| due <= now) {
            let config = self.config.as_deref().filter(|config| is_hook_wanted(config));
            // Without hooks, only the record knows of a /clear.
            let transcript = config.and_then(|config| self.read_record()?.transcript(config));
            self.hook_check.finish(transcript.as_deref());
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
        self.inbox.note_session_end();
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

    pub fn prepare_follow_up(&mut self, text: &str) -> Result<InboxRequest, Receipt> {
        let Some(config) = &self.config else {
            return Err(Delivery::Failed.because("A session on another machine takes no messages from here."));
        };
        let settings = modes::settings_files(config, self.project.as_deref());
        self.read_record_anew();
        self.inbox.prepare(text, self.story.path(), &settings)
    }

    fn emit(&mut self, event: SessionEvent) {
        self.events.push(Event::Session(self.id.clone(), event));
    }
}
