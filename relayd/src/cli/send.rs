//! `clv send`: a follow-up from a shell.

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;

use super::output::{self, say};
use super::{choose, guard};
use crate::control::{Client, Request, SessionStatus, Status};
use crate::store::Folders;
use clv_core::relay::{Delivery, Receipt};

/// To be said wherever a follow-up is typed.
pub const HOW_IT_ARRIVES: &str = "The model sees this as from another session. It answers no open prompt.";

/// Tell a session what to do next
///
/// The model sees the text as from another session, not as your typing. It answers no open prompt.
/// Exits 0 only when the session confirms that it has the text.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv send \"Now update the changelog\"\n  clv send --session bakery continue")]
pub struct Args {
    /// The message; several words are joined by spaces
    #[arg(required = true)]
    text: Vec<String>,
    /// Its id, the start of its id, or its title [default: the only one, or the one working in this folder]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Print {session, title, ok, status, message} as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    guard::refuse_agent("send")?;
    let mut daemon = Client::connect_to_running(folders)?;
    let Status { sessions, .. } = daemon.ask(&Request::Status)?;
    let SessionStatus { id, title, .. } = choose::running_session(args.session.as_deref(), &sessions)?;
    let Receipt { status, message } = daemon.ask(&Request::Send { session: id.clone(), text: args.text.join(" ") })?;
    let ok = status == Delivery::Delivered;
    let printed = match (args.json, ok) {
        (true, _) => {
            output::json(&json!({"session": id, "title": title, "ok": ok, "status": status, "message": message}))
        }
        (false, true) => say(format_args!("Delivered to {title}.")),
        (false, false) => Ok(()),
    };
    ensure!(ok, "[{title}] {message}");
    output::note(HOW_IT_ARRIVES);
    printed
}
