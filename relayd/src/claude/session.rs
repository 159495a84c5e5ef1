//! One Claude Code process: turns its hook runs and files into the relay's events.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::calls::{OpenCalls, Signature};
use super::files::{self, Record};
use super::hook_input::{Environment, HookEvent, Payload};
use super::reply::Echo;
use super::transcript::{Line, Progress, Tail};
use super::{always, tools};
use crate::present::{Ask, words};
use crate::relay::{AgentId, Asker, Dialog, Entry, Event, Prompt, PromptId, SessionEvent, SessionId, Sign};

pub struct Session {
    /// Stays the same while the process lives, through /clear, /resume and /branch.
    pub id: SessionId,
    /// Claude Code's ids for it, the present one last.
    pub aliases: Vec<String>,
    pub pid: Option<u32>,
    /// It has ended one conversation in order to begin another.
    pub is_switching: bool,
    pub last_heard: Instant,
    config: PathBuf,
    project: Option<PathBuf>,
    record: Option<PathBuf>,
    transcript: Option<PathBuf>,
    calls: OpenCalls,
    asked: Vec<Asked>,
    pub events: Vec<Event>,
}

struct Asked {
    prompt: PromptId,
    echo: Echo,
    /// The asking agent's transcript from then on: the earliest sign of an answer at the desk.
    signs: Option<Tail>,
}

impl Session {
    pub fn new(id: SessionId, pid: Option<u32>, config: PathBuf, project: Option<PathBuf>) -> Self {
        let title = project.as_deref().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
        Self {
            events: vec![Event::Session(id.clone(), SessionEvent::Titled(title))],
            id,
            aliases: Vec::new(),
            pid,
            is_switching: false,
            last_heard: Instant::now(),
            record: pid.map(|pid| Record::path(&config, pid)),
            config,
            project,
            transcript: None,
            calls: OpenCalls::default(),
            asked: Vec::new(),
        }
    }

    /// `waiting` is the id for a prompt, if the hook waits for a reply.
    pub fn on_hook(&mut self, environment: &Environment, mut payload: Payload, waiting: Option<&PromptId>) {
        self.last_heard = Instant::now();
        if self.aliases.last() == Some(&payload.session_id) && payload.transcript_path.is_some() {
            self.transcript = payload.transcript_path.take();
        }
        let agent = payload.agent_id.as_deref().map(AgentId::from);
        match payload.hook_event_name {
            HookEvent::UserPromptSubmit => self.emit(SessionEvent::Working(true)),
            HookEvent::PreToolUse => self.on_call(agent, &payload).unwrap_or_default(),
            HookEvent::PermissionRequest => {
                waiting.and_then(|id| self.on_request(id, agent, environment, payload)).unwrap_or_default();
            }
            HookEvent::PostToolUse | HookEvent::PostToolUseFailure => {
                if let Some((id, call)) = payload.tool_use_id.as_deref().zip(signature(&agent, &payload)) {
                    let id = self.calls.finish(id.into(), &call);
                    self.emit(SessionEvent::MovedOn(Sign::Call(id)));
                }
            }
            HookEvent::PostToolBatch => self.settle(agent),
            HookEvent::SubagentStop if agent.is_some() => self.settle(agent),
            HookEvent::Stop | HookEvent::StopFailure | HookEvent::Interrupt => {
                if agent.is_none() {
                    self.emit(SessionEvent::Working(false));
                    self.emit(SessionEvent::Told(Entry::TurnEnd));
                }
                self.settle(agent);
            }
            HookEvent::Notification => self.on_notification(payload),
            HookEvent::SessionEnd => {
                self.is_switching = true;
                self.calls = OpenCalls::default();
                self.emit(SessionEvent::MovedOn(Sign::Everyone));
                self.emit(SessionEvent::Working(false));
            }
            HookEvent::SessionStart | HookEvent::SubagentStop | HookEvent::Other => {}
        }
    }

    fn on_call(&mut self, agent: Option<AgentId>, payload: &Payload) -> Option<()> {
        let (id, signature) = (payload.tool_use_id.as_deref()?, signature(&agent, payload)?);
        self.calls.announce(id.into(), &signature);
        let call = tools::call(signature.tool, signature.input, self.project.as_deref());
        self.emit(SessionEvent::Working(true));
        self.emit(SessionEvent::Told(Entry::Call {
            id: id.into(),
            tool: words::tool_name(&call),
            summary: words::summary(&call),
        }));
        Some(())
    }

