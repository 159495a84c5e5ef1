//! Types one message into a session's pane. A key at an open dialog can approve a call, and after Ctrl+Z it reaches the
//! shell, so every key follows a fresh check.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use smol::Timer;

use super::input_box::InputBox;
use super::text;
use crate::agents::claude::files::{self, Record};
use crate::host::terminal::Terminal;
use crate::host::tmux::Pane;
use crate::host::{process, thread};

const TIME_TO_DRAW: Duration = Duration::from_secs(15);
const TIME_TO_SETTLE: Duration = Duration::from_millis(200);
const BETWEEN_LOOKS: Duration = Duration::from_millis(40);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Working,
    Dialog,
    OtherProgram,
    CopyMode,
    NoInputBox,
    DeskIsTyping,
    TwoDrafts,
    Suspended,
    /// tmux does not answer, or the pane is not this session's own terminal.
    Unreachable,
}

impl From<io::Error> for Obstacle {
    fn from(error: io::Error) -> Self {
        log::warn!("cannot type through tmux: {error}");
        Self::Unreachable
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Keyboard {
    pub pane: Pane,
    pub pid: u32,
    pub record: PathBuf,
}

/// Says what the session's hooks know against typing now.
pub type Veto<'a> = &'a dyn Fn() -> Option<Obstacle>;

impl Keyboard {
    /// A terminal inside the pane, such as an editor's, inherits the pane's variables.
    pub async fn is_own_pane(&self) -> bool {
        let pid = self.pid;
        let terminal = thread::run(move || Terminal::of(pid)).await;
        self.pane.screen().await.is_ok_and(|screen| Some(screen.terminal) == terminal)
    }

    /// Looks twice at what may be a half-drawn screen, or a child that has only now been forked.
    pub async fn check_twice(&self, veto: Veto<'_>) -> Result<(InputBox, Terminal), Obstacle> {
        let first = self.check(veto).await;
        if !matches!(first, Err(Obstacle::OtherProgram | Obstacle::NoInputBox)) {
            return first;
        }
        Timer::after(TIME_TO_SETTLE).await;
        self.check(veto).await
    }

    /// The input box, if a key would reach it and nothing else.
    async fn check(&self, veto: Veto<'_>) -> Result<(InputBox, Terminal), Obstacle> {
        self.check_idle(veto)?;
        let (screen, pid) = (self.pane.screen().await?, self.pid);
        let (terminal, has_keys) = thread::run(move || (Terminal::of(pid), process::has_keyboard(pid))).await;
        if terminal.as_ref() != Some(&screen.terminal) {
            return Err(Obstacle::Unreachable);
        } else if !has_keys {
            return Err(Obstacle::OtherProgram);
        } else if !screen.takes_keys {
            return Err(Obstacle::CopyMode);
        }
        // Again, so that no wait lies between this check and the key.
        self.check_idle(veto)?;
        Ok((InputBox::on(&screen).ok_or(Obstacle::NoInputBox)?, screen.terminal))
    }

    /// The record stays "busy" while an agent works in the background.
    fn check_idle(&self, veto: Veto) -> Result<(), Obstacle> {
        match (veto(), files::read::<Record>(&self.record)) {
            (Some(lasting @ (Obstacle::Suspended | Obstacle::Unreachable)), _) => Err(lasting),
            (_, None) => Err(Obstacle::Working),
            (_, Some(record)) if record.is_asking() != Some(false) => Err(Obstacle::Dialog),
            (_, Some(record)) if record.parked_job_id.is_some() => Err(Obstacle::NoInputBox),
            (_, Some(record)) if record.is_working() != Some(false) => Err(Obstacle::Working),
            (obstacle, _) => obstacle.map_or(Ok(()), Err),
        }
    }

    /// Stashes a draft, which Claude Code puts back once our message is sent.
    pub async fn empty_the_box(&self, mut input: InputBox, veto: Veto<'_>) -> Result<(), Obstacle> {
        let mut has_draft = !input.text.is_empty() || input.is_shell_mode;
        if input.is_cursor_at_start && !input.text.is_empty() && !input.is_shell_mode {
            // A placeholder looks like a draft, but gives way to a space.
            self.paste(" ", veto).await?;
            has_draft = !self.press_when("BSpace", veto, |input| !input.is_cursor_at_start).await?.text.is_empty();
            input = self.wait_for(veto, |input| input.is_cursor_at_start).await?;
        }
        if has_draft {
            // There is only one stash.
            if input.has_stash {
                return Err(Obstacle::TwoDrafts);
            }
            self.press_when("C-s", veto, |now| *now == input).await?;
            self.wait_for(veto, |now| now.is_cursor_at_start && !now.is_shell_mode && *now != input).await?;
        }
        Ok(())
    }

    /// Gives the box as it was at Enter.
    pub async fn enter(&self, text: &str, veto: Veto<'_>) -> Result<InputBox, Obstacle> {
        for piece in text::pieces(text) {
            self.paste(&piece, veto).await?;
        }
        self.press_when("Enter", veto, |input| input.shows(text)).await
    }

    async fn paste(&self, piece: &str, veto: Veto<'_>) -> Result<(), Obstacle> {
        self.wait_for(veto, |_| true).await?;
        Ok(self.pane.paste(piece).await?)
    }

    async fn press_when(
        &self,
        key: &'static str,
        veto: Veto<'_>,
        is_drawn: impl Fn(&InputBox) -> bool,
    ) -> Result<InputBox, Obstacle> {
        let input = self.wait_for(veto, is_drawn).await?;
        self.pane.press(key).await?;
        Ok(input)
    }

    /// For a command, which no hook reports.
    pub async fn wait_until_gone(&self, written: &InputBox) {
        while self.pane.screen().await.ok().is_none_or(|it| InputBox::on(&it).is_some_and(|it| it.text == written.text))
        {
            Timer::after(BETWEEN_LOOKS).await;
        }
    }

    /// Ends straight after a check that has passed, so a key may follow.
    async fn wait_for(&self, veto: Veto<'_>, is_drawn: impl Fn(&InputBox) -> bool) -> Result<InputBox, Obstacle> {
        let deadline = Instant::now() + TIME_TO_DRAW;
        while Instant::now() < deadline {
            match self.check(veto).await {
                Ok((input, terminal)) => {
                    terminal.note_own_keys();
                    if is_drawn(&input) {
                        return Ok(input);
                    }
                }
                Err(lasting @ (Obstacle::Suspended | Obstacle::Unreachable)) => return Err(lasting),
                Err(_) => {}
            }
            Timer::after(BETWEEN_LOOKS).await;
        }
        Err(Obstacle::NoInputBox)
    }
}
