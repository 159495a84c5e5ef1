//! Starts a session for a device, in a terminal of its own, and ends such a session.

mod checks;

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use checks::Checks;
use clv_core::protocol::{ReplyBody, Started};
use clv_core::relay::{DeviceId, SessionId};
use smol::future;
use smol::lock::Mutex;

use super::context::{Context, Waiters, keep};
use super::dispatcher::Dispatcher;
use super::history::History;
use super::privacy::PrivacyJudge;
use super::recent::RecentSessions;
use super::saver::Saver;
use super::sessions::Sessions;
use crate::agents::{self, AgentKind, Input};
use crate::host::clock::within;
use crate::host::own_terminal::OwnTerminal;
use crate::host::random::random_token;
use crate::host::thread;
use crate::privacy::Verdict;
use crate::store::Document;
use crate::store::history::Ending;
use crate::store::started::{StartedSession, StartedSessions};

const MOST_RUNNING: usize = 5;
/// A device waits a little longer for its reply.
const TIME_TO_REPLY: Duration = Duration::from_secs(24);
const TIME_TO_CHECK: Duration = Duration::from_secs(8);
const TOO_SLOW: &str = "That computer's disk does not answer in time.";
const NOT_RESUMABLE: &str = "That is no recent session of this computer.";

pub struct StartRequest {
    pub folder: Option<String>,
    pub resume: Option<String>,
    pub text: String,
    pub mode: Option<String>,
}

pub struct SessionStarter {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    privacy: &'static PrivacyJudge,
    sessions: &'static Sessions,
    recent: &'static RecentSessions,
    history: &'static History,
    started: RefCell<Vec<StartedSession>>,
    /// One start at a time, so that two taps neither copy a conversation nor pass [`MOST_RUNNING`].
    starting: Mutex<()>,
    list_changed: Waiters,
    saver: Saver,
}

