//! What a session's header says: its model, mode, context and present turn.

use std::time::Duration;

use jiff::Timestamp;

use super::hook_input::Payload;
use super::transcript::TranscriptLine;
use clv_core::present::text;
use clv_core::relay::{RunningCommand, SessionFacts, StopProgress};

const LONGEST_NAME: usize = 60;
const RECORD_LAG: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Facts {
    pub attach: Option<String>,
    model: Option<String>,
    mode: Option<String>,
    /// The transcript is read late, so its model and mode count only until a hook has given one.
    recorded_model: Option<String>,
    recorded_mode: Option<String>,
    /// In tokens. Only hooks know the window's size, and only the transcript what is in it.
    window: Option<u64>,
    context: Option<u64>,
    turn_began: Option<Timestamp>,
    /// Requests to the model since it last answered.
    requests: u32,
    stop: Option<StopProgress>,
    still_running: Vec<RunningCommand>,
    pub can_type: bool,
    told: SessionFacts,
}

impl Facts {
    /// For a hook of the main thread. A subagent has a model and a context of its own.
    pub fn hear(&mut self, payload: &Payload) {
        self.model = payload.model.as_deref().map(shown).or(self.model.take());
        self.mode = payload.permission_mode.as_deref().map(mode_in_words).or(self.mode.take());
        self.window = payload.context_window.as_ref().map(|it| it.context_window_size).or(self.window);
    }

    pub fn read(&mut self, line: &TranscriptLine) {
        if let Some(mode) = line.permission_mode() {
            self.recorded_mode = Some(mode_in_words(&mode));
        }
        if let Some((model, context)) = line.model_and_context() {
            (self.recorded_model, self.context) = (Some(shown(model)), context.or(self.context));
        }
        if line.is_compaction() {
            self.context = None;
        }
        if line.is_request_to_model() {
            self.requests = self.requests.saturating_add(1);
        } else if line.is_from_user_or_model() {
            self.requests = 0;
        }
    }

    /// A message that is typed during a turn joins that turn.
    pub fn begin_turn(&mut self, at: Timestamp) {
        self.turn_began.get_or_insert(at);
    }

    pub fn end_turn(&mut self) {
        (self.turn_began, self.requests) = (None, 0);
    }

    /// A turn can end with no hook. But the record that says "idle" may also not yet know of a new one.
    pub fn note_idle(&mut self, now: Timestamp) {
        if self.turn_began.is_some_and(|began| began < now - RECORD_LAG) {
            self.end_turn();
        }
    }

    pub fn note_stop(&mut self, stop: Option<StopProgress>, still_running: Vec<RunningCommand>) {
        (self.stop, self.still_running) = (stop, still_running);
    }

    pub fn forget_context(&mut self) {
        self.context = None;
    }

    pub fn take_change(&mut self) -> Option<SessionFacts> {
        let percent = self.context.zip(self.window).and_then(|(used, size)| used.saturating_mul(100).checked_div(size));
        let facts = SessionFacts {
            model: self.model.as_ref().or(self.recorded_model.as_ref()).cloned(),
            mode: self.mode.as_ref().or(self.recorded_mode.as_ref()).cloned(),
            attach: self.attach.clone(),
            context_used: percent.map(|percent| percent.min(100) as u8),
            stop: self.stop,
            still_running: clv_core::protocol::non_empty(self.still_running.clone()),
            turn_began_at: self.turn_began.map(Timestamp::as_millisecond),
            retries: (self.turn_began.is_some() && self.requests > 1).then(|| self.requests - 1),
            can_type: self.can_type.then_some(true),
        };
        (facts != self.told).then(|| {
            self.told = facts.clone();
            facts
        })
    }
}

fn shown(name: &str) -> String {
    text::clipped(name, LONGEST_NAME)
}

fn mode_in_words(mode: &str) -> String {
    shown(match mode {
        "default" => "default mode",
        "acceptEdits" => "accept edits",
        "plan" => "plan mode",
        "auto" => "auto mode",
        "dontAsk" => "don't ask",
        "bypassPermissions" => "bypass permissions",
        other => other,
    })
}
