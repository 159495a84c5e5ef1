//! All the running Claude Code sessions.

mod arrivals;

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::Instant;

use jiff::Timestamp;

use super::calls::Verdict;
use super::discovery::Discovery;
use super::hook_check::HookCheck;
use super::inbox::InboxRequest;
use super::origin::{Machine, Process};
use super::reply;
use super::session::Session;
use super::settings::health;
use super::transcript::CatchUp;
use crate::store::Folders;
use crate::store::identities::Identity;
use clv_core::relay::{Decision, Delivery, Event, Prompt, PromptId, Receipt, SessionId};

const LONGEST_ID: usize = 128;
const MOST_DEPARTED: usize = 256;

struct Departed {
    id: SessionId,
    /// If it has ended.
    process: Option<Process>,
    /// We saw that process end, so it begins nothing new either.
    has_exited: bool,
    at: Instant,
}

/// Call [`Sessions::take_events`] after each change.
pub struct Sessions {
    folders: Folders,
    /// Since when hooks have reached us.
    started: Timestamp,
    discovery: Discovery,
    /// The ids that sessions had before a pause or a restart.
    pub earlier: Vec<Identity>,
    sessions: Vec<Session>,
    /// The last events of sessions that have ended.
    ended: Vec<Event>,
    departed: VecDeque<Departed>,
    /// A device is connected.
    is_followed: bool,
    are_files_changed: bool,
}

impl Sessions {
    pub fn new(folders: &Folders) -> Self {
        Self {
            folders: folders.clone(),
            started: Timestamp::now(),
            discovery: Discovery::default(),
            earlier: Vec::new(),
            sessions: Vec::new(),
            ended: Vec::new(),
            departed: VecDeque::new(),
            is_followed: false,
            are_files_changed: false,
        }
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        let ended = self.ended.drain(..);
        ended
            .chain(self.sessions.iter_mut().filter(|session| session.is_touched).flat_map(Session::take_events))
            .collect()
    }

    fn remove(&mut self, index: usize) {
        let session = self.sessions.remove(index);
        self.note_departure(session.id.clone(), session.process.clone());
        self.ended.extend(session.end());
    }

    fn note_departure(&mut self, id: SessionId, process: Option<Process>) {
        self.departed.truncate(MOST_DEPARTED - 1);
        self.departed.push_front(Departed { id, process, has_exited: false, at: Instant::now() });
    }

    /// Takes that machine's sessions off every device, and leaves their prompts to the terminal.
    pub fn forget_host(&mut self, origin: &Machine) {
        self.ended.extend(self.sessions.extract_if(.., |session| session.origin == *origin).map(Session::hide));
    }

    /// Drops all that we know of a session that may not be shown. Its next hook brings it back.
    pub fn forget(&mut self, id: &SessionId) {
        if let Some(pid) = self.pid(id) {
            self.discovery.note_withheld(pid);
        }
        self.sessions.retain(|session| session.id != *id);
    }

    pub fn is_asking(&self, prompt: &PromptId) -> bool {
        self.sessions.iter().any(|session| session.is_asking(prompt))
    }

    /// For a change that may have events.
    fn touch(&mut self, which: impl Fn(&Session) -> bool) -> impl Iterator<Item = &mut Session> {
        self.sessions.iter_mut().filter_map(move |session| {
            let is_chosen = which(session);
            session.is_touched |= is_chosen;
            is_chosen.then_some(session)
        })
    }

    pub fn project(&self, id: &str) -> Option<&Path> {
        self.get(id)?.workplace.as_deref()
    }

    fn get(&self, id: &str) -> Option<&Session> {
        self.sessions.iter().find(|session| *session.id == *id)
    }

    /// Only for a session on this machine.
    pub fn pid(&self, id: &str) -> Option<u32> {
        self.get(id)?.process.as_ref()?.pid_here()
    }

    pub fn last_heard(&self, id: &str) -> Option<Instant> {
        Some(self.get(id)?.last_heard)
    }

    /// For a session that went without a word.
    pub fn end(&mut self, id: &SessionId) {
        if let Some(index) = self.sessions.iter().position(|session| session.id == *id) {
            self.remove(index);
        }
    }

    /// As [`Self::end`], once its process is known to have gone.
    pub fn note_exit(&mut self, id: &SessionId) {
        if self.sessions.iter_mut().any(|session| session.id == *id && session.is_moving()) {
            return;
        }
        self.end(id);
        self.departed.iter_mut().filter(|it| it.id == *id).for_each(|it| it.has_exited = true);
    }

