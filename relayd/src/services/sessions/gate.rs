//! Stands between every agent and the relay, which never learns of a session that is private or paused, nor of a path
//! that was not checked.
//!
//! A check runs beside the executor's thread. Meanwhile that session's later reports wait here, and no other's do.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clv_core::present::Ask;
use clv_core::relay::{Description, Dialog, Effect, Event, Prompt, PromptId, SessionEvent, SessionId, Source};

use super::identities::SessionIdentities;
use super::path_check::{self, Checked};
use super::waiting_hooks::WaitingHooks;
use super::workplace::Workplace;
use crate::agents::{PromptRequest, Report};
use crate::host::clock::within;
use crate::host::{macos, memory, thread};
use crate::privacy::Verdict;
use crate::services::context::{Context, Waiters, keep};
use crate::services::dispatcher::{Change, Dispatcher, TurnStep};
use crate::services::privacy::PrivacyJudge;
use crate::services::recent::RecentSessions;
use crate::store::recent::EndedSession;

const TIME_TO_CHECK: Duration = Duration::from_secs(1);
/// For one session. Each keeps a thread for as long as its mount hangs.
const MOST_HUNG_CHECKS: usize = 4;
/// A reply can outlast its session.
const MOST_ENDED: usize = 64;
/// For each other machine.
const MOST_REMOTE_SESSIONS: usize = 32;
const MOST_REMOTE_PROMPTS: usize = 16;

pub struct Gate {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    privacy: &'static PrivacyJudge,
    hooks: &'static WaitingHooks,
    identities: &'static SessionIdentities,
    recent: &'static RecentSessions,
    sessions: RefCell<HashMap<SessionId, Gated>>,
    ended: RefCell<VecDeque<(SessionId, Source)>>,
    /// On their way to the relay, in one batch.
    admitted: RefCell<Vec<Event>>,
    running_checks: Cell<usize>,
    idle: Waiters,
}

#[derive(Default)]
struct Gated {
    source: Source,
    waiting: VecDeque<Report>,
    is_checking: bool,
    /// The prompt whose paths are being checked.
    checked_prompt: Option<PromptId>,
    /// Each thread that checks for this session holds a clone.
    threads: Arc<()>,
    /// As its agent gave it.
    description: Option<Description>,
    workplace: Option<Workplace>,
    /// A project and a working folder that macOS guards. A branch's name is not worth its dialog, but a prompt is.
    unvisited: Option<(PathBuf, Option<PathBuf>)>,
    has_needed_disk: bool,
    last_heard: Option<Instant>,
}

