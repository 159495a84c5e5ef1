//! `clv doctor`: gathers [`Facts`], and lets each check in [`CHECKS`] turn them into findings.

mod daemon;
mod facts;
mod finding;
mod hook;
mod network;
mod push;
mod redact;
mod service;
mod settings;
mod storage;
mod voice;

use std::env;
use std::path::Path;

use anstyle::AnsiColor;
use anyhow::{Result, ensure};
use serde_json::json;

use super::output::{self, BOLD, CAUTION, DIM, GOOD, say};
use crate::agents::claude::settings::survey;
use crate::store::Folders;
use facts::Facts;
pub use finding::{Finding, Level};
use redact::Redactor;

/// Test the whole chain from Claude Code to your devices, and say how to fix what is broken
///
/// It changes nothing, and its output is safe to paste in a bug report. Exits 1 if a check fails.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv doctor\n  clv doctor --json")]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

type Check = fn(&Facts) -> Vec<Finding>;

/// In the order shown. A check with nothing to say gives no finding.
const CHECKS: &[(&str, Check)] = &[
    ("versions", daemon::versions),
    ("config", daemon::config),
    ("service", service::state),
    ("service", service::lingering),
    ("daemon", daemon::answers),
    ("pause", daemon::pause),
    ("storage", storage::room),
    ("log", daemon::warnings),
    ("claude-code", settings::claude_code),
    ("registration", settings::registration),
    ("events", settings::events),
    ("hook", hook::round_trip),
    ("hook-version", hook::version),
    ("policy", settings::policy),
    ("other-hooks", settings::other_hooks),
    ("node-relay", settings::node_relay),
    ("devices", network::devices),
    ("port", network::port),
    ("address", network::address),
    ("route", network::route),
    ("sleep", network::awake),
    ("certificate", network::certificate),
    ("firewall", network::firewall),
    ("push", push::targets),
    ("voice", voice::programs),
];

/// Redacted, and safe to print. It blocks for up to some seconds, and asks the daemon, so the
/// daemon's own thread must not call it.
pub fn findings(folders: &Folders) -> Vec<Finding> {
    let facts = Facts::gather(folders, env::current_dir().ok().as_deref(), Path::new(survey::MANAGED_FOLDER));
    let redactor = Redactor::new(&folders.home);
    let found = CHECKS.iter().flat_map(|&(name, check)| check(&facts).into_iter().map(move |finding| (name, finding)));
    let finish = |(check, Finding { level, text, fix, .. })| Finding {
        check,
        level,
        text: redactor.clean(&text),
        fix: fix.map(|fix| redactor.clean(&fix)),
    };
    found.map(finish).collect()
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    let findings = findings(folders);
    let failures = findings.iter().filter(|finding| finding.level == Level::Failure).count();
    let printed = match args.json {
        true => output::json(&json!({"healthy": failures == 0, "findings": findings})),
        false => findings.iter().try_for_each(show),
    };
    ensure!(failures == 0, "{} failed; each names its fix", finding::count(failures, "check"));
    printed
}

fn show(Finding { check, level, text, fix }: &Finding) -> Result<()> {
    let (mark, style) = match level {
        Level::Ok => ("ok", GOOD),
        Level::Note => ("note", DIM),
        Level::Warning => ("warn", CAUTION),
        Level::Failure => ("FAIL", AnsiColor::Red.on_default().bold()),
    };
    say(format_args!("{style}{mark:4}{style:#}  {BOLD}{check:12}{BOLD:#}  {text}"))?;
    fix.iter().try_for_each(|fix| say(format_args!("{:20}fix: {fix}", "")))
}
