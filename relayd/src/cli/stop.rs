//! `clv stop`

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;

use super::output::say;
use super::{choose, guard};
use crate::control::{Client, Request, SessionStatus, Status};
use crate::store::Folders;

/// Stop a session's turn
///
/// No further call runs, in the main thread or a subagent, until your next message. A command that runs already goes on.
/// To stop the daemon, run `clv service stop`.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv stop\n  clv stop --session bakery")]
pub struct Args {
    /// Its id, the start of its id, or its title [default: the only one, or the one working in this folder]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    // Only a person stops a session.
    guard::refuse_agent("stop")?;
    let mut daemon = Client::connect_to_running(folders)?;
    let Status { sessions, .. } = daemon.ask(&Request::Status)?;
    let SessionStatus { id, title, .. } = choose::running_session(args.session.as_deref(), &sessions)?;
    let Status { .. } = daemon.ask(&Request::Stop { session: id.clone() })?;
    say(format_args!("Stopping {title}. No further call runs until your next message."))
}
