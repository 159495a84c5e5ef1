//! The whole terminal, borrowed: single keys in, whole frames out.

use std::io::{self, Write};
use std::{panic, thread};

use anyhow::Result;
use async_signal::{Signal, Signals};
use crossterm::cursor::{Hide, MoveTo, Show};
use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyModifiers};
use crossterm::style::Print;
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{execute, queue};
use smol::channel::{self, Receiver};
use smol::future::FutureExt;
use smol::stream::StreamExt;

pub enum Input {
    Key(KeyCode),
    Control(char),
    Paste(String),
    /// Nothing to act on, but the size may have changed.
    Redraw,
    Quit,
}

/// Gives the terminal back when dropped, which signals and panics lead to as well.
pub struct Terminal {
    events: Receiver<Event>,
    signals: Signals,
}

impl Terminal {
    pub fn take() -> Result<Self> {
        let signals = Signals::new([Signal::Term, Signal::Int, Signal::Hup, Signal::Quit])?;
        // A panic's message would otherwise vanish with the alternate screen.
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
        }));
        let (sender, events) = channel::unbounded();
        let taken = Self { events, signals };
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, Hide, EnableBracketedPaste)?;
        thread::spawn(move || while event::read().is_ok_and(|event| sender.send_blocking(event).is_ok()) {});
        Ok(taken)
    }

    pub async fn input(&mut self) -> Input {
        let signalled = async {
            self.signals.next().await;
            Input::Quit
        };
        let typed = async {
            match self.events.recv().await {
                Ok(Event::Key(key)) => match (key.modifiers - KeyModifiers::SHIFT, key.code) {
                    (KeyModifiers::CONTROL, KeyCode::Char('c' | 'd')) => Input::Quit,
                    (KeyModifiers::CONTROL, KeyCode::Char(letter)) => Input::Control(letter),
                    (KeyModifiers::NONE, code) => Input::Key(code),
                    _ => Input::Redraw,
                },
                Ok(Event::Paste(text)) => Input::Paste(text),
                Ok(_) => Input::Redraw,
                Err(_) => Input::Quit,
            }
        };
        signalled.or(typed).await
    }

    /// Columns and rows. A terminal that was never given a size reports zeros.
    pub fn size(&self) -> (usize, usize) {
        let known = terminal::size().ok().filter(|&(columns, rows)| columns > 0 && rows > 0);
        known.map_or((80, 24), |(columns, rows)| (columns.into(), rows.into()))
    }

    pub fn draw(&self, lines: &[String]) -> Result<()> {
        let has_colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        let mut frame = Vec::new();
        for (row, line) in (0..).zip(lines) {
            let line = if has_colour { line.clone() } else { anstream::adapter::strip_str(line).to_string() };
            queue!(frame, MoveTo(0, row), Clear(ClearType::UntilNewLine), Print(line))?;
        }
        queue!(frame, Clear(ClearType::FromCursorDown))?;
        io::stdout().write_all(&frame)?;
        Ok(io::stdout().flush()?)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if !thread::panicking() {
            restore();
        }
    }
}

fn restore() {
    let _ = execute!(io::stdout(), DisableBracketedPaste, Show, LeaveAlternateScreen);
    let _ = terminal::disable_raw_mode();
}
