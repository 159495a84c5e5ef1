//! All the running Claude Code sessions, as an [`Agent`].

mod arrivals;

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clv_core::conversation::Now;
use clv_core::relay::{PromptId, SessionId};
use jiff::Timestamp;

use super::calls::OurAnswer;
use super::discovery::Discovery;
use super::files::Record;
use super::hook_check::HookCheck;
use super::hook_run::Process;
use super::reply;
use super::session::Session;
use super::settings::{self, health};
use super::transcript::CatchUp;
use crate::agents::{Agent, Input, Output};
use crate::store::Folders;
use crate::store::identities::SessionIdentity;

const MOST_DEPARTED: usize = 256;

struct Departed {
    id: SessionId,
    /// If it has ended.
    process: Option<Process>,
    /// We saw that process end, so it begins nothing new either.
    has_exited: bool,
    at: Instant,
}

struct ClaudeAgent {
    folders: Folders,
    /// The time of the input that is being handled.
    now: Now,
    /// Since when hooks have reached us.
    started: Timestamp,
    discovery: Discovery,
    /// The ids that sessions had before a pause or a restart.
    earlier: Vec<SessionIdentity>,
    sessions: Vec<Session>,
    departed: VecDeque<Departed>,
    /// A device is connected. Otherwise no transcript is read.
    is_followed: bool,
    outputs: Vec<Output>,
}

pub fn start(folders: &Folders, now: Now) -> Box<dyn Agent> {
    let (folders, started) = (folders.clone(), now.time);
    let (discovery, earlier, sessions, departed, is_followed, outputs) = Default::default();
    Box::new(ClaudeAgent { folders, now, started, discovery, earlier, sessions, departed, is_followed, outputs })
}

impl Agent for ClaudeAgent {
    fn handle(&mut self, input: &Input, now: Now) -> Vec<Output> {
        self.now = now;
        match *input {
            Input::Discover(earlier) => self.discover(earlier),
            Input::Hook { machine, variables, payload, prompt } => self.on_hook(machine, variables, payload, prompt),
            Input::FileChanged(path) => self.read(path),
            Input::Audience { is_present, wants_all } => {
                self.is_followed = is_present;
                let catch_up = if wants_all { CatchUp::All } else { CatchUp::LastMessages };
                for session in self.touch(|_| true) {
                    session.follow(is_present.then_some(catch_up));
                }
            }
            Input::Decided(prompt, decision) => {
                if let Some(session) = self.asking(&prompt.id) {
                    let answer = if decision.is_denial() { OurAnswer::Denied } else { OurAnswer::Allowed };
                    session.calls.note_answer(&prompt.id, answer);
                    let stdout = reply::encode(prompt, decision, session.close_prompt(&prompt.id).unwrap_or_default());
                    self.outputs.extend([Output::HookReply(prompt.id.clone(), stdout), Output::WatchedFilesChanged]);
                }
            }
            Input::Passed(prompt) => {
                if self.asking(prompt).and_then(|session| session.close_prompt(prompt)).is_some() {
                    self.outputs.push(Output::WatchedFilesChanged);
                }
            }
            Input::Recheck(prompt) => self.asking(prompt).map(Session::recheck).unwrap_or_default(),
            Input::FollowUp { session, text, as_user, news } => {
                let task = self.with_id(session).and_then(|session| session.follow_up(text, as_user, news));
                self.outputs.extend(task.into_iter().chain([Output::WatchedFilesChanged]));
            }
            Input::Steer { session, steer, outcome } => {
                if let Some(session) = self.with_id(session) {
                    outcome.set(Some(session.steer(steer)));
                }
            }
            Input::Moved(session, folder) => {
                if let Some(session) = self.with_id(session) {
                    session.workplace = Some(folder.to_owned());
                }
            }
            Input::StartedByDevice { session, attach } => {
                if let Some(session) = self.with_id(session) {
                    session.facts.attach = Some(attach.to_owned());
                }
            }
            Input::Lost { session, has_exited } => self.note_lost(session, has_exited),
            Input::Forget(session) => self.forget(session),
            // The change may have brought the hook back.
            Input::SettingsChanged => {
                for session in self.touch(|session| session.hook_check.has_failed) {
                    session.hook_check = HookCheck::since(now.time);
                }
            }
            Input::Tick => self.tick(),
        }
        for session in self.sessions.iter_mut().filter(|session| session.is_touched) {
            session.take_reports(&mut self.outputs);
        }
        std::mem::take(&mut self.outputs)
    }

