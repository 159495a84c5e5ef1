//! `clv try` with a person at the keys.

use std::time::Instant;

use anyhow::Result;
use crossterm::event::KeyCode;
use smol::future::FutureExt;

use super::connection::Connection;
use super::glasses::{Decision, Glasses, Incoming, Outgoing};
use super::screen;
use super::terminal::{Input, Terminal};
use crate::cli::output::say;

enum Happening {
    Heard(Result<Incoming>),
    Input(Input),
}

pub async fn run(mut connection: Connection, once: bool) -> Result<()> {
    let mut reports = Vec::new();
    let ended = wear(&mut connection, once, &mut reports).await;
    // The screen is gone by now, so this is what stays in the scrollback.
    reports.iter().try_for_each(say).and(ended)
}

async fn wear(connection: &mut Connection, once: bool, reports: &mut Vec<String>) -> Result<()> {
    let mut terminal = Terminal::take()?;
    let mut glasses = Glasses::default();
    let mut remark = "";
    loop {
        let frame = screen::frame(&glasses, remark, terminal.size());
        let is_card_in_view = frame.is_some();
        terminal.draw(&frame.unwrap_or_else(screen::too_small))?;
        let input = async { Happening::Input(terminal.input().await) };
        match input.or(async { Happening::Heard(connection.receive().await) }).await {
            Happening::Input(Input::Quit | Input::Key(KeyCode::Char('q') | KeyCode::Esc)) => return Ok(()),
            Happening::Input(Input::Key(key)) if is_card_in_view => match press(&mut glasses, key) {
                Ok(answer) => connection.send(&answer).await?,
                Err(why_not) => remark = why_not,
            },
            Happening::Input(_) => {}
            Happening::Heard(message) => {
                remark = "";
                if let Some(settled) = glasses.receive(message?)? {
                    reports.push(settled.report);
                    if once && settled.decision.is_some() {
                        return Ok(());
                    }
                }
            }
        }
    }
}

/// The answer that `key` gives, or a remark on why it gives none.
fn press(glasses: &mut Glasses, key: KeyCode) -> Result<Outgoing, &'static str> {
    let decision = match key {
        KeyCode::Char('y') => Decision::Allow,
        KeyCode::Char('a') => Decision::AllowAlways,
        KeyCode::Char('n') => Decision::Deny,
        KeyCode::Tab | KeyCode::Right | KeyCode::BackTab | KeyCode::Left => {
            glasses.turn_to_next(matches!(key, KeyCode::BackTab | KeyCode::Left));
            return Err("");
        }
        _ => return Err(""),
    };
    match glasses.card.as_mut().filter(|card| card.sent.is_none()) {
        None => Err("Nothing to answer."),
        Some(card) if Instant::now() < card.answerable_at() => Err("Too quick: read it, then press again."),
        Some(card) if decision == Decision::AllowAlways && !card.offers_always => Err("This card has no \"always\"."),
        Some(card) => Ok(card.answer(decision)),
    }
}
