//! What an alert says. Every string here is safe to show.

use std::fmt;

use jiff::SignedDuration;

use super::session::{Notice, Session, TurnEnding};
use super::{ProblemKind, Prompt};
use crate::agent::AgentNames;
use crate::present::{Capabilities, Presentation, present};

const MOST_LISTED: usize = 3;

/// A notification replaces the last one of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Waiting,
    Ended,
    Message,
    Problem,
    Test,
}

/// All of a notification that a third party may read. Its parts are static, so it can hold nothing of a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gist {
    Plain(&'static str),
    /// The words follow the name of the agent's product.
    OfAgent(&'static AgentNames, &'static str),
}

impl fmt::Display for Gist {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Plain(words) => write!(formatter, "{words}"),
            Self::OfAgent(agent, words) => write!(formatter, "{} {words}", agent.product),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notification {
    pub kind: Kind,
    pub gist: Gist,
    pub title: String,
    pub body: String,
    pub session: Option<String>,
    pub prompt: Option<String>,
    /// `body` is all that its one prompt asks, so that it may be allowed from there.
    pub is_whole: bool,
}

impl Notification {
    pub fn test() -> Self {
        const GIST: &str = "Clairvoyant can alert you here";
        let (title, body) = (GIST.into(), "This is a test.".into());
        Self { kind: Kind::Test, gist: Gist::Plain(GIST), title, body, session: None, prompt: None, is_whole: false }
    }

    /// For what waits in the outbox.
    pub fn message(is_reminder: bool, text: Option<&str>) -> Self {
        let (title, gist) =
            if is_reminder { ("Reminder", "A reminder is due") } else { ("Message", "A message waits") };
        Self {
            kind: Kind::Message,
            gist: Gist::Plain(gist),
            title: title.into(),
            body: text.unwrap_or(gist).into(),
            ..Self::test()
        }
    }

    pub fn problem(kind: ProblemKind) -> Self {
        let (gist, title) = (kind.gist(), "Clairvoyant needs a fix".into());
        Self { kind: Kind::Problem, gist: Gist::Plain(gist), title, body: gist.into(), ..Self::test() }
    }

    /// With nothing of a session in it.
    pub fn gist_only(self) -> Self {
        Self { kind: self.kind, gist: self.gist, title: self.gist.to_string(), body: String::new(), ..Self::test() }
    }

    fn waiting(session: &Session, wants: &str, body: String) -> Self {
        Self {
            kind: Kind::Waiting,
            gist: Gist::OfAgent(session.description.agent, "needs you"),
            title: format!("{} {wants}", session.name),
            body,
            session: Some(session.id.to_string()),
            prompt: None,
            is_whole: false,
        }
    }
}

pub fn of_prompt(session: &Session, prompt: &Prompt) -> Notification {
    let Presentation { pages, may_allow: is_whole, .. } =
        present(prompt.request(prompt.subagent()), Capabilities::Notification);
    let body = pages.concat();
    Notification { prompt: Some(prompt.id.to_string()), is_whole, ..Notification::waiting(session, "needs you", body) }
}

pub fn of_notice(session: &Session, notice: &Notice) -> Notification {
    Notification::waiting(session, "needs the terminal", notice.about.to_string())
}

/// A failure leads.
pub fn of_endings(endings: &[(&Session, TurnEnding)]) -> Option<Notification> {
    let describe = |&(session, TurnEnding { took, failed, .. }): &(&Session, TurnEnding)| {
        let (words, verb) = if failed { ("has failed", "failed") } else { ("is done", "is done") };
        let gist = Gist::OfAgent(session.description.agent, words);
        let minutes = SignedDuration::from_mins((took.as_secs() / 60) as i64);
        let mut body = format!("{} after {minutes:#}", if failed { "Stopped by an error" } else { "Finished" });
        body.extend(session.last_turn.and_then(|turn| turn.changes).map(|changes| format!(" · {changes}")));
        Notification { kind: Kind::Ended, gist, ..Notification::waiting(session, verb, body) }
    };
    let (failed, done): (Vec<_>, Vec<_>) = endings.iter().partition(|(_, ending)| ending.failed);
    merged(failed.into_iter().chain(done).map(describe).collect(), "turns have ended")
}

/// Several become one that counts them with `noun`, and leads to the first.
pub fn merged(mut all: Vec<Notification>, noun: &str) -> Option<Notification> {
    if all.len() <= 1 {
        return all.pop();
    }
    let lines: Vec<_> = all.iter().take(MOST_LISTED).map(|it| format!("{} · {}", it.title, it.body)).collect();
    let title = format!("{} {noun}", all.len());
    Some(Notification { title, body: lines.join("\n"), is_whole: false, ..all.swap_remove(0) })
}