impl SessionStarter {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        privacy: &'static PrivacyJudge,
        sessions: &'static Sessions,
        recent: &'static RecentSessions,
        history: &'static History,
    ) -> &'static Self {
        let stored = StartedSessions::load(&context.folders).inspect_err(|error| log::warn!("{error:#}"));
        let mut started = stored.unwrap_or_default().sessions;
        started.retain(|it| it.terminal.is_running());
        let (started, (starting, list_changed, saver)) = (started.into(), Default::default());
        keep(Self { context, dispatcher, privacy, sessions, recent, history, started, starting, list_changed, saver })
    }

    pub async fn list_projects(&self) -> Result<ReplyBody, String> {
        self.check_allowed()?;
        let checks = self.checks(&agents::ALL[0]);
        let projects = within(TIME_TO_CHECK, thread::run(move || checks.projects())).await.ok_or(TOO_SLOW)?;
        self.check_allowed()?;
        Ok(ReplyBody::Projects(projects))
    }

    /// Once polled, the start goes on even if this is dropped, as it is with a device's connection.
    pub async fn start(&'static self, device: DeviceId, request: StartRequest) -> Result<ReplyBody, String> {
        let (sender, outcome) = smol::channel::bounded(1);
        self.context.spawn(async move { drop(sender.try_send(self.start_now(&device, request).await)) });
        let outcome = within(TIME_TO_REPLY + Duration::from_millis(500), outcome.recv()).await.and_then(Result::ok);
        outcome.ok_or("The start takes too long. Look at the list before you try again.")?.map(ReplyBody::Started)
    }

    pub async fn end(&self, device: DeviceId, session: SessionId) -> Result<ReplyBody, String> {
        let terminal = self.terminal_of(&session).filter(|_| self.is_listed(&session));
        let terminal = terminal.ok_or("Only a running session that a device has started can be ended from here.")?;
        let title = self.sessions.gate.description_of(&session).map(|it| it.title).unwrap_or_default();
        self.history.record_action(Ending::EndedSession, &session, Some(&device), &title);
        terminal.hang_up();
        let gone = self.until(|| (!self.is_listed(&session)).then_some(ReplyBody::Nothing {}));
        within(TIME_TO_REPLY, gone).await.ok_or_else(|| "It was told to end, but still runs.".into())
    }

    /// For each session that comes onto the list, also after a pause or a restart.
    pub fn note_session(&'static self, session: &SessionId) {
        let Some(source) = self.sessions.gate.source_of(session).filter(|it| it.host.is_none()) else { return };
        for started in self.started.borrow_mut().iter_mut() {
            if started.session.is_none() && started.conversation == source.conversation {
                started.session = Some(session.to_string());
                self.saver.note_change();
            }
        }
        if let Some(terminal) = self.terminal_of(session) {
            self.sessions.tell_agents(&Input::StartedByDevice { session, attach: &terminal.attach_command() });
            self.sessions.processes.note_own_terminal(session, terminal);
        }
    }

    pub fn note_settled(&self) {
        drop(self.list_changed.take());
    }

    async fn start_now(&'static self, device: &DeviceId, request: StartRequest) -> Result<Started, String> {
        let deadline = Instant::now() + TIME_TO_REPLY;
        let StartRequest { folder, resume, text, mode } = request;
        self.check_allowed()?;
        let text = checks::first_message(&text)?;
        let _alone = self.starting.try_lock().ok_or("Another session is just starting. Try again in a moment.")?;
        let (agent, folder, resume) = match (folder, resume) {
            (Some(folder), None) => (&agents::ALL[0], PathBuf::from(folder), None),
            (None, Some(id)) => {
                if let Some(session) = self.still_running(&id) {
                    return Ok(Started {
                        sent: false,
                        ..self.reply(&session, "It still runs, so your message was not sent.")
                    });
                }
                self.resumable(&id)?
            }
            _ => return Err("Name either a folder or a session to resume.".into()),
        };
        self.started.borrow_mut().retain(|it| it.terminal.is_running());
        if self.started.borrow().len() >= MOST_RUNNING {
            return Err(format!("{MOST_RUNNING} sessions that devices have started still run. End one first."));
        }

        let (checks, words) = (self.checks(agent), text.clone());
        let prepare = move || {
            let order = checks.order(folder, resume, words, mode)?;
            checks.launcher.prepare(&checks.folders, &order).map(|prepared| (order.folder, prepared))
        };
        let (folder, (conversation, launch)) = within(TIME_TO_CHECK, thread::run(prepare)).await.ok_or(TOO_SLOW)??;
        self.check_allowed()?;
        let name = format!("clv-{}", &random_token()[..6]);
        let opened = thread::run(move || OwnTerminal::open(&name, &folder, &launch)).await;
        let terminal = opened.map_err(|error| format!("Cannot start it: {error:#}."))?;
        let started = StartedSession { conversation: conversation.clone(), session: None, terminal: terminal.clone() };
        self.started.borrow_mut().push(started);
        self.saver.note_change();

        let session = self.wait_until_listed(agent, &conversation, &terminal, deadline).await?;
        self.note_session(&session);
        self.history.record_action(Ending::StartedSession, &session, Some(device), &text);
        self.saver.flush().await;
        let mut remark = "Started. It edits the project's files in place.".to_owned();
        if terminal.ends_with_service {
            remark += " A restart of Clairvoyant's service will end it, as systemd-run has failed.";
        }
        Ok(self.reply(&session, &remark))
    }

    /// Ends a session that does not come, as no device could see or end it.
    async fn wait_until_listed(
        &self,
        agent: &AgentKind,
        conversation: &str,
        terminal: &OwnTerminal,
        deadline: Instant,
    ) -> Result<SessionId, String> {
        let listed = async { Some(self.until(|| self.listed_with(conversation)).await) };
        let exited = async {
            terminal.exit().await;
            None
        };
        let failure = match within(deadline.saturating_duration_since(Instant::now()), future::or(listed, exited)).await
        {
            Some(Some(session)) => return Ok(session),
            Some(None) => "has quit at once",
            None => "has not begun, and may have had a question",
        };
        terminal.hang_up();
        self.check_allowed()?;
        Err(format!("{} {failure}. Run it in that folder at the desk to see why.", agent.names.product))
    }

    fn check_allowed(&self) -> Result<(), String> {
        if self.context.config.type_and_start == Some(false) {
            return Err("Starting sessions is off: the config file says type_and_start = false.".into());
        }
        if self.privacy.is_paused() {
            return Err("Clairvoyant is paused.".into());
        }
        Ok(())
    }

    fn checks(&self, agent: &AgentKind) -> Checks {
        Checks { launcher: agent.launcher, folders: self.context.folders.clone(), private: self.privacy.folders() }
    }

    /// The agent, the folder and the conversation.
    fn resumable(&self, id: &str) -> Result<(&'static AgentKind, PathBuf, Option<String>), &'static str> {
        let ended = self.recent.find(id).ok_or(NOT_RESUMABLE)?;
        let is_public = ended.source.host.is_none() && self.privacy.verdict(&ended.source) == Some(Verdict::Public);
        let agent = agents::ALL.iter().find(|it| it.names.short == ended.agent).filter(|_| is_public);
        let (agent, folder) = agent.zip(ended.folder).ok_or(NOT_RESUMABLE)?;
        Ok((agent, folder, Some(ended.source.conversation)))
    }

    /// That session, or the one in which its conversation has been resumed since.
    fn still_running(&self, id: &str) -> Option<SessionId> {
        let session = SessionId::from(id);
        if self.is_listed(&session) {
            return Some(session);
        }
        let source = self.sessions.gate.source_of(&session).or_else(|| Some(self.recent.find(id)?.source))?;
        self.listed_with(&source.conversation).filter(|_| source.host.is_none())
    }

    fn is_listed(&self, session: &SessionId) -> bool {
        self.dispatcher.relay().sessions().iter().any(|it| it.id == *session)
    }

    fn listed_with(&self, conversation: &str) -> Option<SessionId> {
        let source_of = |id: &SessionId| self.sessions.gate.source_of(id).filter(|it| it.host.is_none());
        let mut listed = self.dispatcher.relay().sessions().iter().map(|it| it.id.clone()).collect::<Vec<_>>();
        listed.retain(|id| source_of(id).is_some_and(|it| it.conversation == conversation));
        listed.pop()
    }

    fn terminal_of(&self, session: &str) -> Option<OwnTerminal> {
        let started = self.started.borrow();
        let own = started.iter().find(|it| it.session.as_deref() == Some(session) && it.terminal.is_running());
        own.map(|it| it.terminal.clone())
    }

    fn reply(&self, session: &SessionId, remark: &str) -> Started {
        let attach = self.terminal_of(session).map(|it| it.attach_command());
        Started { session: session.to_string(), attach, remark: Some(remark.into()), sent: true }
    }

    /// Looks again whenever the list may have changed.
    async fn until<T>(&self, look: impl Fn() -> Option<T>) -> T {
        loop {
            if let Some(found) = look() {
                return found;
            }
            self.list_changed.wait().await;
        }
    }

    /// It takes no lock, as only the daemon writes the file.
    pub async fn keep_saved(&self) {
        let save = async || {
            let (folders, sessions) = (self.context.folders.clone(), self.started.borrow().clone());
            thread::run(move || StartedSessions { sessions }.save(&folders)).await
        };
        self.saver.run("the sessions that devices have started", save).await;
    }
}
