//! `clv remote`: sessions on other machines.

mod adopt;
mod instructions;

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::output::{self, say};
use super::{guard, running};
use crate::control::{Client, Status};
use crate::store::remotes::{Remote, Remotes};
use crate::store::{Document, Folders, atomic};
use instructions::Instructions;

/// Bring in the sessions of a server or a dev container
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv remote add build\n  clv remote add shop --container\n  clv remote list")]
pub struct Args {
    #[command(subcommand)]
    action: RemoteCommand,
}

#[derive(clap::Subcommand)]
enum RemoteCommand {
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
struct ListedRemote {
    name: String,
    socket: PathBuf,
    listening: bool,
    sessions: usize,
    /// `None` if the running daemon has not heard from it.
    silent_seconds: Option<u64>,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    match args.action {
        RemoteCommand::Add { name, container, json } => add(&name, container, json, folders),
        RemoteCommand::List { json } => list(json, folders),
        RemoteCommand::Remove { name } => remove(&name, folders),
        RemoteCommand::Adopt { socket } => adopt::run(&socket, folders),
    }
}

fn add(name: &str, is_container: bool, json: bool, folders: &Folders) -> Result<()> {
    guard::refuse_agent("remote add")?;
    running::status_with_same_devices(folders)?;
    let _reload = Client::reload_on_drop(folders);
    let (remote, instructions) = Remotes::update(folders, |stored| {
        let remote = stored.add(name, folders)?;
        let instructions = Instructions::new(&remote, folders)?;
        remote.make_folder(folders)?;
        Ok((remote, instructions))
    })?;
    match running::reload(folders)? {
        None => output::warn("the daemon is not running; the socket opens with `clv service start`"),
        Some(status) if !listed(&remote, Some(&status), folders).listening => {
            anyhow::bail!("the daemon cannot listen on {}; `clv doctor` says why", remote.socket(folders).display())
        }
        Some(_) => {}
    }
    match (json, is_container) {
        (true, _) => output::json(&instructions),
        (false, true) => say(instructions.for_container()?),
        (false, false) => say(instructions.for_ssh()),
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
    let row = |it: &ListedRemote| {
        let heard = match it.silent_seconds {
            Some(seconds) => format!("{} ago", output::roughly(seconds)),
            None if it.listening => "not since the daemon started".into(),
            None => "no daemon listens".into(),
        };
        [it.name.clone(), it.sessions.to_string(), heard, it.socket.display().to_string()]
    };
    output::say_table(["NAME", "SESSIONS", "LAST HEARD", "SOCKET"], all.iter().map(row))
}

fn listed(remote: &Remote, status: Option<&Status>, folders: &Folders) -> ListedRemote {
    let served = status.and_then(|status| status.remotes.iter().find(|it| it.name == remote.name()));
    let sessions = status.iter().flat_map(|status| &status.sessions);
    ListedRemote {
        name: remote.name().into(),
        socket: remote.socket(folders),
        listening: served.is_some(),
        sessions: sessions.filter(|session| session.host.as_deref() == Some(remote.name())).count(),
        silent_seconds: served.and_then(|it| it.silent_seconds),
    }
}

fn remove(name: &str, folders: &Folders) -> Result<()> {
    let _reload = Client::reload_on_drop(folders);
    let remote = Remotes::update(folders, |stored| stored.remove(name))?;
    let (name, deleted) = (remote.name(), atomic::delete(&remote.folder(folders)));
    running::reload(folders).with_context(|| {
        format!("{name} is off the list, but its sessions may stay until you restart the daemon, which did not confirm")
    })?;
    deleted?;
    say(format_args!(
        "Removed {name}. Delete its lines from ~/.ssh/config or devcontainer.json. On a server, also run \
         `clv uninstall-hook` and delete its line from ~/.ssh/rc."
    ))
}
