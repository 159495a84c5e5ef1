//! All the running Claude Code sessions, and which of them a hook run belongs to.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::files::Record;
use super::hook_input::{HookEvent, Payload};
use super::inbox::Letter;
use super::origin::{Admitted, Origin, Process};
use super::reply;
use super::session::Session;
use super::transcript::CatchUp;
use crate::relay::{Decision, Delivery, Event, Prompt, PromptId, Receipt, SessionId, Start};
use crate::store::Folders;

const LONGEST_ID: usize = 128;
/// A subagent may still speak under an id from before a /clear.
const MOST_ALIASES: usize = 8;
const MOST_DEPARTED: usize = 256;
/// For each other machine.
const MOST_REMOTE_SESSIONS: usize = 32;
const MOST_REMOTE_PROMPTS: usize = 16;
/// How long a hook that a session started may take to reach us after that session's end.
const HOOK_LAG: Duration = Duration::from_secs(5);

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
    default_config: PathBuf,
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
            default_config: folders.home.join(".claude"),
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

    /// Adds the sessions that were running before we started. `is_running` gets a pid and its start time.
    pub fn discover(&mut self, config: &Path, is_running: impl Fn(u32, Option<&str>) -> bool) {
        for record in Record::all_in(config) {
            let Some((pid, conversation)) = record.pid.zip(record.session_id.clone()) else { continue };
            let process = Some(Process::local(pid));
            let is_known = self.sessions.iter().any(|session| session.process == process);
            if is_known || !is_usable_id(&conversation) || !is_running(pid, record.proc_start.as_deref()) {
                continue;
            }
            let id = self.unused_id(&Origin::Local, &conversation);
            let index = self.add(Session::local(id, process, config.to_owned(), record.cwd.clone()));
            let session = &mut self.sessions[index];
            session.begin_source(&conversation, Start::Unknown);
            session.aliases.push(conversation);
            record.transcript(config).into_iter().for_each(|path| session.use_transcript(&path, None));
            session.on_record(record);
            session.forget_record();
        }
    }

    /// `waiting` is the id for a prompt, if the hook waits for a reply.
    pub fn on_hook(&mut self, origin: &Origin, variables: &[u8], payload: &[u8], waiting: Option<&PromptId>) {
        let run = match origin.admit(variables, payload) {
            Ok(run) if is_usable_id(&run.payload.session_id) => run,
            Ok(_) => return log::warn!("passed a hook event with no usable session id"),
            Err(fault) => return log::warn!("passed a hook event that {fault}"),
        };
        let Admitted { payload, process, whereabouts, folder, .. } = &run;
        let known = self.find(origin, payload, process);
        if payload.hook_event_name == HookEvent::SessionEnd {
            let goes_on = process.is_some() && matches!(payload.reason.as_deref(), Some("clear" | "resume"));
            match known {
                Some(_) if goes_on => {}
                Some(index) => return self.remove(index),
                None => return,
            }
        }
        let has_just_gone = |it: &Departed| process.is_some() && it.process == *process && it.at.elapsed() < HOOK_LAG;
        let is_opening = matches!(payload.hook_event_name, HookEvent::SessionStart | HookEvent::PermissionRequest);
        if known.is_none() && self.departed.iter().any(|it| has_just_gone(it) && (it.has_exited || !is_opening)) {
            return;
        }
        let waiting = waiting.filter(|_| self.may_ask(origin));
        let index = known.unwrap_or_else(|| {
            self.make_room(origin);
            let id = self.unused_id(origin, &payload.session_id);
            self.add(match origin {
                Origin::Local => {
                    let config = whereabouts.config.clone().unwrap_or_else(|| self.default_config.clone());
                    Session::local(id, process.clone(), config, whereabouts.project().map(Path::to_owned))
                }
                Origin::Remote(_) => Session::bare(id, origin.clone(), process.clone(), folder.clone()),
            })
        });
        let session = &mut self.sessions[index];
        if payload.hook_event_name == HookEvent::SessionStart || !session.aliases.contains(&payload.session_id) {
            let start = match payload.source.as_deref() {
                Some("startup") => Start::NewProcess,
                Some("clear") => Start::Fresh,
                // A copy of the conversation that the gate has let through.
                Some("fork") if known.is_some() => Start::Fresh,
                Some("fork") => Start::Copy,
                _ => Start::Unknown,
            };
            session.begin_source(&payload.session_id, start);
            session.aliases.retain(|alias| *alias != payload.session_id);
            session.aliases.push(payload.session_id.clone());
            session.aliases.drain(..session.aliases.len().saturating_sub(MOST_ALIASES));
            session.is_switching = false;
        }
        self.are_files_changed |= whereabouts.transcript.as_deref() != session.story.path();
        session.is_touched = true;
        session.on_hook(run, waiting);
    }

    fn find(&self, origin: &Origin, payload: &Payload, process: &Option<Process>) -> Option<usize> {
        let id = &payload.session_id;
        let is_same = |session: &Session| {
            let is_another = session.process.as_ref().zip(process.as_ref()).is_some_and(|(a, b)| a != b);
            session.origin == *origin && session.aliases.contains(id) && !is_another
        };
        let replaces =
            payload.hook_event_name == HookEvent::SessionStart && payload.source.as_deref() != Some("startup");
        let is_continued = |session: &Session| {
            let is_named = || session.read_record().is_some_and(|record| record.session_id.as_ref() == Some(id));
            process.is_some() && session.process == *process && (session.is_switching || replaces || is_named())
        };
        self.sessions.iter().position(is_same).or_else(|| self.sessions.iter().position(is_continued))
    }

    fn of(&self, origin: &Origin) -> impl Iterator<Item = &Session> {
        self.sessions.iter().filter(move |session| session.origin == *origin)
    }

    fn may_ask(&self, origin: &Origin) -> bool {
        *origin == Origin::Local || self.of(origin).map(Session::open_prompts).sum::<usize>() < MOST_REMOTE_PROMPTS
    }

    /// We cannot see another machine's sessions die, so the one that has been silent longest gives way.
    fn make_room(&mut self, origin: &Origin) {
        if *origin != Origin::Local && self.of(origin).count() >= MOST_REMOTE_SESSIONS {
            let quietest = self.of(origin).min_by_key(|session| (session.open_prompts(), session.last_heard));
            quietest.map(|session| session.id.clone()).iter().for_each(|id| self.end(id));
        }
    }

    /// Another process may have had this conversation, and a device may still hold its text under that id.
    fn unused_id(&self, origin: &Origin, conversation: &str) -> SessionId {
        // No conversation's id has a slash, so no machine can take another's.
        let stem = origin.host().map_or_else(|| conversation.to_owned(), |host| format!("{host}/{conversation}"));
        let mut id = stem.clone();
        for number in 2.. {
            if self.get(&id).is_none() && self.departed.iter().all(|it| *it.id != id) {
                break;
            }
            id = format!("{stem}-{number}");
        }
        id.into()
    }

    fn add(&mut self, mut session: Session) -> usize {
        session.follow(self.is_followed.then_some(CatchUp::LastMessages));
        self.sessions.push(session);
        self.sessions.len() - 1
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
    pub fn forget_host(&mut self, origin: &Origin) {
        self.ended.extend(self.sessions.extract_if(.., |session| session.origin == *origin).map(Session::hide));
    }

    /// Drops all that we know of a session that may not be shown. Its next hook brings it back.
    pub fn forget(&mut self, id: &SessionId) {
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
        self.get(id)?.project.as_deref()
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
        self.end(id);
        self.departed.iter_mut().filter(|it| it.id == *id).for_each(|it| it.has_exited = true);
    }

    pub fn forget_prompt(&mut self, prompt: &PromptId) {
        self.sessions.iter_mut().find_map(|session| session.close_prompt(prompt));
    }

    /// Forgets the prompt, and gives its hook's output.
    pub fn reply(&mut self, prompt: &Prompt, decision: &Decision) -> Option<Vec<u8>> {
        let session = self.sessions.iter_mut().find(|session| session.is_asking(&prompt.id))?;
        if !matches!(decision, Decision::Deny { .. }) {
            session.calls.note_allowed(&prompt.id);
        }
        let always = session.close_prompt(&prompt.id)?;
        Some(reply::encode(prompt, decision, always))
    }

    /// Looks for signs of an answer at the desk now, without waiting for file events.
    pub fn recheck(&mut self, prompt: &PromptId) {
        self.touch(|session| session.is_asking(prompt)).for_each(Session::recheck);
    }

    /// Finds the dialogs that were answered while no file was followed.
    pub fn glance(&mut self) {
        self.touch(|_| true).for_each(Session::glance);
    }

    pub fn prepare_follow_up(&mut self, id: &str, text: &str) -> Result<Letter, Receipt> {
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

    /// Reads some of what is new in `path`, and says whether there is more.
    pub fn read(&mut self, path: &Path) -> bool {
        let readers = self.touch(|session| session.files().any(|file| file.as_os_str() == path));
        readers.fold(false, |has_more, session| session.read(path) | has_more)
    }

    pub fn stop_following(&mut self, path: &Path) {
        self.touch(|session| session.has_record_at(path)).for_each(Session::forget_record);
    }

    /// When to call [`Self::tick`].
    pub fn next_deadline(&self) -> Option<Instant> {
        self.sessions.iter().filter_map(|session| session.story.next_release()).min()
    }

    pub fn tick(&mut self, now: Instant) {
        self.touch(|session| session.story.next_release().is_some()).for_each(|session| session.story.release(now));
    }
}

/// It becomes part of paths and of messages to devices.
pub fn is_usable_id(id: &str) -> bool {
    (1..=LONGEST_ID).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'/')
}
