//! The lines that connect another machine. They must work as pasted.

use std::env::consts::{ARCH, OS};
use std::path::Path;

use anyhow::{Context, Result};
use clv_hook::place::OVERRIDE_VARIABLE;
use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::output::{is_plain, shell_word};
use crate::host::executable;
use crate::store::Folders;
use crate::store::remotes::{Remote, SOCKET};

const MOUNT_POINT: &str = "/run/clairvoyant";
/// `--shared` writes entries that are harmless to every machine that shares the settings.
const INSTALL_HOOK: &str = "clv install-hook --shared";
const IF_SHARED: &str = "If it shares ~/.claude with this machine, also run `clv install-hook --shared` here.";

#[derive(Serialize)]
pub struct Instructions {
    name: String,
    socket: String,
    ssh_config: Vec<String>,
    /// To run on this machine.
    ssh_commands: Vec<String>,
    devcontainer: Value,
}

impl Instructions {
    pub fn new(remote: &Remote, folders: &Folders) -> Result<Self> {
        let (name, arrival) = (remote.name(), &remote.arrival);
        let (folder, socket) = (text(&remote.folder(folders))?, text(&remote.socket(folders))?);
        let clv = executable::stable_path()?;
        let (clv, hook) = (text(&clv)?, text(&clv.with_file_name("clv-hook"))?);
        let adopt = format!("'test -e {arrival} && ~/.local/bin/clv remote adopt {arrival}'");
        let add_to_rc = format!("grep -qs {arrival} .ssh/rc || echo {adopt} >>.ssh/rc");
        Ok(Self {
            ssh_config: vec![
                format!("Host {name}"),
                format!("    RemoteForward {arrival} {}", ssh_path(&socket)),
                "    ServerAliveInterval 15".into(),
            ],
            // Until ~/.ssh/rc is in place, these logins must clear their own sockets away.
            ssh_commands: vec![
                format!("ssh {name} \"mkdir -p .local/bin .ssh; rm -f {arrival}\""),
                format!("scp {} {} {name}:.local/bin/", shell_word(&clv), shell_word(&hook)),
                format!("ssh {name} \"rm -f {arrival}; {add_to_rc}; .local/bin/{INSTALL_HOOK}\""),
            ],
            devcontainer: json!({
                "mounts": [
                    mount(&folder, MOUNT_POINT),
                    mount(&clv, "/usr/local/bin/clv"),
                    mount(&hook, "/usr/local/bin/clv-hook"),
                ],
                "containerEnv": {OVERRIDE_VARIABLE: format!("{MOUNT_POINT}/{SOCKET}")},
                "postCreateCommand": INSTALL_HOOK,
            }),
            name: name.into(),
            socket,
        })
    }

    pub fn for_ssh(&self) -> String {
        let (name, config, commands) = (&self.name, self.ssh_config.join("\n"), self.ssh_commands.join(" &&\n"));
        format!(
            "Add this to ~/.ssh/config:\n\n{config}\n\n\
             Then run this here, once. It copies the programs for {OS} {ARCH}; if {name} is something else, put its \
             own in\n~/.local/bin there and leave out the scp.\n\n{commands}\n\n\
             From then on, {name}'s sessions appear on your devices while any `ssh {name}` is open.\n{IF_SHARED}\n\
             With a ~/.ssh/rc, sshd leaves xauth to that file: for X11 forwarding, add the lines under SSHRC in \
             `man sshd`."
        )
    }

    pub fn for_container(&self) -> Result<String> {
        let object = serde_json::to_string_pretty(&self.devcontainer)?;
        let keys = object.trim_start_matches("{\n").trim_end_matches("\n}");
        let caution = match OS {
            "linux" => "",
            _ => "\nThis needs Docker on Linux. Here containers run in a virtual machine, so use SSH to reach them.",
        };
        Ok(format!("Add this to devcontainer.json, and rebuild the container:\n\n{keys}\n\n{IF_SHARED}{caution}"))
    }
}

fn text(path: &Path) -> Result<String> {
    let plain = path.to_str().filter(|text| !text.contains(char::is_control));
    Ok(plain.with_context(|| format!("{path:?} cannot be written in a config file; rename it"))?.to_owned())
}

/// ssh unquotes it, expands `%`, and then splits it at colons outside brackets.
fn ssh_path(path: &str) -> String {
    if is_plain(path) {
        return path.into();
    }
    format!("\"[{}]\"", path.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}

/// Read-only, which does not keep anyone from connecting to a socket. The fields are CSV.
fn mount(source: &str, target: &str) -> String {
    let field = format!("source={source}");
    let field = if source.contains([',', '"']) { format!("\"{}\"", field.replace('"', "\"\"")) } else { field };
    format!("type=bind,{field},target={target},readonly")
}
