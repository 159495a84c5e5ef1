//! What a check of `clv doctor` reports.

use std::fmt::Display;

use serde::Serialize;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const RESTART: &str = "run `clv service restart`";

/// A name, and what turns facts into findings. A check with nothing to say gives none.
pub type Check<Facts> = (&'static str, fn(&Facts) -> Vec<Finding>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    /// Worth knowing, or beyond what we can tell.
    Note,
    /// It works, but perhaps not as the user expects.
    Warning,
    /// Prompts do not reach a device.
    Failure,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// Filled in by [`run_checks`].
    pub check: &'static str,
    pub level: Level,
    pub text: String,
    /// Every warning and failure has one.
    pub fix: Option<String>,
}

pub fn run_checks<Facts>(checks: &[Check<Facts>], facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for &(check, run) in checks {
        findings.extend(run(facts).into_iter().map(|finding| Finding { check, ..finding }));
    }
    findings
}

pub fn ok(text: impl Display) -> Finding {
    Finding { check: "", level: Level::Ok, text: text.to_string(), fix: None }
}

pub fn note(text: impl Display) -> Finding {
    Finding { level: Level::Note, ..ok(text) }
}

pub fn warning(text: impl Display, fix: impl Display) -> Finding {
    Finding { level: Level::Warning, fix: Some(fix.to_string()), ..ok(text) }
}

pub fn failure(text: impl Display, fix: impl Display) -> Finding {
    Finding { level: Level::Failure, ..warning(text, fix) }
}

pub fn failure_if(is_fatal: bool, text: impl Display, fix: impl Display) -> Finding {
    if is_fatal { failure(text, fix) } else { warning(text, fix) }
}

/// Only the error's first line: the others quote the file, which may hold a secret.
pub fn unreadable(error: &anyhow::Error) -> Finding {
    failure(format!("{error:#}").lines().next().unwrap_or_default(), "correct that file, or move it away")
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
