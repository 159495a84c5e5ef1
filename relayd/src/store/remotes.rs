//! The other machines whose sessions may appear here.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Document, Folders};
use crate::host::random::random_token;
use clv_core::present::text::quoted;

pub const SOCKET: &str = "hook.sock";
const LONGEST_NAME: usize = 40;
/// What macOS allows.
const LONGEST_SOCKET_PATH: usize = 103;

/// Safe as a folder's name, a word in a shell, a `Host` pattern and a label on a screen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RemoteName(String);

impl TryFrom<String> for RemoteName {
    type Error = anyhow::Error;

    fn try_from(name: String) -> Result<Self> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        ensure!(
            name.len() <= LONGEST_NAME
                && name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(is_plain),
            "{} is no name for a remote; use up to {LONGEST_NAME} ASCII letters and digits, with - _ . between them",
            quoted(&name)
        );
        Ok(Self(name))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remote {
    name: RemoteName,
    /// Where sshd binds the forward on that machine. Random, as `/tmp` is shared with its other users.
    pub arrival: String,
}

impl Remote {
    pub fn name(&self) -> &str {
        &self.name.0
    }

    /// Holds the socket and nothing else, so that a container may mount it.
    pub fn folder(&self, folders: &Folders) -> PathBuf {
        folders.remotes().join(self.name())
    }

    pub fn socket(&self, folders: &Folders) -> PathBuf {
        self.folder(folders).join(SOCKET)
    }

    /// Open to any user who has it mounted. The folders around it keep this machine's other users out.
    pub fn make_folder(&self, folders: &Folders) -> Result<()> {
        Folders::make_private(&folders.sockets)?;
        Folders::make_private(&folders.remotes())?;
        let folder = self.folder(folders);
        let made = DirBuilder::new().recursive(true).mode(0o755).create(&folder);
        made.and_then(|()| fs::set_permissions(&folder, Permissions::from_mode(0o755)))
            .with_context(|| format!("cannot create {}", folder.display()))
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Remotes {
    pub remotes: Vec<Remote>,
}

impl Document for Remotes {
    const FILE: &str = "remotes.json";
}

impl Remotes {
    /// A remote that is already there stays as it is.
    pub fn add(&mut self, name: &str, folders: &Folders) -> Result<Remote> {
        if let Some(index) = self.position(name) {
            return Ok(self.remotes[index].clone());
        }
        let arrival = format!("/tmp/clairvoyant-{}.sock", &random_token()[..12]);
        let remote = Remote { name: name.to_owned().try_into()?, arrival };
        let excess = remote.socket(folders).as_os_str().len().saturating_sub(LONGEST_SOCKET_PATH);
        ensure!(excess == 0, "{name:?} makes the path of its socket too long; shorten it by {excess}");
        self.remotes.push(remote.clone());
        Ok(remote)
    }

    pub fn remove(&mut self, name: &str) -> Result<Remote> {
        let index = self.position(name);
        Ok(self
            .remotes
            .remove(index.with_context(|| format!("no remote is called {}; see `clv remote list`", quoted(name)))?))
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.remotes.iter().position(|remote| remote.name().eq_ignore_ascii_case(name))
    }
}