    fn next_deadline(&self) -> Option<Instant> {
        self.sessions.iter().filter_map(Session::next_deadline).chain(self.discovery.deadline()).min()
    }

    fn watched_files(&self) -> BTreeSet<&Path> {
        self.sessions.iter().flat_map(Session::files).collect()
    }

    fn watched_folders(&self) -> &BTreeSet<PathBuf> {
        &self.discovery.folders
    }
}

impl ClaudeAgent {
    /// For a change that may have something to report.
    fn touch(&mut self, which: impl Fn(&Session) -> bool) -> impl Iterator<Item = &mut Session> {
        let now = self.now;
        self.sessions.iter_mut().filter(move |session| which(session)).map(move |session| session.touch(now))
    }

    fn with_id(&mut self, id: &str) -> Option<&mut Session> {
        self.touch(|session| *session.id == *id).next()
    }

    fn asking(&mut self, prompt: &PromptId) -> Option<&mut Session> {
        self.touch(|session| session.is_asking(prompt)).next()
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.sessions.iter().position(|session| *session.id == *id)
    }

    /// Adds the sessions that run already, and from now on those that no hook announces.
    fn discover(&mut self, earlier: &[SessionIdentity]) {
        self.earlier = earlier.to_vec();
        let mut files = settings::registered_files(&self.folders).unwrap_or_default();
        files.extend([settings::default_path(&self.folders), self.folders.home.join(".claude/settings.json")]);
        for config in files.iter().filter_map(|file| file.parent()).collect::<BTreeSet<_>>() {
            self.discovery.add_config(config);
            for pid in Record::pids_in(config) {
                self.adopt(config, pid, self.now.time);
            }
        }
        self.outputs.push(Output::WatchedFilesChanged);
    }

    fn read(&mut self, path: &Path) {
        if self.discovery.folders.contains(path) {
            let listed: BTreeSet<_> = self.sessions.iter().filter_map(Session::pid).collect();
            return self.discovery.look_in(path, self.now.instant, |pid| listed.contains(&pid));
        }
        let mut has_more = false;
        for session in self.touch(|session| session.files().any(|file| file.as_os_str() == path)) {
            has_more |= session.read(path);
        }
        self.outputs.extend(has_more.then_some(Output::MoreToRead));
    }

    fn tick(&mut self) {
        let (folders, now) = (self.folders.clone(), self.now.instant);
        for (pid, config) in self.discovery.take_due(now) {
            self.adopt(&config, pid, self.started);
        }
        for session in self.touch(|session| session.next_deadline().is_some()) {
            session.tick(|config| !health::was_uninstalled(&folders, config));
        }
        while let Some(index) = self.sessions.iter().position(|it| it.moving_until.is_some_and(|due| due <= now)) {
            self.remove(index, false);
        }
        self.outputs.push(Output::WatchedFilesChanged);
    }

    fn note_lost(&mut self, id: &SessionId, has_exited: bool) {
        if let Some(index) = self.position(id)
            && !(has_exited && self.sessions[index].touch(self.now).is_moving())
        {
            self.remove(index, has_exited);
        }
    }

    /// Its next hook brings it back.
    fn forget(&mut self, id: &SessionId) {
        let Some(index) = self.position(id) else { return };
        if let Some(pid) = self.sessions.remove(index).pid() {
            self.discovery.note_withheld(pid);
        }
        self.outputs.push(Output::WatchedFilesChanged);
    }

    fn remove(&mut self, index: usize, has_exited: bool) {
        let mut session = self.sessions.remove(index);
        self.note_departure(session.id.clone(), session.process.clone(), has_exited);
        if let Some(config) = &session.config
            && self.sessions.iter().all(|other| other.config != session.config)
        {
            self.discovery.note_config_unused(config);
        }
        session.touch(self.now);
        session.end(&mut self.outputs);
        self.outputs.push(Output::WatchedFilesChanged);
    }

    fn note_departure(&mut self, id: SessionId, process: Option<Process>, has_exited: bool) {
        self.departed.truncate(MOST_DEPARTED - 1);
        self.departed.push_front(Departed { id, process, has_exited, at: self.now.instant });
    }
}
