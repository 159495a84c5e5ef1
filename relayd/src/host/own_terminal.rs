//! Runs a program in a terminal that nobody has open yet: a tmux server of its own, which outlives the daemon.
//!
//! A server hands its starter's environment to every later window, so the user's own server is never used or started.

use std::env;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};
use smol::process::Command;

use super::tmux::Pane;
use super::{process, program};

/// What a service manager or another terminal has told the daemon about itself.
const NOT_INHERITED: [&str; 7] =
    ["TMUX", "TMUX_PANE", "STY", "INVOCATION_ID", "JOURNAL_STREAM", "NOTIFY_SOCKET", "XPC_SERVICE_NAME"];

const PRINTED: &str = "#{pane_pid} #{socket_path}";

pub struct Launch {
    /// An absolute path, and at least one argument: tmux would give a single word to a shell.
    pub command: Vec<OsString>,
    /// Variables that the program must not inherit.
    pub unset: &'static [&'static str],
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct OwnTerminal {
    /// Of the server, as `tmux -L` takes it.
    name: String,
    socket: PathBuf,
    pid: u32,
    /// When the program started, where the system tells.
    started: Option<String>,
    /// The server has stayed among the processes that systemd ends with the daemon.
    pub ends_with_service: bool,
}

impl OwnTerminal {
    /// It blocks.
    pub fn open(name: &str, folder: &Path, launch: &Launch) -> Result<Self> {
        // tmux would expand formats in a folder that is named with `-c`.
        let command = |program: &str| {
            let mut command = Command::new(program);
            command.current_dir(folder).env("PWD", folder);
            for variable in NOT_INHERITED.iter().chain(launch.unset) {
                command.env_remove(variable);
            }
            command
        };
        // The user's tmux.conf could start other programs, or end a session that nobody is attached to.
        let start_server = ["-L", name, "-f", "/dev/null", "start-server", ";", "set", "-g", "exit-empty", "off"];
        // The server leaves launchd's process group by itself, but not systemd's cgroup. It starts empty, as systemd
        // would log the program's arguments and expand variables in them.
        let is_service = env::var_os("INVOCATION_ID").is_some();
        let scope = ["--user", "--scope", "--quiet", "--collect", "--", "tmux"];
        let has_scope = is_service && run(command("systemd-run").args(scope).args(start_server)).is_ok();
        if !has_scope {
            run(command("tmux").args(start_server))?;
        }

        let mut new_session = command("tmux");
        new_session.args(["-L", name, "new-session", "-d", "-x", "120", "-y", "40", "-P", "-F", PRINTED, "--"]);
        new_session.args(launch.command.iter().map(as_one_argument)).args([";", "set", "-g", "exit-empty", "on"]);
        let opened = run(&mut new_session).and_then(|printed| {
            let (pid, socket) = printed.trim_end().split_once(' ').context("tmux has named no process")?;
            Ok((pid.parse()?, PathBuf::from(socket)))
        });
        let (pid, socket) = opened.inspect_err(|_| drop(run(command("tmux").args(["-L", name, "kill-server"]))))?;
        let ends_with_service = is_service && !has_scope;
        Ok(Self { name: name.into(), socket, pid, started: process::start_time(pid), ends_with_service })
    }

    /// For the user to type at the desk.
    pub fn attach_command(&self) -> String {
        format!("tmux -L {} attach", self.name)
    }

    pub fn pane(&self) -> Pane {
        Pane::first_of(self.socket.clone())
    }

    /// tmux leaves it behind.
    pub fn remove_socket(&self) {
        let _ = std::fs::remove_file(&self.socket);
    }

    pub fn is_running(&self) -> bool {
        process::is_running(self.pid, self.started.as_deref())
    }

    /// tmux makes its socket executable for as long as a client is attached.
    pub fn is_attached(&self) -> bool {
        self.socket.metadata().is_ok_and(|socket| socket.permissions().mode() & 0o100 != 0)
    }

    /// Ends once the program has.
    pub async fn exit(&self) {
        if let Ok(exit) = process::exit_of(self.pid) {
            exit.await;
        }
    }

    /// Tells the program what closing its terminal would. The server ends with its last window.
    pub fn hang_up(&self) {
        if let Some(group) = self.pid.try_into().ok().and_then(Pid::from_raw).filter(|_| self.is_running()) {
            let _ = kill_process_group(group, Signal::HUP);
        }
    }
}

/// To tmux, a `;` at the end of any argument begins another command.
fn as_one_argument(argument: &OsString) -> OsString {
    match argument.to_str().and_then(|it| it.strip_suffix(';')) {
        Some(start) => format!("{start}\\;").into(),
        None => argument.clone(),
    }
}

fn run(command: &mut Command) -> Result<String> {
    let output = match program::run(command, b"") {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!("tmux is not installed on that computer"),
        output => output.context("cannot run tmux")?,
    };
    ensure!(output.status.success(), "tmux says: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
