//! Without a service manager, as in a container: a process in the background.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::{Backend, Manager, ServiceState, instance};
use crate::store::{Folders, atomic};

/// What a manager would give it. The rest of a terminal's variables may hold secrets.
const LOGIN_VARIABLES: [&str; 6] = ["USER", "LOGNAME", "LANG", "TMPDIR", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];

pub struct Detached {
    pub folders: Folders,
    pub clv: PathBuf,
}

/// Stands in for a unit file: it says that the user wants the service.
fn marker(folders: &Folders) -> PathBuf {
    folders.fixed().join("detached")
}

/// Says whether it was installed.
pub fn remove(folders: &Folders) -> Result<bool> {
    atomic::delete(&marker(folders))
}

impl Backend for Detached {
    fn state(&self) -> ServiceState {
        let (installed, pid) = (marker(&self.folders).exists(), instance::find(&self.folders).map(|it| it.pid));
        ServiceState { manager: Manager::Detached, installed, is_current: installed, pid, ..ServiceState::default() }
    }

    fn install(&self) -> Result<()> {
        Folders::make_private(&self.folders.fixed())?;
        atomic::write(&marker(&self.folders), b"", atomic::PRIVATE)
    }

    fn start(&self) -> Result<()> {
        let inherited = LOGIN_VARIABLES.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
        let mut command = Command::new(&self.clv);
        command.args(["start", "--service"]).env_clear().envs(inherited).env("HOME", &self.folders.home);
        command.current_dir("/").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // SAFETY: one system call, which neither allocates nor locks.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        command.spawn().map(drop).with_context(|| format!("cannot run {}", self.clv.display()))
    }

    /// There is nobody to ask, so [`instance::end`] does it all.
    fn stop(&self) -> Result<()> {
        Ok(())
    }
}
