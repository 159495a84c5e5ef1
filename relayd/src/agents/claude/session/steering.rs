//! Stopping a turn, and turning the next try at a refused call into a prompt. Both answer hooks that otherwise only inform.
//!
//! No reply stops a turn for good: it ends one agent, and that agent's notification begins another turn. So a stop is
//! latched, and answers every hook until the user's next message.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::time::{Duration, Instant};

use clv_core::present::{text, words};
use clv_core::relay::{CallId, CallOutcome, RunningCommand, StopProgress, TurnOutcome};
use serde_json::{Map, Value, json};

use super::Session;
use crate::agents::Steer;
use crate::agents::claude::hook_input::{HookEvent, Payload};
use crate::agents::claude::piece::Piece;
use crate::agents::claude::typed::typed;
use crate::agents::claude::{shell, tools};
use crate::agents::hook_flag::HookFlag;

const STOPPED: &str = "The user stopped this session from their device. Their next message continues it.";
const WANTS_TO_BE_ASKED: &str = "You chose, on your device, to be asked about this call.";
const MOST_REFUSED: usize = 16;
const MOST_SCHEDULED: usize = 64;
const SCHEDULING_TOOLS: [&str; 2] = ["CronCreate", "ScheduleWakeup"];
const TIME_TO_TRY_AGAIN: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Steering {
    flag: Option<HookFlag>,
    stop: Option<Stop>,
    /// Oldest first.
    refused: Vec<RefusedCall>,
    /// Hashes of the prompts that the agent has scheduled for itself, as their hook looks like the user's. Oldest first.
    scheduled: Vec<u64>,
}

struct Stop {
    /// The open calls whose process was found.
    endable: Vec<CallId>,
    /// Devices have yet to be told that the turn is over.
    is_turn_open: bool,
}

struct RefusedCall {
    id: CallId,
    likeness: u64,
    label: String,
    /// The user wants its next try as a prompt, until then.
    asked_until: Option<Instant>,
}

impl Steering {
    pub fn is_stopped(&self) -> bool {
        self.stop.is_some()
    }

    pub fn note_call(&mut self, tool: &str, input: &Map<String, Value>) {
        if SCHEDULING_TOOLS.contains(&tool)
            && let Some(prompt) = input.get("prompt").and_then(Value::as_str).map(|prompt| hash(prompt.trim()))
            && !self.scheduled.contains(&prompt)
        {
            self.scheduled.drain(..self.scheduled.len().saturating_sub(MOST_SCHEDULED - 1));
            self.scheduled.push(prompt);
        }
    }

    pub fn note_refusal(&mut self, id: &CallId, payload: &Payload) -> Option<()> {
        let (tool, input) = (payload.tool_name.as_deref()?, payload.tool_input.as_ref()?);
        let label = text::clipped(&format!("{tool} {}", words::summary(&tools::call(tool, input, None))), 200);
        self.refused.drain(..self.refused.len().saturating_sub(MOST_REFUSED - 1));
        self.refused.push(RefusedCall { id: id.clone(), likeness: likeness(payload)?, label, asked_until: None });
        Some(())
    }
}

