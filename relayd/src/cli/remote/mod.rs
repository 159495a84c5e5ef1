//! `clv remote`: sessions on other machines.

mod adopt;
mod directions;

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::output::{self, say};
use super::{guard, running};
use crate::control::{Client, Status};
use crate::store::remotes::{Remote, Remotes};
use crate::store::{Document, Folders};
use directions::Directions;

/// Bring in the sessions of a server or a dev container
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv remote add build\n  clv remote add shop --container\n  clv remote list")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Open a hook socket for one machine, and print how to connect it. Repeat it to print that again
    #[command(after_help = "Examples:\n  clv remote add build\n  clv remote add shop --container")]
    Add {
        /// The label for its sessions. For a server, the name that you give to `ssh`
        name: String,
        /// Print the lines for devcontainer.json, not those for SSH
        #[arg(long)]
        container: bool,
        /// Print both as JSON
        #[arg(long)]
        json: bool,
    },
    /// List the remotes, and when each was last heard from
    #[command(after_help = "Example:\n  clv remote list --json")]
    List {
        /// Print the list as JSON
        #[arg(long)]
        json: bool,
    },
    /// Close a machine's socket, and take its sessions off your devices
    #[command(after_help = "Example:\n  clv remote remove build")]
    Remove {
        /// Its name, as `clv remote list` shows it
        name: String,
    },
    /// On the server, at each login: take over the socket that sshd has just forwarded
    #[command(
        after_help = "Example, in ~/.ssh/rc:\n  ~/.local/bin/clv remote adopt /tmp/clairvoyant-5f0c2a91d4e7.sock"
    )]
    Adopt {
        /// The first path of the RemoteForward line
        socket: PathBuf,
    },
}

#[derive(Serialize)]
struct Listed {
    name: String,
    socket: PathBuf,
    listening: bool,
    sessions: usize,
    /// `None` if the running daemon has not heard from it.
    silent_seconds: Option<u64>,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    match args.action {
        Action::Add { name, container, json } => add(&name, container, json, folders),
        Action::List { json } => list(json, folders),
        Action::Remove { name } => remove(&name, folders),
        Action::Adopt { socket } => adopt::run(&socket, folders),
    }
}

fn add(name: &str, is_container: bool, json: bool, folders: &Folders) -> Result<()> {
    guard::refuse_agent("remote add")?;
    running::status(folders)?.iter().try_for_each(|status| running::ensure_same_devices(status, folders))?;
    let _witness = Client::witness(folders);
    let (remote, directions) = Remotes::update(folders, |stored| {
        let remote = stored.add(name, folders)?;
        let directions = Directions::to(&remote, folders)?;
        remote.make_folder(folders)?;
        Ok((remote, directions))
    })?;
    match running::reload(folders)? {
        None => output::warn("the daemon is not running; the socket opens with `clv service start`"),
        Some(status) if !listed(&remote, Some(&status), folders).listening => {
            anyhow::bail!("the daemon cannot listen on {}; `clv doctor` says why", remote.socket(folders).display())
        }
        Some(_) => {}
    }
    match (json, is_container) {
        (true, _) => output::json(&directions),
        (false, true) => say(directions.for_container()?),
        (false, false) => say(directions.for_ssh()),
    }
}

fn list(json: bool, folders: &Folders) -> Result<()> {
    let status = running::status(folders)?;
    let all: Vec<_> = Remotes::load(folders)?.remotes.iter().map(|it| listed(it, status.as_ref(), folders)).collect();
    if json {
        return output::json(&all);
    }
    if all.is_empty() {
        return say("No remotes. `clv remote add NAME` brings in the sessions of a server or a dev container.");
    }
    let row = |it: &Listed| {
        let heard = match it.silent_seconds {
            Some(seconds) => format!("{} ago", output::roughly(seconds)),
            None if it.listening => "not since the daemon started".into(),
            None => "no daemon listens".into(),
        };
        [it.name.clone(), it.sessions.to_string(), heard, it.socket.display().to_string()]
    };
    let heading = ["NAME", "SESSIONS", "LAST HEARD", "SOCKET"].map(String::from);
    say(output::table([heading].into_iter().chain(all.iter().map(row))).join("\n"))
}

fn listed(remote: &Remote, status: Option<&Status>, folders: &Folders) -> Listed {
    let served = status.and_then(|status| status.remotes.iter().find(|it| it.name == remote.name()));
    let sessions = status.iter().flat_map(|status| &status.sessions);
    Listed {
        name: remote.name().into(),
        socket: remote.socket(folders),
        listening: served.is_some(),
        sessions: sessions.filter(|session| session.host.as_deref() == Some(remote.name())).count(),
        silent_seconds: served.and_then(|it| it.silent_seconds),
    }
}

fn remove(name: &str, folders: &Folders) -> Result<()> {
    let _witness = Client::witness(folders);
    let remote = Remotes::update(folders, |stored| stored.remove(name))?;
    let (name, deleted) = (remote.name(), remote.remove_folder(folders));
    running::reload(folders).with_context(|| {
        format!("{name} is off the list, but its sessions may stay until you restart the daemon, which did not confirm")
    })?;
    deleted?;
    say(format_args!(
        "Removed {name}. Delete its lines from ~/.ssh/config or devcontainer.json. On a server, also run \
         `clv uninstall-hook` and delete its line from ~/.ssh/rc."
    ))
}
