//! Writes down how each held prompt ended.

use std::time::Duration;

use jiff::Timestamp;

use super::Daemon;
use crate::devices::Hub;
use crate::present::words;
use crate::relay::{Decision, Outcome, Prompt};
use crate::store::history::{self, Ending, Record};

impl Daemon {
    pub(super) fn record(&'static self, prompt: &Prompt, project: String, outcome: &Outcome, waited: Duration) {
        let (outcome, device) = match outcome {
            Outcome::Decided(Decision::Allow | Decision::Approve { .. }, device) => (Ending::Allowed, Some(device)),
            Outcome::Decided(Decision::Always, device) => (Ending::AlwaysAllowed, Some(device)),
            Outcome::Decided(Decision::Answers(_), device) => (Ending::Answered, Some(device)),
            Outcome::Decided(Decision::Deny { .. }, device) => (Ending::Denied, Some(device)),
            Outcome::Elsewhere => (Ending::Elsewhere, None),
            Outcome::Terminal => (Ending::Terminal, None),
        };
        let (tool, summary) = words::headline(&prompt.ask);
        let (session, device) = (prompt.session.to_string(), device.and_then(|device| self.name_of(device)));
        let project = prompt.host.as_ref().map_or_else(|| project.clone(), |host| format!("{host}: {project}"));
        let record = Record {
            time: Timestamp::now(),
            session,
            project,
            tool,
            summary,
            outcome,
            device,
            waited_ms: waited.as_millis() as u64,
        };
        // A task of its own runs after the hook's, which has its reply to send.
        self.spawn(async move {
            if let Err(error) = history::append(&self.folders, &record) {
                log::warn!("{error:#}");
            }
        });
    }
}