/// What a second try has in common with the first. The model may well describe a command anew.
fn likeness(payload: &Payload) -> Option<u64> {
    let input: Vec<_> = payload.tool_input.as_ref()?.iter().filter(|(name, _)| *name != "description").collect();
    Some(hash((&payload.tool_name, input)))
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Session {
    pub fn steer(&mut self, steer: Steer) -> Result<String, String> {
        let Some(pid) = self.pid() else {
            return Err(match self.machine.host() {
                Some(host) => format!("This session runs on {host}. It can be stopped only from one of its prompts."),
                None => "This Claude Code does not tell us its process. Upgrade it, or use its terminal.".into(),
            });
        };
        match steer {
            Steer::Stop if self.hook_check.has_failed => {
                Err("This session runs no hook of ours, so it cannot be stopped from here. Use its terminal.".into())
            }
            Steer::Stop => {
                self.raise_flag(pid)?;
                let endable = self.calls.commands().filter(|(_, command)| shell::find(pid, command).is_some());
                let endable = endable.map(|(call, _)| call.clone()).collect();
                self.steering.stop = Some(Stop { endable, is_turn_open: self.is_working });
                self.inbox.hold_back_sent();
                self.typing.suspend();
                Ok(String::new())
            }
            Steer::EndCommand { call } => {
                let (_, command) =
                    self.calls.commands().find(|(id, _)| ***id == *call).ok_or("That command has ended.")?;
                if !self.steering.is_stopped() {
                    return Err("Stop the turn first, or the agent would go on.".into());
                }
                shell::end(pid, command).map(|()| command.to_owned())
            }
            Steer::AskMe { call } => {
                let position = self.steering.refused.iter().position(|refused| *refused.id == *call);
                let position = position.ok_or("That refusal is too old. Tell the session what to do instead.")?;
                self.raise_flag(pid)?;
                let refused = &mut self.steering.refused[position];
                refused.asked_until = Some(self.now.instant + TIME_TO_TRY_AGAIN);
                Ok(format!(
                    "Auto mode refused this call, and the user wants to decide on it: {}\n\
                     Make the same call once more. It will be put to the user as a permission prompt.",
                    refused.label
                ))
            }
        }
    }

    fn raise_flag(&mut self, pid: u32) -> Result<(), String> {
        if self.steering.flag.as_ref().is_none_or(|flag| flag.pid != pid) {
            let flag = HookFlag::raise(pid).map_err(|error| format!("Cannot write beside the hook's socket: {error}."));
            self.steering.flag = Some(flag?);
        }
        Ok(())
    }

    /// The reply for a hook that waits, if it is ours to give. Such a hook needs no other handling.
    pub fn intercept(&mut self, payload: &Payload) -> Option<Value> {
        let specific = |mut output: Value| {
            output["hookEventName"] = format!("{:?}", payload.hook_event_name).into();
            json!({"hookSpecificOutput": output})
        };
        let stop = |mut reply: Value| {
            (reply["continue"], reply["stopReason"]) = (false.into(), STOPPED.into());
            reply
        };
        if !self.steering.is_stopped() {
            let wanted = likeness(payload).filter(|_| payload.hook_event_name == HookEvent::PreToolUse)?;
            let is_it = |it: &&mut RefusedCall| it.likeness == wanted && it.asked_until > Some(self.now.instant);
            self.steering.refused.iter_mut().find(is_it)?.asked_until = None;
            self.on_call(payload.agent(), payload);
            return Some(specific(json!({"permissionDecision": "ask", "permissionDecisionReason": WANTS_TO_BE_ASKED})));
        }
        match payload.hook_event_name {
            HookEvent::PreToolUse => {
                self.on_call(payload.agent(), payload);
                if let Some(id) = payload.tool_use_id.as_deref().map(CallId::from) {
                    self.calls.note_not_running(&id);
                    self.hear(Piece::CallEnd { id, outcome: CallOutcome::Denied, reason: None, is_guess: false });
                }
                self.note_stop_sent(payload);
                Some(stop(specific(json!({"permissionDecision": "deny", "permissionDecisionReason": STOPPED}))))
            }
            HookEvent::PostToolBatch => {
                self.settle(payload.agent(), CallOutcome::Denied);
                self.note_stop_sent(payload);
                Some(stop(json!({})))
            }
            HookEvent::PermissionRequest => {
                Some(specific(json!({"decision": {"behavior": "deny", "message": STOPPED, "interrupt": true}})))
            }
            HookEvent::Elicitation => Some(specific(json!({"action": "cancel"}))),
            HookEvent::UserPromptSubmit => {
                let message = payload.prompt.as_deref().unwrap_or_default();
                let is_notification = message.starts_with("<task-notification>") || typed(message).is_empty();
                let is_scheduled = self.steering.scheduled.contains(&hash(message.trim()));
                if !is_notification && !is_scheduled && !self.inbox.drop_if_held_back(message) {
                    self.steering.stop = None;
                    return None;
                }
                self.background.note_notification(message);
                Some(json!({"decision": "block", "reason": STOPPED}))
            }
            _ => None,
        }
    }

    /// No hook tells of a turn that a reply has ended. The record does, where there is one.
    fn note_stop_sent(&mut self, payload: &Payload) {
        if payload.agent_id.is_none() && self.read_record().and_then(|record| record.is_working()).is_none() {
            self.set_working(false);
        }
    }

    /// Call it before reports are taken.
    pub(super) fn review_steering(&mut self) {
        let is_asking = self.steering.refused.iter().any(|it| it.asked_until > Some(self.now.instant));
        // A session that moves to the background gets another process.
        match self.pid().filter(|_| is_asking || self.steering.is_stopped()) {
            Some(pid) => self.raise_flag(pid).unwrap_or_else(|why| log::warn!("{why}")),
            None => self.steering.flag = None,
        }
        let is_working = self.is_working;
        if self.steering.stop.as_mut().is_some_and(|stop| !is_working && std::mem::take(&mut stop.is_turn_open)) {
            for agent in self.calls.agents().into_iter().map(Some).chain([None]) {
                self.settle(agent, CallOutcome::Interrupted);
            }
            self.facts.end_turn();
            self.end_turn(TurnOutcome::Stopped);
            self.hear(Piece::TurnEnd { interrupted: true, last_text: None });
        }
        let (mut progress, mut running) = (None, Vec::new());
        if let Some(stop) = &self.steering.stop {
            progress = Some(if is_working { StopProgress::Stopping } else { StopProgress::Stopped });
            for (call, command) in self.calls.commands() {
                let (command, can_end) = (text::clipped(command, words::LONGEST_SUMMARY), stop.endable.contains(call));
                running.push(RunningCommand { call: call.to_string(), command, can_end });
            }
        }
        self.facts.note_stop(progress, running);
    }
}
