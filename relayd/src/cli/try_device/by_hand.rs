//! `clv try` with a person at the keys.

use std::time::Instant;

use anyhow::Result;
use futures_util::future::Either;
use smol::future;

use super::connection::Connection;
use super::device::{Device, Draw, News};
use super::terminal::{Input, Terminal};
use crate::cli::output::say;

pub async fn run<D: Device>(mut connection: Connection, draw: Draw<D>, once: bool) -> Result<()> {
    let (mut device, mut reports) = (D::default(), Vec::new());
    let on_screen = async {
        let mut terminal = Terminal::take()?;
        while !device.has_quit() {
            connection.send_all(device.take_outgoing()).await?;
            terminal.draw(&draw(&mut device, terminal.size(), Instant::now()))?;
            let received = async { Either::Right(connection.receive_before(device.wake_at()).await) };
            match future::or(async { Either::Left(terminal.input().await) }, received).await {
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
    };
    let ended = on_screen.await;
    // The screen is gone by now, so the reports stay in the scrollback.
    reports.iter().try_for_each(say).and(ended)
}
