//! `clv try --auto`: gives every prompt the same answer, and no question any.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::connection::Connection;
use super::device::{Device, Need, News};
use crate::cli::choose;
use crate::cli::output::{note, say};
use clv_core::present::text;
use clv_core::present::text::quoted;
use clv_core::protocol::Decision;

pub const TOO_LONG: &str = "the prompt is too long to allow here; answer it in the terminal";

/// `wanted` is what `--session` names.
pub async fn run<D: Device>(
    mut connection: Connection,
    decision: Decision,
    once: bool,
    wanted: Option<String>,
) -> Result<()> {
    match &wanted {
        Some(wanted) => note(format_args!("Connected. Waiting for prompts of {}.", quoted(wanted))),
        None => note("Connected. Waiting for a prompt."),
    }
    let mut device = D::default();
    // A session is chosen once, so that a later one with its title gets nothing.
    let mut chosen: Option<String> = None;
    loop {
        let is_ours = |session: &str| wanted.is_none() || chosen.as_deref() == Some(session);
        let deadline = device.answer_next(decision, is_ours, Instant::now());
        connection.send_all(device.take_outgoing()).await?;
        let Some(message) = connection.receive_before(deadline).await? else { continue };
        let (news, sessions) = (device.receive(message)?, device.sessions());
        let title_of = |session: &str| sessions.iter().find(|(id, _)| *id == session).map(|(_, title)| *title);
        match news {
            Some(News::Waiting(session, need)) if D::SHOWS_ONE_CARD || is_ours(&session) => {
                let title = text::line(title_of(&session).unwrap_or(&session));
                match need {
                    Need::Terminal => note(format_args!("[{title}] needs the terminal.")),
                    Need::AnswerToQuestion => note(format!("[{title}] asks a question, which --auto never answers.")),
                    Need::Decision if is_ours(&session) => {}
                    Need::Decision => note(format_args!(
                        "A prompt of another session, [{title}], is in front until it is answered elsewhere."
                    )),
                }
            }
            Some(News::Settled { is_decided, report }) => {
                say(report)?;
                if once {
                    ensure!(is_decided, TOO_LONG);
                    return Ok(());
                }
            }
            Some(News::Refused(why)) => note(why),
            _ => {}
        }
        match (&wanted, &chosen) {
            (Some(wanted), None) => chosen = choose::session(wanted, sessions.into_iter())?.map(str::to_owned),
            (_, Some(ours)) if title_of(ours).is_none() => {
                ensure!(!once, "the session ended before a prompt was answered");
                note("The session has ended.");
                return Ok(());
            }
            _ => {}
        }
    }
}
