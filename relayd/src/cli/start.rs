//! `clv start`

use std::os::unix::process::CommandExt;
use std::time::Duration;

use anyhow::{Context, Result};
use smol::stream::StreamExt;
use smol::{Timer, future};

use super::address_flags::{self, AddressFlags};
use super::running;
use crate::agents;
use crate::config::Config;
use crate::daemon;
use crate::host::{process, recovery};
use crate::service_manager::{self as service, environment, instance};
use crate::services::self_update::{Next, SelfUpdate};
use crate::store::Folders;

/// The pause before trying again after a fault whose end sends no event, such as a port that is taken.
const RETRY: Duration = Duration::from_secs(15);

/// Run the daemon in the foreground
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv start --host 192.168.1.20 --port 4317\n  clv start --tailscale")]
pub struct Args {
    #[command(flatten)]
    address: AddressFlags,
    /// Run as the service does: register the hook, follow upgrades and the config file, and keep a log
    #[arg(long)]
    service: bool,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    if args.service {
        return run_service(&args, folders);
    }
    service::log::to_stderr();
    // SAFETY: no thread has been started yet.
    unsafe { recovery::arm() }?;
    run_daemon(&args, folders, Config::load(folders)?, None).map(drop)
}

fn run_daemon(args: &Args, folders: &Folders, file: Config, self_update: Option<&SelfUpdate>) -> Result<Next> {
    let config = args.address.apply_to(file.clone())?;
    address_flags::refuse_widening_by_agent("start", &file, &config)?;
    daemon::run(folders.clone(), config, self_update, |status| {
        for agent in &agents::ALL {
            if let Err(error) = agent.installer.refresh(folders) {
                log::warn!("{error:#}");
            }
        }
        match &status.listening[..] {
            [] => log::info!("clv {} is ready; `clv pair` pairs a first device", status.version),
            addresses => log::info!("clv {} is ready, listening on {}", status.version, addresses.join(", ")),
        }
    })
}

/// After a fault the service waits for the remedy. If it ended, its manager would start it again and again.
fn run_service(args: &Args, folders: &Folders) -> Result<()> {
    // SAFETY: no thread has been started yet.
    let adopted = unsafe { environment::adopt(folders) };
    let folders = &adopted.as_ref().unwrap_or(folders).clone();
    let config = adopted.and_then(|folders| Config::load(&folders));
    let self_update = SelfUpdate::new(folders, config.as_ref().ok().cloned())?;
    service::log::for_service(folders)?;
    // SAFETY: there is still no other thread.
    unsafe { recovery::arm() }?;
    let mut stop = daemon::stop_signals()?;
    let Some(lock) = instance::InstanceLock::take(folders)? else {
        log::warn!("the service is already running, so this second one ends");
        return Ok(());
    };

    let is_config_faulty = config.is_err();
    let next = match config.and_then(|config| run_daemon(args, folders, config, Some(&self_update))) {
        Ok(next) => next,
        Err(fault) => {
            if lock.report(&format!("{fault:#}"))? {
                log::warn!("waiting to start: {fault:#}");
            }
            let stopped = async {
                stop.next().await;
                Next::Exit
            };
            let remedy = async {
                if is_config_faulty {
                    future::pending().await
                } else {
                    time_to_retry(folders).await
                }
                Next::Restart
            };
            future::block_on(future::or(stopped, future::or(self_update.watch(async || ()), remedy)))
        }
    };
    if matches!(next, Next::Exit) || future::block_on(future::poll_once(stop.next())).is_some() {
        log::info!("stopped");
        return Ok(());
    }
    let error = recovery::same_command(self_update.clv()).exec();
    log::warn!("cannot restart: {error}");
    Err(error).with_context(|| format!("cannot run {}", self_update.clv().display()))
}

/// Resolves when a daemon that the user started by hand ends, or else after a while.
async fn time_to_retry(folders: &Folders) {
    match running::status(folders).ok().flatten().and_then(|other| process::exit_of(other.pid).ok()) {
        Some(exit) => exit.await,
        None => _ = Timer::after(RETRY).await,
    }
}
