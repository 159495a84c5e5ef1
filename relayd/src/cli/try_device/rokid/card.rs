//! The one card that the glasses show, and what kind it is.

use std::time::Instant;

use crate::agents;
use crate::cli::try_device::device::Need;
use clv_core::protocol::Decision;

pub struct Card {
    pub session: String,
    pub id: String,
    pub description: String,
    pub can_always_allow: bool,
    pub answerable_at: Instant,
    /// What we sent, until the daemon takes the card down or replaces it.
    pub sent: Option<Decision>,
    /// The pages that we turned to get here.
    pub earlier_pages: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Prompt,
    /// Follows "always" where the rule did not fit. An allow confirms it, and a deny goes back.
    Rule,
    /// As a rule, but only "always" confirms it.
    Mode,
    /// A question too long to share a card with its options, which follow.
    Question,
    /// One of a question's options. An allow picks it, and a deny moves on.
    Choice,
    /// It can be denied, but an allow only dismisses it.
    TooLong,
    /// Any answer only dismisses it.
    Notice,
}

impl Card {
    /// The protocol has no field for this. A prompt starts with its tool's name, so it cannot pass for the others.
    pub fn kind(&self) -> Kind {
        let words = self.description.replace('\n', " ");
        let is_notice_of = |agent| words.starts_with(&format!("{agent} needs the terminal"));
        match words.split([' ', ':']).next() {
            Some("Question") => Kind::Question,
            Some("Pick") => Kind::Choice,
            _ if words.starts_with("Prompt too long") || words.starts_with("Edit too long") => Kind::TooLong,
            _ if words.starts_with("Hold to grant") => Kind::Mode,
            _ if words.starts_with("Always allow") => Kind::Rule,
            _ if agents::names().short_names().any(is_notice_of) => Kind::Notice,
            _ => Kind::Prompt,
        }
    }

    pub fn need(&self) -> Need {
        let ends_in_question = self.description.lines().last().is_some_and(|about| about.starts_with("Question"));
        match self.kind() {
            Kind::Notice => Need::Terminal,
            Kind::Question | Kind::Choice => Need::AnswerToQuestion,
            Kind::TooLong if ends_in_question => Need::AnswerToQuestion,
            _ => Need::Decision,
        }
    }

    /// Once the card has gone: what our answer did, in words, and whether it decided the prompt.
    pub fn outcome(&self) -> Option<(&'static str, bool)> {
        Some(match (self.kind(), self.sent?) {
            (Kind::Choice, Decision::Allow) => ("picked", true),
            // Whether an earlier option was picked, only the daemon knows.
            (Kind::Choice, _) => ("passed over", false),
            (Kind::Prompt | Kind::Rule | Kind::Mode | Kind::TooLong, Decision::Deny) => ("denied", true),
            (Kind::Question | Kind::Notice | Kind::TooLong, _) => ("left to the terminal", false),
            (Kind::Rule, _) | (_, Decision::AllowAlways) => ("always allowed", true),
            _ if self.can_always_allow => ("allowed once", true),
            _ => ("allowed", true),
        })
    }
}
