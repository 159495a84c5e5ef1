//! Gives every prompt the same answer, and no question any.

use anyhow::Result;

use super::view::{News, View};
use super::wire::{Decision, Incoming, Kind, State};
use crate::cli::output::note;
use crate::cli::try_device::auto::{self, Answer, Orders};
use crate::cli::try_device::connection::Connection;

pub async fn run(mut connection: Connection, mut orders: Orders) -> Result<()> {
    let mut view = View::default();
    loop {
        let message = connection.receive().await?;
        explain(&message, &orders, &view);
        let settled = match view.receive(message)? {
            Some(News::Settled(settled)) => Some(settled),
            Some(News::Refused(why)) => {
                note(why);
                None
            }
            _ => None,
        };
        if orders.are_carried_out(settled, view.sessions.iter().map(|it| (&*it.id, &*it.title)))? {
            return Ok(());
        }
        // One at a time, so that `--once` is once.
        let mut prompts = view.cards.iter().map(|card| &card.prompt).filter(|_| !view.awaits_result());
        if let Some(prompt) = prompts.find(|prompt| prompt.kind != Kind::Question && orders.covers(&prompt.session)) {
            let decision = match orders.answer {
                Answer::Allow if prompt.truncated || prompt.kind == Kind::Form => Decision::Pass,
                Answer::Allow => Decision::ALLOW,
                Answer::Deny => Decision::DENY,
            };
            if let Some(response) = view.answer(&prompt.id.clone(), decision) {
                connection.send(&response).await?;
            }
        }
    }
}

/// Says why nothing is happening.
fn explain(message: &Incoming, orders: &Orders, view: &View) {
    match message {
        Incoming::Ready => orders.greet(),
        Incoming::PermissionRequest(prompt) if prompt.kind == Kind::Question && orders.covers(&prompt.session) => {
            auto::note_question(&view.title(&prompt.session));
        }
        Incoming::Status { session, state: State::NeedsTerminal, .. } if orders.covers(session) => {
            auto::note_terminal(&view.title(session));
        }
        _ => {}
    }
}
