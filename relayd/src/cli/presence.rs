//! `clv away` and `clv here`: tell the daemon where you are.

use anyhow::Result;

use super::output::say;
use crate::control::{Client, Request, Status};
use crate::store::Folders;

/// Say that you have left the desk
///
/// Claude Code hides a subagent's dialog while its prompt is on a device. At the desk such a prompt
/// goes back to the terminal after 30 seconds; while you are away it waits for your device.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  clv away")]
pub struct Away {}

/// Say that you are back at the desk
///
/// A subagent's prompt goes back to the terminal after 30 seconds on a device.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  clv here")]
pub struct Here {}

pub fn run(away: bool, folders: &Folders) -> Result<()> {
    Client::connect_to_running(folders)?.ask::<Status>(&Request::Presence { away })?;
    say(match away {
        true => "Away until you type in a session: subagents' prompts wait for your device.",
        false => "At the desk: subagents' prompts go back to the terminal after 30 seconds.",
    })
}
