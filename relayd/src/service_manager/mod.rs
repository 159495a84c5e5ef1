//! Keeps the daemon running, through whichever service manager this user has. See `docs/install.md`.

mod detached;
pub mod environment;
mod homebrew;
pub mod instance;
mod launchd;
pub mod log;
mod systemd;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use anyhow::{Context, Result, ensure};

use crate::host::executable;
use crate::store::{Folders, atomic};

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Manager {
    Systemd,
    Launchd,
    Homebrew,
    /// There is none, so the daemon runs in the background, and nothing restarts it.
    #[default]
    Detached,
}

impl fmt::Display for Manager {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Systemd => "systemd",
            Self::Launchd => "launchd",
            Self::Homebrew => "Homebrew",
            Self::Detached => "no service manager",
        })
    }
}

#[derive(Default)]
pub struct ServiceState {
    pub manager: Manager,
    /// The manager knows the service. Without a manager: `clv setup` has run.
    pub installed: bool,
    /// The service starts at login.
    pub enabled: bool,
    /// It is installed for the running `clv`, and starts at login where it can.
    pub is_current: bool,
    /// `None` unless it runs.
    pub pid: Option<u32>,
    /// Whether it outlives the user's last login. `None` where logind does not say.
    pub lingering: Option<bool>,
    /// The program that the service names.
    pub executable: Option<PathBuf>,
    /// Why the service, though it runs, has not started the daemon.
    pub fault: Option<String>,
}

/// What differs between managers.
trait Backend {
    fn state(&self) -> ServiceState;
    /// Fails if the manager takes no orders from here.
    fn ensure_reachable(&self) -> Result<()> {
        Ok(())
    }
    /// Makes a stopped service start at login.
    fn install(&self) -> Result<()> {
        Ok(())
    }
    fn start(&self) -> Result<()>;
    fn stop(&self) -> Result<()>;
    /// Tells the manager that the service's files are gone.
    fn forget(&self) -> Result<()> {
        Ok(())
    }
}

pub struct Service {
    folders: Folders,
    backend: Box<dyn Backend>,
    /// This `clv` is not Homebrew's, and Homebrew's starts at login.
    is_beside_homebrew: bool,
}

/// Changes nothing.
pub fn inspect(folders: &Folders) -> ServiceState {
    Service::find(folders).map(|service| service.state()).unwrap_or_default()
}

impl Service {
    pub fn find(folders: &Folders) -> Result<Self> {
        let clv = executable::stable_path()?;
        let of_system = || -> Option<Box<dyn Backend>> {
            match launchd::Launchd::find(folders, &clv) {
                Some(launchd) => Some(Box::new(launchd)),
                None => Some(Box::new(systemd::Systemd::find(folders, &clv)?)),
            }
        };
        // `brew services` can refuse to run, as under tmux. It gives way only where there is no manager for it to use.
        let homebrew = homebrew::Homebrew::find(folders, &clv)
            .filter(|it| homebrew::is_registered(folders) || it.ensure_reachable().is_ok() || of_system().is_some());
        let is_beside_homebrew = homebrew.is_none() && homebrew::is_registered(folders);
        let backend = match homebrew {
            Some(homebrew) => Box::new(homebrew),
            None => of_system().unwrap_or_else(|| Box::new(detached::Detached { folders: folders.clone(), clv })),
        };
        Ok(Self { folders: folders.clone(), backend, is_beside_homebrew })
    }

    /// Changes nothing.
    pub fn ensure_startable(&self) -> Result<()> {
        ensure!(
            !self.is_beside_homebrew,
            "Homebrew already has a service for another clv; use that clv, or first run `brew services stop clv`"
        );
        self.backend.ensure_reachable()
    }

    pub fn state(&self) -> ServiceState {
        let fault = instance::find(&self.folders).and_then(|instance| instance.fault);
        ServiceState { fault, ..self.backend.state() }
    }

    /// Leaves it stopped.
    pub fn install(&self) -> Result<()> {
        self.stop()?;
        self.backend.install()
    }

    pub fn restart(&self) -> Result<()> {
        self.stop()?;
        self.backend.start()
    }

    /// Also ends one that another manager started, or none.
    pub fn stop(&self) -> Result<()> {
        self.backend.stop()?;
        instance::end(&self.folders)
    }

    /// Stops it for good, and says whether there was anything to do. Files go even where their manager is out of reach.
    pub fn uninstall(&self) -> Result<bool> {
        let state = self.state();
        self.stop()?;
        let removed =
            systemd::remove(&self.folders)? | launchd::remove(&self.folders)? | detached::remove(&self.folders)?;
        self.backend.forget()?;
        Ok(removed || state.pid.is_some() || state.enabled)
    }
}

/// Removes all that the service and `clv setup` keep beside the sockets. The Node relay's files there stay.
pub fn purge(folders: &Folders) -> Result<()> {
    let files = log::files(folders).into_iter().chain([environment::file(folders), instance::file(folders)]);
    for file in files.chain([folders.control_socket(), folders.sockets.join("hook.sock")]) {
        atomic::delete(&file)?;
    }
    let _ = fs::remove_dir_all(folders.remotes());
    for folder in [&folders.sockets, &folders.fixed()] {
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

/// Polls `check`, for a change that sends no event. `None` if it takes too long.
pub fn wait_for<T>(mut check: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match check() {
            None if Instant::now() < deadline => thread::sleep(Duration::from_millis(25)),
            found => return found,
        }
    }
}

/// What the program printed, or its complaint as the error.
fn run(program: impl AsRef<Path>, args: &[&str]) -> Result<String> {
    let line = format!("{} {}", program.as_ref().display(), args.join(" "));
    let output = Command::new(program.as_ref()).args(args).stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot run `{line}`"))?;
    ensure!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The value in the first line of the form `{name}{value}`.
fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.trim().strip_prefix(name))
}

fn as_text(path: &Path) -> Result<&str> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    text.with_context(|| format!("a service cannot name {path:?}; move clv to a folder with a plainer name"))
}

fn write_definition(path: &Path, text: &str) -> Result<()> {
    let folder = path.with_file_name("");
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    atomic::write(path, text.as_bytes(), 0o644)
}
