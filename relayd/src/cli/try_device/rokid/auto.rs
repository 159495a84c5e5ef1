//! Gives every card the same answer.

use anyhow::Result;
use smol::Timer;
use smol::future::FutureExt;

use super::glasses::{Decision, Glasses, Incoming, Kind};
use crate::cli::output::note;
use crate::cli::try_device::auto::{self, Answer, Orders};
use crate::cli::try_device::connection::Connection;

pub async fn run(mut connection: Connection, mut orders: Orders) -> Result<()> {
    let decision = match orders.answer {
        Answer::Allow => Decision::Allow,
        Answer::Deny => Decision::Deny,
    };
    let mut glasses = Glasses::default();
    loop {
        let ours = glasses.card.as_mut().filter(|card| card.sent.is_none() && orders.covers(&card.session));
        let ours = ours.filter(|card| card.kind() != Kind::Notice && !card.is_question());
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
        explain(&message, &orders, &glasses);
        let settled = glasses.receive(message)?;
        if orders.are_carried_out(settled, glasses.sessions.iter().map(|it| (&*it.id, &*it.title)))? {
            return Ok(());
        }
    }
}

/// Says why nothing is happening.
fn explain(message: &Incoming, orders: &Orders, glasses: &Glasses) {
    match message {
        Incoming::Ready => orders.greet(),
        Incoming::PermissionRequest(card) => {
            let title = glasses.title(&card.session);
            match card.kind() {
                Kind::Notice => auto::note_terminal(&title),
                _ if card.is_question() => auto::note_question(&title),
                _ if orders.covers(&card.session) => {}
                _ => note(format_args!(
                    "A prompt of another session, [{title}], is in front until it is answered elsewhere."
                )),
            }
        }
        _ => {}
    }
}
