//! Which session `--session` means.

use anyhow::{Result, bail};

use clv_core::present::text;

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
