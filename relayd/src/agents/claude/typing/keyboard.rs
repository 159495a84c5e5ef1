//! Types one message into a session's pane. A key at an open dialog can approve a call, and after Ctrl+Z it reaches the
//! shell, so every key follows a fresh check.

use std::cell::RefCell;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use smol::Timer;

use super::attach::{Attachment, Job};
use super::input_box::{InputBox, RULE};
use super::text;
use crate::agents::claude::files::{self, Record};
use crate::host::terminal::Terminal;
use crate::host::tmux::{Pane, Screen};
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
pub enum Route {
    Pane(Pane),
    Background(Job),
}

/// The session to type into.
#[derive(Clone, PartialEq, Eq)]
pub struct Target {
    pub route: Route,
    pub pid: u32,
    pub record: PathBuf,
}

pub struct Keyboard {
    pub target: Target,
    /// Open only while a background session is ready for keys, as it resizes a terminal that is attached at the desk.
    attachment: RefCell<Option<Attachment>>,
}

/// Says what the session's hooks know against typing now.
pub type Veto<'a> = &'a dyn Fn() -> Option<Obstacle>;

impl Keyboard {
    pub fn new(target: Target) -> Self {
        Self { target, attachment: RefCell::default() }
    }

    pub async fn is_reachable(&self) -> bool {
        let pid = self.target.pid;
        match self.target.route.clone() {
            // A terminal inside the pane, such as an editor's, inherits the pane's variables.
            Route::Pane(pane) => {
                let terminal = thread::run(move || Terminal::of(pid)).await;
                pane.screen().await.is_ok_and(|screen| Some(screen.terminal) == terminal)
            }
            Route::Background(job) => thread::run(move || job.executable().is_some()).await,
        }
    }

    fn pane(&self) -> io::Result<Pane> {
        match &self.target.route {
            Route::Pane(pane) => Ok(pane.clone()),
            Route::Background(_) => {
                self.attachment.borrow().as_ref().map(Attachment::pane).ok_or(io::ErrorKind::NotConnected.into())
            }
        }
    }

    async fn screen(&self) -> io::Result<Screen> {
        self.pane()?.screen().await
    }

    /// Attaches to a background session that is ready for keys, and detaches from one that is not.
    async fn attach_if_ready(&self, veto: Veto<'_>) -> Result<(), Obstacle> {
        let Route::Background(job) = self.target.route.clone() else { return Ok(()) };
        let terminal = self.check_process(veto).await.inspect_err(|_| drop(self.attachment.take()))?;
        if self.attachment.borrow().is_some() {
            return Ok(());
        }
        // The new terminal's answers to Claude Code's queries arrive like keys.
        terminal.note_own_keys();
        self.attachment.replace(Some(thread::run(move || job.attach()).await.map_err(io::Error::other)?));
        let deadline = Instant::now() + TIME_TO_DRAW;
        while Instant::now() < deadline && self.screen().await?.rows.iter().all(|row| !row.starts_with(RULE)) {
            terminal.note_own_keys();
            Timer::after(BETWEEN_LOOKS).await;
        }
        terminal.note_own_keys();
        Ok(())
    }

    /// Looks twice at what may be a half-drawn screen, or a child that has only now been forked.
    pub async fn check_twice(&self, veto: Veto<'_>) -> Result<(InputBox, Terminal), Obstacle> {
        let look = async || {
            self.attach_if_ready(veto).await?;
            self.check(veto).await
        };
        let first = look().await;
        if !matches!(first, Err(Obstacle::OtherProgram | Obstacle::NoInputBox)) {
            return first;
        }
        Timer::after(TIME_TO_SETTLE).await;
        look().await
    }

    /// The input box, if a key would reach it and nothing else.
    async fn check(&self, veto: Veto<'_>) -> Result<(InputBox, Terminal), Obstacle> {
        self.check_idle(veto)?;
        let screen = self.screen().await?;
        let terminal = self.check_process(veto).await?;
        if matches!(self.target.route, Route::Pane(_)) && terminal != screen.terminal {
            return Err(Obstacle::Unreachable);
        } else if !screen.takes_keys {
            return Err(Obstacle::CopyMode);
        }
        Ok((InputBox::on(&screen).ok_or(Obstacle::NoInputBox)?, terminal))
    }

    /// The session's terminal, if the session is idle and reads it.
    async fn check_process(&self, veto: Veto<'_>) -> Result<Terminal, Obstacle> {
        let pid = self.target.pid;
        let (terminal, has_keys) = thread::run(move || (Terminal::of(pid), process::has_keyboard(pid))).await;
        // Last, so that no wait lies between this check and a key.
        self.check_idle(veto)?;
        let terminal = terminal.ok_or(Obstacle::Unreachable)?;
        if has_keys { Ok(terminal) } else { Err(Obstacle::OtherProgram) }
    }

    /// The record stays "busy" while an agent works in the background.
    fn check_idle(&self, veto: Veto) -> Result<(), Obstacle> {
        match (veto(), files::read::<Record>(&self.target.record)) {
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
        Ok(self.pane()?.paste(piece).await?)
    }

    async fn press_when(
        &self,
        key: &'static str,
        veto: Veto<'_>,
        is_drawn: impl Fn(&InputBox) -> bool,
    ) -> Result<InputBox, Obstacle> {
        let input = self.wait_for(veto, is_drawn).await?;
        self.pane()?.press(key).await?;
        Ok(input)
    }

    /// For a command, which no hook reports.
    pub async fn wait_until_gone(&self, written: &InputBox) {
        while self.screen().await.ok().is_none_or(|it| InputBox::on(&it).is_some_and(|it| it.text == written.text)) {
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
