//! Checks of clv itself: the daemon and what it reads.

use std::env::consts::{ARCH, OS};
use std::path::PathBuf;

use jiff::Timestamp;

use super::facts::Facts;
use crate::cli::{output, pause, running};
use crate::control::FROZEN;
use crate::finding::{Finding, RESTART, VERSION, count, failure, note, ok, unreadable, warning};
use crate::host::warnings::Warning;
use crate::store::pause::Pause;
use crate::store::{Document, Folders};

pub fn versions(facts: &Facts) -> Vec<Finding> {
    vec![match facts.status().filter(|status| status.version != VERSION) {
        Some(status) => {
            warning(format!("clv is {VERSION} on {OS} {ARCH}, but the daemon is {}", status.version), RESTART)
        }
        None => ok(format!("clv {VERSION} on {OS} {ARCH}")),
    }]
}

pub fn config(facts: &Facts) -> Vec<Finding> {
    let config = match &facts.config {
        Ok(config) => config,
        Err(error) => return vec![unreadable(error)],
    };
    let file = facts.folders.config_file();
    let path = file.display();
    let mut findings =
        vec![ok(if file.exists() { format!("{path} is valid") } else { format!("no {path}, so the defaults hold") })];
    // Private folders go by number: their names are what the user wants kept private.
    for (_, number) in config.private_folders.iter().zip(1..).filter(|(folder, _)| !folder.is_dir()) {
        findings.push(warning(format!("entry {number} of private_folders is no folder"), "check its spelling"));
    }
    let modified = |path: PathBuf| path.metadata().and_then(|found| found.modified()).ok();
    match facts.status() {
        Some(status)
            if !Folders::are_same(&status.config_file, &file) && (file.exists() || status.config_file.exists()) =>
        {
            let text = format!("the daemon reads {} instead", status.config_file.display());
            findings.push(warning(text, "give the daemon and this terminal the same XDG_CONFIG_HOME"));
        }
        // The service follows the file. A daemon that was started by hand is as old as its socket.
        Some(status)
            if facts.service.pid != Some(status.pid)
                && modified(file.clone()) > modified(facts.folders.control_socket()) =>
        {
            let fix = format!("run `kill {}` and `clv setup`, as the service follows the file", status.pid);
            findings.push(warning("the file has changed since the daemon read it", fix));
        }
        _ => {}
    }
    findings
}

pub fn answers(facts: &Facts) -> Vec<Finding> {
    vec![match &facts.daemon {
        Ok(Some(status)) => match running::ensure_same_devices(status, &facts.folders) {
            Ok(()) => {
                ok(format!("version {} answers, with {}", status.version, count(status.sessions.len(), "session")))
            }
            Err(error) => failure(error, "set or unset XDG_DATA_HOME here, and run `clv setup`"),
        },
        Ok(None) => failure("not running", "run `clv setup`; if it stops again, `clv service logs` says why"),
        Err(error) if error.to_string() == FROZEN => {
            failure("frozen: it holds its socket, but does not answer", format!("{RESTART}, or `fg` after a Ctrl-Z"))
        }
        Err(error) => failure(error, RESTART),
    }]
}

pub fn pause(facts: &Facts) -> Vec<Finding> {
    match Pause::load(&facts.folders) {
        Ok(stored) if stored.is_in_force() => {
            vec![warning(
                format!("paused {}, so no prompt reaches a device", pause::describe(stored)),
                "run `clv resume`",
            )]
        }
        Ok(_) => Vec::new(),
        Err(error) => vec![unreadable(&error)],
    }
}

pub fn warnings(facts: &Facts) -> Vec<Finding> {
    let describe = |warning: &Warning| {
        let ago = output::roughly(Timestamp::now().duration_since(warning.last).unsigned_abs().as_secs());
        note(format!("{} ({}, last {ago} ago)", warning.text, count(warning.count as usize, "time")))
    };
    facts.status().into_iter().flat_map(|status| &status.warnings).map(describe).collect()
}
