//! Writes down how each held prompt ended.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::Daemon;
use crate::devices::Hub;
use crate::privacy::Verdict;
use crate::store::history::{self, Ending, Record};
use clv_core::present::words;
use clv_core::relay::{Decision, Effect, Outcome, Prompt, PromptId};

impl Daemon {
    pub(super) fn record(&'static self, prompt: &Prompt, project: String, outcome: &Outcome, waited: Duration) {
        let record = self.describe_ending(prompt, project, outcome, waited);
        // A task of its own runs after the hook's, which has its reply to send.
        self.spawn(async move { self.write_down(&record) });
    }

    pub(super) fn record_overruled(&'static self, prompt: PromptId) {
        // Behind the task that writes the record itself.
        self.spawn(async move {
            history::append_overruled(&self.folders, &prompt).unwrap_or_else(|error| log::warn!("{error:#}"));
        });
    }

    /// No task runs any more, so this writes at once.
    pub(super) fn record_held_prompts(&'static self) {
        let effects = self.relay.borrow_mut().abandon_prompts(Instant::now());
        for effect in effects {
            if let Effect::Record { prompt, project, outcome, waited } = effect {
                self.write_down(&self.describe_ending(&prompt, project, &outcome, waited));
            }
        }
    }

    fn write_down(&self, record: &Record) {
        if let Err(error) = history::append(&self.folders, record) {
            log::warn!("{error:#}");
        }
    }

    fn describe_ending(&'static self, prompt: &Prompt, project: String, outcome: &Outcome, waited: Duration) -> Record {
        let (outcome, device) = match outcome {
            Outcome::Decided(Decision::Allow | Decision::Approve { .. }, device) => (Ending::Allowed, Some(device)),
            Outcome::Decided(Decision::Always, device) => (Ending::AlwaysAllowed, Some(device)),
            Outcome::Decided(Decision::Answers(_) | Decision::Values(_), device) => (Ending::Answered, Some(device)),
            Outcome::Decided(Decision::Deny { .. }, device) => (Ending::Denied, Some(device)),
            Outcome::Elsewhere => (Ending::Elsewhere, None),
            Outcome::Terminal => (Ending::Terminal, None),
            Outcome::Overruled => (Ending::Overruled, None),
        };
        let (tool, summary) = words::headline(&prompt.ask);
        let (session, device) = (prompt.session.to_string(), device.and_then(|device| self.name_of(device)));
        let project = prompt.host.as_ref().map_or_else(|| project.clone(), |host| format!("{host}: {project}"));
        let gate = self.gate.borrow();
        let source = gate.source_of(&prompt.session).cloned();
        let verdict = source.as_ref().and_then(|source| gate.privacy.verdict(source));
        let mut record = Record {
            time: Timestamp::now(),
            session,
            project,
            tool,
            summary,
            outcome,
            device,
            waited_ms: waited.as_millis() as u64,
            prompt: (outcome == Ending::Denied).then(|| prompt.id.to_string()),
            source,
        };
        if verdict == Some(Verdict::Private) {
            record.remove_words();
        }
        record
    }
}
