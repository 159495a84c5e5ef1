//! Runs the hook as each settings file names it.

use std::collections::BTreeSet;
use std::env;
use std::io::ErrorKind;

use clv_hook::place::OVERRIDE_VARIABLE;
use clv_hook::wire::WAIT_ARGUMENT;

use super::ClaudeFacts;
use crate::agents::claude::settings::survey::{Scope, SettingsFile};
use crate::agents::claude::settings::{RegisteredHook, Registration};
use crate::agents::probe;
use crate::finding::{Finding, RESTART, VERSION, failure, note, ok, warning};
use crate::host::program;

/// A project's settings come with a clone or a pull, and a look at them must not run a stranger's code.
fn may_run(facts: &ClaudeFacts, file: &SettingsFile, entry: &RegisteredHook) -> bool {
    entry.is_standard(&facts.folders) || !matches!(file.scope, Scope::Project | Scope::Registered)
}

pub fn round_trip(facts: &ClaudeFacts) -> Vec<Finding> {
    facts.contents().filter_map(|(file, content)| test_file(facts, file, content)).collect()
}

/// The first fault stands for the file, as its entries share their causes.
fn test_file(facts: &ClaudeFacts, file: &SettingsFile, content: &Registration) -> Option<Finding> {
    let (mut seen, mut success) = (BTreeSet::new(), None);
    for entry in content.hooks.iter().filter(|it| seen.insert((it.carries_prompts(), &it.command, &it.args))) {
        match test(facts, file, content, entry) {
            Ok(found) => success = success.or(found),
            Err(fault) => return Some(fault),
        }
    }
    success
}

/// Only the entry that waits for a reply has a success to report.
fn test(
    facts: &ClaudeFacts,
    file: &SettingsFile,
    content: &Registration,
    entry: &RegisteredHook,
) -> Result<Option<Finding>, Finding> {
    let (hook, reinstall) = (format!("the hook in {}", file.path.display()), facts.reinstall(file));
    if !may_run(facts, file, entry) {
        return Err(warning(format!("{hook} is not as clv writes it here, so it was not run"), reinstall));
    }
    let mut command = entry.to_command();
    command.envs(content.socket.iter().map(|socket| (OVERRIDE_VARIABLE, socket)));
    let outcome = program::run(&mut command, probe::EVENT);
    let answered_by = outcome.as_ref().ok().and_then(|output| probe::answered_by(&output.stdout));
    let executable = entry.program(&facts.folders);
    if answered_by.is_none() && !executable.exists() {
        return Err(failure(format!("{hook} names {}, which is missing", executable.display()), reinstall));
    }
    let fault = match outcome {
        Err(error) if error.kind() == ErrorKind::TimedOut => "hangs".into(),
        Err(error) => format!("cannot be run: {error}"),
        Ok(output) if !output.status.success() => format!("fails with {}", output.status),
        Ok(_) if !entry.carries_prompts() => return Ok(None),
        Ok(_) if entry.is_async() => "is \"async\", so Claude Code ignores its answers".into(),
        Ok(_) if !entry.command.contains(WAIT_ARGUMENT) && !entry.args.iter().any(|it| it == WAIT_ARGUMENT) => {
            format!("lacks {WAIT_ARGUMENT}, so it never waits for an answer")
        }
        Ok(output) if output.stdout == probe::REMOTE_REPLY => {
            return Ok(Some(ok(format!("{hook} reaches the daemon of another machine, and its reply comes back"))));
        }
        Ok(_) => return judge_reply(facts, content, &hook, answered_by).map(Some),
    };
    Err(failure(format!("{hook} {fault}"), reinstall))
}

fn judge_reply(
    facts: &ClaudeFacts,
    content: &Registration,
    hook: &str,
    answered_by: Option<u32>,
) -> Result<Finding, Finding> {
    let is_moved = content.socket.is_some() || env::var_os(OVERRIDE_VARIABLE).is_some();
    let same_socket = format!("give Claude Code and the daemon the same {OVERRIDE_VARIABLE}, or unset it");
    match (answered_by, facts.daemon_pid) {
        (Some(pid), Some(daemon)) if pid == daemon => {
            Ok(ok(format!("{hook} reaches the daemon, and its reply comes back")))
        }
        (Some(_), _) => Err(warning(format!("{hook} reaches another daemon than this user's"), same_socket)),
        (None, None) => Ok(note(format!("{hook} runs, but no daemon answers it"))),
        (None, Some(_)) => {
            let otherwise = format!("{RESTART}, which renews its socket and the hook's copy");
            Err(failure(format!("{hook} cannot reach the daemon"), if is_moved { same_socket } else { otherwise }))
        }
    }
}

pub fn version(facts: &ClaudeFacts) -> Vec<Finding> {
    let (mut seen, mut findings) = (BTreeSet::new(), Vec::new());
    for (file, content) in facts.contents() {
        let programs = content.hooks.iter().filter(|it| may_run(facts, file, it)).map(|it| it.program(&facts.folders));
        for path in programs.filter(|path| path.exists() && seen.insert(path.clone())) {
            let said = program::ask(&path, &["--version"]).unwrap_or_default();
            let path = path.display();
            findings.push(match said.strip_prefix("clv-hook ") {
                Some(VERSION) => ok(format!("{path} is {VERSION}")),
                Some(other) => failure(format!("{path} is {other}, but clv is {VERSION}"), facts.reinstall(file)),
                None => failure(format!("{path} is damaged, or may not be run"), facts.reinstall(file)),
            });
        }
    }
    findings
}
