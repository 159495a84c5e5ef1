//! A tmux pane: what it shows, and typing into it.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use smol::process::Command;

use super::clock::within;
use super::program;
use super::random::random_token;
use super::terminal::Terminal;

const PATIENCE: Duration = Duration::from_secs(10);
const STATE: &str = "#{pane_tty} #{cursor_x} #{cursor_y} #{pane_in_mode}#{pane_input_off}#{pane_synchronized}";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pane {
    socket: PathBuf,
    id: String,
}

pub struct Screen {
    pub terminal: Terminal,
    /// False in copy mode, with input turned off, and where keys would go to other panes too.
    pub takes_keys: bool,
    pub cursor_column: usize,
    pub cursor_row: usize,
    pub rows: Vec<String>,
}

impl Pane {
    /// From the values of `TMUX` and `TMUX_PANE`.
    pub fn named(server: &str, id: &str) -> Option<Self> {
        let socket = PathBuf::from(server.rsplitn(3, ',').nth(2)?);
        let is_id = id.strip_prefix('%').is_some_and(|number| number.parse::<u32>().is_ok());
        (is_id && socket.is_absolute()).then(|| Self { socket, id: id.to_owned() })
    }

    pub fn first_of(socket: PathBuf) -> Self {
        Self { socket, id: "%0".into() }
    }

    pub async fn screen(&self) -> io::Result<Screen> {
        let id = &self.id;
        let printed =
            self.run(&["display-message", "-p", "-t", id, STATE, ";", "capture-pane", "-p", "-t", id], "").await?;
        Screen::parse(&printed).ok_or_else(|| io::Error::other("tmux did not describe the pane"))
    }

    /// The text goes by standard input, so tmux reads no key, flag or command in it.
    pub async fn paste(&self, text: &str) -> io::Result<()> {
        let buffer = format!("clv-{}", &random_token()[..12]);
        let commands = ["load-buffer", "-b", &buffer, "-", ";", "paste-buffer", "-dpr", "-b", &buffer, "-t", &self.id];
        self.run(&commands, text).await.map(drop)
    }

    pub async fn press(&self, key: &'static str) -> io::Result<()> {
        self.run(&["send-keys", "-t", &self.id, key], "").await.map(drop)
    }

    async fn run(&self, commands: &[&str], input: &str) -> io::Result<String> {
        let mut tmux = Command::new("tmux");
        // A service may have no UTF-8 locale.
        tmux.arg("-u").arg("-S").arg(&self.socket).args(commands);
        let output = within(PATIENCE, program::output(&mut tmux, input.as_bytes())).await;
        let output = output.ok_or(io::ErrorKind::TimedOut)??;
        if !output.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

impl Screen {
    fn parse(printed: &str) -> Option<Self> {
        let mut lines = printed.lines();
        let mut state = lines.next()?.split(' ');
        Some(Self {
            terminal: Terminal::at(state.next()?),
            cursor_column: state.next()?.parse().ok()?,
            cursor_row: state.next()?.parse().ok()?,
            takes_keys: state.next()? == "000",
            rows: lines.map(str::to_owned).collect(),
        })
    }
}
