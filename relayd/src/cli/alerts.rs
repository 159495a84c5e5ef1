//! Whether a locked phone would ring for a prompt, as `clv status` says it.

use serde::Serialize;

use super::push::NO_TARGET;
use crate::agents;
use crate::control::Status;
use crate::store::Folders;
use crate::store::push::{Health, Targets};
use clv_core::present::text;

#[derive(Serialize)]
pub struct AlertStatus {
    /// True only where that is known.
    would_ring: bool,
    /// The first reason why it would not ring.
    obstacle: Option<&'static str>,
    pub text: String,
}

impl AlertStatus {
    /// `folders` are the daemon's.
    pub fn find(status: Option<&Status>, is_paused: bool, folders: &Folders) -> Self {
        let Some(status) = status else {
            return Self::silent("no_daemon", "the daemon does not answer; run `clv service restart`");
        };
        let targets = match Targets::current(folders) {
            Ok(stored) => stored.targets,
            Err(error) => return Self::silent("unreadable", &text::line(&error.to_string())),
        };
        let Some(first) = targets.first() else {
            return Self::silent("no_target", &format!("there is no push target; {NO_TARGET}"));
        };
        if is_paused {
            return Self::silent("paused", "your sessions are paused; run `clv resume`");
        }
        if status.stays_at_desk {
            return Self::silent("here", "`clv here` has silenced it; run `clv away` when you leave");
        }
        let has_hook = || agents::ALL.iter().any(|agent| agent.installer.status(folders).reports_prompts);
        if status.remotes.is_empty() && !has_hook() {
            return Self::silent("no_hook", "no hook reports prompts; `clv doctor` names the fix");
        }
        let working: Vec<_> = targets.iter().filter(|it| it.health == Health::Working).map(|it| &*it.name).collect();
        if !working.is_empty() {
            let when = if status.away { "" } else { ", once you have left the desk" };
            let text = format!("a locked phone would ring, through {}{when}", working.join(" and "));
            return Self { would_ring: true, obstacle: None, text };
        }
        let name = &first.name;
        let (obstacle, why) = match &first.health {
            Health::Failing(why) => ("failing", format!("{name} failed ({why}); mend that, and run `clv push test`")),
            _ => ("untested", format!("{name} has not been tested; run `clv push test`")),
        };
        Self { would_ring: false, obstacle: Some(obstacle), text: format!("a locked phone may not ring: {why}") }
    }

    fn silent(obstacle: &'static str, why: &str) -> Self {
        Self { would_ring: false, obstacle: Some(obstacle), text: format!("a locked phone would not ring: {why}") }
    }
}