impl Gate {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        privacy: &'static PrivacyJudge,
        hooks: &'static WaitingHooks,
        identities: &'static SessionIdentities,
        recent: &'static RecentSessions,
    ) -> &'static Self {
        let (sessions, ended, admitted, running_checks, idle) = Default::default();
        keep(Self {
            context,
            dispatcher,
            privacy,
            hooks,
            identities,
            recent,
            sessions,
            ended,
            admitted,
            running_checks,
            idle,
        })
    }

    pub fn source_of(&self, id: &SessionId) -> Option<Source> {
        let ended = || self.ended.borrow().iter().find(|(ended, _)| ended == id).map(|(_, source)| source.clone());
        self.with(id, |session| session.source.clone()).or_else(ended)
    }

    pub fn folder_of(&self, id: &SessionId) -> Option<PathBuf> {
        self.with(id, |session| Some(session.workplace.as_ref()?.folder.clone()))?
    }

    /// Its folder, if that is in a checkout which git can walk without a consent dialog that no prompt has raised.
    pub fn repository_folder_of(&self, id: &SessionId) -> Option<PathBuf> {
        let Workplace { folder, checkout, .. } = self.with(id, |session| session.workplace.clone())??;
        (checkout.is_some() && !macos::holds_guarded(&folder)).then_some(folder)
    }

    /// Of a session that devices may see now.
    pub fn description_of(&self, id: &SessionId) -> Option<Description> {
        self.with(id, |session| session.description.clone())?
    }

    pub fn last_heard(&self, id: &SessionId) -> Option<Instant> {
        self.with(id, |session| session.last_heard)?
    }

    /// Ends once no check is under way.
    pub async fn until_idle(&self) {
        if self.running_checks.get() > 0 {
            self.idle.wait().await;
        }
    }

    pub fn submit(&'static self, reports: Vec<(SessionId, Report)>) {
        let mut touched = Vec::new();
        for (id, report) in reports {
            let mut sessions = self.sessions.borrow_mut();
            if let Report::Source(source) = &report {
                sessions.entry(id.clone()).or_insert_with(|| Gated { source: source.clone(), ..Gated::default() });
            }
            if let Some(session) = sessions.get_mut(&id) {
                session.waiting.push_back(report);
                session.last_heard = Some(Instant::now());
                touched.push(id);
            } else {
                drop(sessions);
                self.discard(report);
            }
        }
        touched.dedup();
        for id in &touched {
            self.advance(id);
        }
        self.flush();
    }

    /// Takes these sessions off every device, and leaves their prompts to the terminal.
    pub fn withhold_where(&self, which: impl Fn(&Source) -> bool) {
        let ids: Vec<_> =
            self.sessions.borrow().iter().filter(|(_, it)| which(&it.source)).map(|(id, _)| id.clone()).collect();
        for id in &ids {
            self.withhold(id);
        }
        self.flush();
    }

    fn with<T>(&self, id: &SessionId, change: impl FnOnce(&mut Gated) -> T) -> Option<T> {
        self.sessions.borrow_mut().get_mut(id).map(change)
    }

    fn admit(&self, event: Event) {
        self.admitted.borrow_mut().push(event);
    }

    fn flush(&self) {
        let events = self.admitted.take();
        if !events.is_empty() {
            self.dispatcher.feed_all(events);
        }
    }

    fn advance(&'static self, id: &SessionId) {
        while let Some(Some(report)) = self.with(id, |it| if it.is_checking { None } else { it.waiting.pop_front() }) {
            match report {
                Report::Source(source) => self.check_privacy(id, source),
                Report::Location { project, cwd } => self.find_workplace(id, project, cwd),
                Report::Request(request) => self.check_paths(id, request),
                Report::Event(SessionEvent::Described(description)) => {
                    self.with(id, |session| session.description = Some(description));
                    self.describe(id);
                }
                Report::Event(SessionEvent::Ended) => {
                    self.keep_as_recent(id);
                    self.admit(Event::Session(id.clone(), SessionEvent::Ended));
                    self.identities.forget(id);
                    self.remove(id);
                }
                Report::Event(event) => {
                    let step = TurnStep::of(&event);
                    self.admit(Event::Session(id.clone(), event));
                    if let Some(step) = step {
                        self.dispatcher.announce(Change::Turn(id.clone(), step));
                    }
                }
                Report::Process { .. } => {}
            }
        }
    }

    fn keep_as_recent(&self, id: &SessionId) {
        // The relay must have the session's last words.
        self.flush();
        let listed = self.dispatcher.relay().as_recent(id, jiff::Timestamp::now().as_millisecond());
        let has_readers = self.dispatcher.relay().has_paired();
        if let (Some(listed), Some(description), Some(source)) = (listed, self.description_of(id), self.source_of(id))
            && has_readers
        {
            let agent = description.agent.short.into();
            let (folder, starting_point) = (self.folder_of(id), self.identities.starting_point(id));
            self.recent.add(EndedSession { listed, agent, source, folder, starting_point });
        }
    }

    /// The session's reports wait until `check` has ended and `then` has had its result.
    fn check<T>(
        &'static self,
        id: &SessionId,
        check: impl Future<Output = T> + 'static,
        then: impl FnOnce(T) + 'static,
    ) {
        let Some(threads) = self.with(id, |session| {
            session.is_checking = true;
            Arc::downgrade(&session.threads)
        }) else {
            return;
        };
        let id = id.clone();
        self.running_checks.update(|count| count + 1);
        self.context.spawn(async move {
            let result = check.await;
            // The session may have been withheld meanwhile, and have come back under the same id.
            if self.with(&id, |session| Arc::downgrade(&session.threads).ptr_eq(&threads)) == Some(true) {
                self.with(&id, |session| (session.is_checking, session.checked_prompt) = (false, None));
                then(result);
                self.advance(&id);
                self.flush();
            }
            self.running_checks.update(|count| count - 1);
            if self.running_checks.get() == 0 {
                drop(self.idle.take());
            }
        });
    }

    /// `None` if the disk does not answer in time.
    fn on_disk<T: Send + 'static, W: FnOnce() -> T + Send + 'static>(
        &self,
        id: &SessionId,
        work: W,
    ) -> impl Future<Output = Option<T>> + use<T, W> {
        let place = self.with(id, |session| session.threads.clone());
        async move {
            let place = place.filter(|threads| Arc::strong_count(threads) <= MOST_HUNG_CHECKS + 1)?;
            within(TIME_TO_CHECK, thread::run_on_spare(move || (work(), place).0)).await
        }
    }

    fn check_privacy(&'static self, id: &SessionId, source: Source) {
        self.privacy.note_running(&source);
        self.recent.note_running(id, &source);
        self.with(id, |session| session.source = source.clone());
        match self.privacy.verdict(&source) {
            Some(verdict) => self.apply_verdict(id, verdict),
            None => {
                let own_id = id.clone();
                self.check(id, self.privacy.inspect(source), move |verdict| self.apply_verdict(&own_id, verdict));
            }
        }
    }

    fn apply_verdict(&self, id: &SessionId, verdict: Verdict) {
        if verdict == Verdict::Private {
            self.identities.forget(id);
        }
        match self.source_of(id).filter(|_| verdict == Verdict::Public) {
            Some(source) => {
                self.identities.note_source(id, &source);
                if let Some(host) = &source.host {
                    self.make_room_on(host, id);
                }
            }
            None => self.withhold(id),
        }
    }

    /// We cannot see another machine's sessions die, so the one that has been silent longest gives way.
    fn make_room_on(&self, host: &str, newcomer: &SessionId) {
        let (sessions, relay) = (self.sessions.borrow(), self.dispatcher.relay());
        let others = sessions.iter().filter(|(id, it)| it.source.host.as_deref() == Some(host) && *id != newcomer);
        let is_asking = |id: &SessionId| relay.prompts().any(|(prompt, _)| prompt.session == *id);
        let quietest = others.clone().min_by_key(|(id, session)| (is_asking(id), session.last_heard));
        let Some(session) = quietest.filter(|_| others.count() >= MOST_REMOTE_SESSIONS).map(|(id, _)| id.clone())
        else {
            return;
        };
        drop((sessions, relay));
        self.dispatcher.announce(Change::Lost { session, has_exited: false });
    }

    fn check_paths(&'static self, id: &SessionId, request: Box<PromptRequest>) {
        let folder = self.folder_of(id);
        let is_guarded = folder.iter().chain(&request.cwd).any(|it| macos::guards(it));
        let is_unseen = macos::is_host() && !self.dispatcher.relay().has_paired();
        if request.prompt.host.is_some() || is_unseen {
            return self.admit_prompt(request.prompt, Checked::default());
        }
        if matches!(request.prompt.ask, Ask::Permission { .. } | Ask::Plan { .. }) {
            self.with(id, |session| session.has_needed_disk = true);
            if let Some((project, cwd)) = self.with(id, |session| session.unvisited.take()).flatten() {
                self.with(id, |session| session.waiting.push_front(Report::Request(request)));
                return self.find_workplace(id, project, cwd);
            }
        }
        let (prompt, work) = path_check::prepare(*request, folder);
        self.with(id, |session| session.checked_prompt = Some(prompt.id.clone()));
        self.check(id, self.on_disk(id, work), move |checked| {
            self.admit_prompt(prompt, checked.unwrap_or_else(|| Checked::too_slow(is_guarded)));
        });
    }

    fn find_workplace(&'static self, id: &SessionId, project: PathBuf, cwd: Option<PathBuf>) {
        let (own_id, assumed) = (id.clone(), Workplace::assumed(&project));
        let is_guarded = macos::guards(&project) || cwd.as_deref().is_some_and(macos::guards);
        if is_guarded && self.with(id, |session| session.has_needed_disk) == Some(false) {
            self.with(id, |session| session.unvisited = Some((project, cwd)));
            return self.move_to(id, assumed);
        }
        self.with(id, |session| session.unvisited = None);
        self.check(id, self.on_disk(id, move || Workplace::find(&project, cwd.as_deref())), move |found| {
            let before = self.with(&own_id, |session| session.workplace.clone()).flatten();
            self.move_to(&own_id, found.or(before).unwrap_or(assumed));
        });
    }

    fn move_to(&self, id: &SessionId, workplace: Workplace) {
        let before = self.with(id, |session| session.workplace.replace(workplace.clone())).flatten();
        if before.as_ref() != Some(&workplace) {
            self.describe(id);
            self.dispatcher.announce(Change::Moved(id.clone(), workplace.folder));
        }
    }

    fn describe(&self, id: &SessionId) {
        let Some((Some(mut description), workplace)) =
            self.with(id, |it| (it.description.clone(), it.workplace.clone()))
        else {
            return;
        };
        let branch = workplace.as_ref().and_then(|it| it.branch.as_ref()).map(|branch| format!(" ({branch})"));
        if let Some(workplace) = workplace {
            description.project = workplace.name;
        }
        if description.title.is_empty() {
            description.title = format!("{}{}", description.project, branch.unwrap_or_default());
        }
        self.admit(Event::Session(id.clone(), SessionEvent::Described(description)));
    }

    fn admit_prompt(&self, mut prompt: Prompt, checked: Checked) {
        let open_on =
            |host: &Rc<str>| self.dispatcher.relay().prompts().filter(|(it, _)| it.host.as_ref() == Some(host)).count();
        if self.hooks.has_left(&prompt.id)
            || prompt.host.as_ref().is_some_and(|host| open_on(host) >= MOST_REMOTE_PROMPTS)
        {
            return self.pass(prompt.id);
        }
        checked.apply_to(&mut prompt);
        if matches!(prompt.dialog, Dialog::Hidden { .. }) {
            self.flush();
            self.dispatcher.announce(Change::HiddenDialog);
        }
        self.admit(Event::Asked(prompt.into()));
    }

    /// The agent forgets the session too, so that nothing of it is left to be told later.
    fn withhold(&self, id: &SessionId) {
        let was_listed = self.with(id, |session| session.description.is_some()) == Some(true);
        if was_listed {
            self.admit(Event::Session(id.clone(), SessionEvent::Hidden));
        }
        self.remove(id);
        self.dispatcher.announce(Change::Withheld { session: id.clone(), was_listed });
    }

    fn remove(&self, id: &SessionId) {
        let Some(Gated { source, waiting, checked_prompt, .. }) = self.sessions.borrow_mut().remove(id) else { return };
        {
            let ended = &mut *self.ended.borrow_mut();
            ended.retain(|(ended, _)| ended != id);
            ended.truncate(MOST_ENDED - 1);
            ended.push_front((id.clone(), source));
        }
        self.dispatcher.announce(Change::Turn(id.clone(), TurnStep::Gone));
        if let Some(prompt) = checked_prompt {
            self.pass(prompt);
        }
        for report in waiting {
            self.discard(report);
        }
        // A task of its own, so that it runs once the relay has let go of the session too.
        self.context.spawn(async { memory::return_the_rest() });
    }

    fn discard(&self, report: Report) {
        if let Report::Request(request) = report {
            self.pass(request.prompt.id);
        }
    }

    fn pass(&self, prompt: PromptId) {
        self.dispatcher.announce(Change::Effect(Effect::Pass(prompt)));
    }
}
