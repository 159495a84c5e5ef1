//! One Claude Code session: turns its hook runs and files into reports.

mod follow_ups;
mod from_files;
mod from_hooks;
mod request;
mod steering;
mod to_background;

use std::mem::take;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clv_core::conversation::Now;
use serde_json::Value;

use super::auto_mode::Refusals;
use super::background::Background;
use super::calls::OpenCalls;
use super::facts::Facts;
use super::files::Record;
use super::hook_check::HookCheck;
use super::hook_run::Process;
use super::inbox::Inbox;
use super::story::Story;
use super::title::Title;
use super::todos::{self, Todos};
use super::transcript::Tail;
use super::typing::TypingQueue;
use crate::agents::{Attendance, Machine, Output, Report};
use crate::host::process;
use clv_core::relay::{Description, Entry, PromptId, SessionEvent, SessionId, Source, Start};

/// The gate has seen the earlier ones.
const MOST_FOLDERS: usize = 32;
/// A subagent may still speak under an id from before a /clear.
const MOST_ALIASES: usize = 8;
/// How long a background job's terminal may see input that is part of its start.
const JOB_START: Duration = Duration::from_secs(1);
/// A form's event names no agent, and no real agent has this id, so no agent's end closes the form.
const FORM_ASKER: &str = "MCP form";

/// What we keep of a prompt while it is open.
struct Asked {
    prompt: PromptId,
    /// The suggestions that "always" echoes.
    always: Vec<Value>,
    /// The asking agent's transcript from then on: the earliest sign of an answer at the desk.
    signs: Option<Tail>,
}

pub struct Session {
    /// Stays the same through /clear, /resume, /branch and a move to the background.
    pub id: SessionId,
    /// Claude Code's ids for its conversations, the present one last.
    pub aliases: Vec<String>,
    pub machine: Machine,
    pub process: Option<Process>,
    /// It has ended one conversation in order to begin another.
    pub is_switching: bool,
    /// The time of the input that is being handled.
    pub now: Now,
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
    /// Its turn has stopped, but agents or other hooks may go on, so only its record can say when all is done.
    awaits_idle: bool,
    /// Its record names a conversation that no hook has, and we wait until then for the hook.
    switch_due: Option<Instant>,
    /// A form may be open, which names no agent or call.
    has_form: bool,
    /// When we learnt that it runs in the background.
    job_since: Option<Instant>,
    is_unwatched: bool,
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
    pub typing: TypingQueue,
    /// The way to type into it has yet to be checked.
    is_typing_route_new: bool,
    pub config: Option<PathBuf>,
    record: Option<PathBuf>,
    pub calls: OpenCalls,
    asked: Vec<Asked>,
    title: Title,
    todos: Todos,
    pub facts: Facts,
    is_working: bool,
    steering: steering::Steering,
    source: Source,
    /// The gate has yet to see `source` as it is now.
    is_source_new: bool,
    has_transcript: bool,
    described: Option<Description>,
    /// The gate has yet to hear where it runs and works.
    is_process_new: bool,
    is_location_new: bool,
    /// Of a session on another machine, whose project we cannot look at.
    folder_name: String,
    reports: Vec<Report>,
}

impl Session {
    pub fn local(id: SessionId, process: Option<Process>, config: PathBuf, project: Option<PathBuf>, now: Now) -> Self {
        let record = process.as_ref().and_then(Process::pid_here).map(|pid| Record::path(&config, pid));
        // Until the gate has looked for a worktree, calls are described from the project.
        let workplace = project.clone();
        Self {
            project,
            workplace,
            record,
            config: Some(config),
            ..Self::bare(id, Machine::Local, process, String::new(), now)
        }
    }

    /// One with no files, which only its hooks tell of.
    pub fn bare(id: SessionId, machine: Machine, process: Option<Process>, folder_name: String, now: Now) -> Self {
        Self {
            id,
            aliases: Vec::new(),
            machine,
            process,
            is_switching: false,
            is_touched: true,
            now,
            project: None,
            workplace: None,
            moving_until: None,
            is_copy_due: false,
            awaits_idle: false,
            switch_due: None,
            has_form: false,
            job_since: None,
            is_unwatched: false,
            background: Background::default(),
            refusals: Refusals::default(),
            hook_check: HookCheck::since(now.time),
            is_unreported: false,
            cwd: None,
            main_cwd: None,
            story: Story::default(),
            inbox: Inbox::default(),
            typing: TypingQueue::default(),
            is_typing_route_new: false,
            record: None,
            config: None,
            calls: OpenCalls::default(),
            asked: Vec::new(),
            title: Title::default(),
            todos: Todos::default(),
            facts: Facts::default(),
            is_working: false,
            steering: Default::default(),
            source: Source::default(),
            is_source_new: true,
            has_transcript: false,
            described: None,
            is_process_new: true,
            is_location_new: true,
            folder_name,
            reports: Vec::new(),
        }
    }

    /// Only of a process on this machine.
    pub fn pid(&self) -> Option<u32> {
        self.process.as_ref()?.pid_here()
    }

    /// Before each change.
    pub fn touch(&mut self, now: Now) -> &mut Self {
        (self.now, self.is_touched) = (now, true);
        self
    }

