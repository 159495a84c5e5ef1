//! Where our files are.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clv_hook::place;
use directories::{BaseDirs, ProjectDirs};

#[derive(Clone, Debug)]
pub struct Folders {
    pub home: PathBuf,
    /// Paired devices, the user's copy of the hook, and all else that we write.
    pub data: PathBuf,
    pub config: PathBuf,
    /// Sockets and the daemon's lock.
    pub sockets: PathBuf,
}

impl Folders {
    pub fn find() -> Result<Self> {
        const NO_HOME: &str = "cannot find your home folder; set HOME";
        let home = BaseDirs::new().context(NO_HOME)?.home_dir().to_owned();
        let ours = ProjectDirs::from_path("clairvoyant".into()).context(NO_HOME)?;
        Ok(Self {
            config: ours.config_dir().to_owned(),
            data: ours.data_local_dir().to_owned(),
            sockets: place::socket_folder(&home),
            home,
        })
    }

    /// `~/.clairvoyant`, which no variable moves: for what the service must find before it knows the `XDG_*` ones.
    pub fn fixed(&self) -> PathBuf {
        self.home.join(".clairvoyant")
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn control_socket(&self) -> PathBuf {
        self.sockets.join("control.sock")
    }

    /// Holds a folder for each other machine.
    pub fn remotes(&self) -> PathBuf {
        self.sockets.join("remotes")
    }

    /// The copy that settings.json names. It outlives upgrades and the package itself.
    pub fn hook_copy(&self) -> PathBuf {
        self.data.join("clv-hook")
    }

    /// Whether two paths, which need not exist yet, are one place. HOME may be reached through a symbolic link.
    pub fn are_same(one: &Path, other: &Path) -> bool {
        let resolve = |path: &Path| {
            path.ancestors().find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)))
        };
        one == other || resolve(one).is_some_and(|resolved| Some(resolved) == resolve(other))
    }

    /// Creates `folder` if need be, and makes sure that it is the user's alone.
    pub fn make_private(folder: &Path) -> Result<()> {
        let failed = || format!("cannot create {}", folder.display());
        DirBuilder::new().recursive(true).mode(0o700).create(folder).with_context(failed)?;
        // In /tmp, someone else may have put a folder, or a link to one of ours, there first.
        let (entry, target) = (fs::symlink_metadata(folder)?, fs::metadata(folder)?);
        ensure!(
            [&entry, &target].iter().all(|found| found.uid() == place::own_uid()),
            "{} belongs to another user; remove it, or run clv as that user",
            folder.display()
        );
        if target.mode() & 0o077 != 0 {
            fs::set_permissions(folder, Permissions::from_mode(0o700)).with_context(failed)?;
        }
        Ok(())
    }
}