    pub fn forget_prompt(&mut self, prompt: &PromptId) {
        self.sessions.iter_mut().find_map(|session| session.close_prompt(prompt));
    }

    /// Forgets the prompt, and gives its hook's output.
    pub fn reply(&mut self, prompt: &Prompt, decision: &Decision) -> Option<Vec<u8>> {
        let session = self.sessions.iter_mut().find(|session| session.is_asking(&prompt.id))?;
        session.calls.note_answer(&prompt.id, if decision.is_denial() { Verdict::Denied } else { Verdict::Allowed });
        let always = session.close_prompt(&prompt.id)?;
        Some(reply::encode(prompt, decision, always))
    }

    /// Looks for signs of an answer at the desk now, without waiting for file events.
    pub fn recheck(&mut self, prompt: &PromptId) {
        self.touch(|session| session.is_asking(prompt)).for_each(Session::recheck);
    }

    /// For a change to the settings, which may have brought the hook back.
    pub fn restart_hook_checks(&mut self) {
        for session in self.touch(|session| session.hook_check.has_failed) {
            session.hook_check = HookCheck::since(Timestamp::now());
        }
    }

    pub fn prepare_follow_up(&mut self, id: &str, text: &str) -> Result<InboxRequest, Receipt> {
        self.are_files_changed = true;
        let session = self.touch(|session| *session.id == *id).next();
        session.ok_or_else(|| Delivery::Failed.because("That session has ended."))?.prepare_follow_up(text)
    }

    pub fn end_follow_up(&mut self, id: &str) {
        self.are_files_changed = true;
        self.touch(|session| *session.id == *id).for_each(|session| session.inbox.forget_abandoned());
    }

    /// Transcripts are followed only while a device is connected. Says whether that is a change.
    /// `is_resumed`: a device asks for all that it missed, and not just for the last few messages.
    pub fn set_followed(&mut self, is_followed: bool, is_resumed: bool) -> bool {
        let catch_up = if is_resumed { CatchUp::All } else { CatchUp::LastMessages };
        let is_change = std::mem::replace(&mut self.is_followed, is_followed) != is_followed;
        self.touch(|_| is_change).for_each(|session| session.follow(is_followed.then_some(catch_up)));
        is_change
    }

    /// Whether [`Self::files`] may have changed for a reason that no event shows.
    pub fn take_files_change(&mut self) -> bool {
        std::mem::take(&mut self.are_files_changed)
    }

    /// The files whose changes matter now.
    pub fn files(&self) -> BTreeSet<&Path> {
        self.sessions.iter().flat_map(Session::files).collect()
    }

    /// The folders in which a new file matters.
    pub fn folders(&self) -> &BTreeSet<PathBuf> {
        &self.discovery.folders
    }

    /// Reads some of what is new in `path`, and says whether there is more.
    pub fn read(&mut self, path: &Path) -> bool {
        if self.discovery.folders.contains(path) {
            let listed: BTreeSet<_> = self.sessions.iter().filter_map(|it| it.process.as_ref()?.pid_here()).collect();
            self.discovery.look_in(path, |pid| listed.contains(&pid));
            return false;
        }
        let readers = self.touch(|session| session.files().any(|file| file.as_os_str() == path));
        readers.fold(false, |has_more, session| session.read(path) | has_more)
    }

    /// When to call [`Self::tick`].
    pub fn next_deadline(&self) -> Option<Instant> {
        self.sessions.iter().filter_map(Session::next_deadline).chain(self.discovery.deadline()).min()
    }

    pub fn tick(&mut self, now: Instant) {
        for (pid, config) in self.discovery.take_due(now) {
            self.adopt(&config, pid, self.started);
        }
        let folders = self.folders.clone();
        for session in self.touch(|session| session.next_deadline().is_some()) {
            session.tick(now, |config| !health::was_uninstalled(&folders, config));
        }
        while let Some(index) = self.sessions.iter().position(|it| it.moving_until.is_some_and(|due| due <= now)) {
            self.remove(index);
        }
    }
}

/// It becomes part of paths and of messages to devices.
pub fn is_usable_id(id: &str) -> bool {
    (1..=LONGEST_ID).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'/')
}
