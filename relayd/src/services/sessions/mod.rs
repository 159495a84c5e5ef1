//! Runs the agents: gives them their inputs, and takes what they report to the gate.

mod files;
mod follow_ups;
pub mod gate;
mod hook_server;
mod identities;
mod path_check;
pub mod processes;
mod symlinks;
mod waiting_hooks;
mod workplace;

use std::cell::{Cell, RefCell};
use std::time::Instant;

use clv_core::relay::{Decision, Dialog, Prompt, PromptId, SessionEvent, SessionId};
use gate::Gate;
use identities::SessionIdentities;
use processes::Processes;
use smol::future;
use waiting_hooks::{Order, WaitingHooks};

use super::context::{Context, Wakeup, keep, now, settled, sleep_until};
use super::dispatcher::Dispatcher;
use super::pause::PauseTimer;
use super::privacy::PrivacyJudge;
use super::recent::RecentSessions;
use crate::agents::{self, Agent, Attendance, Input, Output, Report};

pub struct Sessions {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    pause: &'static PauseTimer,
    hooks: &'static WaitingHooks,
    pub identities: &'static SessionIdentities,
    pub gate: &'static Gate,
    pub processes: &'static Processes,
    agents: RefCell<Vec<Box<dyn Agent>>>,
    is_stopping: Cell<bool>,
    /// When [`Self::keep_time`] will wake.
    alarm: Cell<Option<Instant>>,
    alarm_moved: Wakeup,
    files: files::Following,
    cancellable: RefCell<Vec<follow_ups::Cancellable>>,
}

impl Sessions {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        privacy: &'static PrivacyJudge,
        pause: &'static PauseTimer,
        recent: &'static RecentSessions,
    ) -> &'static Self {
        let (hooks, identities) = (keep(WaitingHooks::default()), SessionIdentities::new(context, dispatcher));
        let gate = Gate::new(context, dispatcher, privacy, hooks, identities, recent);
        let processes = Processes::new(context, dispatcher, gate);
        let agents = start_agents(context).into();
        let (is_stopping, alarm, alarm_moved, files, cancellable) = Default::default();
        keep(Self {
            context,
            dispatcher,
            pause,
            hooks,
            identities,
            gate,
            processes,
            agents,
            is_stopping,
            alarm,
            alarm_moved,
            files,
            cancellable,
        })
    }

    /// For the fuzz targets.
    pub fn reset(&self) {
        self.gate.withhold_where(|_| true);
        self.agents.replace(start_agents(self.context));
        self.identities.reset();
        self.files.had_audience.take();
    }

    pub fn discover(&'static self) {
        self.tell_agents(&Input::Discover(&self.identities.restore()));
    }

    pub fn hold(&self, prompt: &Prompt) {
        self.hooks.order(&prompt.id, Order::Hold { blocks_agent: prompt.dialog != Dialog::Shown });
    }

    pub fn decide(&'static self, prompt: &Prompt, decision: &Decision) {
        self.tell_agents(&Input::Decided(prompt, decision));
        self.hooks.release(&prompt.id);
    }

    pub fn pass(&'static self, prompt: &PromptId) {
        self.tell_agents(&Input::Passed(prompt));
        self.hooks.release(prompt);
    }

    /// Call it before a deny that stops the turn, which would kill a tool that was just allowed at the desk.
    pub fn recheck(&'static self, prompt: &PromptId) {
        self.tell_agents(&Input::Recheck(prompt));
    }

    pub fn forget(&'static self, session: &SessionId) {
        self.processes.forget(session);
        self.tell_agents(&Input::Forget(session));
    }

    /// Passes every prompt from now on, as the rest of a shutdown may wait for other programs.
    pub fn stop_holding(&self) {
        self.is_stopping.set(true);
        self.hooks.release_all();
    }

    /// Ends when no prompt is held, and the last answer has had time to reach its hook.
    pub async fn no_prompt_held(&self) {
        let is_holding = || self.dispatcher.relay().prompts().next().is_some();
        while is_holding() || settled(is_holding).await || is_holding() {
            self.hooks.released.wait().await;
        }
    }

    pub async fn keep_time(&'static self) {
        loop {
            self.alarm.set(self.next_deadline());
            let tick = async {
                sleep_until(self.alarm.get()).await;
                self.tell_agents(&Input::Tick);
            };
            future::or(tick, self.alarm_moved.wait()).await;
        }
    }

    fn next_deadline(&self) -> Option<Instant> {
        self.agents.borrow().iter().filter_map(|agent| agent.next_deadline()).min()
    }

    pub fn tell_agents(&'static self, input: &Input) {
        self.gate.submit(self.ask_agents(input));
    }

    /// Carries out all but the reports, which are for the gate.
    fn ask_agents(&'static self, input: &Input) -> Vec<(SessionId, Report)> {
        let outputs: Vec<_> =
            self.agents.borrow_mut().iter_mut().flat_map(|agent| agent.handle(input, now())).collect();
        let mut reports = Vec::new();
        for output in outputs {
            match output {
                Output::Session(session, mut report) => {
                    self.follow_process(&session, &mut report);
                    reports.push((session, report));
                }
                Output::HookReply(prompt, stdout) => self.hooks.order(&prompt, Order::Reply(stdout)),
                Output::WatchedFilesChanged => self.files.changed.send(),
                Output::MoreToRead => self.files.has_more.set(true),
                Output::Task(task) => self.context.spawn(task),
            }
        }
        if self.next_deadline().is_some_and(|deadline| self.alarm.get().is_none_or(|alarm| deadline < alarm)) {
            self.alarm_moved.send();
        }
        reports
    }

    /// Before the gate, where a report may wait: the process that a session has left may end meanwhile.
    fn follow_process(&self, session: &SessionId, report: &mut Report) {
        match report {
            Report::Source(_) => self.processes.watch(session, None, Attendance::Never),
            Report::Process { pid, attendance } => self.processes.watch(session, Some(*pid), *attendance),
            Report::Event(SessionEvent::Ended) => self.processes.forget(session),
            Report::Event(SessionEvent::Facts(facts)) if !self.may_type() => facts.can_type = None,
            Report::Request(request) => {
                if let Dialog::Hidden { watched } = &mut request.prompt.dialog {
                    *watched = self.processes.terminal(session).is_some();
                }
            }
            _ => {}
        }
    }
}

fn start_agents(context: &Context) -> Vec<Box<dyn Agent>> {
    agents::ALL.iter().map(|agent| (agent.start)(&context.folders, now())).collect()
}
