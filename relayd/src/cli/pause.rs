//! `clv pause` and `clv resume`

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::output::{local_time, say};
use super::{guard, running};
use crate::control::Client;
use crate::host::when;
use crate::store::pause::Pause;
use crate::store::{Document, Folders};

/// Keep all sessions off your devices for a while
///
/// Open prompts go to the terminal. The pause outlasts a restart.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv pause\n  clv pause 1h30m")]
pub struct PauseArgs {
    /// How long, such as 45m or 2h [default: until `clv resume`]
    #[arg(value_parser = duration)]
    duration: Option<Duration>,
}

/// End a pause
#[derive(clap::Args)]
#[command(after_help = "Example:\n  clv resume")]
pub struct ResumeArgs {}

fn duration(text: &str) -> Result<Duration> {
    when::duration(text).context("give a number and a unit, such as 45m, 2h or 1h30m")
}

pub fn pause(PauseArgs { duration }: PauseArgs, folders: &Folders) -> Result<()> {
    let until = duration.map(|duration| Timestamp::now().checked_add(duration)).transpose();
    let pause = Pause { paused: true, until: until.ok().context("that is too long; leave the duration out")? };
    set(pause, folders)?;
    say(format_args!("Paused {}. Prompts stay in the terminal.", describe(pause)))
}

pub fn resume(folders: &Folders) -> Result<()> {
    guard::refuse_agent("resume")?;
    say(if set(Pause::default(), folders)?.is_in_force() { "Resumed." } else { "It was not paused." })
}

pub fn describe(pause: Pause) -> String {
    pause.until.map_or("until `clv resume`".into(), |until| format!("until {}", local_time(until)))
}

/// Returns what it replaced.
fn set(pause: Pause, folders: &Folders) -> Result<Pause> {
    let _reload = Client::reload_on_drop(folders);
    let before = Pause::update(folders, |stored| {
        if stored.is_in_force() && pause.until.is_some_and(|new| stored.until.is_none_or(|old| new < old)) {
            guard::refuse_agent("pause").context("that would shorten the pause")?;
        }
        Ok(std::mem::replace(stored, pause))
    })?;
    running::reload(folders)?;
    Ok(before)
}
