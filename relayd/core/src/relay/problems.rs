//! What keeps us from doing our job. Devices are told, as "Connected" alone would promise too much.

use serde::{Deserialize, Serialize};

use super::{Effect, Relay, Update};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Problem {
    pub kind: ProblemKind,
    /// With the fix. Safe to show.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    HookGone,
    HooksDisabled,
    SessionUnreported,
    PrivacyRecordDamaged,
}

impl ProblemKind {
    /// The problem and its fix, with no name or path, for a notification that a third party may read.
    pub fn gist(self) -> &'static str {
        match self {
            Self::HookGone => "Prompts no longer reach you, as the hook is gone. Run clv install-hook",
            Self::HooksDisabled => "Prompts no longer reach you, as hooks are turned off. Run clv doctor",
            Self::SessionUnreported => "A session's prompts do not reach you. Run clv doctor in its folder",
            Self::PrivacyRecordDamaged => "Older sessions are hidden, as a file is damaged. Run clv doctor",
        }
    }
}

impl Relay {
    pub fn problems(&self) -> &[Problem] {
        &self.conditions.problems
    }

    pub(super) fn publish_problems(&mut self) {
        let mut problems = self.machine_problems.clone();
        let is_explained =
            problems.iter().any(|it| matches!(it.kind, ProblemKind::HookGone | ProblemKind::HooksDisabled));
        for session in self.sessions.values().filter(|session| session.is_unreported && !is_explained) {
            let message = format!(
                "No hook reports the session {}, so its prompts do not reach you. Run `clv doctor` in its folder.",
                session.name
            );
            problems.push(Problem { kind: ProblemKind::SessionUnreported, message });
        }
        if problems != self.conditions.problems {
            self.conditions.problems = problems;
            self.publish_conditions();
            self.effects.push(Effect::ProblemsChanged);
        }
    }

    pub(super) fn publish_conditions(&mut self) {
        self.audience.send_to_scrolling(&Update::Conditions(self.conditions.clone()), &mut self.effects);
    }
}
