//! `clv try --auto`: gives every card the same answer.

use anyhow::{Result, bail, ensure};
use smol::Timer;
use smol::future::FutureExt;

use super::connection::Connection;
use super::glasses::{Decision, Glasses, Incoming, Kind, Session};
use crate::cli::output::{note, say};
use crate::present::text;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Answer {
    Allow,
    Deny,
}

pub async fn run(mut connection: Connection, answer: Answer, once: bool, session: Option<String>) -> Result<()> {
    let decision = match answer {
        Answer::Allow => Decision::Allow,
        Answer::Deny => Decision::Deny,
    };
    let mut scope = session.map_or(Scope::All, Scope::Awaited);
    let mut glasses = Glasses::default();
    loop {
        let ours = glasses.card.as_mut();
        let ours =
            ours.filter(|card| card.sent.is_none() && card.kind() != Kind::Notice && scope.covers(&card.session));
        let readable = async {
            ours.as_ref().map_or_else(Timer::never, |card| Timer::at(card.answerable_at())).await;
            None
        };
        let Some(message) = async { Some(connection.receive().await) }.or(readable).await else {
            if let Some(card) = ours {
                connection.send(&card.answer(decision)).await?;
            }
            continue;
        };
        let message = message?;
        explain(&message, &scope, &glasses);
        if let Some(settled) = glasses.receive(message)? {
            say(&settled.report)?;
            if once {
                ensure!(settled.decision.is_some(), "the prompt is too long to allow here; answer it in the terminal");
                return Ok(());
            }
        }
        match &scope {
            Scope::Awaited(wanted) => {
                if let Some(session) = find(wanted, &glasses.sessions)? {
                    scope = Scope::Only(session.id.clone());
                }
            }
            Scope::Only(id) if glasses.sessions.iter().all(|session| session.id != *id) => {
                ensure!(!once, "the session ended before a prompt was answered");
                note("The session has ended.");
                return Ok(());
            }
            _ => {}
        }
    }
}

/// Whose prompts we answer. A session is chosen once, so that a later one with its title gets nothing.
enum Scope {
    All,
    Awaited(String),
    Only(String),
}

impl Scope {
    fn covers(&self, session: &str) -> bool {
        match self {
            Self::All => true,
            Self::Awaited(_) => false,
            Self::Only(id) => id == session,
        }
    }
}

/// The session that `wanted` names, if it has started.
fn find<'a>(wanted: &str, sessions: &'a [Session]) -> Result<Option<&'a Session>> {
    if let Some(exact) = sessions.iter().find(|session| session.id == wanted) {
        return Ok(Some(exact));
    }
    let fits = |it: &&Session| it.id.starts_with(wanted) || it.title.to_lowercase() == wanted.to_lowercase();
    match &sessions.iter().filter(fits).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        several => {
            let ids: Vec<_> = several.iter().map(|session| text::line(&session.id)).collect();
            bail!("{wanted:?} fits several sessions; give --session one of their ids: {}", ids.join(", "))
        }
    }
}

/// Says why nothing is happening.
fn explain(message: &Incoming, scope: &Scope, glasses: &Glasses) {
    match (message, scope) {
        (Incoming::Ready, Scope::Awaited(wanted)) => {
            note(format_args!("Connected. Waiting for prompts of {wanted:?}."))
        }
        (Incoming::Ready, _) => note("Connected. Waiting for a prompt."),
        (Incoming::PermissionRequest(card), _) if card.kind() == Kind::Notice => {
            note(format_args!("[{}] needs the terminal.", glasses.title(&card.session)));
        }
        (Incoming::PermissionRequest(card), _) if !scope.covers(&card.session) => {
            let title = glasses.title(&card.session);
            note(format_args!("A prompt of another session, [{title}], is in front until it is answered elsewhere."));
        }
        _ => {}
    }
}
