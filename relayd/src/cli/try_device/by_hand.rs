//! `clv try` with a person at the keys, on either app.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use smol::Timer;
use smol::future::FutureExt;

use super::auto::Settled;
use super::connection::Connection;
use super::terminal::{Input, Terminal};
use crate::cli::output::say;

/// A card ignores keys for this long, as the daemon does for the glasses.
pub const READING_TIME: Duration = Duration::from_millis(600);
pub const TOO_QUICK: &str = "Too quick: read it, then press again.";

/// An app, without its I/O.
pub trait Device: Default {
    type Incoming: DeserializeOwned;
    type Outgoing: Serialize;

    fn frame(&mut self, size: (usize, usize)) -> Vec<String>;
    fn hear(&mut self, message: Self::Incoming) -> Result<Option<Settled>>;
    /// What it sends by itself, once it has heard something.
    fn replies(&mut self) -> Vec<Self::Outgoing> {
        Vec::new()
    }
    /// `None` when the deadline has come.
    fn press(&mut self, input: Option<Input>) -> Reaction<Self::Outgoing>;
    fn deadline(&self) -> Option<Instant> {
        None
    }
}

pub enum Reaction<Outgoing> {
    Send(Vec<Outgoing>),
    Quit,
}

enum Happening<Incoming> {
    Heard(Result<Incoming>),
    Input(Option<Input>),
}

pub async fn run<D: Device>(mut connection: Connection, once: bool) -> Result<()> {
    let mut reports = Vec::new();
    let ended = work(D::default(), &mut connection, once, &mut reports).await;
    // The screen is gone by now, so this is what stays in the scrollback.
    reports.iter().try_for_each(say).and(ended)
}

async fn work(
    mut device: impl Device,
    connection: &mut Connection,
    once: bool,
    reports: &mut Vec<String>,
) -> Result<()> {
    let mut terminal = Terminal::take()?;
    loop {
        terminal.draw(&device.frame(terminal.size()))?;
        let input = async { Happening::Input(Some(terminal.input().await)) };
        let deadline = async {
            device.deadline().map_or_else(Timer::never, Timer::at).await;
            Happening::Input(None)
        };
        match input.or(deadline).or(async { Happening::Heard(connection.receive().await) }).await {
            Happening::Input(Some(Input::Quit)) => return Ok(()),
            Happening::Input(Some(Input::Redraw)) => {}
            Happening::Input(input) => {
                let Reaction::Send(messages) = device.press(input) else { return Ok(()) };
                for message in messages {
                    connection.send(&message).await?;
                }
            }
            Happening::Heard(message) => {
                if let Some(settled) = device.hear(message?)? {
                    reports.push(settled.report);
                    if once && settled.is_decided {
                        return Ok(());
                    }
                }
                for message in device.replies() {
                    connection.send(&message).await?;
                }
            }
        }
    }
}
