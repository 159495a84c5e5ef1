//! `clv start`

use std::io::Write;
use std::time::SystemTime;

use anyhow::Result;

use super::variables;
use crate::claude::settings;
use crate::daemon;
use crate::net::addresses;
use crate::store::Folders;
use crate::store::config::Config;

/// Run the daemon in the foreground
#[derive(clap::Args)]
#[command(after_help = "Example:\n  clv start --host 192.168.1.20 --port 4317")]
pub struct Args {
    /// The address that pairing advertises. If it is this machine's, listen only there and on loopback
    /// [default: CLV_HOST, or the LAN address]
    #[arg(long, value_parser = addresses::parse_host)]
    host: Option<String>,
    /// The port for devices; 0 picks a free one [default: CLV_PORT, or the one that devices hold, at first 4317]
    #[arg(long)]
    port: Option<u16>,
}

pub fn run(Args { host, port }: Args, folders: &Folders) -> Result<()> {
    let host = if host.is_some() { host } else { variables::host()? };
    let port = if port.is_some() { port } else { variables::port()? };
    log::set_logger(&StderrLog).expect("only the daemon logs");
    log::set_max_level(log::LevelFilter::Info);
    let file = Config::load(folders)?;
    let config = Config { host: host.or(file.host), port: port.or(file.port), ..file };
    daemon::run(folders.clone(), config, |status| {
        if let Err(error) = settings::refresh_hook_copy(folders) {
            log::warn!("{error:#}");
        }
        match &status.listening[..] {
            [] => log::info!("clv {} is ready; `clv pair NAME` pairs a first device", status.version),
            addresses => log::info!("clv {} is ready, listening on {}", status.version, addresses.join(", ")),
        }
    })
}

struct StderrLog;

impl log::Log for StderrLog {
    /// Our own lines only: a library's could quote a token or a prompt.
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("clv")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let time = humantime::format_rfc3339_seconds(SystemTime::now());
            let level = if record.level() <= log::Level::Warn { "warning: " } else { "" };
            let _ = std::io::stderr().write_all(format!("{time} {level}{}\n", record.args()).as_bytes());
        }
    }

    fn flush(&self) {}
}
