//! `clv status`: daemon, hook, devices, sessions and open prompts.

use std::mem::take;

use anyhow::Result;
use serde::{Serialize, Serializer};

use super::alerts::AlertStatus;
use super::devices::{self, ListedDevice};
use super::output::{self, BOLD, CAUTION, say};
use super::{certificate, device_addresses, running};
use crate::agents::{self, installer::InstallStatus};
use crate::control::{Client, PromptStatus, Request, SessionStatus, Status};
use crate::host::base_url::BaseUrl;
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
#[derive(Serialize)]
struct Report {
    daemon: Option<DaemonReport>,
    /// One for each agent. The JSON has room for the first only.
    #[serde(rename = "hook", serialize_with = "first")]
    hooks: Vec<InstallStatus>,
    pause: Option<Pause>,
    alerts: AlertStatus,
    devices: Vec<ListedDevice>,
    locked_out: bool,
    awaited: Vec<AwaitedDevice>,
    sessions: Vec<SessionStatus>,
    prompts: Vec<PromptStatus>,
    problems: Vec<String>,
}

#[derive(Serialize)]
struct DaemonReport {
    version: String,
    pid: u32,
    host: String,
    port: Option<u16>,
    listening: Vec<String>,
    /// Of the certificate, once a device uses TLS.
    fingerprint: Option<String>,
    /// Unlike `devices`, this includes `clv try`.
    connected: Vec<String>,
    away: bool,
    public_url: Option<BaseUrl>,
    tailscale: Mode,
    sleep: Wakefulness,
}

/// A device that has yet to learn that it is revoked.
#[derive(Serialize)]
struct AwaitedDevice {
    name: String,
    #[serde(skip)]
    until: String,
}

fn first<S: Serializer>(hooks: &[InstallStatus], serializer: S) -> Result<S::Ok, S::Error> {
    hooks.first().serialize(serializer)
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    let (status, answered) = ask_daemon(folders);
    let report = gather(status, folders);
    let printed = if args.json { output::json(&report) } else { show(&report) };
    answered.and(printed)
}

/// What `--json` prints, with the daemon's silence as one more problem.
pub fn report(folders: &Folders) -> impl Serialize {
    let (status, answered) = ask_daemon(folders);
    let mut report = gather(status, folders);
    report.problems.extend(answered.err().map(|error| format!("{error:#}")));
    report
}

fn ask_daemon(folders: &Folders) -> (Option<Status>, Result<()>) {
    match Client::connect_to_running(folders).and_then(|mut it| it.ask(&Request::Status)) {
        Ok(status) => (Some(status), Ok(())),
        Err(error) => (None, Err(error)),
    }
}

fn gather(mut status: Option<Status>, folders: &Folders) -> Report {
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
        problems.extend(paired.iter().filter_map(|device| device_addresses::lost_address(device, status)));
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
    let describe = |it: &Awaited| AwaitedDevice { name: it.device.name.clone(), until: devices::end_of_wait(it) };
    let awaited = status.iter().flat_map(|status| &status.awaited).map(describe).collect();
    let fingerprint = status.as_mut().and_then(|status| {
        let found = certificate::fingerprint(status.tls.take(), &daemons_folders);
        found.inspect_err(|error| problems.push(format!("{error:#}"))).ok()?
    });
    let pause = Pause::load(&daemons_folders).ok().filter(Pause::is_in_force);
    let alerts = AlertStatus::find(status.as_ref(), pause.is_some(), &daemons_folders);
    let (sessions, prompts) =
        status.as_mut().map(|it| (take(&mut it.sessions), take(&mut it.prompts))).unwrap_or_default();
    let daemon =
        status.map(|Status { version, pid, host, port, listening, connected, away, address, sleep, .. }| {
            DaemonReport {
                version,
                pid,
                host,
                port,
                listening,
                fingerprint,
                connected,
                away,
                public_url: address.public,
                tailscale: address.tailscale,
                sleep,
            }
        });
    Report { daemon, hooks, pause, alerts, devices, locked_out, awaited, sessions, prompts, problems }
}

fn show(report: &Report) -> Result<()> {
    let Report { daemon, hooks, pause, alerts, devices, locked_out, awaited, sessions, prompts, problems } = report;
    let device = |it: &ListedDevice| [it.name.clone(), it.app.to_string(), it.state()];
    let session = |it: &SessionStatus| [it.id.chars().take(8).collect(), it.title.clone(), it.state.replace('_', " ")];
    let prompt = |it: &PromptStatus| {
        let title = sessions.iter().find(|session| session.id == it.session).map_or(&it.session, |found| &found.title);
        [title.clone(), output::roughly(it.waited_seconds), format!("{}: {}", it.tool, it.summary)]
    };

    section("Daemon", daemon.as_ref().map(describe).unwrap_or_default(), "no answer")?;
    if let Some(fingerprint) = daemon.as_ref().and_then(|daemon| daemon.fingerprint.as_deref()) {
        let [first, second] = certificate::halves(fingerprint);
        section("TLS", vec![format!("SHA-256 {first}"), format!("        {second}")], "")?;
    }
    section("Hook", hooks.iter().map(|hook| hook.summary.clone()).collect(), "")?;
    if let Some(pause) = *pause {
        section("Paused", vec![super::pause::describe(pause)], "")?;
    }
    let if_none = if *locked_out { "unknown" } else { devices::NONE_PAIRED };
    section("Devices", output::table(devices.iter().map(device)), if_none)?;
    section("Alerts", vec![alerts.text.clone()], "")?;
    if !awaited.is_empty() {
        let waiting =
            |it: &AwaitedDevice| format!("{} has yet to learn of it; we listen for it until {}", it.name, it.until);
        section("Revoked", awaited.iter().map(waiting).collect(), "")?;
    }
    if daemon.is_some() {
        section("Sessions", output::table(sessions.iter().map(session)), "none")?;
        section("Prompts", output::table(prompts.iter().map(prompt)), "none open")?;
    }
    for problem in problems {
        say(format_args!("{CAUTION}Problem{CAUTION:#}   {problem}"))?;
    }
    Ok(())
}

fn describe(
    DaemonReport { version, pid, host, listening, away, public_url, tailscale, sleep, .. }: &DaemonReport,
) -> Vec<String> {
    let listening = match listening.is_empty() {
        true => "not listening until a device is paired".into(),
        false => format!("listening on {}", listening.join(", ")),
    };
    let presence = if *away { "away" } else { "at the desk" };
    let route = public_url.as_ref().map(|url| match tailscale {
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
