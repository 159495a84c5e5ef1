//! `clv doctor`: gathers [`Facts`], and lets each check turn them into findings.

mod daemon;
mod facts;
mod network;
mod push;
mod redact;
mod service;
mod storage;
mod voice;

use anstyle::AnsiColor;
use anyhow::{Result, ensure};
use serde_json::json;

use super::interface::Interface;
use super::output::{self, BOLD, CAUTION, DIM, GOOD, say};
use crate::agents;
use crate::finding::{self, Check, Finding, Level, run_checks};
use crate::store::Folders;
use facts::Facts;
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

/// These are shown first, then each agent's, then [`DEVICE_CHECKS`].
const DAEMON_CHECKS: &[Check<Facts>] = &[
    ("versions", daemon::versions),
    ("config", daemon::config),
    ("service", service::state),
    ("service", service::lingering),
    ("daemon", daemon::answers),
    ("pause", daemon::pause),
    ("storage", storage::room),
    ("log", daemon::warnings),
];

const DEVICE_CHECKS: &[Check<Facts>] = &[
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
pub fn findings(interface: Interface, folders: &Folders) -> Vec<Finding> {
    let facts = Facts::gather(interface, folders);
    let mut findings = run_checks(DAEMON_CHECKS, &facts);
    for agent in &agents::ALL {
        findings.extend(agent.installer.diagnose(folders, facts.status().map(|status| status.pid)));
    }
    findings.extend(run_checks(DEVICE_CHECKS, &facts));

    let redactor = Redactor::new(&folders.home);
    for finding in &mut findings {
        finding.text = redactor.clean(&finding.text);
        finding.fix = finding.fix.as_deref().map(|fix| redactor.clean(fix));
    }
    findings
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    let findings = findings(Interface::Terminal, folders);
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
    if let Some(fix) = fix {
        say(format_args!("{:20}fix: {fix}", ""))?;
    }
    Ok(())
}
