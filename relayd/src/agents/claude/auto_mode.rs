//! Auto mode's refusals. The third in a row becomes a prompt, with a warning that only the terminal is given, so we
//! count them as Claude Code does.

use std::time::Duration;

use clv_core::present::text;
use clv_core::relay::SubagentId;

const REFUSALS_BEFORE_PROMPT: u32 = 2;
/// Only the first such prompt has it.
const TIME_LIMIT: Duration = Duration::from_secs(120);
const LONGEST_REASON: usize = 120;
const MOST_AGENTS: usize = 64;
/// Claude Code does not count this one.
const CHECK_FAILED: &str = "Classifier unavailable";

#[derive(Default)]
pub struct Refusals(Vec<Series>);

struct Series {
    agent: Option<SubagentId>,
    count: u32,
    last_reason: String,
}

pub struct Warning {
    pub text: String,
    pub time_limit: Option<Duration>,
}

/// `[Git Destructive]` in words that are safe to show.
pub fn explain(reason: &str) -> String {
    format!("Auto mode: {}", plain(reason))
}

fn plain(reason: &str) -> String {
    text::clipped(reason.replace(['[', ']'], "").trim(), LONGEST_REASON)
}

impl Refusals {
    pub fn note_refusal(&mut self, agent: &Option<SubagentId>, reason: &str) {
        if reason == CHECK_FAILED {
            return;
        }
        let before = self.0.extract_if(.., |series| series.agent == *agent).next().map_or(0, |series| series.count);
        self.0.truncate(MOST_AGENTS - 1);
        self.0.insert(0, Series { agent: agent.clone(), count: before + 1, last_reason: plain(reason) });
    }

    pub fn note_call_ran(&mut self, agent: &Option<SubagentId>) {
        self.0.retain(|series| series.agent != *agent);
    }

    /// For a prompt in auto mode. An ask rule may be its cause instead, so the words hold for both.
    /// Such a prompt comes without suggestions, and must not use up the time limit.
    pub fn warn(&mut self, agent: &Option<SubagentId>, has_suggestions: bool) -> Option<Warning> {
        let series = self.0.iter_mut().find(|it| it.agent == *agent && it.count >= REFUSALS_BEFORE_PROMPT)?;
        let time_limit = (series.count == REFUSALS_BEFORE_PROMPT).then_some(TIME_LIMIT);
        series.count += u32::from(has_suggestions);
        let deadline = if time_limit.is_some() { " Unanswered for 2 minutes, this may be blocked too." } else { "" };
        let text = format!("Auto mode blocked the last actions ({}).{deadline}", series.last_reason);
        Some(Warning { text, time_limit })
    }
}