    /// All that follows from what has happened since the last call.
    pub fn take_reports(&mut self, outputs: &mut Vec<Output>) {
        self.is_touched = false;
        self.review_steering();
        let mut told = self.story.take_told();
        // The transcript ends a turn that a hook has stopped as it ends any other.
        for event in &mut told {
            if let SessionEvent::Entry(Entry::TurnEnd { interrupted }) = event {
                *interrupted |= self.steering.is_stopped();
            }
        }
        let is_task_tool = |tool: &str| todos::TASK_TOOLS.contains(&tool);
        if told.iter().any(|it| matches!(it, SessionEvent::Entry(Entry::CallEnd { tool, .. }) if is_task_tool(tool))) {
            self.read_tasks();
        }
        told.extend(self.todos.take_change().map(Entry::Todos).map(SessionEvent::Entry));
        outputs.extend(self.check_new_typing_route());
        self.facts.can_type = self.typing.can_type();
        told.extend(self.facts.take_change().map(SessionEvent::Facts));
        if let Some(commands) = self.background.take_change() {
            self.emit(SessionEvent::Background(commands));
        }
        if self.is_unreported != self.hook_check.has_failed {
            self.is_unreported = self.hook_check.has_failed;
            self.emit(SessionEvent::Unreported(self.is_unreported));
        }

        let mut report = |report| outputs.push(Output::Session(self.id.clone(), report));
        if take(&mut self.is_source_new) {
            report(Report::Source(self.source.clone()));
        }
        if let Some(pid) = self.pid().filter(|_| take(&mut self.is_process_new)) {
            // A job's record says "unwatched" only after a moment, and a new terminal looks as if just typed in.
            let attendance = match self.job_since {
                _ if self.is_unwatched => Attendance::Never,
                Some(since) => Attendance::Since(since + JOB_START),
                None => Attendance::Always,
            };
            report(Report::Process { pid, attendance });
        }
        if let Some(project) = self.project.as_ref().filter(|_| take(&mut self.is_location_new)) {
            report(Report::Location { project: project.clone(), cwd: self.main_cwd.clone() });
        }
        let description = Description {
            host: self.machine.host().cloned(),
            takes_follow_ups: self.inbox.socket.is_some() || self.facts.can_type,
            ..Description::new(&super::NAMES, self.title.text().unwrap_or_default(), &self.folder_name)
        };
        if self.described.as_ref() != Some(&description) {
            report(Report::Event(SessionEvent::Described(self.described.insert(description).clone())));
        }
        for event in told {
            report(Report::Event(event));
        }
        self.reports.drain(..).for_each(report);
    }

    /// Makes `conversation` the present one.
    pub fn begin_conversation(&mut self, conversation: &str, start: Start) {
        if self.source.conversation != conversation {
            let (host, folders) =
                (self.machine.host().map(ToString::to_string), self.project.iter().cloned().collect());
            let (conversation, process) = (conversation.to_owned(), self.process.as_ref().map(Process::name));
            // The hook that would have said so may have come before we started.
            let is_forked = self.source.conversation.is_empty()
                && start == Start::Unknown
                && self.pid().is_some_and(|pid| process::has_option(pid, "--fork-session"));
            let start = if is_forked { Start::Copy } else { start };
            self.source = Source { host, conversation, process, folders, start, ..Source::default() };
            self.has_transcript = false;
            self.is_source_new = true;
        } else if start == Start::Copy && self.source.start == Start::Unknown {
            // We found its record before its first hook came.
            (self.source.start, self.is_source_new) = (start, true);
        }
        self.aliases.retain(|alias| alias != conversation);
        self.aliases.push(conversation.to_owned());
        self.aliases.drain(..self.aliases.len().saturating_sub(MOST_ALIASES));
        self.is_switching = false;
    }

    /// When to call [`Self::tick`], or to end it if it is still moving.
    pub fn next_deadline(&self) -> Option<Instant> {
        [
            self.story.next_release(),
            self.inbox.decline_at,
            self.hook_check.deadline(),
            self.moving_until,
            self.switch_due,
        ]
        .into_iter()
        .flatten()
        .min()
    }

    /// `is_hook_wanted`: the user has not removed it from that config folder.
    pub fn tick(&mut self, is_hook_wanted: impl Fn(&Path) -> bool) {
        let now = self.now.instant;
        if self.switch_due.take_if(|due| *due <= now).is_some() {
            self.switch_by_record();
        }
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

    /// A script's session ends before its last words have had their turn.
    pub fn end(mut self, outputs: &mut Vec<Output>) {
        self.read_to_end();
        self.story.release_all(self.now.instant);
        self.inbox.note_session_end();
        self.emit(SessionEvent::Ended);
        self.take_reports(outputs);
    }

    pub fn is_asking(&self, prompt: &PromptId) -> bool {
        self.asked.iter().any(|asked| asked.prompt == *prompt)
    }

    /// Gives the suggestions that "always" echoes.
    pub fn close_prompt(&mut self, prompt: &PromptId) -> Option<Vec<Value>> {
        self.asked.extract_if(.., |asked| asked.prompt == *prompt).next().map(|asked| asked.always)
    }

    fn set_working(&mut self, is_working: bool) {
        self.is_working = is_working;
        self.emit(SessionEvent::Working(is_working));
    }

    fn emit(&mut self, event: SessionEvent) {
        self.reports.push(Report::Event(event));
    }
}
