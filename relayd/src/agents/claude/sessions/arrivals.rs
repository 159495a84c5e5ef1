//! Which session a hook run or a record belongs to, and whether it begins a new one.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;

use super::{ClaudeAgent, Departed};
use crate::agents::claude::files::{self, Record};
use crate::agents::claude::hook_check::HookCheck;
use crate::agents::claude::hook_input::{HookEvent, Payload};
use crate::agents::claude::hook_run::{Admitted, Process, is_usable_id};
use crate::agents::claude::session::Session;
use crate::agents::claude::transcript::CatchUp;
use crate::agents::{Machine, Output};
use crate::host::process;
use clv_core::relay::{PromptId, SessionId, Start};

/// How long a hook that a session started may take to reach us after that session's end.
const HOOK_LAG: Duration = Duration::from_secs(5);

impl ClaudeAgent {
    /// Adds a session by its record alone. Its hooks would have reached us since `listening`.
    pub(super) fn adopt(&mut self, config: &Path, pid: u32, listening: Timestamp) -> Option<()> {
        let process = Some(Process::local(pid));
        if self.sessions.iter().any(|session| session.process == process) {
            return None;
        }
        let record = Record::of(config, pid).filter(Record::belongs_on_list)?;
        let conversation = record.session_id.clone().filter(|id| is_usable_id(id))?;
        if !process::is_running(pid, record.proc_start.as_deref()) {
            return None;
        }
        let index = self.take_move(config, pid, &record, false).unwrap_or_else(|| {
            let parent = parent_of(config, &record);
            let id = self.choose_id(&Machine::Local, &conversation, &process, parent.as_ref());
            let mut session = Session::local(id, process, config.to_owned(), record.cwd.clone(), self.now);
            session.hook_check = HookCheck::since(listening);
            session.begin_conversation(&conversation, Start::Unknown);
            session.continue_from(parent.filter(|_| record.prompted_at.is_none()));
            if let Some(transcript) = record.transcript(config).filter(|_| session.story.path().is_none()) {
                session.use_transcript(&transcript, None);
            }
            self.add(session)
        });
        self.sessions[index].on_record(record);
        Some(())
    }

    /// `waiting` is the id for a prompt, if the hook waits for a reply.
    pub(super) fn on_hook(&mut self, machine: &Machine, variables: &[u8], payload: &[u8], waiting: Option<&PromptId>) {
        let run = match Admitted::parse(machine, variables, payload) {
            Ok(run) if !run.environment.belongs_on_list(&run.payload) => return,
            Ok(run) if is_usable_id(&run.payload.session_id) => run,
            Ok(_) => return log::warn!("passed a hook event with no usable session id"),
            Err(fault) => return log::warn!("passed a hook event that {fault}"),
        };
        let Admitted { payload, process, paths, .. } = &run;
        let known = self.find(machine, payload, process);
        if payload.hook_event_name == HookEvent::SessionEnd {
            let Some(index) = known else { return };
            let goes_on = process.is_some() && matches!(payload.reason.as_deref(), Some("clear" | "resume"));
            if !goes_on && !self.sessions[index].touch(self.now).is_moving() {
                return self.remove(index, false);
            }
        }
        let Some(index) = known.or_else(|| self.admit_newcomer(machine, &run)) else { return };
        let session = self.sessions[index].touch(self.now);
        let is_start = payload.hook_event_name == HookEvent::SessionStart;
        if is_start || !session.aliases.contains(&payload.session_id) {
            let follows_another = session.aliases.last().is_some_and(|last| *last != payload.session_id);
            session.begin_conversation(&payload.session_id, start_of(payload, follows_another));
        }
        if waiting.is_some() || paths.transcript.as_deref() != session.story.path() {
            self.outputs.push(Output::WatchedFilesChanged);
        }
        match waiting.and_then(|id| Some((id, session.intercept(&run.payload)?))) {
            Some((id, stdout)) => self.outputs.push(Output::HookReply(id.clone(), stdout.to_string().into_bytes())),
            None => session.on_hook(run, waiting),
        }
    }

    fn find(&self, machine: &Machine, payload: &Payload, process: &Option<Process>) -> Option<usize> {
        let id = &payload.session_id;
        let is_same = |session: &Session| {
            let is_another = session.process.as_ref().zip(process.as_ref()).is_some_and(|(a, b)| a != b);
            session.machine == *machine && session.aliases.contains(id) && !is_another
        };
        let replaces =
            payload.hook_event_name == HookEvent::SessionStart && payload.source.as_deref() != Some("startup");
        let is_continued = |session: &Session| {
            let is_named = || session.read_record().is_some_and(|record| record.session_id.as_ref() == Some(id));
            process.is_some() && session.process == *process && (session.is_switching || replaces || is_named())
        };
        self.sessions.iter().position(is_same).or_else(|| self.sessions.iter().position(is_continued))
    }

