//! `clv send`: a follow-up from a shell.

use std::env;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;

use super::output::{self, say};
use super::{choose, guard};
use crate::control::{Client, Request, SessionStatus, Status};
use crate::store::Folders;
use clv_core::present::text::quoted;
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
    let SessionStatus { id, title, .. } = recipient(args.session.as_deref(), &sessions)?;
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

fn recipient<'a>(wanted: Option<&str>, sessions: &'a [SessionStatus]) -> Result<&'a SessionStatus> {
    ensure!(!sessions.is_empty(), "no session is running; start `claude`, or see whether `clv status` finds the hook");
    let (found, trouble) = match (wanted, sessions) {
        (None, [only]) => return Ok(only),
        (None, _) => (working_here(sessions), "several sessions are running".into()),
        (Some(wanted), _) => {
            let id = choose::session(wanted, sessions.iter().map(|it| (&*it.id, &*it.title)))?;
            (sessions.iter().find(|it| Some(&*it.id) == id), format!("no session fits {}", quoted(wanted)))
        }
    };
    found.with_context(|| {
        let row = |it: &SessionStatus| [it.id.clone(), it.title.clone(), it.folder.clone().unwrap_or_default()];
        format!("{trouble}; give --session one of these:\n  {}", output::table(sessions.iter().map(row)).join("\n  "))
    })
}

/// The session with the innermost folder around ours, unless another shares that folder.
fn working_here(sessions: &[SessionStatus]) -> Option<&SessionStatus> {
    let folder = |session: &SessionStatus| Path::new(session.folder.as_ref()?).canonicalize().ok();
    let located: Vec<_> = sessions.iter().filter_map(|session| Some((folder(session)?, session))).collect();
    let here = env::current_dir().ok()?;
    let innermost = here.ancestors().find(|around| located.iter().any(|(folder, _)| folder == around))?;
    let mut there = located.iter().filter(|(folder, _)| folder == innermost);
    there.next().filter(|_| there.next().is_none()).map(|(_, session)| *session)
}
