//! What several checks need, looked up once.

use anyhow::Result;

use crate::cli::interface::Interface;
use crate::cli::running;
use crate::config::Config;
use crate::control::Status;
use crate::service_manager::{self as service, ServiceState};
use crate::store::devices::Devices;
use crate::store::{Document, Folders};

pub struct Facts {
    pub interface: Interface,
    pub folders: Folders,
    pub config: Result<Config>,
    /// `None` when no daemon runs.
    pub daemon: Result<Option<Status>>,
    pub service: ServiceState,
    pub devices: Result<Devices>,
}

impl Facts {
    pub fn gather(interface: Interface, folders: &Folders) -> Self {
        Self {
            interface,
            folders: folders.clone(),
            config: Config::load(folders),
            daemon: running::status(folders),
            service: service::inspect(folders),
            devices: Devices::load(folders),
        }
    }

    pub fn status(&self) -> Option<&Status> {
        self.daemon.as_ref().ok()?.as_ref()
    }

    /// The port that devices dial, if any is paired.
    pub fn paired_port(&self) -> Option<u16> {
        self.devices.as_ref().ok().filter(|stored| !stored.devices.is_empty())?.port
    }
}