    fn on_request(
        &mut self,
        id: &PromptId,
        agent: Option<AgentId>,
        environment: &Environment,
        mut payload: Payload,
    ) -> Option<()> {
        let suggestions = payload.permission_suggestions.take().unwrap_or_default();
        let signature = signature(&agent, &payload)?;
        let Signature { tool, input, .. } = signature;
        let asker = Asker { call: Some(self.calls.claim(id, &signature)), agent: agent.clone() };
        if matches!(tool, "AskUserQuestion" | "ExitPlanMode") {
            if environment.is_attended() {
                let about = if tool == "ExitPlanMode" { "A plan waits there" } else { "A question waits there" };
                self.emit(SessionEvent::NeedsTerminal(asker, about.into()));
            }
            return None;
        }

        let transcript = self.transcript.as_ref().map(|main| match &agent {
            Some(agent) => files::agent_transcript(main, agent),
            None => main.clone(),
        });
        let dialog = if !environment.is_attended() {
            Dialog::Absent { opted_in: environment.wants_hold }
        } else if agent.is_none() || environment.is_ide() || transcript.as_deref().is_some_and(files::is_foreground) {
            Dialog::Shown
        } else {
            Dialog::Hidden { watched: false }
        };
        let file = ["file_path", "notebook_path"].iter().find_map(|name| input.get(*name)?.as_str()).map(Path::new);
        let offer = always::offer(tool, file, &self.config, suggestions).unwrap_or_default();
        let ask = Ask::Permission { call: tools::call(tool, input, self.project.as_deref()), always: offer.grants };

        let signs = transcript.filter(|_| dialog == Dialog::Shown).map(Tail::from_end);
        self.asked.push(Asked { prompt: id.clone(), echo: Echo { always: offer.updates }, signs });
        self.emit(SessionEvent::Working(true));
        self.events.push(Event::Asked(Prompt { id: id.clone(), session: self.id.clone(), asker, ask, dialog }));
        Some(())
    }

    fn on_notification(&mut self, payload: Payload) {
        match payload.notification_type.as_deref() {
            Some("permission_prompt" | "elicitation_dialog" | "elicitation_url_dialog" | "agent_needs_input") => {
                self.emit(SessionEvent::NeedsTerminal(Asker::default(), payload.message.unwrap_or_default()));
            }
            Some("idle_prompt") => self.settle(None),
            _ => {}
        }
    }

    fn settle(&mut self, agent: Option<AgentId>) {
        self.calls.finish_all(&agent);
        self.emit(SessionEvent::MovedOn(Sign::Agent(agent)));
    }

    pub fn close_prompt(&mut self, prompt: &PromptId) -> Option<Echo> {
        let index = self.asked.iter().position(|asked| asked.prompt == *prompt)?;
        Some(self.asked.remove(index).echo)
    }

    /// The files whose changes matter now. `is_watched`: a device is connected.
    pub fn files(&self, is_watched: bool) -> impl Iterator<Item = &Path> {
        let record = self.record.as_deref().filter(|_| is_watched || !self.asked.is_empty());
        record.into_iter().chain(self.asked.iter().filter_map(|asked| asked.signs.as_ref().map(Tail::path)))
    }

    /// Reads some of what is new in `path`, and says whether there is more.
    pub fn read(&mut self, path: &Path) -> bool {
        if self.record.as_deref() == Some(path)
            && let Some(record) = self.read_record()
        {
            self.emit(SessionEvent::DialogOpen(record.is_asking()));
            if let Some(working) = record.is_working() {
                self.emit(SessionEvent::Working(working));
            }
        }
        let (mut settled, mut has_more) = (Vec::new(), false);
        for tail in self.asked.iter_mut().filter_map(|asked| asked.signs.as_mut()).filter(|tail| tail.path() == path) {
            let progress =
                tail.read_slice(|line| settled.extend(Line::parse(line).iter().flat_map(Line::settled_calls)));
            has_more |= progress == Progress::More;
        }
        for call in settled {
            self.emit(SessionEvent::MovedOn(Sign::Call(call)));
        }
        has_more
    }

    /// What we last read from a file that we no longer follow must not pass for the present.
    pub fn stop_following(&mut self, path: &Path) {
        if self.record.as_deref() == Some(path) {
            self.emit(SessionEvent::DialogOpen(None));
        }
    }

    pub fn read_record(&self) -> Option<Record> {
        files::read(self.record.as_ref()?)
    }

    pub fn emit(&mut self, event: SessionEvent) {
        self.events.push(Event::Session(self.id.clone(), event));
    }
}

fn signature<'a>(agent: &'a Option<AgentId>, payload: &'a Payload) -> Option<Signature<'a>> {
    Some(Signature { agent, tool: payload.tool_name.as_deref()?, input: payload.tool_input.as_ref()? })
}
