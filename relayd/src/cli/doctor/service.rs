//! Checks of what keeps the daemon running.

use super::facts::Facts;
use crate::finding::{Finding, RESTART, failure, failure_if, note, ok, warning};
use crate::service_manager::Manager;

const SETUP: &str = "run `clv setup`";

pub fn state(facts: &Facts) -> Vec<Finding> {
    let (service, daemon) = (&facts.service, facts.status().map(|status| status.pid));
    let (manager, is_down) = (service.manager, matches!(facts.daemon, Ok(None)));
    let is_gone = service.executable.as_ref().filter(|program| service.installed && !program.exists());
    vec![if let Some(fault) = service.fault.as_ref().and_then(|fault| fault.lines().next()) {
        failure_if(
            is_down,
            format!("waiting to start: {fault}"),
            "remove that cause; the service then starts by itself",
        )
    } else if !service.installed && service.pid.is_none() {
        failure_if(is_down, "not installed, so nothing starts the daemon for you", SETUP)
    } else if let Some(program) = is_gone {
        failure(format!("it names {}, which is missing", program.display()), SETUP)
    } else if service.pid.is_none() {
        failure_if(is_down, "installed, but stopped", "run `clv service start`")
    } else if daemon.is_some() && daemon != service.pid {
        warning("the daemon that answers was started by hand", format!("stop that one, and {RESTART}"))
    } else if manager == Manager::Detached {
        warning("runs with no service manager, so a crash or a reboot ends it", "put `clv service start` in ~/.profile")
    } else if !service.enabled {
        warning(format!("runs under {manager}, but does not start at login"), SETUP)
    } else {
        ok(format!("runs under {manager}, and starts at login"))
    }]
}

pub fn lingering(facts: &Facts) -> Vec<Finding> {
    let ends_at_logout = facts.service.installed && facts.service.lingering == Some(false);
    let text = "it ends with your last login; on a machine that you use over SSH, run `loginctl enable-linger`";
    if ends_at_logout { vec![note(text)] } else { Vec::new() }
}
