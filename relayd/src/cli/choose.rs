//! Which session `--session` means.

use std::env;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clv_core::present::text;

use super::output;
use crate::control::SessionStatus;

/// The id of the session that `wanted` names, if there is one yet. `sessions` gives ids and titles.
pub fn session<'a>(wanted: &str, sessions: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Option<&'a str>> {
    let fits = |(id, title): &(&str, &str)| id.starts_with(wanted) || title.to_lowercase() == wanted.to_lowercase();
    let ids: Vec<_> = sessions.filter(fits).map(|(id, _)| id).collect();
    let exact = ids.iter().copied().find(|id| *id == wanted);
    if exact.is_none() && ids.len() > 1 {
        bail!(
            "{} fits several sessions; give --session one of their ids: {}",
            text::quoted(wanted),
            text::line(&ids.join(", "))
        );
    }
    Ok(exact.or(ids.first().copied()))
}

/// For `--session`, whose default is the only session, or the one that works in this folder.
pub fn running_session<'a>(wanted: Option<&str>, sessions: &'a [SessionStatus]) -> Result<&'a SessionStatus> {
    ensure!(!sessions.is_empty(), "no session is running; start `claude`, or see whether `clv status` finds the hook");
    let (found, trouble) = match (wanted, sessions) {
        (None, [only]) => return Ok(only),
        (None, _) => (working_here(sessions), "several sessions are running".into()),
        (Some(wanted), _) => {
            let id = session(wanted, sessions.iter().map(|it| (&*it.id, &*it.title)))?;
            (sessions.iter().find(|it| Some(&*it.id) == id), format!("no session fits {}", text::quoted(wanted)))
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
