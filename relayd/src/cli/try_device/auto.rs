//! `clv try --auto`: gives every prompt the same answer, and no question any.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::connection::Connection;
use super::device::{Device, Need, News};
use super::orders::{Orders, Scope};
use crate::cli::choose;
use crate::cli::output::{note, say};
use clv_core::present::text;

pub const TOO_LONG: &str = "the prompt is too long to allow here; answer it in the terminal";

pub async fn run<D: Device>(mut connection: Connection, mut orders: Orders) -> Result<()> {
    let mut device = D::default();
    loop {
        let deadline = device.follow(&orders, Instant::now());
        connection.send_all(device.take_outgoing()).await?;
        let Some(message) = connection.receive_before(deadline).await? else { continue };
        let (news, sessions) = (device.receive(message)?, device.sessions());
        let title_of = |session: &str| sessions.iter().find(|(id, _)| *id == session).map(|(_, title)| *title);
        match news {
            Some(News::Connected) => match &orders.scope {
                Scope::Awaited(wanted) => note(format_args!("Connected. Waiting for prompts of {wanted:?}.")),
                _ => note("Connected. Waiting for a prompt."),
            },
            Some(News::Waiting(session, need)) if D::SHOWS_ONE_CARD || orders.covers(&session) => {
                let title = text::line(title_of(&session).unwrap_or(&session));
                match need {
                    Need::Terminal => note(format_args!("[{title}] needs the terminal.")),
                    Need::AnswerToQuestion => {
                        note(format_args!("[{title}] asks a question, which --auto never answers."))
                    }
                    Need::Decision if orders.covers(&session) => {}
                    Need::Decision => note(format_args!(
                        "A prompt of another session, [{title}], is in front until it is answered elsewhere."
                    )),
                }
            }
            Some(News::Settled { is_decided, report }) => {
                say(report)?;
                if orders.once {
                    ensure!(is_decided, TOO_LONG);
                    return Ok(());
                }
            }
            Some(News::Refused(why)) => note(why),
            _ => {}
        }
        match &orders.scope {
            Scope::Awaited(wanted) => {
                if let Some(id) = choose::session(wanted, sessions.into_iter())? {
                    orders.scope = Scope::Only(id.into());
                }
            }
            Scope::Only(ours) if title_of(ours).is_none() => {
                ensure!(!orders.once, "the session ended before a prompt was answered");
                note("The session has ended.");
                return Ok(());
            }
            _ => {}
        }
    }
}
