//! `clv try` with a person at the keys.

use std::time::Instant;

use anyhow::Result;
use futures_util::future::Either;
use smol::future;

use super::connection::Connection;
use super::device::{Device, News};
use super::terminal::{Input, Terminal};
use crate::cli::output::say;

pub async fn run<D: Device>(connection: Connection, once: bool) -> Result<()> {
    let mut reports = Vec::new();
    let ended = work(D::default(), connection, once, &mut reports).await;
    // The screen is gone by now, so the reports stay in the scrollback.
    reports.iter().try_for_each(say).and(ended)
}

async fn work(
    mut device: impl Device,
    mut connection: Connection,
    once: bool,
    reports: &mut Vec<String>,
) -> Result<()> {
    let mut terminal = Terminal::take()?;
    while !device.has_quit() {
        connection.send_all(device.take_outgoing()).await?;
        terminal.draw(&device.frame(terminal.size(), Instant::now()))?;
        let input = async { Either::Left(terminal.input().await) };
        match future::or(input, async { Either::Right(connection.receive_before(device.wake_at()).await) }).await {
            Either::Left(Input::Quit) => break,
            Either::Left(Input::Redraw) => {}
            Either::Left(input) => device.press(input, Instant::now()),
            Either::Right(Ok(None)) => device.wake(),
            Either::Right(Ok(Some(message))) => {
                if let Some(News::Settled { is_decided, report }) = device.receive(message)? {
                    reports.push(report);
                    if once && is_decided {
                        break;
                    }
                }
            }
            Either::Right(Err(error)) => return Err(error),
        }
    }
    Ok(())
}
