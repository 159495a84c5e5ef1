//! The daemon's log: stderr, which for a service is the journal. A service without one also keeps a bounded file.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use log::{Level, LevelFilter, Metadata, Record};

use super::{Manager, systemd};
use crate::host::warnings;
use crate::store::{Folders, rolling};

enum Log {
    Stderr,
    Journal,
    /// Stderr too, unless that is a file, which nothing would bound.
    Files {
        files: [PathBuf; 2],
        also_stderr: bool,
    },
}

/// The older and the newer.
pub(super) fn files(folders: &Folders) -> [PathBuf; 2] {
    ["daemon.log.1", "daemon.log"].map(|name| folders.fixed().join(name))
}

pub fn to_stderr() {
    begin(Log::Stderr);
}

pub fn for_service(folders: &Folders) -> Result<()> {
    let stderr = File::from(io::stderr().as_fd().try_clone_to_owned()?).metadata()?;
    if std::env::var("JOURNAL_STREAM").is_ok_and(|stream| stream == format!("{}:{}", stderr.dev(), stderr.ino())) {
        begin(Log::Journal);
    } else {
        Folders::make_private(&folders.fixed())?;
        begin(Log::Files { files: files(folders), also_stderr: !stderr.is_file() });
    }
    Ok(())
}

fn begin(log: Log) {
    log::set_logger(Box::leak(Box::new(log))).expect("only the daemon logs");
    log::set_max_level(LevelFilter::Info);
}

/// The program that shows the last `lines` of the service's log.
pub fn viewer(folders: &Folders, manager: Manager, lines: usize, follow: bool) -> Result<Command> {
    let unit = match manager {
        Manager::Systemd => Some(systemd::UNIT),
        Manager::Homebrew => Some("homebrew.clv.service"),
        Manager::Launchd | Manager::Detached => None,
    };
    let mut command;
    if let Some(unit) = unit.filter(|_| Path::new("/run/systemd/journal/stdout").exists()) {
        command = Command::new("journalctl");
        command.args(["--no-pager", "--user-unit", unit, "-n", &lines.to_string()]).args(follow.then_some("-f"));
    } else {
        let [_, file] = files(folders);
        ensure!(file.exists(), "the service has logged nothing yet; `clv setup` starts it");
        command = Command::new("tail");
        command.args(["-n", &lines.to_string()]).args(follow.then_some("-F")).arg(file);
    }
    Ok(command)
}

impl log::Log for Log {
    /// Our own lines only: a library's could quote a token or a prompt.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("clv")
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let (is_warning, time) = (record.level() <= Level::Warn, Timestamp::now());
        if is_warning && !warnings::remember(&record.args().to_string()) {
            return;
        }
        let line = match self {
            // The journal adds the time, and reads the number as a priority.
            Self::Journal => format!("<{}>{}\n", if is_warning { 4 } else { 6 }, record.args()),
            _ => format!("{time:.0} {}{}\n", if is_warning { "warning: " } else { "" }, record.args()),
        };
        if let Self::Files { files, .. } = self {
            let _ = rolling::append(files, &line);
        }
        if !matches!(self, Self::Files { also_stderr: false, .. }) {
            let _ = io::stderr().write_all(line.as_bytes());
        }
    }

    fn flush(&self) {}
}