    /// For a hook run of no session that we know. `None` if it is not to be listed.
    fn admit_newcomer(&mut self, machine: &Machine, run: &Admitted) -> Option<usize> {
        let Admitted { payload, process, paths, folder, .. } = run;
        let is_start = payload.hook_event_name == HookEvent::SessionStart;
        let is_prompt = matches!(payload.hook_event_name, HookEvent::PermissionRequest | HookEvent::Elicitation);
        let has_just_gone =
            |it: &Departed| process.is_some() && it.process == *process && self.now.instant - it.at < HOOK_LAG;
        if self.departed.iter().any(|it| has_just_gone(it) && (it.has_exited || !(is_start || is_prompt))) {
            return None;
        }
        let (conversation, is_new) = (&payload.session_id, payload.source.as_deref() == Some("startup"));
        // A new process may have the number of an earlier one.
        let same_process = process.clone().filter(|_| !is_new);
        if *machine != Machine::Local {
            let id = self.choose_id(machine, conversation, &same_process, None);
            return Some(self.add(Session::bare(id, machine.clone(), process.clone(), folder.clone(), self.now)));
        }

        let config = paths.config.clone().unwrap_or_else(|| self.folders.home.join(".claude"));
        self.discovery.add_config_of_session(&config);
        let mut parent = None;
        let assumed = || Some(Record::assumed_for_job(paths.job.as_deref()?, conversation));
        if let Some(pid) = process.as_ref().and_then(Process::pid_here)
            && let Some(record) = Record::of(&config, pid).or_else(assumed)
        {
            let is_at_work = is_prompt || payload.hook_event_name == HookEvent::UserPromptSubmit;
            if (record.spare && start_of(payload, false) != Start::Copy || record.parked_job_id.is_some())
                && !is_at_work
            {
                return None;
            }
            if let Some(index) = self.take_move(&config, pid, &record, is_start) {
                return Some(index);
            }
            parent = parent_of(&config, &record).filter(|_| is_start);
        }
        let id = self.choose_id(machine, conversation, &same_process, parent.as_ref());
        let mut session = Session::local(id, process.clone(), config, paths.project().map(Path::to_owned), self.now);
        session.begin_conversation(conversation, start_of(payload, false));
        session.continue_from(parent);
        Some(self.add(session))
    }

    /// Gives the session that has moved to the background job with this record, if one has.
    fn take_move(&mut self, config: &Path, pid: u32, record: &Record, is_starting: bool) -> Option<usize> {
        let (job, conversation) =
            (record.job_id.as_deref()?, record.session_id.as_deref().filter(|id| is_usable_id(id))?);
        let parent = parent_of(config, record);
        let is_it =
            |it: &Session| it.config.as_deref() == Some(config) && it.has_moved_to(job, parent.as_ref(), is_starting);
        let index = self.sessions.iter().position(is_it)?;
        // A late hook of the process that it leaves begins no session.
        self.note_departure("".into(), self.sessions[index].process.clone(), false);
        self.sessions[index].touch(self.now).move_to_process(config, pid, conversation);
        self.discovery.note_listed(pid);
        self.outputs.push(Output::WatchedFilesChanged);
        Some(index)
    }

    /// The id that it had before a pause or a restart, or else one from its conversation's. Another process may have had
    /// that conversation, and a device may still hold its text under that id.
    fn choose_id(
        &self,
        machine: &Machine,
        conversation: &str,
        process: &Option<Process>,
        parent: Option<&String>,
    ) -> SessionId {
        let is_free = |id: &str| self.position(id).is_none() && self.departed.iter().all(|it| *it.id != *id);
        let (host, process) = (machine.host().map(|host| &**host), process.as_ref().map(Process::name));
        let mut earlier = self.earlier.iter().filter(|it| it.host.as_deref() == host && is_free(&it.id));
        let own = earlier.clone().find(|it| process.is_some() && it.process == process);
        if let Some(own) = own.or_else(|| earlier.find(|it| Some(&it.conversation) == parent)) {
            return own.id.as_str().into();
        }
        // No conversation's id has a slash, so no machine can take another's.
        let stem = host.map_or_else(|| conversation.to_owned(), |host| format!("{host}/{conversation}"));
        let (mut id, mut number) = (stem.clone(), 1);
        let is_anothers = |id: &str| self.earlier.iter().any(|it| *it.id == *id && it.is_running());
        while !is_free(&id) || is_anothers(&id) {
            number += 1;
            id = format!("{stem}-{number}");
        }
        id.into()
    }

    fn add(&mut self, mut session: Session) -> usize {
        if let Some(pid) = session.pid() {
            self.discovery.note_listed(pid);
        }
        session.follow(self.is_followed.then_some(CatchUp::LastMessages));
        self.sessions.push(session);
        self.outputs.push(Output::WatchedFilesChanged);
        self.sessions.len() - 1
    }
}

fn start_of(payload: &Payload, follows_another: bool) -> Start {
    match payload.source.as_deref() {
        Some("startup") => Start::NewProcess,
        Some("clear") => Start::Fresh,
        // A copy of the conversation that the gate has let through.
        Some("fork") if follows_another => Start::Fresh,
        Some("fork") => Start::Copy,
        _ => Start::Unknown,
    }
}

/// The conversation that was moved to this background session, unless a /clear has replaced it there.
fn parent_of(config: &Path, record: &Record) -> Option<String> {
    // A job has the start of its first conversation's id for its own.
    let job = record
        .job_id
        .as_deref()
        .filter(|job| is_usable_id(job) && record.session_id.as_ref().is_some_and(|id| id.starts_with(job)))?;
    files::job_parent(config, job).filter(|id| is_usable_id(id))
}
