//! Installs and starts the service.

use std::env;

use anyhow::Result;

use super::Setup;
use crate::cli::output::say;
use crate::cli::running;
use crate::cli::service::wait_until_ready;
use crate::host::macos;
use crate::service_manager::{Manager, Service, ServiceState, environment};

const MACOS_DIALOGS: &str = "\
macOS may ask two things about clv, now or after an upgrade. Allow both:
- Incoming connections, if its firewall is on. Your devices connect that way.
- Files in Documents, Desktop, Downloads or on another drive, at the first prompt of a project there.
  clv checks where that prompt's paths really lead.";

pub fn install(setup: &Setup) -> Result<()> {
    let service = Service::find(setup.folders)?;
    let state = service.state();
    let (is_current, is_running) = (state.is_current, state.pid.is_some());
    let is_in_order = is_current && is_running && state.fault.is_none();
    let must_start = !is_in_order || setup.needs_restart || !environment::is_saved(setup.folders)?;
    let name = match state.manager {
        Manager::Detached => "the daemon in the background".into(),
        manager => format!("the {manager} service"),
    };
    let (plan, done) = match (must_start, is_current || state.manager == Manager::Detached, is_running) {
        (false, ..) => ("keep", "Kept"),
        (true, false, _) => ("install and start", "Installed and started"),
        (true, true, true) => ("restart", "Restarted"),
        (true, true, false) => ("start", "Started"),
    };
    if must_start {
        service.ensure_startable()?;
    }
    if setup.dry_run {
        say(format_args!("Would {plan} {name}."))?;
        return advise(&state);
    }

    if must_start {
        running::ensure_restart_revives_nobody(setup.folders)?;
        environment::save(setup.folders)?;
        if !is_current {
            service.install()?;
        }
        service.restart()?;
    }
    let pid = wait_until_ready(setup.folders)?.pid;
    let at_login = if state.manager == Manager::Detached { "" } else { " It starts at every login." };
    say(format_args!("{done} {name} (pid {pid}).{at_login}"))?;
    if macos::is_host() && !is_current && state.manager != Manager::Detached {
        say(MACOS_DIALOGS)?;
    }
    advise(&state)
}

fn advise(state: &ServiceState) -> Result<()> {
    if state.manager == Manager::Detached {
        return say("There is no service manager here, so nothing starts it after a reboot or a crash.\n\
                    To keep it running, add `clv service start` to your shell's profile, or have your\n\
                    container run `clv start --service`.");
    }
    if state.lingering == Some(false) && env::var_os("SSH_CONNECTION").is_some() {
        return say("It stops when your last SSH session ends. To keep it running, and start it at boot,\n\
                    turn lingering on: loginctl enable-linger");
    }
    Ok(())
}
