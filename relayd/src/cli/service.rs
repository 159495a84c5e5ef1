//! `clv service`

use std::os::unix::process::CommandExt;

use anyhow::{Context, Result, anyhow, ensure};

use super::output::say;
use super::{guard, running};
use crate::control::Status;
use crate::service_manager::{self as service, Manager, Service, instance};
use crate::store::Folders;

/// Start, stop or restart the service, or read its log
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv service restart\n  clv service logs --follow")]
pub struct Args {
    #[command(subcommand)]
    action: ServiceCommand,
}

#[derive(clap::Subcommand)]
enum ServiceCommand {
    /// Start the service, and wait until it answers
    #[command(after_help = "Example:\n  clv service start")]
    Start,
    /// Stop the service; open prompts go to the terminal
    #[command(after_help = "Example:\n  clv service stop")]
    Stop,
    /// Stop the service and start it again
    #[command(after_help = "Example:\n  clv service restart")]
    Restart,
    /// Show the service's log, which holds no token and no prompt
    #[command(after_help = "Example:\n  clv service logs -n 200")]
    Logs {
        /// How many of the latest lines to show
        #[arg(short = 'n', long, default_value_t = 50)]
        lines: usize,
        /// Keep showing new lines
        #[arg(short, long)]
        follow: bool,
    },
}

pub fn run(Args { action }: Args, folders: &Folders) -> Result<()> {
    guard::refuse_sudo("service")?;
    let service = Service::find(folders)?;
    let state = service.state();
    let is_running = state.pid.is_some();
    match action {
        ServiceCommand::Start if is_running && state.fault.is_none() => {
            say(format_args!("The service is already running (pid {}).", wait_until_ready(folders)?.pid))
        }
        ServiceCommand::Start | ServiceCommand::Restart => {
            ensure!(state.installed, "the service is not installed; run `clv setup`");
            service.ensure_startable()?;
            running::ensure_restart_revives_nobody(folders)?;
            service.restart()?;
            let verb = if is_running { "Restarted" } else { "Started" };
            say(format_args!("{verb} the service (pid {}).", wait_until_ready(folders)?.pid))
        }
        ServiceCommand::Stop => {
            let was_running = is_running || instance::find(folders).is_some();
            running::warn_of_unrecorded_revoke(folders);
            service.stop()?;
            say(match (was_running, state.enabled && state.manager != Manager::Homebrew) {
                (false, _) => "The service was not running.",
                (true, true) => "Stopped the service until your next login, or `clv service start`.",
                (true, false) => "Stopped the service until `clv service start`.",
            })?;
            mention_other_daemon(folders)
        }
        ServiceCommand::Logs { lines, follow } => {
            let mut viewer = service::log::viewer(folders, state.manager, lines, follow)?;
            Err(viewer.exec()).with_context(|| format!("cannot run {}", viewer.get_program().display()))
        }
    }
}

/// Gives the status of the service's daemon, or else what keeps it from starting.
pub fn wait_until_ready(folders: &Folders) -> Result<Status> {
    let outcome = service::wait_for(|| {
        let instance = instance::find(folders)?;
        match (running::status(folders).ok().flatten(), instance.fault) {
            (Some(status), None) => (status.pid == instance.pid).then_some(Ok(status)),
            (Some(other), Some(_)) => Some(Err(anyhow!(
                "a daemon that was started by hand is in the service's way; it takes over after `kill {}`",
                other.pid
            ))),
            (None, fault) => fault.map(|fault| Err(anyhow!("the service cannot start: {fault}"))),
        }
    });
    outcome.context("the service does not answer; `clv service logs` may say why")?
}

/// Once the service has stopped, tells the user of a daemon that still runs.
pub fn mention_other_daemon(folders: &Folders) -> Result<()> {
    let Ok(Some(Status { pid, .. })) = running::status(folders) else { return Ok(()) };
    say(format_args!("A daemon that was started by hand still runs; `kill {pid}` stops it."))
}
