//! `clv status`: daemon, hook, devices, sessions and open prompts.

use anyhow::Result;
use serde_json::{Value, json};

use super::alerts::AlertStatus;
use super::devices::{self, ListedDevice};
use super::interface::Interface;
use super::output::{self, BOLD, CAUTION, say};
use super::{certificate, device_addresses, running};
use crate::agents::{self, installer::InstallStatus};
use crate::control::{Client, NOT_RUNNING, PromptStatus, Request, SessionStatus, Status};
use crate::store::devices::{Awaited, Devices};
use crate::store::pause::Pause;
use crate::store::{Document, Folders};
use crate::tailscale::Mode;
use clv_core::relay::keep_awake::Wakefulness;

/// Show the daemon, the hook, devices, alerts, sessions and open prompts
///
/// Exits 0 only when the daemon answers.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv status\n  clv status --json")]
pub struct Args {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

/// A part that cannot be read becomes a problem, and the rest is still reported.
struct Report {
    daemon: Option<Status>,
    /// Of the certificate, once a device uses TLS.
    fingerprint: Option<String>,
    /// One for each agent.
    hooks: Vec<InstallStatus>,
    pause: Option<Pause>,
    alerts: AlertStatus,
    devices: Vec<ListedDevice>,
    locked_out: bool,
    problems: Vec<String>,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    let (status, answered) = match Client::connect_to_running(folders).and_then(|mut it| it.ask(&Request::Status)) {
        Ok(status) => (Some(status), Ok(())),
        Err(error) => (None, Err(error)),
    };
    let report = gather(status, Interface::Terminal, folders);
    let printed = if args.json { output::json(&to_json(&report)) } else { show(&report) };
    answered.and(printed)
}

/// What `--json` prints, with the daemon's state, and an id that tells each pairing from the next of its name.
pub fn for_dashboard(folders: &Folders) -> Value {
    let (state, status, problem) = match running::status(folders) {
        Ok(Some(status)) => ("running", Some(status), None),
        Ok(None) => ("stopped", None, Some(NOT_RUNNING.to_owned())),
        Err(error) => ("silent", None, Some(format!("{error:#}"))),
    };
    let mut report = gather(status, Interface::Dashboard, folders);
    report.problems.splice(..0, problem);
    let mut described = to_json(&report);
    described["daemon_state"] = state.into();
    for (position, device) in report.devices.iter().enumerate() {
        described["devices"][position]["id"] = device.token_sha256.as_str().into();
    }
    described
}

fn gather(status: Option<Status>, interface: Interface, folders: &Folders) -> Report {
    let hooks: Vec<_> = agents::ALL.iter().map(|agent| agent.installer.status(folders)).collect();
    let mut problems: Vec<_> = hooks.iter().flat_map(|hook| hook.problems.clone()).collect();
    let daemons_folders = running::folders_of(status.as_ref(), folders);
    if let Some(status) = &status {
        problems.extend(running::ensure_same_devices(status, folders).err().map(|error| error.to_string()));
        if status.has_unrecorded_revoke {
            problems.push(format!("{}; {}", running::UNRECORDED_REVOKE, running::RECORD_REVOKE));
        }
        problems.extend(status.address.problem.clone());
        problems.extend(status.problems.iter().cloned());
        let paired = Devices::load(&daemons_folders).unwrap_or_default().devices;
        problems.extend(paired.iter().filter_map(|device| device_addresses::lost_address(device, status, interface)));
        if status.version != env!("CARGO_PKG_VERSION") {
            problems.push(format!("this clv is {}, unlike the daemon; restart the daemon", env!("CARGO_PKG_VERSION")));
        }
    }
    let (devices, read) = devices::list(&daemons_folders, status.as_ref());
    // The daemon may be unable to read what we can.
    let of_daemon = status.as_ref().and_then(|it| Some(format!("{}: {}", devices::LOCKED_OUT, it.lock_out.as_ref()?)));
    let lock_out = of_daemon.or(read.err().map(|error| format!("{error:#}")));
    let locked_out = lock_out.is_some();
    problems.extend(lock_out);
    let fingerprint = status.as_ref().and_then(|status| {
        let found = certificate::fingerprint(status.tls.clone(), &daemons_folders);
        found.inspect_err(|error| problems.push(format!("{error:#}"))).ok()?
    });
    let pause = Pause::load(&daemons_folders).ok().filter(Pause::is_in_force);
    let alerts = AlertStatus::find(status.as_ref(), pause.is_some(), &daemons_folders);
    Report { daemon: status, fingerprint, hooks, pause, alerts, devices, locked_out, problems }
}

fn to_json(Report { daemon, fingerprint, hooks, pause, alerts, devices, locked_out, problems }: &Report) -> Value {
    let describe = |status: &Status| {
        json!({
            "version": status.version,
            "pid": status.pid,
            "host": status.host,
            "port": status.port,
            "listening": status.listening,
            "fingerprint": fingerprint,
            // Unlike `devices`, this includes `clv try`.
            "connected": status.connected,
            "away": status.away,
            "public_url": status.address.public,
            "tailscale": status.address.tailscale,
            "sleep": status.sleep,
        })
    };
    let awaited = daemon.iter().flat_map(|status| &status.awaited);
    json!({
        "daemon": daemon.as_ref().map(describe),
        // There is room for the first agent's only.
        "hook": hooks.first(),
        "pause": pause,
        "alerts": alerts,
        "devices": devices,
        "locked_out": locked_out,
        "awaited": Vec::from_iter(awaited.map(|it| json!({"name": it.device.name}))),
        "sessions": Vec::from_iter(daemon.iter().flat_map(|status| &status.sessions)),
        "prompts": Vec::from_iter(daemon.iter().flat_map(|status| &status.prompts)),
        "problems": problems,
    })
}

fn show(Report { daemon, fingerprint, hooks, pause, alerts, devices, locked_out, problems }: &Report) -> Result<()> {
    section("Daemon", daemon.as_ref().map(describe).unwrap_or_default(), "no answer")?;
    if let Some(fingerprint) = fingerprint {
        let [first, second] = certificate::halves(fingerprint);
        section("TLS", vec![format!("SHA-256 {first}"), format!("        {second}")], "")?;
    }
    section("Hook", hooks.iter().map(|hook| hook.summary.clone()).collect(), "")?;
    if let Some(pause) = *pause {
        section("Paused", vec![super::pause::describe(pause)], "")?;
    }
    let if_none = if *locked_out { "unknown" } else { devices::NONE_PAIRED };
    let device = |it: &ListedDevice| [it.name.clone(), it.app.to_string(), it.state()];
    section("Devices", output::table(devices.iter().map(device)), if_none)?;
    section("Alerts", vec![alerts.text.clone()], "")?;
    if let Some(status) = daemon {
        show_activity(status)?;
    }
    for problem in problems {
        say(format_args!("{CAUTION}Problem{CAUTION:#}   {problem}"))?;
    }
    Ok(())
}

fn show_activity(Status { awaited, sessions, prompts, .. }: &Status) -> Result<()> {
    let waiting = |it: &Awaited| {
        format!("{} has yet to learn of it; we listen for it until {}", it.device.name, devices::end_of_wait(it))
    };
    let session = |it: &SessionStatus| [it.id.chars().take(8).collect(), it.title.clone(), it.state.replace('_', " ")];
    let prompt = |it: &PromptStatus| {
        let title = sessions.iter().find(|session| session.id == it.session).map_or(&it.session, |found| &found.title);
        [title.clone(), output::roughly(it.waited_seconds), format!("{}: {}", it.tool, it.summary)]
    };
    if !awaited.is_empty() {
        section("Revoked", awaited.iter().map(waiting).collect(), "")?;
    }
    section("Sessions", output::table(sessions.iter().map(session)), "none")?;
    section("Prompts", output::table(prompts.iter().map(prompt)), "none open")
}

fn describe(Status { version, pid, host, listening, away, address, sleep, .. }: &Status) -> Vec<String> {
    let listening = match listening.is_empty() {
        true => "not listening until a device is paired".into(),
        false => format!("listening on {}", listening.join(", ")),
    };
    let presence = if *away { "away" } else { "at the desk" };
    let route = address.public.as_ref().map(|url| match address.tailscale {
        Mode::Off => format!("advertised as {url}"),
        Mode::Serve => format!("open to your tailnet at {url}"),
        Mode::Funnel => format!("open to the whole internet at {url}"),
    });
    let sleep = match sleep {
        Wakefulness::Unneeded => None,
        Wakefulness::KeptAwake => Some("keeping this machine from idle sleep; a closed lid still sleeps"),
        Wakefulness::TimeIsUp => Some("this machine may sleep, as the time of keep_awake is up"),
        Wakefulness::BatteryLow => Some("this machine may sleep, as its battery is low"),
    };
    let always = [
        format!("running, version {version}, pid {pid}; you count as {presence}"),
        format!("{listening}; links name {host}"),
    ];
    always.into_iter().chain(route).chain(sleep.map(Into::into)).collect()
}

fn section(name: &str, lines: Vec<String>, if_empty: &str) -> Result<()> {
    let lines = if lines.is_empty() { if_empty.into() } else { lines.join("\n          ") };
    say(format_args!("{BOLD}{name:8}{BOLD:#}  {lines}"))
}
