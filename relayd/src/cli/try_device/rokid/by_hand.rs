//! The glasses' buttons, as keys.

use std::time::Instant;

use anyhow::Result;
use crossterm::event::KeyCode;

use super::glasses::{Decision, Glasses, Incoming, Outgoing};
use super::screen;
use crate::cli::try_device::auto::Settled;
use crate::cli::try_device::by_hand::{Device, Reaction, TOO_QUICK};
use crate::cli::try_device::terminal::Input;

#[derive(Default)]
pub struct Worn {
    glasses: Glasses,
    remark: &'static str,
    is_card_in_view: bool,
}

impl Device for Worn {
    type Incoming = Incoming;
    type Outgoing = Outgoing;

    fn frame(&mut self, size: (usize, usize)) -> Vec<String> {
        let frame = screen::frame(&self.glasses, self.remark, size);
        self.is_card_in_view = frame.is_some();
        frame.unwrap_or_else(screen::too_small)
    }

    fn hear(&mut self, message: Incoming) -> Result<Option<Settled>> {
        self.remark = "";
        self.glasses.receive(message)
    }

    fn press(&mut self, input: Option<Input>) -> Reaction<Outgoing> {
        match input {
            Some(Input::Key(KeyCode::Char('q' | 'Q') | KeyCode::Esc)) => return Reaction::Quit,
            Some(Input::Key(key)) if self.is_card_in_view => match press(&mut self.glasses, key) {
                Ok(answer) => return Reaction::Send(vec![answer]),
                Err(why_not) => self.remark = why_not,
            },
            _ => {}
        }
        Reaction::Send(Vec::new())
    }
}

/// The answer that `key` gives, or a remark on why it gives none.
fn press(glasses: &mut Glasses, key: KeyCode) -> Result<Outgoing, &'static str> {
    let decision = match key {
        KeyCode::Char('y' | 'Y') => Decision::Allow,
        KeyCode::Char('a' | 'A') => Decision::AllowAlways,
        KeyCode::Char('n' | 'N') => Decision::Deny,
        KeyCode::Tab | KeyCode::Right | KeyCode::BackTab | KeyCode::Left => {
            glasses.turn_to_next(matches!(key, KeyCode::BackTab | KeyCode::Left));
            return Err("");
        }
        _ => return Err(""),
    };
    match glasses.card.as_mut().filter(|card| card.sent.is_none()) {
        None => Err("Nothing to answer."),
        Some(card) if Instant::now() < card.answerable_at() => Err(TOO_QUICK),
        Some(card) if decision == Decision::AllowAlways && !card.offers_always => Err("This card has no \"always\"."),
        Some(card) => Ok(card.answer(decision)),
    }
}
